"""Saving runs as they go, and reading them back. A database that fails never fails a run."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator
from weakref import WeakValueDictionary

from tripdemo.errors import Conflict, NotFound
from tripdemo.runs.freeing import free_promptly
from tripdemo.runs.run import IMPORTED, Progress, Run
from tripdemo.runs.storing import stored
from tripdemo.store import Database, StoreUnavailable
from tripdemo.store.runs import RECEIVED, SILENCE_SECONDS, Heading, RunStore
from tripdemo.trace import Event
from tripdemo.trace.events import Failure, RunEnded

LARGE_BYTES = 2**20
_SAVE_SECONDS = 0.2
_WAITING_KEPT = 16
_POLL_SECONDS = 0.3

log = logging.getLogger(__name__)


class History:
    def __init__(self, database: Database, retention_days: float) -> None:
        self.store = RunStore(database, retention_days)
        self._imports: WeakValueDictionary[str, Progress] = WeakValueDictionary()
        self._waiting: dict[str, Progress] = {}
        self._reading = asyncio.Lock()

    async def keep(self, run: Run) -> None:
        """Save `run` in batches until its work is over. What could not be saved goes with the next batch."""
        touched, last = time.monotonic(), False
        while not last:
            await asyncio.wait([run.work], timeout=_SAVE_SECONDS)
            last, was_saved = run.work.done(), run.saved
            try:
                if len(run.events) > max(run.stored, run.inherited):
                    await self.save(run)
                    touched, run.saved = time.monotonic(), True
                elif last and len(run.events) == run.inherited > 0:  # it was taken up, but could not go on
                    await stored(self.store.touch, [run.id], _status(run.events))
                elif run.stored and not last and time.monotonic() - touched > SILENCE_SECONDS / 4:
                    await stored(self.store.touch, [run.id], _status(run.events[run.inherited :]))
                    touched = time.monotonic()
            except Conflict:
                run.work.cancel()
                await asyncio.wait([run.work])
                return
            except StoreUnavailable as error:
                run.saved = False
                if was_saved:
                    cause = f" ({type(error.__cause__).__name__})" if error.__cause__ else ""
                    log.warning("A run could not be saved: %s%s", error, cause)
                last = run.work.done()
            if run.saved != was_saved:
                run.notify()

    async def save(self, run: Run) -> None:
        """Store what `run` has so far. A tool with side effects waits for this, before and after."""
        async with run.saving:
            if batch := run.events[run.stored :]:
                if not await stored(self.store.append, run.heading, run.stored, batch):
                    raise Conflict("This run was deleted, or taken up elsewhere.")
                run.stored += len(batch)

    async def follow(self, run_id: str) -> AsyncIterator[Progress]:
        """A stored run. One that is going on in another process is followed to its end."""
        if not re.fullmatch(r"[0-9a-f]{32}", run_id):
            raise NotFound("There is no such run. Check that the link is whole.")
        heading = await stored(self.store.heading, run_id, patience=30)
        if heading.label == RECEIVED:  # its events are the receiver's to tell
            yield Progress(heading)
            return
        if heading.label == IMPORTED and heading.size > LARGE_BYTES:
            yield await self._large_import(heading)
            return
        progress: Progress | None = None
        while progress is None or not progress.done:
            first = len(progress.events) if progress else 0
            heading, events = await stored(self.store.load, run_id, first, patience=30)
            progress = progress or Progress(heading)
            progress.extend(events)
            progress.heading, progress.stored = heading, len(progress.events)
            if heading.status == "interrupted" and not progress.trace.ended:
                progress.extend([interruption(progress.events)])
            progress.done = heading.status != "running" and progress.trace.ended is not None
            if events or progress.done or not first:
                yield progress
            if not progress.done:
                await asyncio.sleep(_POLL_SECONDS)

    def keep_at_hand(self, run: Run) -> None:
        """Remember a run that has begun to wait, so that an answer need not read all its events again."""
        progress = run.earlier or Progress(run.heading)
        progress.extend(run.events[len(progress.events) :])
        self._waiting[run.id] = progress
        while len(self._waiting) > _WAITING_KEPT:
            del self._waiting[next(iter(self._waiting))]

    async def at_hand(self, run_id: str) -> Progress | None:
        """Such a run, if the database has nothing newer. It is given out once."""
        if (progress := self._waiting.pop(run_id, None)) is None:
            return None
        progress.heading, newer = await stored(self.store.load, run_id, len(progress.events), patience=30)
        progress.stored, progress.done = len(progress.events), True
        return progress if progress.heading.status == "waiting" and not newer else None

    async def _large_import(self, heading: Heading) -> Progress:
        """These never change, so they are read one at a time, and all who have one open share it."""
        async with self._reading:
            if (progress := self._imports.get(heading.id)) is None:
                progress = Progress(heading, done=True)
                _, events = await stored(self.store.load, heading.id, patience=60)
                await asyncio.to_thread(progress.extend, events)
                free_promptly(progress.trace)
                progress.stored, self._imports[heading.id] = len(events), progress
            return progress


def _status(events: list[Event]) -> str:
    return events[-1].status if events and isinstance(events[-1], RunEnded) else "running"


def interruption(events: list[Event]) -> RunEnded:
    error = Failure(code="interrupted", message="The app stopped before this run ended.")
    return RunEnded(seq=len(events), at=events[-1].at, status="interrupted", error=error)
