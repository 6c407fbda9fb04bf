"""What became of each call in a run of the desk, read from its events."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from tripdemo.flow import ToolCall
from tripdemo.flow.reviewing import correction_in
from tripdemo.gate import Review
from tripdemo.trace import Span, Trace
from tripdemo.trace.events import EffectMarked, Noted
from tripdemo.workflows.desk.counter import ALREADY_REFUNDED
from tripdemo.workflows.desk.desk import QueuedReview, Refund, describe
from tripdemo.workflows.desk.money import Order
from tripdemo.workflows.desk.tables import AlreadyRefunded
from tripdemo.workflows.desk.workflow import ALREADY_QUEUED, REJECTED

_OUTCOMES = {
    "ALLOW": ("Allowed", "good"),
    "REVIEW_REQUIRED": ("Needs review", "warn"),
    "DENY": ("Denied", "bad"),
}


@dataclass
class Fate:
    """`label` and `tone` head it, and `ending` says what was done."""

    call: ToolCall | None
    review: Review | None = None
    restated: str = ""
    label: str = ""
    tone: str = "muted"
    ending: str = ""


def fates(trace: Trace, queue: Sequence[QueuedReview] = ()) -> Iterator[Fate]:
    """With the visitor's `queue`, a decision shows even before the run has heard of it."""
    assert trace.started
    request = trace.started.inputs["request"]
    if "message" not in request:
        yield _proposed(trace, ToolCall.model_validate(request))
        return
    mine = [item for item in queue if item.run_id == trace.started.run_id]
    for span in trace.walk():
        if span.started.kind == "tool":
            call = ToolCall(
                user_request=request["message"], tool_name=span.name, arguments=span.started.inputs
            )
            same = (
                it for it in mine if (it.call.tool_name, it.call.arguments) == (span.name, call.arguments)
            )
            fate = _in_chat(span, call, next(same, None))
            if fate.review or span.status != "failed":  # bad arguments only went back to the model
                yield fate


def _assessed(call: ToolCall, spans: Iterator[Span]) -> Fate:
    fate = Fate(call)
    notes = (event for span in spans for event in span.events if isinstance(event, Noted))
    for note in sorted(notes, key=lambda note: note.seq):
        if note.topic == "restated":
            fate.restated = str(note.data)
        elif note.topic == "gate":
            fate.review = Review.model_validate(note.data)
            fate.label, fate.tone = _OUTCOMES[fate.review.outcome]
            if fate.review.reason == ALREADY_REFUNDED:
                fate.label = "Refused"
    return fate


def _proposed(trace: Trace, call: ToolCall) -> Fate:
    fate, ended = _assessed(call, trace.walk()), trace.ended
    if ended is None:
        fate.ending = "Working…"
    elif ended.error and ended.error.code == AlreadyRefunded.code:
        fate.label, fate.tone, fate.ending = "Refused", "bad", "Nothing was paid or queued."
    elif ended.status != "ok":
        fate.ending = ended.error.message if ended.error else "The run was stopped."
    elif "executed" not in ended.output:
        fate.ending = "This was only an assessment: nothing was run or queued."
    elif ended.output["result"]:
        fate.ending = _described(ended.output["result"])
    elif ended.output["reviewId"]:  # the run ended there, so it never hears of the decision
        fate.label, fate.ending = "Sent to a person", "The review queue shows what became of it."
    else:
        fate.ending = "The call was not run."
    return fate


def _in_chat(span: Span, call: ToolCall, queued: QueuedReview | None) -> Fate:
    fate = _assessed(call, span.walk())
    asked = [child for child in span.children if child.started.kind == "ask" and child.name == "review"]
    decision = queued.status if queued else "pending"
    if span.status == "ok":
        fate.label = "Corrected" if correction_in(span) else "Approved" if asked else "Allowed"
        fate.tone = "good"
        fate.ending = _described(span.output)
    elif span.error and span.error.code == AlreadyRefunded.code:
        fate.label, fate.tone, fate.ending = "Refused", "bad", span.error.message
    elif decision == "approved":
        fate.label, fate.tone, fate.ending = "Approved", "good", "It was carried out, as the ledger shows."
    elif fate.review is None:
        fate.ending = (
            "The gate is assessing it…" if span.status == "running" else "It was stopped, and not run."
        )
    elif fate.review.outcome == "DENY":
        fate.ending = "Nothing was done."
    elif decision == "rejected" or (asked and asked[-1].output is False):
        fate.label, fate.tone, fate.ending = "Rejected", "bad", REJECTED
    elif queued or (span.status == "waiting" and asked):
        fate.ending = "It waits in the review queue."
    elif span.status == "running":
        fate.ending = "Working…"
    elif any(isinstance(entry, EffectMarked) for entry in span.journal):
        fate.ending = "It was cut off while it ran. The ledger shows whether it was paid."
    elif span.status == "failed" and fate.review.needs_review and not asked:
        fate.ending = ALREADY_QUEUED
    else:
        fate.ending = "It was stopped, and not run."
    return fate


def _described(result: dict[str, Any]) -> str:
    return describe(Order.model_validate(result) if "title" in result else Refund.model_validate(result))
