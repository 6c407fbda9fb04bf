"""Small pieces of HTML on the page, whose buttons report back to Python."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import gradio as gr

from tripdemo.runs.entry import Entry
from tripdemo.runs.recordings import recordings
from tripdemo.views.templating import renderer

_HERE = Path(__file__).parents[1]
render = renderer("tripdemo.web")
_SCRIPT = (_HERE / "static" / "fragment.js").read_text(encoding="utf-8")

# For every listener: the page's handlers are no public API, and it draws its own progress.
QUIET: dict[str, Any] = {"api_visibility": "private", "show_progress": "hidden"}


def fragment(html: str = "", name: str | None = None) -> gr.HTML:
    """Its click event carries the `action` and `value` of the `[data-action]` button that was pressed.

    In `typed` it has the inputs of the `[data-fields]` element around that button.
    """
    return gr.HTML(html, js_on_load=_SCRIPT, apply_default_css=False, elem_classes="fragment", elem_id=name)


def detail_of(event: gr.EventData, name: str) -> Any:
    """A part of what a script sent with its event, or None."""
    try:
        return getattr(event, name, None)
    except TypeError:  # the event carries no data, as a plain button's does not
        return None


def action_of(event: gr.EventData) -> tuple[str, str]:
    return str(detail_of(event, "action") or ""), str(detail_of(event, "value") or "")


def recordings_of(entry: Entry) -> gr.HTML:
    offers = [(f"▶ {heading.title}", "open", heading.id) for heading in recordings(entry).values()]
    heading = "Recordings of real runs on the local models"
    return fragment(render("offers", heading=heading, offers=offers, plays=True) if offers else "")


def choices(labels: Mapping[Any, str]) -> list[tuple[str, str]]:
    return [(label, key) for key, label in labels.items()]
