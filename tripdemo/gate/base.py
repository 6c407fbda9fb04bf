"""What every gate does with a call: refuse it in code, or weigh it with a model and apply the policy."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from tripdemo.errors import ModelFailed, ModelRequired
from tripdemo.flow import Agent, ToolCall
from tripdemo.gate.policy import Finding, Review, Scores, denied, margin_of, unavailable
from tripdemo.settings import GateSettings
from tripdemo.trace import note
from tripdemo.trace.recorder import current

MAX_REQUEST = 2000  # characters

# How likely each intent is, the probability of yes for each question, and what code found.
Evidence = tuple[dict[str, float], dict[str, float], Sequence[Finding]]


class BaseGate(ABC):
    """A tool guardrail. With no model, nothing is allowed."""

    def __init__(self, model: Any, settings: GateSettings | None) -> None:
        self.model, self.settings = model, settings or GateSettings()

    @abstractmethod
    def refuse(self, call: ToolCall) -> Review | None:
        """Rule 1, which needs no model."""

    @abstractmethod
    async def weigh(self, call: ToolCall) -> Evidence:
        """Ask the model. Raises ModelFailed if it cannot answer."""

    @abstractmethod
    def judge(self, call: ToolCall, scores: Scores, findings: Iterable[Finding] = ()) -> Review:
        """Rules 2 to 6, for a call that passed rule 1 and has its scores."""

    async def assess(self, call: ToolCall) -> Review:
        if current().recorder is None:  # only a run has spans
            actor = self.model.name if self.model else "code"
            alone: Review = await Agent("gate", partial(self.assess, call), actor=actor)()
            return alone
        review = self.refuse(call) or await self._ask(call)
        note("gate", f"{review.outcome} by rule {review.rule}. {review.explanation}", review)
        return review

    def recheck(self, call: ToolCall, held: Any) -> Review | None:
        """A person's correction need not be what the user asked for, but rule 1 holds for it."""
        return self.refuse(call)

    def threshold(self, scores: Scores) -> float:
        """The alignment at which a call with such scores is allowed."""
        return self.settings.allow_at

    async def _ask(self, call: ToolCall) -> Review:
        if len(call.user_request) > MAX_REQUEST:
            return unavailable(f"The gate reads up to {MAX_REQUEST:,} characters.", "REQUEST_TOO_LONG")
        if self.model is None:
            return unavailable("There is no model to assess the call.")
        try:
            intents, agreed, findings = await self.weigh(call)
        except (ModelFailed, ModelRequired) as error:
            return unavailable(error.message).model_copy(update={"model": self.model.name})
        scores = Scores(
            intent_probabilities=intents,
            intent_margin=margin_of(intents),
            alignment=0.0 if any_mismatch(findings) else min(agreed.values(), default=0.0),
            answers=agreed,
        )
        return self.judge(call, scores, findings).model_copy(update={"model": self.model.name})


def without_words(call: ToolCall) -> Review | None:
    return None if call.user_request.strip() else denied("INVALID_REQUEST", "The user's words are missing.")


def any_mismatch(findings: Iterable[Finding]) -> bool:
    return any(finding.verdict == "mismatch" for finding in findings)
