"""The one place where runs start and end."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterable, Mapping
from contextlib import aclosing, nullcontext, suppress
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tripdemo import workflows
from tripdemo.errors import Conflict, Forbidden, NotFound, TooLarge, TripdemoError
from tripdemo.fields import read_request
from tripdemo.flow import Fork, Result, Workflow
from tripdemo.flow.rehearsal import REHEARSAL
from tripdemo.flow.workflow import new_run_id
from tripdemo.models import Engine, Engines
from tripdemo.models.budget import spending
from tripdemo.runs import reruns
from tripdemo.runs.access import Access
from tripdemo.runs.entry import Entry, Job
from tripdemo.runs.history import History, stored
from tripdemo.runs.limits import Limits, Visitor
from tripdemo.runs.received import Receiver
from tripdemo.runs.recordings import play, recordings
from tripdemo.runs.run import TITLE_LENGTH, Progress, Run
from tripdemo.settings import Settings
from tripdemo.store import Database, StoreUnavailable, counters, holds
from tripdemo.store.runs import RECEIVED, Heading
from tripdemo.trace import Event, Listener
from tripdemo.trace.recorder import jsonable
from tripdemo.turns import ASKER, in_turn
from tripdemo.words import clip

NOT_SAVED = "This run could not be saved, so its link will not last."
MAX_TRACES = 200
_UNSAVED_KEPT = 50
_ANYONE = Visitor()
_SMALL_CALL = 500  # tokens; with fewer left, a run is refused before it begins

log = logging.getLogger(__name__)


class Runner:
    """Runs the workflows in `entries`, which are the app's own by default."""

    def __init__(self, settings: Settings, entries: Iterable[Entry] | None = None) -> None:
        self.entries = {entry.name: entry for entry in entries or workflows.entries()}
        self.settings = settings
        self.engines = Engines(settings)
        self.database = Database(settings)
        self.history = History(self.database, settings.days_kept)
        self.limits = Limits(settings, self.database)
        self.receiver = Receiver(settings, self.database, self.history, self.limits, self.has_in_memory)
        self.access = Access(settings)
        self._live: dict[str, Run] = {}
        self._unsaved: OrderedDict[str, Run] = OrderedDict()
        self._importing = asyncio.Lock()

    def read(self, workflow: str, fields: Mapping[str, Any]) -> Any:
        """A workflow's request, from its JSON form."""
        entry = self.entries.get(workflow)
        if entry is None or entry.request is None:
            names = ", ".join(name for name, known in self.entries.items() if known.request)
            raise NotFound(f"There is no such workflow. Choose from: {names}.")
        return read_request(entry.request, fields)

    async def job(self, workflow: str, request: Any, visitor: Visitor, **how: Any) -> Job:
        entry = self.entries[workflow]
        assert entry.build
        engine = (
            self.engines.get(request.options.engine, api_key=visitor.api_key) if entry.has_engine else None
        )
        ASKER.set(visitor.payer)
        built = await in_turn(partial(entry.build, request, engine, **how))
        return Job(built, entry.inputs_of(request), engine)

    async def start(self, workflow: str, request: Any, visitor: Visitor) -> Run:
        """Start one of the app's workflows. It goes on to its end whether or not anyone watches."""
        await self._admit(workflow, request, visitor)
        job = await self.job(workflow, request, visitor)
        return await self._begin(job, visitor, clip(self.entries[workflow].title(request), TITLE_LENGTH))

    async def launch(
        self,
        workflow: Workflow,
        inputs: Mapping[str, Any],
        visitor: Visitor,
        engine: Engine | None,
        title: str,
    ) -> Run:
        """Start a workflow that is already built, on `engine` if it needs one."""
        await self.limits.count_run(visitor, uses_model=bool(engine and engine.base))
        return await self._begin(Job(workflow, inputs, engine), visitor, title)

    async def fork(
        self,
        run_id: str,
        visitor: Visitor,
        round: int | None,
        options: Mapping[str, Any] | None = None,
        candidate: str | None = None,
        loop: str | int | None = None,
    ) -> Run:
        """Run again from `round`. With no round, carry on from a failed loop with its best attempt."""
        earlier, picked = await self.load(run_id, visitor), None
        how = {"at_limit": "best"} if round is None else {}
        job = await self._job_for_a_fork(earlier, visitor, options or {}, **how)
        if round is None:
            round, loop = reruns.past_the_limit(earlier)
            where = "with the best attempt"
        else:
            if candidate and (pick := self.entries[earlier.heading.workflow].pick):
                picked = await in_turn(pick, reruns.request_again(self, earlier, options or {}), candidate)
            where = f"from round {round}" + (f", {candidate}" if picked else "")
        job, fork = reruns.forked(self, job, earlier, visitor, round=round, candidate=picked, loop=loop)
        return await self._begin(job, visitor, reruns.fork_title(earlier.heading.title, where, options), fork)

    async def edit(self, run_id: str, visitor: Visitor, span: int, **change: Any) -> Run:
        """Run again from one step, with its `output`, its `prompt` or its `model` (by name) replaced."""
        earlier = await self.load(run_id, visitor)
        job = await self._job_for_a_fork(earlier, visitor, {}, **reruns.as_it_ran(earlier))
        job, fork = reruns.forked(self, job, earlier, visitor, step=span, **change)
        where = f"at {earlier.trace.spans[span].name}, new {' and '.join(change)}"
        return await self._begin(job, visitor, reruns.fork_title(earlier.heading.title, where), fork)

    async def _job_for_a_fork(
        self, earlier: Progress, visitor: Visitor, options: Mapping[str, Any], **how: Any
    ) -> Job:
        name, (entry, started) = earlier.heading.workflow, reruns.entry_of(earlier)
        request = reruns.request_again(self, earlier, options) if entry.has_engine else None
        await self._admit(name, request, visitor)
        if request:
            return await self.job(name, request, visitor, **how)
        job = await reruns.job_again(self, earlier, visitor)
        return replace(job, inputs=job.workflow.inputs_of(started))

    async def answer(self, run_id: str, visitor: Visitor, answer: Any, question: str | None = None) -> Run:
        """Answer the question with this id, or with none a run's first. Of several answers, one counts."""
        earlier = await self._own(run_id, visitor, "answer")
        asked = earlier.trace.question
        if not (earlier.done and asked):
            raise Conflict("This run is not waiting for an answer. It may have been answered already.")
        # A request that is sent twice, or a form that was left open, must not answer the next question.
        is_first = all(each.answered is None for each in earlier.trace.resumed)
        if question != asked.id and not (question is None and is_first):
            raise Conflict(
                "This answer was not counted, because it does not name the question that the run now asks.",
                question=asked.model_dump(mode="json"),
            )
        job = await reruns.job_again(self, earlier, visitor)
        job.workflow.check_answer(earlier.trace, answer)
        return await self._take_up(job, earlier, visitor, answer=answer)

    async def resume(self, run_id: str, visitor: Visitor) -> Run:
        """Carry on with a run that was interrupted, was stopped or failed. No finished step runs again."""
        earlier = await self._own(run_id, visitor, "resume")
        if not (earlier.done and earlier.trace.ended) or earlier.trace.ended.status in ("ok", "waiting"):
            raise Conflict("Only a run that was interrupted, was stopped or failed can be resumed.")
        job = await reruns.job_again(self, earlier, visitor)
        await self.limits.count_run(visitor, uses_model=bool(job.engine and job.engine.base))
        return await self._take_up(job, earlier, visitor)

    async def _own(self, run_id: str, visitor: Visitor, verb: str) -> Progress:
        at_hand = await self.history.at_hand(run_id)
        progress = self._named(at_hand) if at_hand else await self.load(run_id, visitor)
        if not visitor.owns(progress.heading) or progress.heading.label:
            raise Forbidden(f"Only the visitor who started a run can {verb} it.")
        return progress

    async def _admit(self, workflow: str, request: Any, visitor: Visitor) -> None:
        ASKER.set(visitor.payer)
        chosen = self.entries[workflow].has_engine
        engine = self.engines.get(request.options.engine, api_key=visitor.api_key) if chosen else None
        await self.limits.count_run(visitor, uses_model=bool(engine and engine.base))

    async def _begin(self, job: Job, visitor: Visitor, title: str, fork: Fork | None = None) -> Run:
        if fork:
            job.workflow.check_fork(fork)
        if job.engine and job.engine.on_host_key:
            await self.limits.tokens.check(visitor.payer, _SMALL_CALL)
        run = Run(
            Heading(new_run_id(), visitor.owner, job.workflow.name, title, time.time(), payer=visitor.payer)
        )
        return self._drive(run, job, visitor, partial(job.workflow.run, job.inputs, run_id=run.id, fork=fork))

    async def _take_up(self, job: Job, earlier: Progress, visitor: Visitor, **answer: Any) -> Run:
        started, origin = earlier.trace.started, None
        if started and started.forked_from:
            with suppress(NotFound):
                origin = (await self.load(started.forked_from)).events
        job, answer["models"] = reruns.with_models(
            self, job, earlier, visitor, started.fork if started else None
        )
        if not earlier.saved:
            raise StoreUnavailable("This run was not saved, so it cannot be taken up. Start it again.")
        if not await stored(self.history.store.claim, earlier.heading, patience=30):
            raise Conflict("This run has been answered or resumed already.")
        go_on = partial(job.workflow.resume, earlier.events, inputs=job.inputs, origin=origin, **answer)
        return self._drive(Run(replace(earlier.heading, status="running"), earlier), job, visitor, go_on)

    def _drive(self, run: Run, job: Job, visitor: Visitor, go: Callable[..., Awaitable[Result]]) -> Run:
        async def work() -> None:
            ASKER.set(visitor.payer)
            REHEARSAL.set(None)
            if job.engine and job.engine.base:
                await asyncio.to_thread(self.engines.warm_up)
            ready = job.engine.ready(run.wait_for) if job.engine else nullcontext()
            async with self.limits.place(visitor, run.wait_for), ready:
                listeners = [run.record, *await self._exporters(run.events[:])]
                save = partial(self.history.save, run)
                with spending(self.limits.tokens.account(visitor.payer)):
                    result = await go(listeners=listeners, checkpoint=save, events_only=True)
            run.output = result.output

        run.work = asyncio.create_task(work())
        run.task = asyncio.create_task(self._see_through(run))
        self._live[run.id] = run
        return run

    async def _exporters(self, earlier: list[Event]) -> list[Listener]:
        if not (self.settings.otlp_endpoint or self.settings.otlp_traces_endpoint):
            return []
        endpoint = None if self.settings.otlp_traces_endpoint else self.settings.otlp_endpoint
        return [await asyncio.to_thread(_otlp_listener, endpoint, earlier)]

    async def _see_through(self, run: Run) -> None:
        try:
            await self.history.keep(run)
        finally:
            run.finish(_error_of(run.work))
            if self._live.get(run.id) is run:
                del self._live[run.id]
            if run.saved and run.question:
                self.history.keep_at_hand(run)
            if not run.saved or not run.events:
                self._unsaved[run.id] = run
                while len(self._unsaved) > _UNSAVED_KEPT:
                    self._unsaved.popitem(last=False)

    def cancel(self, run_id: str, visitor: Visitor) -> bool:
        """Stop a run of this visitor's. Having its link is not enough."""
        run = self._live.get(run_id)
        return run is not None and visitor.owns(run.heading) and run.work.cancel()

    async def follow(
        self, run_id: str, pause: Callable[[], float] = float, visitor: Visitor = _ANYONE
    ) -> AsyncGenerator[Progress, None]:
        """A run at each change, to its end. Changes are gathered for `pause()` seconds."""
        if run_id in self._recordings:
            yield self._named(play(*self._recordings[run_id]))
            return
        run = self._live.get(run_id) or self._unsaved.get(run_id)
        async for progress in run.follow(pause) if run else self.history.follow(run_id):
            self.access.check(progress.heading, visitor)
            if progress.heading.label == RECEIVED:
                async for grown in self.receiver.follow(run_id):
                    yield grown
            else:
                yield self._named(progress)

    def has_in_memory(self, run_id: str) -> bool:
        return run_id in self._live or run_id in self._unsaved or run_id in self._recordings

    @cached_property
    def _recordings(self) -> dict[str, tuple[Path, Heading]]:
        found = (pair for entry in self.entries.values() for pair in recordings(entry).items())
        return {heading.id: (path, heading) for path, heading in found}

    def _named(self, progress: Progress) -> Progress:
        entry, started = self.entries.get(progress.heading.workflow), progress.trace.started
        ours = entry and not progress.imported and (started is None or entry.owns(started))
        progress.entry = entry if ours else None
        return progress

    async def load(self, run_id: str, visitor: Visitor = _ANYONE) -> Progress:
        """A run as far as it has come."""
        async with aclosing(self.follow(run_id, visitor=visitor)) as updates:
            return await anext(updates)

    async def delete(self, run_id: str, visitor: Visitor, senders: Iterable[str] = ()) -> None:
        """Delete a run of this visitor's, or a trace that one of `senders` sent."""
        if self.cancel(run_id, visitor):
            await asyncio.wait([self._live[run_id].task])
        await stored(self.history.store.delete, run_id, visitor.owner or "", *senders)

    async def import_traces(self, data: bytes, name: str, visitor: Visitor) -> list[str]:
        """Keep each trace in a file as a run of this visitor's, and return their ids."""
        from tripdemo.trace.importing import read_traces

        ASKER.set(visitor.payer)
        await self.limits.count_run(visitor, uses_model=False)
        # One file at a time, which bounds the memory, and lets no two pass the quota together.
        async with self._importing:
            traces = await in_turn(read_traces, data, self.settings.prices)
            if len(traces) > MAX_TRACES:
                raise TooLarge(
                    f"The file holds {len(traces):,} traces; the page takes {MAX_TRACES} at a time."
                )
            return await self.history.add(traces, name, visitor, self.limits)

    async def tidy_up(self) -> None:
        """Drop what has outlived its time."""
        with suppress(StoreUnavailable):
            await stored(self.history.store.purge, patience=60)
            await stored(counters.purge, self.database)
            await stored(holds.purge, self.database)

    async def close(self) -> None:
        """Stop every run, and save how it ended."""
        runs = list(self._live.values())
        for run in runs:
            run.work.cancel()
        await asyncio.gather(*(run.task for run in runs))
        self.database.close()


def _otlp_listener(endpoint: str | None, earlier: list[Event]) -> Listener:
    from tripdemo.trace.otlp import otlp_listener

    return otlp_listener(endpoint, earlier)


def _error_of(work: asyncio.Task[None]) -> TripdemoError | None:
    if not work.done() or work.cancelled():
        return TripdemoError("The run was stopped.")
    error = work.exception()
    if error is None or isinstance(error, TripdemoError):
        return error
    log.error("A run failed", exc_info=error)
    return TripdemoError("The run failed because of a fault in one of its steps. Its trace shows where.")


async def body_of(run: Run, *, spread: bool = True) -> dict[str, Any]:
    """The REST body of a run, once it has ended or waits. With `spread`, the output's fields stand in it."""
    output = jsonable(await run.result())
    if run.question:
        return {"runId": run.id, "status": "waiting", "question": run.question.model_dump(mode="json")}
    body = {"runId": run.id, **(output if spread else {"status": "ok", "output": output})}
    return body if run.saved else body | {"warnings": [*body.get("warnings", ()), NOT_SAVED]}
