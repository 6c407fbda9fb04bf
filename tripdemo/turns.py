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


@dataclass
class _Line:
    jobs: deque[tuple[Callable[[], Any], Future[Any]]] = field(default_factory=deque)
    seconds: float = 0.0  # that its jobs have taken, since this line was last empty
    busy: bool = False


class Turns:
    """Runs `at_once` calls at a time. An ASKER has one of them at most. Whoever has had least is next."""

    def __init__(self, at_once: int) -> None:
        self._free = at_once
        self._lines: dict[str | None, _Line] = {}
        self._lock = threading.Lock()

    async def call(self, function: Callable[..., T], *args: Any) -> T:
        result: Future[T] = Future()
        with self._lock:
            job = partial(contextvars.copy_context().run, function, *args)
            self._lines.setdefault(ASKER.get(), _Line()).jobs.append((job, result))
            self._start_next()
        return await asyncio.wrap_future(result)

    def _start_next(self) -> None:
        idle = [(asker, line) for asker, line in self._lines.items() if not line.busy]
        if idle and self._free:
            asker, line = min(idle, key=lambda pair: pair[1].seconds)
            line.busy, self._free = True, self._free - 1
            # A daemon, so that Ctrl+C need not wait for the job.
            threading.Thread(target=self._work, args=(asker, line), name="tripdemo-turn", daemon=True).start()

    def _work(self, asker: str | None, line: _Line) -> None:
        began, (job, result) = time.perf_counter(), line.jobs.popleft()
        if result.set_running_or_notify_cancel():
            try:
                result.set_result(job())
            except BaseException as error:
                result.set_exception(error)
        with self._lock:
            line.busy, self._free = False, self._free + 1
            line.seconds += time.perf_counter() - began
            if not line.jobs:
                del self._lines[asker]
            self._start_next()


# With two threads, one asker's long job never holds up another's. More would only fight over the interpreter.
in_turn = Turns(2).call
