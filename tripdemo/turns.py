"""Work that takes much CPU, shared fairly among those who ask for it."""

import asyncio
import contextvars
import threading
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

T = TypeVar("T")

ASKER: contextvars.ContextVar[str | None] = contextvars.ContextVar("tripdemo_asker", default=None)
# With two, one asker's long job never holds up another's. More would only fight over the interpreter.
_THREADS = 2


@dataclass
class _Line:
    jobs: deque[tuple[Callable[[], Any], Future[Any]]] = field(default_factory=deque)
    seconds: float = 0.0  # of CPU, since this line was last empty
    busy: bool = False


_lines: dict[str | None, _Line] = {}
_lock = threading.Lock()


async def in_turn(function: Callable[..., T], *args: Any) -> T:
    """Call `function` in a thread. Each ASKER has one call at a time, and whoever has had least goes next."""
    result: Future[T] = Future()
    with _lock:
        job = partial(contextvars.copy_context().run, function, *args)
        _lines.setdefault(ASKER.get(), _Line()).jobs.append((job, result))
        _start_next()
    return await asyncio.wrap_future(result)


def _start_next() -> None:
    idle = [(asker, line) for asker, line in _lines.items() if not line.busy]
    if idle and len(_lines) - len(idle) < _THREADS:
        asker, line = min(idle, key=lambda pair: pair[1].seconds)
        line.busy = True
        threading.Thread(target=_work, args=(asker, line), name="tripdemo-turn", daemon=True).start()


def _work(asker: str | None, line: _Line) -> None:
    job, result = line.jobs.popleft()
    if result.set_running_or_notify_cancel():
        try:
            result.set_result(job())
        except BaseException as error:
            result.set_exception(error)
    with _lock:
        line.busy, line.seconds = False, line.seconds + time.thread_time()
        if not line.jobs:
            del _lines[asker]
        _start_next()
