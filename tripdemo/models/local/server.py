"""One local model behind llama.cpp's server: starting it, reaching it and stopping it."""

import asyncio
import json
import os
import secrets
import subprocess
import sys
import threading
import weakref
from collections import deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Future
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Any

from tripdemo.errors import ModelFailed
from tripdemo.models.completion import Completion
from tripdemo.models.endpoint import Endpoint
from tripdemo.models.local.line import Line
from tripdemo.models.local.slots import SLOTS, Slots
from tripdemo.models.local.weights import Progress, Weights

_LONGEST_REPLY = 1024  # tokens, when the caller sets no limit: a small model can repeat itself for ever


class LocalServer(Endpoint):
    def __init__(self, weights: Weights, calls: Line, *, threads: int, context: int) -> None:
        super().__init__("", secrets.token_urlsafe(24), url_setting=weights.setting, embedded=True)
        self.weights = weights
        self._calls = calls
        self._threads = threads
        self._context = context
        self._slots = Slots()
        self._lock = threading.Lock()
        self._starting: Future[None] | None = None
        self._listeners: list[Progress] = []
        self._process: subprocess.Popen[str] | None = None

    @property
    def label(self) -> str:
        return "llama.cpp"

    @property
    def starting(self) -> bool:
        return self._starting is not None and not self._starting.done()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        async with self._calls.turn():
            await self.start(lambda text, fraction: None)
            yield

    async def send(self, body: dict[str, Any], reply: Completion, on_text: Callable[[], None]) -> None:
        placed = {
            "max_tokens": _LONGEST_REPLY,
            **body,
            "id_slot": self._slots.place(body["messages"]),
            "chat_template_kwargs": {"enable_thinking": False},  # on a CPU, thinking takes minutes
        }
        await super().send(placed, reply, on_text)

    async def start(self, on_progress: Progress) -> None:
        """A start goes on when its caller is cancelled, so that the next run finds the work done."""
        with self._lock:
            if self._starting is None or self._starting.done():
                if self._process and self._process.poll() is None:
                    return
                self._starting = Future()
                self._starting.set_running_or_notify_cancel()
                # A daemon, and no executor's thread: an exit must not wait for a download.
                threading.Thread(target=self._start, args=(self._starting,), daemon=True).start()
            starting = self._starting
            self._listeners.append(on_progress)
        try:
            await asyncio.wrap_future(starting)
        finally:
            with self._lock:
                self._listeners.remove(on_progress)

    def close(self) -> None:
        if self._process:
            _stop(self._process)

    def _tell(self, text: str, fraction: float | None) -> None:
        with self._lock:
            listeners = list(self._listeners)
        for listener in listeners:
            with suppress(Exception):  # one visitor's closed page must not end everyone's download
                listener(text, fraction)

    def _start(self, outcome: Future[None]) -> None:
        try:
            path = self.weights.fetch(self._tell)
            self._tell(f"Loading {self.weights.name}", None)
            self._launch(path)
        except Exception as error:
            outcome.set_exception(error)
        else:
            outcome.set_result(None)

    def _launch(self, path: Path) -> None:
        self.close()
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("child.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            errors="replace",
            env={name: value for name, value in os.environ.items() if not name.endswith(("_KEY", "_TOKEN"))},
            start_new_session=True,  # Ctrl-C is for the app, which then closes the pipe
        )
        assert process.stdin and process.stdout and process.stderr
        weakref.finalize(self, _stop, process)
        log: deque[str] = deque(maxlen=30)
        reader = threading.Thread(target=_drain, args=(process.stderr, log), daemon=True)
        reader.start()
        orders = {"path": str(path), "threads": self._threads, "params": self._params()}
        with suppress(OSError):
            print(json.dumps(orders), file=process.stdin, flush=True)
        with process.stdout:
            address = process.stdout.readline().strip()
        if not address:
            self.close()
            reader.join(5)
            cause = next((line for line in log if "error" in line.lower()), "it stopped without a word")
            raise ModelFailed(
                f"llama.cpp could not load {path.name} ({self.quote(cause)}). Check that there is enough "
                f"memory and that the file is a whole GGUF model, or set {self.weights.setting} to another."
            )
        self.url, self._slots = f"{address}/v1", Slots()

    def _params(self) -> dict[str, Any]:
        return {
            "hostnames": ["127.0.0.1"],
            "api_keys": [self.key],
            "ui": False,
            "endpoint_slots": False,
            "verbosity": 1,
            "warmup": False,
            "n_threads_http": 2,
            "n_ctx": self._context,
            # The slots share one pool of `n_ctx` tokens, and hold their prompts until it runs out.
            "n_parallel": SLOTS,
            "kv_unified": True,
            "cache_idle_slots": False,
            "cache_ram_mib": 0,
            # A cancelled request is noticed between batches.
            "n_batch": 128,
            "n_ubatch": 128,
        }


def _drain(pipe: Any, log: deque[str]) -> None:
    with pipe:
        log.extend(pipe)


def _stop(process: subprocess.Popen[str]) -> None:
    process.kill()
    process.wait()
    if process.stdin:
        with suppress(OSError):
            process.stdin.close()
