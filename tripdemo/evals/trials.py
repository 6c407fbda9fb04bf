"""Running cases under set-ups. One case under one set-up is a trial."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from typing import Any

from pydantic import Field

from tripdemo.errors import InvalidRequest, ModelFailed, TripdemoError
from tripdemo.evals.cases import ABSENT, Case
from tripdemo.evals.setups import Setup
from tripdemo.evals.spending import LimitReached, Limits, Purse, Spent
from tripdemo.flow import Agent, Result, Workflow
from tripdemo.flow.rehearsal import rehearsing
from tripdemo.flow.workflow import new_run_id
from tripdemo.trace import Event, Record, Span, Trace
from tripdemo.trace.events import ModelChosen, RoundDecided, VoteCast, VotesTallied
from tripdemo.trace.plain import plain, plain_text
from tripdemo.trace.recorder import failure_of

SCORING = "the scoring function"
_FAILURES_IN_A_ROW = 3
_MOST_ANSWERS = 20
_FAULTS_OF_A_CASE = (None, "invalid_reply", "refusal", "filtered", "token_limit", "turn_limit")


class Trial(Record):
    """`passed` is None where nobody voted; any other None is unknown."""

    case: str
    setup: str
    run_id: str | None = None
    error: str | None = None
    outage: bool = False  # the error was the model's server's, and says nothing of the case
    quality: float | None = None
    measures: dict[str, Any] = Field(default_factory=dict)
    passed: bool | None = None
    rounds: int = 0
    revisers: tuple[str, ...] = ()
    votes: dict[str, float] = Field(default_factory=dict)  # each judge's score and the vote's own
    tokens: int | None = None
    cost_usd: float | None = None
    at_least: bool = False  # some calls are missing from the tokens or the cost
    seconds: float = 0


@dataclass
class Bench:
    """How trials are run and measured."""

    workflow: Callable[[Case, Setup], Workflow]
    score: Callable[[Case, Result], Awaitable[tuple[float | None, dict[str, Any]]]] | None = None
    loop: str | None = None  # the name of the loop whose rounds are counted
    vote: str | None = None  # the name of the vote whose ballots are kept
    answer: Callable[[Case, str], Any] = lambda case, step: ABSENT  # to the question of the step so named
    keep: Callable[[Case, Setup, list[Event]], Awaitable[object]] | None = None  # stores a run
    silent: frozenset[str] = frozenset()  # the agents whose own model may not record its calls
    alone: bool = True  # nothing else runs in this process

    async def run(
        self, work: Iterable[tuple[Case, Setup]], on_trial: Callable[[Trial], object], limits: Limits
    ) -> None:
        """Raises LimitReached, or ModelFailed if a server keeps failing, once the running trials end.

        A limit that cannot be kept, or a tool with no stand-in, raises InvalidRequest at once.
        """
        purse, running = Purse(limits), set[asyncio.Task[None]]()
        outages: list[tuple[str, str]] = []

        async def one(case: Case, setup: Setup) -> None:
            watch = _Watch(limits, self.silent)
            try:
                with rehearsing(alone=self.alone) as rehearsal:
                    trial, error = await self._trial(case, setup, watch)
            except asyncio.CancelledError:
                if watch.broken is None:
                    raise
            if refusal := watch.broken or rehearsal.refusal:
                raise refusal
            purse.pay(
                Spent.in_spans([*watch.trace.spans.values(), *watch.scoring.spans.values()], self.silent)
            )
            on_trial(trial)
            if error and trial.outage:
                outages.append((case.key, str(error)))
            else:
                outages.clear()

        async def wait() -> None:
            done, _ = await asyncio.wait(running, return_when=asyncio.FIRST_COMPLETED)
            running.difference_update(done)
            for task in done:
                task.result()

        stop: TripdemoError | None = None
        try:
            for case, setup in work:
                while running and (len(running) >= limits.concurrency or purse.refusal(len(running))):
                    await wait()
                if refusal := purse.refusal(0):
                    stop = LimitReached(refusal)
                elif len(outages) >= _FAILURES_IN_A_ROW and (not purse.paid or len(dict(outages)) > 2):
                    stop = ModelFailed(f"{len(outages)} runs in a row failed. {outages[-1][1]}")
                if stop:
                    break
                running.add(asyncio.create_task(one(case, setup)))
            while running:
                await wait()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        if stop:
            raise stop

    async def _trial(self, case: Case, setup: Setup, watch: "_Watch") -> tuple[Trial, Exception | None]:
        run_id, began, stage = new_run_id(), time.perf_counter(), ""
        fields: dict[str, Any] = {}
        error: Exception | None = None
        try:
            workflow = self.workflow(case, setup)
            try:
                result = await self._to_the_end(workflow, case, run_id, watch)
            finally:
                fields["seconds"] = time.perf_counter() - began
            if self.vote and self.vote not in self._votes(watch.trace):
                raise InvalidRequest(f"This case never came to the vote {self.vote}.")
            if self.score:
                stage = "The scoring function failed. "
                fields["quality"], measures = await _scored(partial(self.score, case, result), watch)
                fields["measures"] = plain(measures)
        except Exception as raised:
            error, failure = raised, failure_of(raised)
            code = f"{failure.code}: " if isinstance(raised, TripdemoError) and not stage else ""
            fields["error"] = plain_text(f"{stage}{code}{failure.message}")[:1000]
            reason = raised.details.get("reason") if isinstance(raised, ModelFailed) else None
            fields["outage"] = reason not in _FAULTS_OF_A_CASE
        if (events := watch.events) and self.keep:
            await self.keep(case, setup, events)
        fields |= self._facts(watch.trace, setup, fields.get("seconds", 0))
        return Trial(case=case.key, setup=setup.name, run_id=run_id if events else None, **fields), error

    async def _to_the_end(self, workflow: Workflow, case: Case, run_id: str, watch: "_Watch") -> Result:
        # Each trial gets its own lists and dicts, in case a step changes what it is given.
        inputs = deepcopy(case.inputs)
        result = await workflow.run(inputs, listeners=[watch.hear], run_id=run_id)
        for _ in range(_MOST_ANSWERS):
            if result.question is None or self.vote in self._votes(watch.trace):
                return result
            step = result.question.step
            if (answer := self.answer(case, step)) is ABSENT:
                raise InvalidRequest(f"It waits for a person. Give the answer in a column named {step}.")
            result = await workflow.resume(result.events, answer, listeners=[watch.hear], inputs=inputs)
        raise InvalidRequest(f"It still waits for a person after {_MOST_ANSWERS} answers.")

    def _votes(self, trace: Trace) -> dict[str, float]:
        votes: dict[str, float] = {}
        for vote in trace.spans.values():
            if vote.started.kind == "vote" and vote.name == self.vote:
                events = [event for span in (*vote.children, vote) for event in span.events]
                votes = {e.judge: e.score for e in events if isinstance(e, VoteCast)}
                votes.update((vote.name, e.score) for e in events if isinstance(e, VotesTallied))
        return votes

    def _facts(self, trace: Trace, setup: Setup, seconds: float) -> dict[str, Any]:
        spans = list(trace.spans.values())
        left_out = [span for span in spans if setup.unreviewed and span.started.node == setup.unreviewed]
        uncounted = {inner.id for span in left_out for inner in span.walk()}
        spans = [span for span in spans if span.id not in uncounted]
        loops = [span for span in spans if span.started.kind == "loop" and span.name == self.loop]
        decided = [[e for e in span.events if isinstance(e, RoundDecided)] for span in loops]
        inside = [event for loop in loops for span in loop.walk() for event in span.events]
        return {
            "passed": all(each and each[-1].passed for each in decided) if decided else None,
            "rounds": sum(map(len, decided)),
            "revisers": tuple(event.tier for event in inside if isinstance(event, ModelChosen)),
            "votes": self._votes(trace),
            **vars(Spent.in_spans(spans, self.silent)),
            "seconds": max(0, seconds - sum(map(_held_up, left_out))),
        }


class _Watch:
    """Follows a trial's events, and cancels its task at the first call that the limits cannot count."""

    def __init__(self, limits: Limits, silent: frozenset[str]) -> None:
        self.events: list[Event] = []
        self.trace, self.scoring = Trace(), Trace()
        self.broken: InvalidRequest | None = None
        self._limits, self._silent, self._task = limits, silent, asyncio.current_task()

    def hear(self, event: Event) -> None:
        self.events.append(event)
        self._check(self.trace, event)

    def hear_scoring(self, event: Event) -> None:
        self._check(self.scoring, event)

    def _check(self, trace: Trace, event: Event) -> None:
        trace.extend([event])
        if event.type == "span_ended" and self._task and not self.broken:
            try:
                self._limits.check(trace.spans[event.span], self._silent)
            except InvalidRequest as error:
                self.broken = error
                self._task.get_loop().call_soon_threadsafe(self._task.cancel)


async def _scored(score: Callable[[], Awaitable[Any]], watch: _Watch) -> Any:
    """As a run of its own, so that what a model spends on scoring counts towards the limits."""

    async def scoring() -> Any:
        return await score()

    return (await Workflow(Agent(SCORING, scoring)).run(listeners=[watch.hear_scoring])).output


def _held_up(span: Span) -> float:
    """The seconds by which a span made its run longer: none while a branch beside it was still at work."""
    if span.ended is None:
        return 0
    beside = span.parent.children if span.parent and span.parent.started.kind != "sequence" else []
    busy = max(
        (
            other.ended.at
            for other in beside
            if other is not span and other.ended and other.started.at < span.ended.at
        ),
        default=0,
    )
    return max(0, span.ended.at - max(span.started.at, busy)) / 1000
