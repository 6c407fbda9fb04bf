"""Hearing one judge: its answer is a score, a yes or no, or a label, and is asked for again if unusable."""

import inspect
from dataclasses import dataclass
from enum import Enum
from numbers import Real
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel

from tripdemo.errors import InvalidVote
from tripdemo.flow.guardrails import ATTEMPTS, REJECTIONS, Rejection
from tripdemo.flow.planner import Stage
from tripdemo.flow.replay.past import abstention, is_spoilt
from tripdemo.flow.scores import field_of, score_of, suggestions_of
from tripdemo.flow.step import Scope, Step
from tripdemo.flow.strategies import CastVote
from tripdemo.flow.tuned import FittedJudge
from tripdemo.trace.events import GuardrailDecided, VoteCast
from tripdemo.trace.recorder import current, emit

YES, NO = "yes", "no"
Takes = Literal["scores", "labels", "either", "scores or yes and no"]
_LONGEST_LABEL = 80


class Spoilt(InvalidVote):
    """An answer that its planner cannot use, and asks for again."""

    def __init__(self, rejection: Rejection) -> None:
        super().__init__(rejection.reason, spoilt=rejection.output)
        self.rejection = rejection


@dataclass(frozen=True)
class Voter:
    """A judge, and the terms on which it votes. A score may lie up to `slack` outside `scale`."""

    judge: Step
    scale: tuple[float, float]
    takes: Takes = "scores"
    weight: float = 1.0
    veto: float | None = None
    slack: float = 0

    @classmethod
    def fitted(
        cls, judge: Step, fitted: FittedJudge, scale: tuple[float, float] | None, **terms: Any
    ) -> "Voter":
        """With no `scale`, a score far from all that the judge was fitted on is taken for a mistake."""
        slack = 0 if scale or fitted.odds else fitted.scale[1] - fitted.scale[0]
        return cls(judge, scale or fitted.scale, "scores or yes and no", slack=slack, **terms)

    async def hear(self, stage: Stage) -> CastVote:
        """Raises InvalidVote after three unusable answers."""
        name, counted = self.judge.name, list[CastVote]()
        rejections = rejections_so_far(name)

        def count(written: Scope) -> None:
            counted.append(self._count(written.get(self.judge.output or ""), len(rejections) + 1))

        while len(rejections) < ATTEMPTS:
            try:
                await stage.branch(self.judge, given={REJECTIONS: tuple(rejections)}, check=count)
                return counted[0]
            except Spoilt as spoilt:
                rejections.append(spoilt.rejection)
        last = rejections[-1]
        hint = (
            " For yes-or-no or label votes, give strategy=majority." if isinstance(last.output, bool) else ""
        )
        raise InvalidVote(f"{name} gave no valid score in {ATTEMPTS} attempts. {last.reason}{hint}")

    def fault_in(self, ballot: Any) -> str | None:
        """Why this ballot cannot be counted, if it cannot."""
        if self._read(ballot):
            return None
        if self.takes == "labels":
            return "The vote must be yes or no, or a short label."
        return f"The score must be a number from {self.scale[0]:g} to {self.scale[1]:g}."

    def _read(self, ballot: Any) -> tuple[float, str | None] | None:
        score, label = None if self.takes == "labels" else score_of(ballot), None
        if score is None and self.takes != "scores":
            label = label_of(ballot)
        if label in (YES, NO) or (label and self.takes != "scores or yes and no"):
            return float(label != NO), label
        fits = score is not None and self.scale[0] - self.slack <= score <= self.scale[1] + self.slack
        return (score or 0.0, label) if fits else None

    def _count(self, ballot: Any, attempt: int) -> CastVote:
        if (read := self._read(ballot)) is None:
            reason = self.fault_in(ballot) or ""
            action = "block" if attempt == ATTEMPTS else "retry"
            emit(GuardrailDecided(guardrail="valid_score", action=action, reason=reason, attempt=attempt))
            raise Spoilt(Rejection(output=ballot, reason=reason))
        score, label = read
        vote = CastVote(
            judge=self.judge.name,
            score=score,
            label=label,
            suggestions=suggestions_of(ballot),
            weight=self.weight,
        )
        emit(VoteCast(**vars(vote), scale=(0, 1) if label else self.scale, veto_below=self.veto))
        return vote


def label_text(label: Any) -> str:
    return str(label.value if isinstance(label, Enum) else label)


def plain_label(label: Any) -> str:
    """Without the letter case, and the marks round it, in which two models may differ."""
    return label_text(label).strip(" \t\r\n.!\"'`*").casefold()


def label_of(ballot: Any) -> str | None:
    """That of a bool, a word, an enum, or anything with a `passed` or a `label`."""
    value = ballot.item() if type(ballot).__module__ == "numpy" and not ballot.shape else ballot
    if not isinstance(value, bool | str | Enum):
        value = field_of(value, "label") if field_of(value, "passed") is None else field_of(value, "passed")
    if isinstance(value, bool):
        return YES if value else NO
    if not isinstance(value, str | Enum) or not 0 < len(plain := plain_label(value)) <= _LONGEST_LABEL:
        return None
    return plain if plain in (YES, NO) else label_text(value).strip(" \t\r\n.")


def declared(judge: Step) -> Takes:
    """What a judge's result type says that it gives."""
    kind = judge.result_type()
    if hasattr(kind, "score"):
        return "scores"
    if inspect.isclass(kind) and issubclass(kind, BaseModel):
        field = next(
            (kind.model_fields[n] for n in ("score", "passed", "label") if n in kind.model_fields), None
        )
        if field and field.annotation is str:
            return "labels"
        kind = field.annotation if field else Any
    if get_origin(kind) is Literal:
        return "labels" if all(isinstance(each, str | bool) for each in get_args(kind)) else "scores"
    if not inspect.isclass(kind):
        return "either"
    if kind is not bool and issubclass(kind, Real):
        return "scores"
    return "labels" if issubclass(kind, bool | Enum) else "either"


def rejections_so_far(judge: str) -> list[Rejection]:
    """A judge's answers that were thrown out before a resume. One that had used them all starts afresh."""
    run = current().step
    if run.before is None:
        return []
    errors = [span.error for span in run.before.children if span.name == judge and is_spoilt(span)]
    left = len(errors) % ATTEMPTS
    if (
        errors
        and not left
        and (run.silent or abstention(next(s for s in run.before.children if s.name == judge)))
    ):
        left = ATTEMPTS
    return [Rejection(output=e.details["spoilt"], reason=e.message) for e in errors[len(errors) - left :]]
