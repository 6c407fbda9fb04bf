"""The content of one tab, and the means to make it safely."""

import html
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from pydantic_core import to_json

from tripdemo.trace.plain import plain_text
from tripdemo.views.templating import renderer


@dataclass(frozen=True)
class Candidates:
    """How a workflow shows what one of its loops judges. The functions get candidates in their JSON form.

    `noun` is what a candidate is, such as "car", and `name` gives a few words for one. `revision(before,
    after)` draws a change, in place of the list of changed fields.
    """

    noun: str = ""
    name: Callable[[Any], str] | None = None
    revision: "Callable[[Any, Any], Panel] | None" = None


@dataclass(frozen=True)
class Panel:
    """A tab. `html` is trusted, so whatever a user or a model wrote must already be escaped in it.

    `<div data-figure="KEY">` is filled with the Plotly dict `figures[KEY]`, and a click on
    `[data-action]` is reported to the host page with its `data-value`. `candidates`, by a loop's name,
    serves the other tabs, and a comparison leads with the few facts in `summary`.
    """

    label: str
    html: str
    figures: Mapping[str, Any] = field(default_factory=dict)
    candidates: Mapping[str, Candidates] = field(default_factory=dict)
    summary: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def _packed(self) -> dict[str, str]:
        return {"label": self.label, "html": plain_text(self.html), "figures": pack(dict(self.figures))}


def plotly_text(text: object) -> str:
    """Text for a label or a hover, where Plotly would otherwise turn tags into links and styles."""
    return html.escape(str(text), quote=False)


def pack(value: Any) -> str:
    """JSON text. Gradio walks every list and dict of every update, but passes over a string at once."""
    try:
        return to_json(value, inf_nan_mode="null", fallback=_plain).decode()
    except ValueError:  # half of a surrogate pair, or nesting beyond pydantic's limit
        return json.dumps(value, default=_plain)


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


render = renderer("tripdemo.views")
