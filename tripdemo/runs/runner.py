"""Starting runs and finding them again. `forking` and `resuming` build on this."""

import asyncio
import time
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping
from contextlib import aclosing, suppress
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from tripdemo.errors import NotFound
from tripdemo.fields import read_request
from tripdemo.flow import Fork, Workflow
from tripdemo.flow.workflow import new_run_id
from tripdemo.models import Engine, Engines
from tripdemo.runs.access import Access
from tripdemo.runs.entry import Entry, Job
from tripdemo.runs.history import History
from tripdemo.runs.limits import Limits, Visitor
from tripdemo.runs.live import LiveRuns
from tripdemo.runs.received import Receiver
from tripdemo.runs.recordings import play, recordings
from tripdemo.runs.run import TITLE_LENGTH, Progress, Run
from tripdemo.runs.storing import stored
from tripdemo.settings import Settings
from tripdemo.store import Database, StoreUnavailable, counters, holds
from tripdemo.store.runs import RECEIVED, Heading
from tripdemo.words import clip

_ANYONE = Visitor()
_SMALL_CALL = 500  # tokens; with fewer left, a run is refused before it begins


class Runner:
    """Runs the workflows in `entries`."""

    def __init__(self, settings: Settings, entries: Iterable[Entry] = ()) -> None:
        self.entries = {entry.name: entry for entry in entries}
        self.settings = settings
        self.engines = Engines(settings)
        self.database = Database(settings)
        self.history = History(self.database, settings.days_kept)
        self.limits = Limits(settings, self.database)
        self.receiver = Receiver(settings, self.database, self.history, self.limits, self.has_in_memory)
        self.access = Access(settings)
        self.live = LiveRuns(settings, self.engines, self.history, self.limits)
        self.importing = asyncio.Lock()

    def read(self, workflow: str, fields: Mapping[str, Any]) -> Any:
        """A workflow's request, from its JSON form."""
        entry = self.entries.get(workflow)
        if entry is None or entry.request is None:
            names = ", ".join(name for name, known in self.entries.items() if known.request)
            raise NotFound(f"There is no such workflow. Choose from: {names}.")
        return read_request(entry.request, fields)

    def job(self, workflow: str, request: Any, visitor: Visitor, **how: Any) -> Job:
        entry = self.entries[workflow]
        assert entry.build
        engine = self._engine(entry, request, visitor)
        return Job(entry.build(request, engine, **how), entry.inputs_of(request), engine)

    async def start(self, workflow: str, request: Any, visitor: Visitor) -> Run:
        """Start one of the app's workflows. It goes on to its end whether or not anyone watches."""
        await self.admit(workflow, request, visitor)
        job = self.job(workflow, request, visitor)
        return await self.begin(job, visitor, clip(self.entries[workflow].title(request), TITLE_LENGTH))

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
        return await self.begin(Job(workflow, inputs, engine), visitor, title)

    async def admit(self, workflow: str, request: Any, visitor: Visitor) -> None:
        """Count a run against the visitor's limits, before any work is done for it."""
        entry = self.entries[workflow]
        engine = self._engine(entry, request, visitor)
        uses_model = bool(engine and engine.base)
        await self.limits.count_run(visitor, uses_model=uses_model, needs_model=entry.needs_model)

    def _engine(self, entry: Entry, request: Any, visitor: Visitor) -> Engine | None:
        if not entry.has_engine:
            return None
        return self.engines.get(
            request.options.engine, api_key=visitor.api_key, needs_model=entry.needs_model
        )

    async def begin(self, job: Job, visitor: Visitor, title: str, fork: Fork | None = None) -> Run:
        if fork:
            job.workflow.check_fork(fork)
        if job.engine and job.engine.on_host_key:
            await self.limits.tokens.check(visitor.payer, _SMALL_CALL)
        run = Run(
            Heading(new_run_id(), visitor.owner, job.workflow.name, title, time.time(), payer=visitor.payer)
        )
        return self.live.drive(
            run, job, visitor, partial(job.workflow.run, job.inputs, run_id=run.id, fork=fork)
        )

    async def follow(
        self, run_id: str, pause: Callable[[], float] = float, visitor: Visitor = _ANYONE
    ) -> AsyncGenerator[Progress, None]:
        """A run at each change, to its end. Changes are gathered for `pause()` seconds."""
        if run_id in self._recordings:
            yield self.with_its_entry(play(*self._recordings[run_id]))
            return
        run = self.live.find(run_id)
        async for progress in run.follow(pause) if run else self.history.follow(run_id):
            self.access.check(progress.heading, visitor)
            if progress.heading.label == RECEIVED:
                async for grown in self.receiver.follow(run_id):
                    yield self.with_its_entry(grown)
            else:
                yield self.with_its_entry(progress)

    def has_in_memory(self, run_id: str) -> bool:
        return self.live.find(run_id) is not None or run_id in self._recordings

    @cached_property
    def _recordings(self) -> dict[str, tuple[Path, Heading]]:
        found = (pair for entry in self.entries.values() for pair in recordings(entry).items())
        return {heading.id: (path, heading) for path, heading in found}

    def with_its_entry(self, progress: Progress) -> Progress:
        entry, started = self.entries.get(progress.heading.workflow), progress.trace.started
        if entry and started and not entry.owns(started):
            entry = None
        progress.entry, progress.resembles = (None, entry) if progress.imported else (entry, None)
        return progress

    async def load(self, run_id: str, visitor: Visitor = _ANYONE) -> Progress:
        """A run as far as it has come."""
        async with aclosing(self.follow(run_id, visitor=visitor)) as updates:
            return await anext(updates)

    async def delete(self, run_id: str, visitor: Visitor, senders: Iterable[str] = ()) -> None:
        """Delete a run of this visitor's, or a trace that one of `senders` sent."""
        if stopped := self.live.cancel(run_id, visitor):
            await asyncio.wait([stopped.task])
        await stored(self.history.store.delete, run_id, visitor.owner or "", *senders)

    async def tidy_up(self) -> None:
        """Drop what has outlived its time."""
        with suppress(StoreUnavailable):
            await stored(self.history.store.purge, patience=60)
            await stored(counters.purge, self.database)
            await stored(holds.purge, self.database)

    async def close(self) -> None:
        """Stop every run, and save how it ended."""
        await self.live.close()
        self.database.close()
