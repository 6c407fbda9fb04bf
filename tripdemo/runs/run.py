"""A run that lives in this process, and how to follow it."""

import asyncio
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

from tripdemo.errors import TripdemoError
from tripdemo.runs.entry import Entry
from tripdemo.store.runs import Heading
from tripdemo.trace import Event, Trace

# Events that come this close together reach a follower as one update.
_GATHER_SECONDS = 0.02

IMPORTED = "Imported from a file."


def opening(text: str) -> str:
    """As much of a text as makes a title."""
    line = " ".join(text.split())
    return line if len(line) <= 80 else f"{line[:79]}…"


@dataclass
class Progress:
    """A run as one follower knows it so far."""

    heading: Heading
    events: list[Event] = field(default_factory=list)
    trace: Trace = field(default_factory=Trace)
    waiting: tuple[str, float | None] | None = None  # before the first event: for what, and how far along
    error: TripdemoError | None = None  # of a run that could not begin
    saved: bool = True
    done: bool = False
    entry: Entry | None = None  # if this is a run of one of the app's workflows

    def extend(self, events: list[Event]) -> None:
        self.events += events
        self.trace.extend(events)

    @property
    def imported(self) -> bool:
        """Its values are whatever a file said, so no workflow's own code may rely on their shape."""
        return self.heading.label == IMPORTED

    @property
    def forkable(self) -> bool:
        return bool(self.entry and self.entry.build and self.trace.started)

    @property
    def now_ms(self) -> float | None:
        started = self.trace.started
        return time.time() * 1000 - started.epoch_ms if started and not self.trace.ended else None


class Run:
    """Belongs to the event loop that made it; `record` and `wait_for` may be called from any thread."""

    work: asyncio.Task[None]  # the workflow itself
    task: asyncio.Task[None]  # lasts until the run is saved and paid for as well

    def __init__(self, heading: Heading) -> None:
        self.heading = heading
        self.id = heading.id
        self.events: list[Event] = []
        self.output: Any = None
        self.error: TripdemoError | None = None
        self.saved = True
        self.done = False
        self._waiting: tuple[str, float | None] | None = None
        self._loop = asyncio.get_running_loop()
        self._changed = asyncio.Event()
        self._waking = False

    def record(self, event: Event) -> None:
        self.events.append(event)
        self.notify()

    def wait_for(self, what: str, fraction: float | None = None) -> None:
        self._waiting = (what, fraction)
        self.notify()

    def notify(self) -> None:
        if not self._waking and not self._loop.is_closed():
            self._waking = True
            self._loop.call_soon_threadsafe(self._wake)

    def _wake(self) -> None:
        self._waking = False
        self._changed.set()
        self._changed = asyncio.Event()

    async def follow(self) -> AsyncIterator[Progress]:
        """The same Progress again at each change, until the run is over. Leaving does not stop the run."""
        progress = Progress(self.heading)
        while True:
            changed = self._changed
            progress.done, progress.saved = self.done, self.saved
            progress.extend(self.events[len(progress.events) :])
            progress.waiting, progress.error = (
                (None, None) if progress.events else (self._waiting, self.error)
            )
            yield progress
            if progress.done:
                return
            await changed.wait()
            await asyncio.wait([self.task], timeout=_GATHER_SECONDS)

    async def result(self) -> Any:
        """The workflow's result. An error raised here names the run, if it had begun."""
        await asyncio.wait([self.task])
        if self.error is None:
            return self.output
        if self.events:
            self.error.details["runId"] = self.id
        raise self.error
