"""The runs that are going on in this process."""

import asyncio
import logging
from collections import OrderedDict
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import partial

from tripdemo.errors import TripdemoError
from tripdemo.flow import Result
from tripdemo.flow.rehearsal import REHEARSAL
from tripdemo.models import Engines
from tripdemo.models.budget import spending
from tripdemo.runs.entry import Job
from tripdemo.runs.history import History
from tripdemo.runs.limits import Limits, Visitor
from tripdemo.runs.run import Run
from tripdemo.settings import Settings
from tripdemo.trace import Event, Listener
from tripdemo.turns import ASKER

_UNSAVED_KEPT = 50

log = logging.getLogger(__name__)


class LiveRuns:
    """A run stays here until it is saved. The latest of those that could not be saved stay on."""

    def __init__(self, settings: Settings, engines: Engines, history: History, limits: Limits) -> None:
        self._settings, self._engines, self._history, self._limits = settings, engines, history, limits
        self._going: dict[str, Run] = {}
        self._unsaved: OrderedDict[str, Run] = OrderedDict()

    def find(self, run_id: str) -> Run | None:
        return self._going.get(run_id) or self._unsaved.get(run_id)

    def drive(self, run: Run, job: Job, visitor: Visitor, go: Callable[..., Awaitable[Result]]) -> Run:
        """Call `go`, which runs or resumes the job's workflow, once the visitor's turn has come."""

        async def work() -> None:
            ASKER.set(visitor.payer)
            REHEARSAL.set(None)
            if job.engine and job.engine.base:
                await asyncio.to_thread(self._engines.warm_up)
            ready = job.engine.ready(run.wait_for) if job.engine else nullcontext()
            async with self._limits.place(visitor, run.wait_for), ready:
                listeners = [run.record, *await self._exporters(run.events[:])]
                save = partial(self._history.save, run)
                with spending(self._limits.tokens.account(visitor.payer)):
                    result = await go(listeners=listeners, checkpoint=save, events_only=True)
            run.output = result.output

        run.work = asyncio.create_task(work())
        run.task = asyncio.create_task(self._see_through(run))
        self._going[run.id] = run
        return run

    def cancel(self, run_id: str, visitor: Visitor) -> Run | None:
        """Stop a run of this visitor's, and return it. Having its link is not enough."""
        run = self._going.get(run_id)
        return run if run and visitor.owns(run.heading) and run.work.cancel() else None

    async def close(self) -> None:
        runs = list(self._going.values())
        for run in runs:
            run.work.cancel()
        await asyncio.gather(*(run.task for run in runs))

    async def _exporters(self, earlier: list[Event]) -> list[Listener]:
        settings = self._settings
        if not (settings.otlp_endpoint or settings.otlp_traces_endpoint):
            return []
        endpoint = None if settings.otlp_traces_endpoint else settings.otlp_endpoint
        return [await asyncio.to_thread(_otlp_listener, endpoint, earlier)]

    async def _see_through(self, run: Run) -> None:
        try:
            await self._history.keep(run)
        finally:
            run.finish(_error_of(run.work))
            if self._going.get(run.id) is run:
                del self._going[run.id]
            if run.saved and run.question:
                self._history.keep_at_hand(run)
            if not run.saved or not run.events:
                self._unsaved[run.id] = run
                while len(self._unsaved) > _UNSAVED_KEPT:
                    self._unsaved.popitem(last=False)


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
