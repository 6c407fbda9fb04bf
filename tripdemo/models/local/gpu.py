"""The local engine on a ZeroGPU Space, where each call borrows a GPU against the visitor's quota."""

import asyncio
import contextvars
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractAsyncContextManager, closing, nullcontext
from typing import Any

from tripdemo.errors import ModelFailed
from tripdemo.models.chat import Model
from tripdemo.models.completion import Completion
from tripdemo.models.endpoint import Endpoint
from tripdemo.models.faults import Fault
from tripdemo.models.local.weights import Progress
from tripdemo.models.prices import FREE
from tripdemo.settings import Settings
from tripdemo.trace.events import ModelChosen
from tripdemo.trace.recorder import emit

_LONGEST_REPLY = 1024  # tokens
_threads = ThreadPoolExecutor(8, "tripdemo-gpu")


def wanted() -> bool:
    return os.environ.get("SPACES_ZERO_GPU", "").lower() in ("1", "t", "true")


class QuotaSpent(ModelFailed):
    """ZeroGPU lent no GPU: the visitor's quota is spent, or none was free."""

    def fall_back(self) -> None:
        """Record that rules take over the running step."""
        emit(ModelChosen(tier="base", actor="rules", reason=self.message, fallback=True))


class GpuRuntime:
    """Stands in for `Runtime`. ZeroGPU wants its function and the weights in place before Gradio launches."""

    fetching = False

    def __init__(self, settings: Settings) -> None:
        from tripdemo.models.local import gpu_worker

        def model(source: str, setting: str, temperature: float) -> Model:
            if "local" in (*settings.engines, settings.engine):
                gpu_worker.load(source)
            server = GpuServer(source, f"{setting}_MODEL", settings.local_context)
            name = source.rstrip("/").rpartition("/")[2]
            return Model(name, server, temperature, settings.local_timeout, FREE, setting=setting)

        self.base = model(settings.local_base_model, "TRIPDEMO_LOCAL_BASE", settings.base_temperature)
        self.enhanced = model(
            settings.local_enhanced_model, "TRIPDEMO_LOCAL_ENHANCED", settings.enhanced_temperature
        )

    def download(self) -> None:
        """Nothing is left to download."""

    def ready(self, on_progress: Progress) -> AbstractAsyncContextManager[None]:
        return nullcontext()

    def close(self) -> None:
        """The workers end with this process."""


class GpuServer(Endpoint):
    def __init__(self, source: str, setting: str, context: int) -> None:
        super().__init__("", url_setting=setting, embedded=True)
        self._source, self._context = source, context

    @property
    def label(self) -> str:
        return "ZeroGPU"

    async def send(self, body: dict[str, Any], reply: Completion, on_text: Callable[[], None]) -> None:
        if body.get("tools"):
            raise Fault("no_tools")
        loop, abandoned = asyncio.get_running_loop(), threading.Event()
        chunks: asyncio.Queue[dict[str, Any] | None] = asyncio.Queue()

        def put(chunk: dict[str, Any] | None) -> None:
            if not abandoned.is_set():
                loop.call_soon_threadsafe(chunks.put_nowait, chunk)

        # `spaces` finds whose quota to charge in Gradio's context variables, so the thread gets a copy.
        call = _threads.submit(contextvars.copy_context().run, self._call, body, put, abandoned)
        call.add_done_callback(lambda _: put(None))
        try:
            while chunk := await chunks.get():
                if reply.add(chunk, chunk=True) and body.get("stream"):
                    on_text()
            call.result()
        finally:
            abandoned.set()
            call.cancel()

    def _call(self, body: dict[str, Any], put: Callable[[Any], None], abandoned: threading.Event) -> None:
        from tripdemo.models.local import gpu_worker

        try:
            prompt = gpu_worker.prompt_of(self._source, body["messages"])
            room = min(body.get("max_tokens", _LONGEST_REPLY), _LONGEST_REPLY, self._context - len(prompt))
            if room < 1:
                raise Fault("context")
            with closing(gpu_worker.generate(self._source, prompt, body | {"max_tokens": room})) as chunks:
                for chunk in chunks:
                    if abandoned.is_set():
                        break
                    put(chunk)
        except Fault:
            raise
        except Exception as error:
            # `spaces` raises Gradio's own error, and tells the kinds apart by its title.
            title, said = getattr(error, "title", ""), str(getattr(error, "message", error))
            if title.startswith("ZeroGPU") and title != "ZeroGPU worker error":
                raise QuotaSpent(f"No GPU time could be had for this visitor. {self.quote(said)}") from None
            raise Fault("server", said) from None
