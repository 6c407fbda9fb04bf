"""The refinement loop: judge, and revise until the exit rule holds or the limit is reached."""

import copy
import inspect
import itertools
import math
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from tripdemo.errors import QualityNotMet, WiringError
from tripdemo.flow.calling import name_of
from tripdemo.flow.planner import Planner, Stage
from tripdemo.flow.replay.edits import replacement
from tripdemo.flow.replay.fork import round_in
from tripdemo.flow.replay.matching import is_same
from tripdemo.flow.replay.values import Abridged
from tripdemo.flow.replay.visit import Visit
from tripdemo.flow.scores import cut, score_of, suggestions_of, vetoes_of
from tripdemo.flow.step import Scope, Step
from tripdemo.trace.events import ForkPoint, Node, Record, Revised, RoundDecided
from tripdemo.trace.exact import digest, exact
from tripdemo.trace.recorder import Waiting, current, emit, in_round
from tripdemo.trace.showing import jsonable
from tripdemo.words import counted

ATTEMPTS_KEY = "attempts"
_SHOWN = 5  # the attempts that a reviser's span shows; the rounds hold the others


@dataclass(frozen=True)
class ExitRule:
    """A test of an evaluation, with the words that the topology shows for it."""

    label: str
    holds: Callable[[Any], bool]
    threshold: float | None = None

    def __call__(self, evaluation: Any) -> bool:
        return self.holds(evaluation)


def score_at_least(threshold: float) -> ExitRule:
    def holds(evaluation: Any) -> bool:
        score = score_of(evaluation)
        # A custom strategy's float arithmetic may land a hair under a score that it truly reached.
        return score is not None and score >= threshold - 1e-9 and not vetoes_of(evaluation)

    return ExitRule(f"score ≥ {threshold:g}", holds, threshold)


def _as_rule(until: ExitRule | Callable[[Any], bool]) -> ExitRule:
    return until if isinstance(until, ExitRule) else ExitRule(name_of(until), until)


class Attempt(Record):
    """A candidate and its own evaluation. A reviser sees all so far in the input named `attempts`."""

    round: int
    candidate: Any
    evaluation: Any


class Outcome(Record):
    """How a loop ended. `round` is that of the candidate it returned."""

    passed: bool
    revisions: int
    round: int


class Loop(Planner):
    """Judges the value that `reviser` writes, which must already be in the scope, and revises it.

    The exit is checked straight after each judgement, so the evaluation left in the scope always belongs
    to the candidate beside it. After `max_revisions`, the loop raises QualityNotMet (`at_limit="fail"`)
    or leaves the best scored candidate (`"best"`). It writes an `Outcome` under the key `outcome`.

    A vetoed candidate never passes. `gives_up` sees the attempts after each round that did not pass, and
    may end the loop as its limit would. Of a workflow's loops, the `primary` one is meant when none is named.
    """

    kind = "loop"
    replaceable = ("until", "max_revisions", "at_limit", "gives_up", "primary", "description")

    def __init__(
        self,
        name: str,
        judge: Step,
        reviser: Step,
        *,
        until: ExitRule | Callable[[Any], bool],
        max_revisions: int = 3,
        at_limit: Literal["fail", "best"] = "fail",
        outcome: str = "outcome",
        gives_up: Callable[[tuple[Attempt, ...]], bool] | None = None,
        primary: bool = False,
        description: str = "",
    ) -> None:
        super().__init__(name, judge, reviser, description=description)
        if judge.output is None or reviser.output is None or judge.output == reviser.output:
            raise WiringError(f"The judge and the reviser of {name} each need an output key of their own.")
        self.judge, self.reviser = judge, reviser
        self._evaluation, self._candidate, self.outcome = judge.output, reviser.output, outcome
        self.until = _as_rule(until)
        self.max_revisions, self.at_limit = max_revisions, at_limit
        self.gives_up, self.primary = gives_up, primary
        self.inputs = (reviser.output,)
        self._settle()

    def _settle(self) -> None:
        if self.max_revisions < 0 or self.at_limit not in ("fail", "best"):
            raise WiringError(f'{self.name}: max_revisions is 0 or more, and at_limit is "fail" or "best".')
        self.until = _as_rule(self.until)
        if inspect.iscoroutinefunction(self.until.holds):
            raise WiringError(
                f"{self.name}: `until` must be a plain function. Slow work belongs in the judge."
            )
        limit = "fail" if self.at_limit == "fail" else "keep the best"
        self.rule = f"until {self.until.label}; after {counted(self.max_revisions, 'revision')}, {limit}"

    def check(self, available: frozenset[str]) -> frozenset[str]:
        self._require(self.inputs, available)
        judged = self.judge.check(available)
        self.reviser.check(available | judged | {ATTEMPTS_KEY})
        # The reviser may never run, so later steps cannot count on anything else that it writes.
        return judged | {self._candidate, self.outcome}

    def describe(self, parent: str | None) -> Node:
        return super().describe(parent).model_copy(update={"primary": self.primary})

    async def plan(self, stage: Stage) -> None:
        run: Visit = current().step
        rounds, picks = self._rounds_so_far(stage, run), _picks(run) if run.journal.point else {}
        for number in itertools.count(len(rounds.attempts) + 1):
            at_first = _Pause(weakref.ref(self), copy.copy(rounds), number, dict(stage._written))
            try:
                with in_round(number):
                    decision = await self._round(stage, run, rounds, picks.get(number))
            except Waiting:
                if run.journal.values.are_all_kept and not run.journal.point:
                    run.journal.past.paused[run.id or 0] = at_first
                raise
            if decision.action != "revise":
                break
        if decision.action == "fail":
            raise self._not_met(rounds.best, number - 1)
        for key, value in rounds.best_scope.items() if decision.best_round < number else ():
            if stage.scope[key] is not value:
                stage.write(key, value)
        outcome = Outcome(passed=decision.passed, revisions=number - 1, round=decision.best_round)
        stage.write(self.outcome, outcome)

    def _rounds_so_far(self, stage: Stage, run: Visit) -> "_Rounds":
        """A loop that is resumed where it paused, with the same code, skips the rounds before that."""
        pause: _Pause | None = run.journal.past.paused.pop(run.id or 0, None)
        if pause:
            run.said_before(from_round=pause.number if pause.loop() is self else 0)
        if pause is None or pause.loop() is not self:
            return _Rounds()
        stage._merge(pause.written)
        for key, value in pause.written.items():
            run.journal.values.add(key, value)
        del pause.rounds.attempts[pause.number - 1 :]
        return pause.rounds

    async def _round(self, stage: Stage, run: Visit, rounds: "_Rounds", pick: Revised | None) -> RoundDecided:
        number = len(rounds.attempts) + 1
        if run.journal.point:
            self._take_pick(stage, run, number, pick)
        current().candidate = stage.scope[self._candidate]
        await stage.run(self.judge)
        candidate, evaluation = stage.scope[self._candidate], stage.scope[self._evaluation]
        rounds.add(Attempt(round=number, candidate=candidate, evaluation=evaluation), stage.scope)
        decision = self._decide(rounds, _is_history(run, number, candidate))
        emit(decision)
        if decision.action == "revise":
            await stage.run(self.reviser, given={ATTEMPTS_KEY: rounds.for_the_reviser()})
            emit(Revised(before=decision.candidate, after=jsonable(stage.scope[self._candidate])))
        return decision

    def _take_pick(self, stage: Stage, run: Visit, number: int, earlier: Revised | None) -> None:
        """Put in the candidate that a person picked for this round, in this fork or in one before it."""
        point, before = run.journal.point, stage.scope[self._candidate]
        assert point
        if not (run.is_target and point.round == number and point.replaced):
            inside = run.is_target and not point.round and not point.replaced
            if not earlier or inside or 0 < round_in(point, run.path) < number:
                return
            if not is_same(earlier.before, before):
                return
            point = ForkPoint(path="", node="", round=number, value=earlier.after, shape=earlier.shape)
        picked = replacement(point, self.reviser.restore, like=before)
        stage.write(self._candidate, picked)
        emit(Revised(before=jsonable(before), after=jsonable(picked), shape=exact(picked).shape, picked=True))

    def _decide(self, rounds: "_Rounds", reused: bool) -> RoundDecided:
        last = rounds.attempts[-1]
        vetoes = vetoes_of(last.evaluation)
        passed = bool(self.until.holds(last.evaluation)) and not vetoes
        at_limit = last.round > self.max_revisions or bool(
            not passed and not reused and self.gives_up and self.gives_up(tuple(rounds.attempts))
        )
        action: Literal["finish", "revise", "fail", "return_best"] = "revise"
        if passed and (at_limit or not reused):
            action = "finish"
        elif at_limit:
            action = "fail" if self.at_limit == "fail" else "return_best"
        return RoundDecided(
            candidate=jsonable(last.candidate),
            score=score_of(last.evaluation),
            threshold=self.until.threshold,
            suggestions=suggestions_of(last.evaluation),
            passed=passed,
            action=action,
            best_round=last.round if action == "finish" else rounds.best.round,
            reused=reused,
            vetoed_by=vetoes,
        )

    def _not_met(self, best: Attempt, revisions: int) -> QualityNotMet:
        score = score_of(best.evaluation)
        return QualityNotMet(
            f"No {self._candidate} reached {self.until.label} after {counted(revisions, 'revision')}."
            + ("" if score is None else f" The best scored {cut(score):g}.")
            + (
                f" It was vetoed by {' and '.join(vetoes)}." if (vetoes := vetoes_of(best.evaluation)) else ""
            ),
            bestAttempt={"round": best.round, self._candidate: best.candidate, "evaluation": best.evaluation},
        )


class _Rounds:
    """The attempts so far, and the best of them. A round costs the same however many came before it."""

    best: Attempt
    best_scope: Scope

    def __init__(self) -> None:
        self.attempts: list[Attempt] = []
        self._older = ""  # a hash of those that are no longer shown

    def add(self, attempt: Attempt, scope: Scope) -> None:
        if not self.attempts or _merit(attempt) > _merit(self.best):
            self.best, self.best_scope = attempt, dict(scope)
        self.attempts.append(attempt)
        if len(self.attempts) > _SHOWN:
            self._older = digest([self._older, jsonable(self.attempts[-_SHOWN - 1])])

    def for_the_reviser(self) -> tuple[Attempt, ...]:
        if not self._older:
            return tuple(self.attempts)
        attempts = Abridged(self.attempts)
        attempts.latest, attempts.older = _SHOWN, self._older
        return attempts


class _Pause(NamedTuple):
    """A loop as it was at the start of the round in which its run began to wait."""

    loop: weakref.ref[Loop]  # weak, since its agents may hold a visitor's key
    rounds: _Rounds
    number: int
    written: Scope


def _picks(run: Visit) -> dict[int | None, Revised]:
    events = (event for span in (run.forked, run.before) if span for event in span.events)
    return {event.round: event for event in events if event.type == "revised" and event.picked}


def _is_history(run: Visit, number: int, candidate: Any) -> bool:
    """Whether this round lies before a fork, where the loop went on whatever its rule says now."""
    point = run.journal.point
    if point is None or number >= round_in(point, run.path):
        return False
    for span in (run.before, run.forked):
        for event in span.events if span else ():
            if isinstance(event, RoundDecided) and event.round == number:
                return event.reused if span is run.before else is_same(event.candidate, candidate)
    return run.journal.fork is None or run.forked is not None


def _merit(attempt: Attempt) -> tuple[bool, float, int]:
    """Among equals the later attempt wins, as it has had the benefit of more advice."""
    score = score_of(attempt.evaluation)
    return (not vetoes_of(attempt.evaluation), -math.inf if score is None else score, attempt.round)
