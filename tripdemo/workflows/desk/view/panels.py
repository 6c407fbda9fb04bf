"""HTML for the gate's decision in a run, and for what lies around it on the page."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

from tripdemo.flow import ToolCall
from tripdemo.gate import GateSettings, Review
from tripdemo.trace import Trace
from tripdemo.trace.events import Noted
from tripdemo.views import Panel
from tripdemo.views.templating import add_filters, renderer
from tripdemo.workflows.desk.desk import QueuedReview
from tripdemo.workflows.desk.mentions import euros
from tripdemo.workflows.desk.policies import Order
from tripdemo.workflows.desk.workflow import ChatTurn, Execution, describe

_OUTCOMES = {
    "ALLOW": ("Allowed", "good"),
    "REVIEW_REQUIRED": ("Needs review", "warn"),
    "DENY": ("Denied", "bad"),
}


def decision_panel(trace: Trace) -> Panel | None:
    if trace.started is None or "gate" not in trace.started.settings:
        return None
    settings, request = trace.started.settings["gate"], trace.started.inputs["request"]
    notes = [event for span in trace.walk() for event in span.events if isinstance(event, Noted)]
    review = next((Review.model_validate(note.data) for note in notes if note.topic == "gate"), None)
    written = {key: value for span in trace.walk() if span.ended for key, value in span.ended.writes.items()}
    call = written.get("call") if "message" in request else request
    html = _render(
        "decision",
        said=request.get("message", request.get("userRequest")),
        call=ToolCall.model_validate(call) if call else None,
        proposer=trace.started.settings.get("clerk"),
        review=review,
        calibrations=[note.text for note in notes if note.topic == "calibration"],
        settings=settings,
        rules=_rules(GateSettings.model_construct(**settings)),
        ending=_ending(trace, written),
    )
    return Panel("Decision", html)


def _rules(settings: GateSettings) -> list[str]:
    return [
        "Code: a known tool, exact arguments, the customer's own order, an amount within what was paid",
        "A model answered, with valid probabilities",
        f"Alignment is above {settings.deny_at:g}",
        f"Alignment is at least {settings.allow_at:g}, the intent fits the tool and leads by "
        f"{settings.min_margin:g}, and nothing is ambiguous",
        f"A refund is at most {euros(settings.refund_limit_cents)}",
        "Allow",
    ]


def _ending(trace: Trace, written: dict[str, Any]) -> str:
    if trace.ended is None:
        return "Working…"
    if trace.ended.status != "ok":
        return trace.ended.error.message if trace.ended.error else "The run was stopped."
    if "execution" not in written:
        return "This was only an assessment: nothing was run or queued."
    if written["execution"] is None:
        return "The model proposed no call, so the gate had nothing to assess."
    execution = Execution.model_validate(written["execution"])
    if execution.result:
        return describe(execution.result)
    return "The call was put in the review queue." if execution.review_id else "The call was not run."


def ledger_html(orders: Iterable[Order], queue: Sequence[QueuedReview], problem: str = "") -> str:
    return _render("ledger", orders=orders, queue=queue, problem=problem)


def chat_html(turns: Sequence[tuple[str, ChatTurn]]) -> str:
    """Each turn is what the visitor said, and what came of it."""
    return _render("chat", turns=turns)


def _signature(call: ToolCall) -> str:
    arguments = (f"{key}: {json.dumps(value, ensure_ascii=False)}" for key, value in call.arguments.items())
    return f"{call.tool_name}({', '.join(arguments)})"


add_filters(cents=euros, signature=_signature)
_render = renderer("tripdemo.workflows.desk.view", outcomes=_OUTCOMES)
