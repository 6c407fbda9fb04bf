"""Seeing that a model's call is in the trace, whether or not the model records it."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import nullcontext
from typing import Any, TypeVar

from tripdemo.trace.events import SpanStarted
from tripdemo.trace.recorder import OpenSpan, current, span

T = TypeVar("T")


async def metered(model: str, messages: Sequence[Any], call: Callable[[], Awaitable[T]]) -> T:
    """If the call records no "chat" span, it gets one afterwards, whose usage is unknown."""
    here = current()
    if here.recorder is None:
        return await call()
    began, calls = here.recorder.now(), here.step.calls

    def record() -> Any:
        if here.step.calls > calls:
            return nullcontext(OpenSpan())
        late = span("chat", model, actor=model, inputs={"messages": messages})
        assert isinstance(late.opening, SpanStarted)
        late.opening = late.opening.model_copy(update={"at": began})
        return late

    try:
        reply = await call()
    except BaseException:
        with record():
            raise
    with record() as recorded:
        recorded.output = reply
    return reply
