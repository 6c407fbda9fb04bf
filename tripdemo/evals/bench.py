"""Running cases under set-ups, within limits."""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any

from tripdemo.errors import InvalidRequest, ModelFailed, TripdemoError
from tripdemo.evals.cases import ABSENT, Case
from tripdemo.evals.setups import Setup
from tripdemo.evals.spending import LimitReached, Limits, Purse, Spent
from tripdemo.evals.storing import Keeper
from tripdemo.evals.trials import Trial, facts_of, scores_in, spent_in, vote_in
from tripdemo.flow import Agent, Result, Workflow
from tripdemo.flow.ballots import NO, YES
from tripdemo.flow.rehearsal import rehearsing
from tripdemo.flow.replay.sharing import Sharing
from tripdemo.flow.workflow import new_run_id
from tripdemo.trace import Event, Trace
from tripdemo.trace.plain import plain, plain_text
from tripdemo.trace.recorder import failure_of

SCORING = "the scoring function"
_FAILURES_IN_A_ROW = 3
_MOST_ANSWERS = 20
_FAULTS_OF_A_CASE = (None, "invalid_reply", "refusal", "filtered", "token_limit", "turn_limit")


@dataclass
class Bench:
    """How trials are run and measured."""

    workflow: Callable[[Case, Setup], Workflow]
    score: Callable[[Case, Result], Awaitable[tuple[float | None, dict[str, Any]]]] | None = None
    loop: str | None = None  # the name of the loop whose rounds are counted
    vote: str | None = None  # the name of the vote whose ballots are kept
    answer: Callable[[Case, str], Any] = lambda case, step: ABSENT  # to the question of the step so named
    keeper: Keeper | None = None
    silent: frozenset[str] = frozenset()  # the agents whose own model may not record its calls
    alone: bool = True  # nothing else runs in this process

    async def run(
        self,
        work: Iterable[tuple[Case, Setup]],
        on_trial: Callable[[Trial], object],
        limits: Limits,
        made: Mapping[str, list[str]],
    ) -> None:
        """Raises LimitReached, or ModelFailed if a server keeps failing, once the running trials end.

        A limit that cannot be kept, or a tool with no stand-in, raises InvalidRequest at once. The set-ups
        of one case run in turn, so that each can share the steps of those before it. `made` has, by case,
        the ids of such runs from before an interruption.
        """
        purse, running = Purse(limits), set[asyncio.Task[None]]()
        outages: list[tuple[str, str]] = []

        by_case = (list(pairs) for _, pairs in groupby(work, key=lambda pair: pair[0].key))
        waiting = deque(_Turns(pairs[0][0], deque(setup for _, setup in pairs)) for pairs in by_case)

        async def one(turns: _Turns) -> None:
            case, setup, watch = turns.case, turns.setups.popleft(), _Watch(limits, self.silent)
            if turns.earlier is None:
                ids = made.get(case.key, [])
                turns.earlier = [Trace(await self.keeper.recall(each)) for each in ids if self.keeper]
            sharing = (
                Sharing(turns.earlier, turns.live)
                if setup.shares and (turns.earlier or turns.setups)
                else None
            )
            try:
                with rehearsing(alone=self.alone, sharing=sharing) as rehearsal:
                    trial, error = await self._trial(case, setup, watch, sharing)
            except asyncio.CancelledError:
                if watch.broken is None:
                    raise
            if refusal := watch.broken or rehearsal.refusal:
                raise refusal
            purse.pay(
                Spent.in_spans([*watch.trace.spans.values(), *watch.scoring.spans.values()], self.silent)
            )
            on_trial(trial)
            if setup.shares:
                turns.earlier.append(watch.trace)
            if turns.setups:
                waiting.appendleft(turns)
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
            while waiting or running:
                is_full = len(running) >= limits.concurrency or purse.refusal(len(running))
                if running and (is_full or not waiting):
                    await wait()
                    continue
                if refusal := purse.refusal(0):
                    stop = LimitReached(refusal)
                elif len(outages) >= _FAILURES_IN_A_ROW and (not purse.paid or len(dict(outages)) > 2):
                    stop = ModelFailed(f"{len(outages)} runs in a row failed. {outages[-1][1]}")
                if stop:
                    break
                running.add(asyncio.create_task(one(waiting.popleft())))
            while running:
                await wait()
        finally:
            for task in running:
                task.cancel()
            await asyncio.gather(*running, return_exceptions=True)
        if stop:
            raise stop

    async def _trial(
        self, case: Case, setup: Setup, watch: "_Watch", sharing: Sharing | None
    ) -> tuple[Trial, Exception | None]:
        run_id, began, stage = new_run_id(), time.perf_counter(), ""
        fields: dict[str, Any] = {}
        error: Exception | None = None
        try:
            workflow = self.workflow(case, setup)
            try:
                result = await self._to_the_end(workflow, case, run_id, watch)
            finally:
                fields["seconds"] = time.perf_counter() - began
            if self.vote and not self._has_voted(watch.trace):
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
        if (events := watch.events) and self.keeper:
            await self.keeper.keep(f"{setup.label}: {case.title}", events)
        vote, originals = vote_in(watch.trace, self.vote), sharing.originals if sharing else {}
        cast = (e for judge in vote.children for e in judge.events if e.type == "vote_cast") if vote else ()
        if word := next((each.label for each in cast if each.label not in (None, YES, NO)), None):
            raise InvalidRequest(
                f"{self.vote} votes for labels such as {word!r}. Only scores, or yes and no, will do."
            )
        fields |= {"votes": scores_in(vote), "spent": spent_in(vote, self.silent)}
        fields |= facts_of(
            watch.trace, self.loop, setup.unreviewed, originals, self.silent, fields.get("seconds", 0)
        )
        return Trial(case=case.key, setup=setup.name, run_id=run_id if events else None, **fields), error

    async def _to_the_end(self, workflow: Workflow, case: Case, run_id: str, watch: "_Watch") -> Result:
        # Each trial gets its own lists and dicts, in case a step changes what it is given.
        inputs = deepcopy(case.inputs)
        result = await workflow.run(inputs, listeners=[watch.hear], run_id=run_id)
        for _ in range(_MOST_ANSWERS):
            if result.question is None or self._has_voted(watch.trace):
                return result
            step = result.question.step
            if (answer := self.answer(case, step)) is ABSENT:
                raise InvalidRequest(f"It waits for a person. Give the answer in a column named {step}.")
            result = await workflow.resume(result.events, answer, listeners=[watch.hear], inputs=inputs)
        raise InvalidRequest(f"It still waits for a person after {_MOST_ANSWERS} answers.")

    def _has_voted(self, trace: Trace) -> bool:
        return self.vote in scores_in(vote_in(trace, self.vote))


@dataclass
class _Turns:
    """A case, with the set-ups that it has yet to run under, and the runs that they may share from."""

    case: Case
    setups: deque[Setup]
    earlier: list[Trace] | None = None
    live: dict[int, Any] = field(default_factory=dict)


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
