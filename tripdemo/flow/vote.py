"""Voting: judges score the same thing in parallel, and a strategy makes one score of theirs."""

import asyncio
import math
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field

from tripdemo.errors import InvalidVote, WiringError
from tripdemo.flow.calling import name_of
from tripdemo.flow.guardrails import ATTEMPTS, REJECTIONS, Rejection
from tripdemo.flow.planner import Planner, Stage, together
from tripdemo.flow.replay.past import abstention, is_spoilt
from tripdemo.flow.replay.visit import Late
from tripdemo.flow.scores import joined, score_of, suggestions_of
from tripdemo.flow.step import Scope, Step
from tripdemo.flow.strategies import CastVote, Strategy, mean, weighted_mean
from tripdemo.trace.events import Abstained, GuardrailDecided, Record, VoteCast, VotesTallied
from tripdemo.trace.recorder import current, emit, failure_of
from tripdemo.trace.showing import jsonable


class Ballot(Record):
    """A judge's answer. A bare number, or anything with these two fields, serves as well."""

    score: Annotated[float, Field(strict=True, allow_inf_nan=False)]
    suggestions: str = ""


class Evaluation(Record):
    """A vote's result, with the votes in the order that the judges were declared."""

    score: float
    suggestions: str
    votes: tuple[CastVote, ...]
    vetoed_by: tuple[str, ...] = Field(default=(), exclude_if=lambda names: not names)
    abstained: tuple[str, ...] = Field(default=(), exclude_if=lambda names: not names)


class Spoilt(InvalidVote):
    """An answer that its planner cannot use, and asks for again."""

    def __init__(self, rejection: Rejection) -> None:
        super().__init__(rejection.reason, spoilt=rejection.output)
        self.rejection = rejection


class Vote(Planner):
    """Writes an `Evaluation`. `weights`, by judge's name, are for strategies such as `weighted_mean`.

    A judge whose score is not a number on `scale` is asked again, three times in all. Then the vote
    fails, but only once the other judges have finished, so that their votes are in the trace.

    With a `quorum`, a judge that fails or takes over `timeout` seconds abstains, and the vote stands if
    that many voted. `veto` gives judges a floor: scored below it, the candidate fails whatever the panel's
    score. A judge with a veto cannot abstain, or its silence would pass for consent.
    """

    kind = "vote"
    concurrent = True
    replaceable = ("strategy", "scale", "weights", "quorum", "timeout", "veto", "description")
    _writes_only_its_output = True

    def __init__(
        self,
        name: str,
        *judges: Step,
        strategy: Strategy = mean,
        scale: tuple[float, float] = (0, 10),
        weights: Mapping[str, float] | None = None,
        quorum: int | None = None,
        timeout: float | None = None,
        veto: Mapping[str, float] | None = None,
        output: str = "evaluation",
        description: str = "",
    ) -> None:
        super().__init__(name, *judges, output=output, description=description)
        self._key, self.strategy, self.scale = output, strategy, scale
        self.weights, self.veto = dict(weights or {}), dict(veto or {})
        self.quorum, self.timeout = quorum, timeout
        self._settle()

    def _settle(self) -> None:
        name, judges, quorum, timeout, scale = self.name, self.steps, self.quorum, self.timeout, self.scale
        self.weights = dict.fromkeys((judge.name for judge in judges), 1.0) | dict(self.weights or {})
        self.veto = dict(self.veto or {})
        self.method = name_of(self.strategy).replace("_", " ")
        terms = [self.method]
        if quorum:
            terms.append(f"quorum {quorum}")
        if timeout:
            terms.append(f"within {timeout:g} s")
        terms += (f"{judge} vetoes below {floor:g}" for judge, floor in self.veto.items())
        self.rule = "; ".join(terms)
        if quorum is not None and not (isinstance(quorum, int) and 1 <= quorum <= len(judges)):
            raise WiringError(f"{name}: the quorum is a whole number from 1 to {len(judges)}.")
        if timeout is not None and not timeout > 0:
            raise WiringError(f"{name}: the timeout is a number of seconds above 0.")
        if strangers := set(self.veto) - {judge.name for judge in judges}:
            raise WiringError(f"{name} has a veto for {min(strangers)!r}, which is not one of its judges.")
        if not all(scale[0] <= floor <= scale[1] for floor in self.veto.values()):
            raise WiringError(f"{name}: a veto's floor must lie on the scale, {scale[0]:g} to {scale[1]:g}.")
        if strangers := set(self.weights) - {judge.name for judge in judges}:
            raise WiringError(f"{name} has a weight for {min(strangers)!r}, which is not one of its judges.")
        if not all(0 <= w < math.inf for w in self.weights.values()) or not any(self.weights.values()):
            raise WiringError(f"{name}: weights must be 0 or more, and at least one above 0.")
        if silent := [judge.name for judge in judges if judge.output is None]:
            raise WiringError(f"{silent[0]} has no single output, so it cannot be a judge of {name}.")

    def check(self, available: frozenset[str]) -> frozenset[str]:
        super().check(available)
        return frozenset({self._key})

    def restore(self, value: Any) -> Evaluation:
        return Evaluation.model_validate(value)

    async def plan(self, stage: Stage) -> None:
        absent: dict[str, str] = {}
        answers = await together(self._hear(stage, judge, absent) for judge in self.steps)
        for answer in answers:
            if isinstance(answer, InvalidVote):
                raise answer
        votes = tuple(answer for answer in answers if isinstance(answer, CastVote))
        if self.strategy is weighted_mean and not any(vote.weight for vote in votes):
            raise InvalidVote(f"Only judges without weight voted in {self.name}.")
        score = score_of(self.strategy(list(votes)))
        if score is None:
            raise TypeError(f"The strategy of {self.name} must return a finite number.")
        abstained = tuple(judge.name for judge in self.steps if judge.name in absent)
        vetoed_by = tuple(vote.judge for vote in votes if vote.score < self.veto.get(vote.judge, -math.inf))
        verdict: dict[str, Any] = {"score": score, "abstained": abstained, "vetoed_by": vetoed_by}
        emit(
            VotesTallied(
                strategy=self.method,
                judges=tuple(vote.judge for vote in votes),
                scale=self.scale,
                quorum=self.quorum,
                candidate=jsonable(current().candidate),
                **verdict,
            )
        )
        suggestions = joined(vote.suggestions for vote in votes)
        stage.write(self._key, Evaluation(suggestions=suggestions, votes=votes, **verdict))

    async def _hear(self, stage: Stage, judge: Step, absent: dict[str, str]) -> CastVote | InvalidVote | None:
        if self.quorum is None and self.timeout is None:
            try:
                return await self._ask(stage, judge)
            except InvalidVote as error:
                return error
        try:
            async with asyncio.timeout(self.timeout) as limit:
                return await self._ask(stage, judge)
        except WiringError:
            raise
        except Exception as error:
            late = limit.expired() or isinstance(error, Late)
            allowed = f"within {self.timeout:g} s" if self.timeout else "in time"
            reason = absent[judge.name] = (
                f"It gave no answer {allowed}." if late else failure_of(error).message
            )
            emit(Abstained(judge=judge.name, cause="late" if late else "failed", reason=reason))
            needed = self.quorum or len(self.steps)
            if judge.name in self.veto:
                raise InvalidVote(
                    f"{judge.name} holds a veto in {self.name}, and did not vote. {reason}"
                ) from error
            if len(self.steps) - len(absent) < needed:
                reasons = " ".join(f"{name}: {why}" for name, why in absent.items())
                raise InvalidVote(f"{self.name} fell short of its quorum of {needed}. {reasons}") from error
            return None

    async def _ask(self, stage: Stage, judge: Step) -> CastVote:
        counted: list[CastVote] = []
        rejections = rejections_so_far(judge.name)

        def count(written: Scope) -> None:
            counted.append(self._count(judge.name, written.get(judge.output or ""), len(rejections) + 1))

        while len(rejections) < ATTEMPTS:
            try:
                await stage.branch(judge, given={REJECTIONS: tuple(rejections)}, check=count)
                return counted[0]
            except Spoilt as spoilt:
                rejections.append(spoilt.rejection)
        raise InvalidVote(f"{judge.name} gave no valid score in {ATTEMPTS} attempts. {rejections[-1].reason}")

    def _count(self, judge: str, ballot: Any, attempt: int) -> CastVote:
        score, (low, high) = score_of(ballot), self.scale
        if score is None or not low <= score <= high:
            reason = f"The score must be a number from {low:g} to {high:g}."
            action = "block" if attempt == ATTEMPTS else "retry"
            emit(GuardrailDecided(guardrail="valid_score", action=action, reason=reason, attempt=attempt))
            raise Spoilt(Rejection(output=ballot, reason=reason))
        advice, weight = suggestions_of(ballot), self.weights[judge]
        floor = self.veto.get(judge)
        emit(
            VoteCast(
                judge=judge,
                score=score,
                suggestions=advice,
                weight=weight,
                scale=self.scale,
                veto_below=floor,
            )
        )
        return CastVote(judge=judge, score=score, suggestions=advice, weight=weight)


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
