"""Waiting one's turn, first come first served, from any thread's event loop."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from tripdemo.errors import RateLimited


class Line:
    def __init__(self, most_waiting: int | None = None) -> None:
        self._most_waiting = most_waiting
        self._lock = threading.Lock()
        self._tickets: list[tuple[asyncio.AbstractEventLoop, asyncio.Event]] = []

    @asynccontextmanager
    async def turn(self, on_wait: Callable[[int], object] = lambda place: None) -> AsyncIterator[None]:
        """`on_wait` hears each new place in the line, 1 being next."""
        moved = asyncio.Event()
        ticket = (asyncio.get_running_loop(), moved)
        with self._lock:
            if self._most_waiting is not None and len(self._tickets) > self._most_waiting:
                raise RateLimited("The local models are busy and their queue is full. Try again in a minute.")
            self._tickets.append(ticket)
        try:
            told = 0
            while place := self._place(ticket):
                if place != told:
                    on_wait(told := place)
                await moved.wait()
                moved.clear()
            yield
        finally:
            with self._lock:
                self._tickets.remove(ticket)
                for loop, event in self._tickets:
                    with suppress(RuntimeError):  # its loop has closed
                        loop.call_soon_threadsafe(event.set)

    def _place(self, ticket: tuple[asyncio.AbstractEventLoop, asyncio.Event]) -> int:
        with self._lock:
            return self._tickets.index(ticket)
