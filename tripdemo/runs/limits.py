"""What keeps one visitor from spoiling a shared host: limits on runs, on tokens and on stored bytes."""

import asyncio
import hashlib
import time
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from weakref import WeakValueDictionary

from tripdemo.errors import QuotaExceeded, RateLimited
from tripdemo.runs.storing import stored
from tripdemo.runs.tokens import Tokens
from tripdemo.settings import Settings
from tripdemo.store import Database, StoreUnavailable, counters
from tripdemo.store.runs import Heading, RunStore

MB = 1024 * 1024
_IN_LINE = 10  # runs of one visitor that may wait for that visitor's others


@dataclass(frozen=True)
class Visitor:
    """Who starts a run. `owner` stands for a browser, and `address` is what the limits count."""

    owner: str | None = None
    address: str | None = None
    api_key: str | None = field(default=None, repr=False)
    host: bool = False  # they have opened the link that `serve` printed
    sender: str | None = None  # the sender of traces whose token they have

    def owns(self, heading: Heading) -> bool:
        """The host also owns what was started from the terminal, or by a program on the machine."""
        return heading.owner == self.owner or (self.host and heading.owner is None)

    @property
    def payer(self) -> str | None:
        """The address, in the form in which it is stored."""
        return hashlib.sha256(self.address.encode()).hexdigest()[:32] if self.address else None


class Limits:
    """A limit of 0 is none, which is the default everywhere but on a Space."""

    def __init__(self, settings: Settings, database: Database) -> None:
        def limit(setting: int | None, on_a_space: int) -> int:
            return setting if setting is not None else on_a_space if settings.space_host else 0

        self._database, self._store = database, RunStore(database, settings.days_kept)
        self._rules = "rules" in settings.engines
        self._per_minute = limit(settings.runs_per_minute, 10)
        self._at_once = limit(settings.runs_at_once, 3)
        self._visitor_mb = limit(settings.visitor_storage_mb, 100)
        self._host_mb = limit(settings.storage_mb, 2000)
        daily = limit(settings.daily_tokens, 1_000_000)
        self.tokens = Tokens(
            database, daily, limit(settings.visitor_tokens, daily and max(daily // 4, 50_000))
        )
        self._recent: Counter[tuple[int, str]] = Counter()
        self._going: Counter[str | None] = Counter()
        self._places: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def count_run(self, visitor: Visitor, *, uses_model: bool, needs_model: bool = True) -> None:
        """Runs with and without a model are counted apart, so that the rules engine is left to offer."""
        if visitor.payer is None:
            return
        if self._at_once and self._going[visitor.payer] >= self._at_once + _IN_LINE:
            raise RateLimited("Too many of your runs are under way. Let some of them end.", retryAfter=10)
        if self._per_minute and await self._count(f"runs:{uses_model}:{visitor.payer}") > self._per_minute:
            advice = (
                "Wait a minute, or plan with the rules engine."
                if uses_model and self._rules and not needs_model
                else "Wait a minute."
            )
            raise RateLimited(f"The limit is {self._per_minute} runs a minute. {advice}", retryAfter=60)
        await self.check_room(visitor)

    async def check_room(self, visitor: Visitor, more: int = 1) -> None:
        """Refuses `more` bytes that would pass a quota. Nothing is ever deleted to make room."""
        if not (self._visitor_mb or self._host_mb):
            return
        with suppress(StoreUnavailable):
            own, everyone = await stored(self._store.sizes, visitor.payer)
            if visitor.payer and 0 < self._visitor_mb * MB < own + more:
                raise QuotaExceeded(
                    f"This would pass your quota of {self._visitor_mb:,} MB of stored runs, of which "
                    f"{own / MB:,.1f} MB is used. Delete some of them under Runs."
                )
            if 0 < self._host_mb * MB < everyone + more:
                raise QuotaExceeded(
                    f"This would pass the host's quota of {self._host_mb:,} MB of stored runs. "
                    "There will be room again as finished runs expire or are deleted."
                )

    @asynccontextmanager
    async def place(self, visitor: Visitor, tell: Callable[[str], None]) -> AsyncIterator[None]:
        """Held for the length of a run. A visitor's runs beyond the limit wait for it, in order."""
        if not self._at_once or visitor.payer is None:
            yield
            return
        places = self._places.setdefault(visitor.payer, asyncio.Semaphore(self._at_once))
        if places.locked():
            tell(f"Waiting for your other runs: the limit is {self._at_once} at once.")
        self._going[visitor.payer] += 1
        try:
            async with places:
                yield
        finally:
            self._going -= Counter([visitor.payer])

    async def _count(self, key: str) -> int:
        """Replicas share the count through the database. Without it, each goes by its own."""
        minute = int(time.time() // 60)
        if self._recent and next(iter(self._recent))[0] < minute - 1:
            self._recent = Counter({at: count for at, count in self._recent.items() if at[0] >= minute - 1})
        self._recent[minute, key] += 1
        try:
            return await stored(counters.add, self._database, key, 1, 60)
        except StoreUnavailable:
            return self._recent[minute, key] + self._recent[minute - 1, key]
