"""What the trip tab shows before any run: the workflow's wiring, and an offer to watch it at work."""

from typing import Any

import gradio as gr

from tripdemo.runs import Runner
from tripdemo.runs.entry import Entry
from tripdemo.runs.recordings import recordings
from tripdemo.web.widgets.fragments import fragment, render
from tripdemo.web.widgets.panels import before_any_run
from tripdemo.workflows.trip.examples import EXAMPLES
from tripdemo.workflows.trip.workflow import build

_ABOUT = (
    "This is a recording, so it needs no key. A small open model votes on a route and sends it back, "
    "a stronger one steps in, and then the car goes to the vote."
)
_READY = "These agents plan your trip. Click one to see what it does."


def invitation(entry: Entry) -> gr.HTML:
    (heading,) = recordings(entry).values()
    return fragment(render("invitation", run=heading.id, about=_ABOUT), "invitation")


def wiring(runner: Runner, engine: str) -> dict[str, Any]:
    # Nothing is called, so a hosted engine's wiring can be shown before its key is pasted.
    workflow = build(next(iter(EXAMPLES.values())), runner.engines.get(engine, api_key="unused"))
    return before_any_run(_READY, workflow.topology)
