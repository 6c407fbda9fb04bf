"""A reply in progress, as TextStreamed events that a person can read."""

import time
from collections.abc import Iterator
from typing import Any

from pydantic_core import from_json

from tripdemo import thinking
from tripdemo.trace.events import TextStreamed
from tripdemo.trace.recorder import emit

_PAUSE = 0.05  # seconds between events: an event a token would swell the trace and show no sooner


class Streamer:
    """Of a JSON reply it shows the string values, one a line."""

    def __init__(self, *, as_json: bool) -> None:
        self._as_json = as_json
        self._shown = ""
        self._last = -_PAUSE

    def due(self) -> bool:
        return time.monotonic() - self._last >= _PAUSE

    def show_so_far(self, content: str) -> None:
        answer = thinking.split(content)[1].lstrip()
        if not thinking.may_open_a_thought(answer):
            self.show(answer)

    def show(self, answer: str) -> None:
        text = _readable(answer) if self._as_json else answer
        if self._shown.startswith(text):
            return
        # What was shown may turn out to have been thinking, when a lone closing tag arrives.
        emit(TextStreamed(text=text[len(self._shown) :] if text.startswith(self._shown) else f"\n\n{text}"))
        self._shown, self._last = text, time.monotonic()


def _readable(text: str) -> str:
    try:
        return "\n".join(_strings(from_json(text[text.index("{") :], allow_partial="trailing-strings")))
    except ValueError:
        return ""


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
    elif isinstance(value, str) and value:
        yield value
