"""The two local models, and the queue of runs that share them."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from contextvars import ContextVar

from tripdemo.models.chat import Model
from tripdemo.models.local.line import Line
from tripdemo.models.local.server import LocalServer
from tripdemo.models.local.weights import Progress, Weights, size
from tripdemo.models.prices import FREE
from tripdemo.settings import Settings, usable_cores

_ticket: ContextVar[object] = ContextVar("tripdemo_local_run", default=None)


class Runtime:
    def __init__(self, settings: Settings) -> None:
        self._runs = Line(settings.local_queue)
        self._running: object = None
        self._servers: dict[str, LocalServer] = {}
        calls = Line()  # one for both models: two at once on the same cores are slower than one by one

        def model(source: str, setting: str, temperature: float) -> Model:
            if source not in self._servers:
                weights = Weights(source, settings.model_cache.expanduser(), setting)
                threads = settings.local_threads or _cores()
                self._servers[source] = LocalServer(
                    weights, calls, threads=threads, context=settings.local_context
                )
            server = self._servers[source]
            return Model(
                server.weights.name,
                server,
                temperature,
                settings.local_timeout,
                FREE,
                setting=setting.removesuffix("_MODEL"),
            )

        self.base = model(settings.local_base_model, "TRIPDEMO_LOCAL_BASE_MODEL", settings.base_temperature)
        self.enhanced = model(
            settings.local_enhanced_model, "TRIPDEMO_LOCAL_ENHANCED_MODEL", settings.enhanced_temperature
        )

    @property
    def fetching(self) -> bool:
        return any(server.starting for server in self._servers.values())

    def download(self) -> str | None:
        missing = [server.weights for server in self._servers.values() if server.weights.to_download]
        if not missing:
            return None
        names = " and ".join(weights.name for weights in missing)
        recipes = [weights.recipe for weights in missing if weights.recipe]
        if len(recipes) < len(missing):
            return f"The first run downloads {names} from Hugging Face; the size is shown as it begins."
        download, kept = sum(r.download for r in recipes), sum(r.kept for r in recipes)
        return f"The first run downloads {names} from Hugging Face: {size(download)}, kept as {size(kept)}."

    @asynccontextmanager
    async def ready(self, on_progress: Progress) -> AsyncIterator[None]:
        if self._running is not None and _ticket.get() is self._running:  # a run must not queue behind itself
            yield
            return

        def waiting(place: int) -> None:
            on_progress(f"Waiting for the local models: you are number {place} in the queue", None)

        async with self._runs.turn(waiting):
            if download := self.download():
                on_progress(download, None)
            for server in self._servers.values():
                await server.start(on_progress)
            self._running = object()
            _ticket.set(self._running)
            try:
                yield
            finally:
                self._running = None

    def close(self) -> None:
        for server in self._servers.values():
            server.close()


def _cores() -> int:
    cores = usable_cores()
    return cores if cores <= 4 else min(8, max(4, cores // 2))  # beyond four, half are likely hyperthreads
