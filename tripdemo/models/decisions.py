"""Typed questions over a state, answered with probabilities."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from tripdemo.errors import ModelFailed
from tripdemo.trace import Record

State = Mapping[str, str]

# A server may round each probability to two decimals.
ROUNDING = 0.005


@dataclass(frozen=True)
class YesNo:
    """`examples` pair a state's text with its answer, and `reads` names the parts of the state that matter.

    `words` stand for yes and no: a small model does far better with words that mean something.
    All three are for chat models. A decision model is trained for the job, and sees the whole state.
    """

    instructions: str
    examples: Sequence[tuple[str, str]] = ()
    reads: Sequence[str] = ()
    words: Sequence[str] = ("Yes", "No")

    @property
    def outcomes(self) -> tuple[str, ...]:
        return ("yes", "no")


@dataclass(frozen=True)
class Choice:
    """`options` describes each outcome. A chat model answers with its entry in `words`, or with a letter."""

    instructions: str
    options: Mapping[str, str]
    examples: Sequence[tuple[str, str]] = ()
    reads: Sequence[str] = ()
    words: Sequence[str] = ()

    @property
    def outcomes(self) -> tuple[str, ...]:
        return tuple(self.options)


Question = YesNo | Choice


class Answer(Record):
    """The probability of each outcome, in the question's order."""

    probabilities: dict[str, float]

    @property
    def yes(self) -> float:
        return self.probabilities["yes"]

    @property
    def choice(self) -> str:
        return max(self.probabilities, key=self.probabilities.__getitem__)


class DecisionModel(Protocol):
    @property
    def name(self) -> str: ...

    async def decide(self, state: State, questions: Mapping[str, Question]) -> dict[str, Answer]:
        """A valid answer to every question, or ModelFailed."""


def is_distribution(probabilities: Mapping[str, float]) -> bool:
    values = probabilities.values()
    slack = ROUNDING * len(values) + 1e-9
    return all(0 <= value <= 1 for value in values) and math.isclose(sum(values), 1, abs_tol=slack)


def answer_to(name: str, question: Question, probabilities: Mapping[str, float]) -> Answer:
    if set(probabilities) != set(question.outcomes):
        raise ModelFailed(f"The answer to {name!r} does not have exactly the outcomes that were asked about.")
    if not is_distribution(probabilities):
        raise ModelFailed(f"The answer to {name!r} is not a set of probabilities from 0 to 1 that sum to 1.")
    return Answer(probabilities={outcome: probabilities[outcome] for outcome in question.outcomes})
