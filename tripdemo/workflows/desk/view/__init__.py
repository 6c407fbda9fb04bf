"""HTML for the gate's decision in a run, and for what lies around it on the page."""

from collections.abc import Mapping, Sequence

from tripdemo.flow.effects import spelt
from tripdemo.runs import Progress
from tripdemo.settings import DeskSettings
from tripdemo.trace import Trace
from tripdemo.trace.events import Noted
from tripdemo.views import Panel
from tripdemo.views.templating import add_filters, renderer
from tripdemo.workflows.desk.desk import QueuedReview
from tripdemo.workflows.desk.money import Order, euros
from tripdemo.workflows.desk.policies import threshold_for
from tripdemo.workflows.desk.view.calls import Fate, fates


def decision_panel(trace: Trace) -> Panel | None:
    if trace.started is None or "gate" not in trace.started.settings:
        return None
    facts, request = trace.started.settings, trace.started.inputs["request"]
    notes = [event for span in trace.walk() for event in span.events if isinstance(event, Noted)]
    settings = DeskSettings.model_construct(**facts["gate"])
    html = _render(
        "decision",
        said=request.get("message", request.get("userRequest")),
        fates=list(fates(trace)) or [Fate(None, ending=_without_a_call(trace))],
        proposer=facts.get("clerk"),
        advice=facts.get("advice"),
        calibrations=[note.text for note in notes if note.topic == "calibration"],
        settings=settings,
        threshold=lambda scores: threshold_for(scores, settings) if scores else settings.allow_at,
        earlier=[each["content"] for each in request.get("earlier", ()) if each["role"] == "user"],
    )
    return Panel("Decision", html)


def _without_a_call(trace: Trace) -> str:
    if trace.ended is None:
        return "Working…"
    if trace.ended.status != "ok":
        return trace.ended.error.message if trace.ended.error else "That was stopped, and nothing was done."
    return "The model proposed no call, so the gate had nothing to assess."


def ledger_html(orders: Mapping[str, Order], queue: Sequence[QueuedReview]) -> str:
    return _render("ledger", orders=orders, queue=queue)


def reset_html() -> str:
    return _render("reset")


def chat_html(turns: Sequence[Progress], queue: Sequence[QueuedReview] = ()) -> str:
    """Each turn is a run: what the visitor said, and what came of it."""
    rows = []
    for turn in turns:
        trace, started, ended = turn.trace, turn.trace.started, turn.trace.ended
        said = started.inputs["request"]["message"] if started else turn.heading.title.removeprefix("Chat: ")
        calls = list(fates(trace, queue)) if started else []
        if ended and ended.status == "ok" and not calls:
            calls = [Fate(None, label="Nothing was done", ending=str(ended.output))]
        waiting = turn.error.message if turn.error else turn.waiting[0] if turn.waiting else ""
        rows.append((said, calls or [Fate(None, ending=waiting or _without_a_call(trace))]))
    return _render("chat", turns=rows)


add_filters(cents=euros, signature=lambda call: spelt(call.tool_name, call.arguments))
_render = renderer("tripdemo.workflows.desk.view")
