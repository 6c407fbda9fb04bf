"""The day's tokens on the host's key. Each model call holds the most that it can use before it is made."""

import asyncio
import secrets
import time
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from tripdemo.errors import RateLimited
from tripdemo.runs.storing import stored
from tripdemo.store import Database, StoreUnavailable, holds

_DAY = 86_400
_POLL_SECONDS = 0.5  # for tokens that another replica holds


class Tokens:
    """A limit of 0 is none. Replicas share the counts through the database; without it, each has its own."""

    def __init__(self, database: Database, daily: int, each: int) -> None:
        self._database, self._daily, self._each = database, daily, each
        self._id = secrets.token_hex(16)
        self._held: Counter[str | None] = Counter()
        self._spent: Counter[str] = Counter()  # as the database last told
        self._unsaved: Counter[str] = Counter()
        self._held_elsewhere = 0
        self._changing = asyncio.Condition()

    def account(self, payer: str | None) -> "Account | None":
        return Account(self, payer) if self._daily or self._each else None

    async def check(self, payer: str | None, tokens: int) -> None:
        """Refuses if so many tokens are no longer to be had today."""
        if self._daily or self._each:
            async with self._changing:
                await self._exchange(payer)
                self._fits(payer, tokens)

    async def reserve(self, payer: str | None, tokens: int) -> None:
        """Waits while the tokens are only held by other calls, and refuses once they are spent."""
        async with self._changing:
            while True:
                # Held before the look, so that two replicas cannot both take the last tokens.
                self._held[payer] += tokens
                fits = False
                try:
                    await self._exchange(payer)
                    fits = self._fits(payer, tokens)
                finally:
                    if not fits:
                        self._held -= Counter({payer: tokens})
                        await self._exchange(payer)
                if fits:
                    return
                with suppress(TimeoutError):
                    async with asyncio.timeout(_POLL_SECONDS):
                        await self._changing.wait()

    async def settle(self, payer: str | None, reserved: int, used: int) -> None:
        async with self._changing:
            self._held -= Counter({payer: reserved})
            self._unsaved.update(dict.fromkeys(_keys(payer), used))
            await self._exchange(payer)
            self._changing.notify()

    def _fits(self, payer: str | None, tokens: int) -> bool:
        all_spent, own_spent = (self._spent[key] + self._unsaved[key] for key in _keys(payer))
        each = self._each if payer else 0
        if self._daily and all_spent + tokens > self._daily:
            raise _used_up("Today's tokens on the host's key are")
        if each and own_spent + tokens > each:
            raise _used_up(f"Your {each:,} tokens a day on the host's key are")
        all_held = all_spent + self._held.total() + self._held_elsewhere
        return not (0 < self._daily < all_held or 0 < each < own_spent + self._held[payer])

    async def _exchange(self, payer: str | None) -> None:
        news = {key: self._unsaved[key] for key in _keys(payer)}
        with suppress(StoreUnavailable):
            totals, self._held_elsewhere = await stored(
                holds.exchange, self._database, self._id, self._held.total(), news
            )
            today = next(iter(news))
            kept = {key: count for key, count in self._spent.items() if key.startswith(today)}
            self._spent = Counter(kept | totals)
            self._unsaved -= Counter(news)


@dataclass(frozen=True)
class Account:
    """The budget that one visitor's run draws on."""

    tokens: Tokens
    payer: str | None

    async def reserve(self, tokens: int) -> None:
        await self.tokens.reserve(self.payer, tokens)

    async def settle(self, reserved: int, used: int) -> None:
        await self.tokens.settle(self.payer, reserved, used)


def _keys(payer: str | None) -> tuple[str, str]:
    day = f"tokens:{datetime.now(UTC).date()}"
    return day, f"{day}:{payer}"


def _used_up(what: str) -> RateLimited:
    return RateLimited(
        f"{what} used up. Use a key of your own or an engine that needs none, or come back after "
        "midnight UTC.",
        retryAfter=int(_DAY - time.time() % _DAY),
    )
