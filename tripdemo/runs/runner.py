"""The one place where runs start and end."""

import asyncio
import logging
import time
from collections import OrderedDict
from collections.abc import AsyncGenerator, Iterable, Mapping
from contextlib import aclosing, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from tripdemo import workflows
from tripdemo.errors import InvalidRequest, NotFound, TooLarge, TripdemoError
from tripdemo.fields import read_request
from tripdemo.flow import Fork, Workflow
from tripdemo.flow.workflow import new_run_id
from tripdemo.models import Engine, Engines
from tripdemo.runs.entry import Entry
from tripdemo.runs.history import History, stored
from tripdemo.runs.limits import Limits, Visitor
from tripdemo.runs.recordings import play, recordings
from tripdemo.runs.run import Progress, Run, opening
from tripdemo.settings import Settings
from tripdemo.store import Database, StoreUnavailable, counters
from tripdemo.store.runs import Heading
from tripdemo.trace import Listener
from tripdemo.trace.events import RoundDecided
from tripdemo.trace.recorder import jsonable

NOT_SAVED = "This run could not be saved, so its link will not last."
MAX_TRACES = 200
_UNSAVED_KEPT = 50

log = logging.getLogger(__name__)


class Runner:
    """Runs the workflows in `entries`, which are the app's own by default."""

    def __init__(self, settings: Settings, entries: Iterable[Entry] | None = None) -> None:
        self.entries = {entry.name: entry for entry in entries or workflows.entries()}
        self.settings = settings
        self.engines = Engines(settings)
        self.database = Database(settings)
        self.history = History(self.database, settings.retention_days)
        self.limits = Limits(settings, self.database)
        self._live: dict[str, Run] = {}
        self._unsaved: OrderedDict[str, Run] = OrderedDict()

    def read(self, workflow: str, fields: Mapping[str, Any]) -> Any:
        """A workflow's request, from its JSON form."""
        entry = self.entries.get(workflow)
        if entry is None or entry.request is None:
            names = ", ".join(name for name, known in self.entries.items() if known.request)
            raise NotFound(f"There is no such workflow. Choose from: {names}.")
        return read_request(entry.request, fields)

    async def start(self, workflow: str, request: Any, visitor: Visitor) -> Run:
        """Start one of the app's workflows. It goes on to its end whether or not anyone watches."""
        return await self._start(workflow, request, visitor, None)

    async def fork(
        self,
        run_id: str,
        visitor: Visitor,
        round: int | None,
        options: Mapping[str, Any] | None = None,
        candidate: str | None = None,
    ) -> Run:
        """Run again from `round`. With no round, carry on from a failed loop with its best attempt."""
        earlier = await self.load(run_id)
        started, kind = earlier.trace.started, earlier.entry
        if started is None or kind is None or not earlier.forkable:
            raise InvalidRequest("Only a run of one of this app's own workflows can be forked.")
        fields = started.inputs["request"]
        engine = {"engine": started.settings.get("engine")}
        request = self.read(
            started.workflow, fields | {"options": fields.get("options", {}) | engine | dict(options or {})}
        )
        if round is None:
            decided = [event for event in earlier.events if isinstance(event, RoundDecided)]
            if not decided or decided[-1].action != "fail":
                raise InvalidRequest("This run did not end at its revision limit.")
            fork = Fork(earlier.events, len(decided) + 1)
            return await self._start(started.workflow, request, visitor, fork, at_limit="best")
        picked = kind.pick(request, candidate) if kind.pick and candidate else None
        return await self._start(
            started.workflow, request, visitor, Fork(earlier.events, round, candidate=picked)
        )

    async def _start(self, name: str, request: Any, visitor: Visitor, fork: Fork | None, **how: Any) -> Run:
        engine = self.engines.get(request.options.engine, api_key=visitor.api_key)
        await self.limits.count_run(visitor, uses_model=engine.base is not None)
        workflow = await asyncio.to_thread(self.entries[name].build, request, engine, **how)
        title = opening(self.entries[name].title(request))
        return await self._launch(workflow, {"request": request}, visitor, engine, title, fork)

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
        return await self._launch(workflow, inputs, visitor, engine, title, None)

    async def _launch(
        self,
        workflow: Workflow,
        inputs: Mapping[str, Any],
        visitor: Visitor,
        engine: Engine | None,
        title: str,
        fork: Fork | None,
    ) -> Run:
        deposit = await self.limits.deposit() if engine and engine.on_host_key else None
        run = Run(Heading(new_run_id(), visitor.owner, workflow.name, title, time.time()))

        async def work() -> None:
            if engine and engine.base:
                await asyncio.to_thread(self.engines.warm_up)
            async with engine.ready(run.wait_for) if engine else nullcontext():
                listeners = [run.record, *await self._exporters()]
                result = await workflow.run(inputs, listeners=listeners, run_id=run.id, fork=fork)
            run.output = result.output

        run.work = asyncio.create_task(work())
        run.task = asyncio.create_task(self._see_through(run, deposit))
        self._live[run.id] = run
        return run

    async def _exporters(self) -> list[Listener]:
        endpoint = self.settings.otlp_endpoint
        return [await asyncio.to_thread(_otlp_listener, endpoint)] if endpoint else []

    async def _see_through(self, run: Run, deposit: str | None) -> None:
        try:
            await self.history.keep(run)
            await self.limits.settle(deposit, run.events)
        finally:
            run.error, run.done = _error_of(run.work), True
            run.notify()
            del self._live[run.id]
            if not run.saved or not run.events:
                self._unsaved[run.id] = run
                while len(self._unsaved) > _UNSAVED_KEPT:
                    self._unsaved.popitem(last=False)

    def cancel(self, run_id: str, visitor: Visitor) -> bool:
        """Stop a run of this visitor's. Having its link is not enough."""
        run = self._live.get(run_id)
        return run is not None and run.heading.owner == visitor.owner and run.work.cancel()

    async def follow(self, run_id: str) -> AsyncGenerator[Progress, None]:
        """A run at each change, from what it has now to its end."""
        if run_id in self._recordings:
            yield self._named(play(*self._recordings[run_id]))
            return
        run = self._live.get(run_id) or self._unsaved.get(run_id)
        async for progress in run.follow() if run else self.history.follow(run_id):
            yield self._named(progress)

    @cached_property
    def _recordings(self) -> dict[str, tuple[Path, Heading]]:
        found = (pair for entry in self.entries.values() for pair in recordings(entry).items())
        return {heading.id: (path, heading) for path, heading in found}

    def _named(self, progress: Progress) -> Progress:
        entry, started = self.entries.get(progress.heading.workflow), progress.trace.started
        ours = entry and not progress.imported and (started is None or entry.owns(started))
        progress.entry = entry if ours else None
        return progress

    async def load(self, run_id: str) -> Progress:
        """A run as far as it has come."""
        async with aclosing(self.follow(run_id)) as updates:
            return await anext(updates)

    async def delete(self, run_id: str, visitor: Visitor) -> None:
        if self.cancel(run_id, visitor):
            await asyncio.wait([self._live[run_id].task])
        await stored(self.history.store.delete, run_id, visitor.owner or "")

    async def import_traces(self, data: bytes, name: str, visitor: Visitor) -> list[str]:
        """Keep each trace in a file as a run of this visitor's, and return their ids."""
        from tripdemo.trace.importing import read_traces

        await self.limits.count_run(visitor, uses_model=False)
        traces = await asyncio.to_thread(read_traces, data)
        if len(traces) > MAX_TRACES:
            raise TooLarge(f"The file holds {len(traces):,} traces; the page takes {MAX_TRACES} at a time.")
        titles = [f"{name} ({i + 1} of {len(traces)})" if traces[1:] else name for i in range(len(traces))]
        return [
            await self.history.add(events, visitor.owner, title)
            for events, title in zip(traces, titles, strict=True)
        ]

    async def tidy_up(self) -> None:
        """Drop what has outlived its time."""
        self.limits.purge()
        with suppress(StoreUnavailable):
            await stored(self.history.store.purge, patience=60)
            await stored(counters.purge, self.database)
            for entry in self.entries.values():
                await stored(entry.tidy_up, self, patience=60)

    async def close(self) -> None:
        """Stop every run, and save how it ended."""
        runs = list(self._live.values())
        for run in runs:
            run.work.cancel()
        await asyncio.gather(*(run.task for run in runs))
        self.database.close()


def _otlp_listener(endpoint: str) -> Listener:
    from tripdemo.trace.otlp import otlp_listener

    return otlp_listener(endpoint)


def _error_of(work: asyncio.Task[None]) -> TripdemoError | None:
    if not work.done() or work.cancelled():
        return TripdemoError("The run was stopped.")
    error = work.exception()
    if error is None or isinstance(error, TripdemoError):
        return error
    log.error("A run failed", exc_info=error)
    return TripdemoError("The run failed because of a fault in tripdemo. Its trace shows where.")


async def body_of(run: Run) -> dict[str, Any]:
    """A finished run's REST body."""
    body = {"runId": run.id, **jsonable(await run.result())}
    return body if run.saved else body | {"warnings": [*body.get("warnings", ()), NOT_SAVED]}
