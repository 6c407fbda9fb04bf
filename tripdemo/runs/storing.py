"""Calling the store from the event loop."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from tripdemo.store import StoreUnavailable

T = TypeVar("T")

_PATIENCE_SECONDS = 5

# Threads of its own, so that a database that hangs cannot take those in which agents work.
_threads = ThreadPoolExecutor(4, "tripdemo-store")


async def stored(function: Callable[..., T], *args: Any, patience: float = _PATIENCE_SECONDS) -> T:
    """Call the store without blocking the event loop, and give up on it after `patience` seconds."""
    try:
        async with asyncio.timeout(patience):
            return await asyncio.get_running_loop().run_in_executor(_threads, function, *args)
    except TimeoutError:
        raise StoreUnavailable("The database does not answer.") from None
