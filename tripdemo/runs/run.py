"""A run that lives in this process, and how to follow it."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass, field
from typing import Any

from tripdemo.errors import InvalidRequest, TripdemoError, UnknownDestination
from tripdemo.runs.entry import Entry
from tripdemo.store import StoreUnavailable
from tripdemo.store.runs import RECEIVED, Heading
from tripdemo.trace import Event, Trace
from tripdemo.trace.events import Failure, Question, RunEnded
from tripdemo.trace.showing import jsonable

# Events that come this close together reach a follower as one update.
_GATHER_SECONDS = 0.02

TITLE_LENGTH = 80
NOT_SAVED = "This run could not be saved, so its link will not last."
IMPORTED = "Imported from a file."
TRIAL = "A run of an experiment."  # wired for its set-up, and so not as the app would wire it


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
    stored: int = 0  # how many of its events the database held when it was read from there
    entry: Entry | None = None  # if this is a run of one of the app's workflows
    resembles: Entry | None = None  # if it is imported, and says that it is

    def extend(self, events: list[Event]) -> None:
        self.events += events
        self.trace.extend(events)

    @property
    def imported(self) -> bool:
        """Its values are whatever a file said, so no workflow's own code may rely on their shape."""
        return self.heading.label in (IMPORTED, RECEIVED)

    @property
    def refusal(self) -> TripdemoError | None:
        """Why the run could not begin, or what one of the app's workflows found wrong with its request."""
        failure = self.trace.ended.error if self.trace.ended else None
        if failure and self.entry and self.entry.has_engine:
            for kind in (InvalidRequest, UnknownDestination):
                if failure.code == kind.code:
                    return kind(failure.message, **failure.details)
        return self.error

    @property
    def forkable(self) -> bool:
        return bool(self.entry and self.entry.build and self.trace.started and self.heading.label != TRIAL)

    @property
    def now_ms(self) -> float | None:
        # The sender of a received trace has its own clock.
        origin = None if self.heading.label == RECEIVED else self.trace.origin_ms
        return time.time() * 1000 - origin if origin and not self.trace.ended else None


class Run:
    """Belongs to the event loop that made it; `record` and `wait_for` may be called from any thread."""

    work: asyncio.Task[None]  # the workflow itself
    task: asyncio.Task[None]  # lasts until the run is saved as well

    def __init__(self, heading: Heading, earlier: Progress | None = None) -> None:
        self.heading = heading
        self.id, self.earlier = heading.id, earlier
        self.events: list[Event] = list(earlier.events) if earlier else []
        self.inherited = len(self.events)  # from before it was taken up
        self.stored = earlier.stored if earlier else 0
        self.saving = asyncio.Lock()
        self.output: Any = None
        self.error: TripdemoError | None = None
        self.saved = True
        self.done = False
        self._waiting: tuple[str, float | None] | None = None
        self._loop = asyncio.get_running_loop()
        self._changed = asyncio.Event()
        self._waking = False

    @property
    def question(self) -> Question | None:
        """What it stopped to ask."""
        last = self.events[-1] if len(self.events) > self.inherited else None
        return last.question if isinstance(last, RunEnded) else None

    def finish(self, error: TripdemoError | None) -> None:
        if self.question and not self.saved:
            error = StoreUnavailable("The run has a question, but could not be saved to wait for the answer.")
            failure = Failure(code=error.code, message=error.message)
            ending = {"status": "failed", "question": None, "error": failure}
            self.events[-1] = self.events[-1].model_copy(update=ending)
        self.error, self.done = error, True
        self.notify()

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

    async def follow(self, pause: Callable[[], float] = float) -> AsyncIterator[Progress]:
        """The same Progress again at each change, until the run is over. Leaving does not stop the run."""
        progress = Progress(self.heading)
        while True:
            changed = self._changed
            progress.done, progress.saved = self.done, self.saved
            news = self.events[len(progress.events) :]
            # Nobody is told of a question until it is stored, for only then can it be answered.
            progress.extend(news[:-1] if self.question and not self.done else news)
            begun = len(self.events) > self.inherited
            progress.waiting, progress.error = (None, None) if begun else (self._waiting, self.error)
            yield progress
            if progress.done:
                return
            await changed.wait()
            await asyncio.wait([self.task], timeout=max(_GATHER_SECONDS, pause()))

    async def result(self) -> Any:
        """The workflow's result. An error raised here names the run, if it had begun."""
        await asyncio.wait([self.task])
        if self.error is None:
            return self.output
        if self.events:
            self.error.details["runId"] = self.id
        raise self.error

    async def body(self, *, spread: bool = True) -> dict[str, Any]:
        """The REST body, once the run has ended or waits. With `spread`, the output's fields stand in it."""
        output = jsonable(await self.result())
        if self.question:
            return {"runId": self.id, "status": "waiting", "question": self.question.model_dump(mode="json")}
        body = {"runId": self.id, **(output if spread else {"status": "ok", "output": output})}
        return body if self.saved else body | {"warnings": [*body.get("warnings", ()), NOT_SAVED]}
