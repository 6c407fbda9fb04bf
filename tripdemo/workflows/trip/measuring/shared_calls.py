"""Letting the runs of one trip share the calls that would come out the same, to spare a slow model."""

import json
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace
from typing import Any

from tripdemo.models import Engine, Model
from tripdemo.models.completion import Completion
from tripdemo.models.endpoint import Endpoint


class SharedCalls:
    """`engine` answers a repeated temperature-0 call to a local model with its first reply and token counts.

    Local calls run one at a time, so a run would have taken longer by exactly what `saved` grew.
    """

    def __init__(self, engine: Engine) -> None:
        self.saved = 0.0
        self.replies: dict[str, tuple[Completion, float]] = {}
        self.engine = replace(
            engine, base=self._sharing(engine.base), enhanced=self._sharing(engine.enhanced)
        )

    def _sharing(self, model: Model | None) -> Model | None:
        if model is None or not model.endpoint.embedded:
            return model
        return replace(model, endpoint=_Sharing(model.endpoint, self))


class _Sharing(Endpoint):
    def __init__(self, real: Endpoint, calls: SharedCalls) -> None:
        super().__init__("", real.key, url_setting=real.url_setting, embedded=True)
        self._real, self._calls = real, calls

    @property
    def label(self) -> str:
        return self._real.label

    def turn(self) -> AbstractAsyncContextManager[None]:
        return self._real.turn()

    async def send(self, body: dict[str, Any], reply: Completion, on_text: Callable[[], None]) -> None:
        key, began = json.dumps(body, sort_keys=True), time.perf_counter()
        if key not in self._calls.replies:
            await self._real.send(body, reply, on_text)
            if body.get("temperature") == 0:
                self._calls.replies[key] = replace(reply), time.perf_counter() - began
            return
        first, seconds = self._calls.replies[key]
        for field in Completion.__slots__:
            setattr(reply, field, getattr(first, field))
        self._calls.saved += seconds
