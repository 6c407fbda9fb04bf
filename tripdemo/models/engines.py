"""The engines that a host offers, made from its settings."""

from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, replace

from tripdemo.errors import InvalidRequest, ModelRequired
from tripdemo.models.chat import Model
from tripdemo.models.endpoint import Endpoint, default_endpoint
from tripdemo.models.local import gpu
from tripdemo.models.local.runtime import Runtime
from tripdemo.models.local.weights import Progress
from tripdemo.models.prices import estimate, price_of
from tripdemo.settings import EngineName, Settings, clean_key, default_effort

_asking: ContextVar[bool] = ContextVar("tripdemo_asking_first", default=False)


@contextmanager
def asking_first(*, agreed: bool = False) -> Iterator[None]:
    """Within this, `Engines.get` refuses the local engine until its download is begun or `agreed`."""
    token = _asking.set(not agreed)
    try:
        yield
    finally:
        _asking.reset(token)


@dataclass(frozen=True)
class Engine:
    """A pair of models. `rules` has none, and its `advice` says how to get one on this host."""

    name: EngineName
    base: Model | None = None
    enhanced: Model | None = None
    _ready: Callable[[Progress], AbstractAsyncContextManager[None]] = field(
        default=lambda _: nullcontext(), repr=False
    )
    advice: str = field(default="Choose an engine that has one.", repr=False, compare=False)

    @property
    def on_host_key(self) -> bool:
        """Whether a call may be at the host's expense: its key, or a server of its own that needs none."""
        models = (self.base, self.enhanced)
        return self.name == "openai" and any(model and not model.endpoint.visitors for model in models)

    def ready(self, on_progress: Progress | None = None) -> AbstractAsyncContextManager[None]:
        """Hold this for the length of one run. It queues, downloads, converts and starts as needed."""
        return self._ready(on_progress or (lambda text, fraction: None))


class Engines:
    """Keep one for the life of the process: it remembers servers' quirks and owns the local models."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._runtime = gpu.GpuRuntime(settings) if gpu.wanted() else Runtime(settings)
        self._local = Engine("local", self._runtime.base, self._runtime.enhanced, self._runtime.ready)
        self._hosted = _hosted_pair(settings)

    def get(
        self, name: str | None = None, *, api_key: str | None = None, needs_model: bool = False
    ) -> Engine:
        """Loads nothing. `api_key` is a visitor's own, and takes the place of the host's.

        With `needs_model`, an error does not advise the rules engine.
        """
        settings = self._settings
        offered = [each for each in settings.engines if not (needs_model and each == "rules")]
        name = (name or "").strip().lower() or settings.default_engine
        if name not in settings.engines and name != settings.engine:
            advice = f"Choose from: {', '.join(offered)}." if offered else "None of them has a model."
            raise InvalidRequest(f"That engine is not on offer here. {advice}", field="engine")
        if name == "rules":
            return Engine("rules", advice=self.advice)
        if name == "local":
            if _asking.get() and not self._runtime.fetching and (download := self.local_download()):
                raise ModelRequired(f"{download} To agree, choose Local under Engine and press Download.")
            return self._local
        if api_key and api_key.strip():
            return self._with_visitors_key(api_key)
        if not (settings.openai_api_key or settings.openai_base_url):
            others = " or ".join(other for other in offered if other != "openai")
            raise ModelRequired(
                "The openai engine needs a key. Paste one, or set OPENAI_API_KEY (or OPENAI_BASE_URL for a "
                f"server of your own){f', or choose the engine {others}' if others else ''}."
            )
        return Engine("openai", *self._hosted)

    @property
    def advice(self) -> str:
        """How to get a model, naming only the engines that this host offers."""
        settings = self._settings
        hosted = settings.openai_api_key or settings.openai_base_url
        ways = {
            "local": "the local engine, which needs no key",
            "openai": "the openai engine" + ("" if hosted else " with a key (OPENAI_API_KEY, or paste one)"),
        }
        offered = [way for name, way in ways.items() if name in settings.engines or name == settings.engine]
        return f"Choose {', or '.join(offered)}." if offered else "This host offers none."

    def local_download(self) -> str | None:
        """What the local engine would download before its first run, or None when all is there."""
        return self._runtime.download()

    def warm_up(self) -> None:
        """Do the slow imports now, so that the first call need not. It blocks: call it in a thread."""
        from tripdemo.models import sdk

        sdk.warm_up()
        estimate(self._settings.base_model, 0, 0)

    def close(self) -> None:
        """Stop the local models. They also stop with this process, and start again when called."""
        self._runtime.close()

    def _with_visitors_key(self, pasted: str) -> Engine:
        try:
            key = clean_key(pasted)
        except ValueError as error:
            raise InvalidRequest(f"That is not an API key: {error}.", field="apiKey") from None

        def rekeyed(model: Model) -> Model:
            # What one visitor's key may not do says nothing about another's, so the quirks are a copy.
            endpoint = Endpoint(model.endpoint.url, key, visitors=True)
            return replace(model, endpoint=endpoint, quirks=model.quirks.copy())

        base, enhanced = self._hosted
        if enhanced.endpoint.url == base.endpoint.url:
            return Engine("openai", rekeyed(base), rekeyed(enhanced))
        # The visitor's key is not for that other server, and the host's budget is not theirs to spend.
        own = rekeyed(base)
        return Engine("openai", own, own)


def _hosted_pair(settings: Settings) -> tuple[Model, Model]:
    first = second = default_endpoint(settings)
    url = first.url
    if settings.enhanced_key or (settings.enhanced_url or url) != url:
        key = settings.enhanced_key.get_secret_value() if settings.enhanced_key else ""
        second = Endpoint(
            settings.enhanced_url or url,
            key,
            url_setting="TRIPDEMO_ENHANCED_URL",
            key_setting="TRIPDEMO_ENHANCED_KEY",
        )

    def model(tier: str, name: str, endpoint: Endpoint, temperature: float, timeout: float) -> Model:
        price = price_of(name, settings.prices)
        effort = settings.reasoning_effort or default_effort(name)
        return Model(name, endpoint, temperature, timeout, price, f"TRIPDEMO_{tier}", reasoning_effort=effort)

    return (
        model("BASE", settings.base_model, first, settings.base_temperature, settings.base_timeout),
        model(
            "ENHANCED",
            settings.enhanced_model,
            second,
            settings.enhanced_temperature,
            settings.enhanced_timeout,
        ),
    )
