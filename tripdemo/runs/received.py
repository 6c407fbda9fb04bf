"""Taking in the spans that other programs send, and following a trace while it grows."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from tripdemo.errors import RateLimited, TooLarge
from tripdemo.files import unzipped
from tripdemo.runs.freeing import free_promptly
from tripdemo.runs.history import History
from tripdemo.runs.limits import Limits, Visitor
from tripdemo.runs.run import Progress
from tripdemo.runs.storing import stored
from tripdemo.settings import Settings
from tripdemo.store import Database, received
from tripdemo.store.runs import Heading
from tripdemo.trace.events import Event, Failure, Noted, RunEnded

if TYPE_CHECKING:
    from tripdemo.importing.growing import Growing

MAX_REQUEST_BYTES = 20 * 2**20
MAX_REQUEST_SPANS = 20_000
# What one sender may send in a second. It may save up `_BURST_SECONDS` of each.
RATES = {"requests": 500, "spans": 20_000, "bytes": 20 * 2**20}
_BURST_SECONDS = 5

_EVENT_BYTES = 100  # an event counts as this much more, which bounds how many a trace can hold
_POLL_SECONDS = 0.15
_STRAGGLERS_SECONDS = 30  # how long a trace is still followed after its last span, if it has its root
_ROOM_SECONDS = 2  # how long it is trusted that the host has room, as finding out reads every run
_NO_ROOT = Failure(code="interrupted", message="No more spans came, and the trace's root never did.")

# One thread each, so that however much is sent or watched, the page keeps its share of the interpreter.
_taking = ThreadPoolExecutor(1, "tripdemo-receiver")
_telling = ThreadPoolExecutor(1, "tripdemo-received")


@dataclass
class _Allowance:
    """For each rate, the time until which it has been spent."""

    until: dict[str, float] = field(default_factory=dict)

    def check(self) -> None:
        for what, until in self.until.items():
            if (wait := until - time.monotonic()) > 0:
                rate = f"{RATES[what] // 2**20} MB" if what == "bytes" else f"{RATES[what]:,} {what}"
                raise RateLimited(f"A sender may send {rate} a second.", retryAfter=math.ceil(wait))

    def spend(self, what: str, amount: int) -> None:
        saved_up = time.monotonic() - _BURST_SECONDS
        self.until[what] = max(self.until.get(what, saved_up), saved_up) + amount / RATES[what]


class Receiver:
    """`is_ours` says whether an id is that of a run here which may not be stored yet."""

    def __init__(
        self,
        settings: Settings,
        database: Database,
        history: History,
        limits: Limits,
        is_ours: Callable[[str], bool],
    ) -> None:
        self._settings, self._database, self._history, self._is_ours = settings, database, history, is_ours
        self._limits, self._had_room = limits, -math.inf
        self._followed: WeakValueDictionary[str, _Followed] = WeakValueDictionary()
        self._allowances: dict[str, _Allowance] = {}

    def admit(self, sender: str) -> None:
        """Count a request before its body is read, or raise RateLimited."""
        allowance = self._allowances.setdefault(sender, _Allowance())
        allowance.check()
        allowance.spend("requests", 1)

    async def take(self, sender: str, body: bytes, *, json: bool, zipped: bool) -> Counter[str]:
        """Store an export request, and then return how many spans were refused for each reason."""
        if time.monotonic() - self._had_room > _ROOM_SECONDS:
            await self._limits.check_room(Visitor())
            self._had_room = time.monotonic()
        return await asyncio.wrap_future(_taking.submit(self._take, sender, body, json, zipped))

    def _take(self, sender: str, body: bytes, json: bool, zipped: bool) -> Counter[str]:
        from tripdemo.importing import wire
        from tripdemo.importing.growing import headline, names_in

        allowance = self._allowances.setdefault(sender, _Allowance())
        body = unzipped(body, MAX_REQUEST_BYTES) if zipped else body
        allowance.spend("bytes", len(body))
        request = wire.from_json(body) if json else wire.from_protobuf(body)
        if (count := wire.count_spans(request)) > MAX_REQUEST_SPANS:
            raise TooLarge(f"The request has {count:,} spans; the limit is {MAX_REQUEST_SPANS:,}.")
        allowance.spend("spans", count)
        pieces, refused = wire.split(request, 2 * MAX_REQUEST_BYTES)
        arrivals = []
        for run_id, piece in pieces.items():
            if self._is_ours(run_id):
                refused[received.NOT_YOURS] += piece.spans
                continue
            told, data = headline(piece), piece.request.SerializeToString()
            named = told.service not in ("", told.name) and not told.service.startswith("unknown_service")
            title = f"{told.name} · {told.service}" if named else told.name
            size = len(data) + _EVENT_BYTES * piece.events
            status, names = told.status or "running", names_in(piece)
            arrivals.append(
                received.Arrival(run_id, told.name, title, status, piece.spans, size, data, names)
            )
        term = self._history.store.term
        return refused + received.add(self._database, sender, arrivals, term) if arrivals else refused

    async def follow(self, run_id: str) -> AsyncIterator[Progress]:
        """A new Progress whenever the trace has grown. It is `done` once the root is in, yet may grow on."""
        followed = self._followed.setdefault(run_id, _Followed(self._settings))
        seen = None
        while True:
            async with followed.lock:
                if time.monotonic() >= followed.due or seen is None:
                    await self._catch_up(followed, run_id)
            assert followed.progress
            if followed.progress is not seen:
                yield (seen := followed.progress)
            if seen.done and time.time() - followed.touched > _STRAGGLERS_SECONDS:
                return
            await asyncio.sleep(max(followed.due - time.monotonic(), 0))

    async def _catch_up(self, followed: "_Followed", run_id: str) -> None:
        heading = await stored(self._history.store.heading, run_id, patience=30)
        count, pieces = await stored(
            received.pieces_after, self._database, run_id, followed.count, patience=30
        )
        began, last = time.monotonic(), followed.progress
        if pieces or last is None or last.heading.status != heading.status:
            await asyncio.wrap_future(_telling.submit(followed.tell, heading, count, pieces))
        # A large trace takes long to tell, and is told less often.
        followed.due = time.monotonic() + max(_POLL_SECONDS, time.monotonic() - began)
        followed.touched = heading.touched


class _Followed:
    """One trace, told once for all who follow it."""

    def __init__(self, settings: Settings) -> None:
        self.lock = asyncio.Lock()
        self.count, self.due, self.touched = 0, 0.0, 0.0
        self.progress: Progress | None = None
        self._prices = settings.prices

    @cached_property
    def _trace(self) -> "Growing":
        from tripdemo.importing.growing import Growing

        return Growing(self._prices)

    def tell(self, heading: Heading, count: int, pieces: list[bytes]) -> None:
        for piece in pieces:
            self._trace.add(piece)
        progress = Progress(heading, done=heading.status != "running")
        progress.extend(_as_far_as_known(self._trace.events(), heading.status))
        free_promptly(progress.trace)
        self.count, self.progress = count, progress


def _as_far_as_known(events: list[Event], status: str) -> list[Event]:
    """Until the root has come, the run has not ended and a missing parent is no loss."""
    last = events[-1]
    if not isinstance(last, RunEnded) or status not in ("running", "interrupted"):
        return events
    if status == "interrupted":
        lost = last.model_copy(update={"status": "interrupted", "error": _NO_ROOT})
        return [*events[:-1], lost] if last.status == "ok" else events
    kept = [event for event in events[:-1] if not (isinstance(event, Noted) and event.topic == "parent")]
    for seq, event in enumerate(kept):
        vars(event)["seq"] = seq
    return kept
