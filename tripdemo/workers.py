"""A pool of processes, for work that would otherwise share the interpreter with the page."""

import gc
import logging
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from importlib.machinery import ModuleSpec
from queue import LifoQueue
from typing import Any, TypeVar

from tripdemo.errors import TripdemoError
from tripdemo.turns import Turns, in_turn

T = TypeVar("T")

log = logging.getLogger(__name__)
_spawning = threading.Lock()


class Workers:
    """Each process begins by calling `warm_up`. Until they all have, calls run in this process's threads."""

    def __init__(self, warm_up: Callable[[], object]) -> None:
        self._warm_up = warm_up
        self._turns: Turns | None = None
        # An executor for each process, since one that loses a process fails the calls in all its others.
        self._idle: LifoQueue[ProcessPoolExecutor] = LifoQueue()

    def start(self, count: int) -> None:
        """Returns once the processes are ready."""
        try:
            started = [self._spawned() for _ in range(count)]
            for worker, warm in started:
                warm.result()
                self._idle.put(worker)
        except (OSError, BrokenProcessPool) as error:
            log.warning("No worker process could be started, so the app's own does their work: %s", error)
        else:
            self._turns = Turns(count) if count else None

    async def call(self, function: Callable[[], T]) -> T:
        """`function` and its result must pickle. It is called a second time if its process dies."""
        return await (self._turns.call(self._in_a_worker, function) if self._turns else in_turn(function))

    def _in_a_worker(self, function: Callable[[], T]) -> T:
        worker = self._idle.get()
        try:
            for _ in range(2):
                try:
                    return worker.submit(function).result()
                except BrokenProcessPool:
                    log.warning("A worker process died, and another takes its place.")
                    worker, _warm = self._spawned()
            raise TripdemoError("The process that was working on this died twice. The host may lack memory.")
        finally:
            self._idle.put(worker)

    def _spawned(self) -> tuple[ProcessPoolExecutor, Future[Any]]:
        worker = ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _follow_the_parent)
        main = sys.modules["__main__"]
        with _spawning:
            # A new process runs the main script again, unless that is a package's `__main__`. It needs
            # nothing from the script, which may well call `serve()` without a guard.
            spec, main.__spec__ = main.__spec__, ModuleSpec("__main__", None)
            try:
                return worker, worker.submit(_load, self._warm_up)
            finally:
                main.__spec__ = spec


def _load(warm_up: Callable[[], object]) -> None:
    warm_up()
    gc.freeze()  # what was loaded lasts, so the collector need not search it


def _follow_the_parent() -> None:
    """Ctrl+C is the parent's to handle. However the parent ends, the worker ends with it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def end() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=end, daemon=True).start()
