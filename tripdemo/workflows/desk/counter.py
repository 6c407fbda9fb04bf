"""The desk's two tools behind the gate, and the review queue behind them."""

import asyncio
from contextlib import suppress

from tripdemo.errors import InvalidRequest, NotFound
from tripdemo.flow import Tool, ToolBlocked, ToolCall, ToolDeclined
from tripdemo.gate.policy import Review, denied
from tripdemo.models.decisions import DecisionModel
from tripdemo.settings import DeskSettings
from tripdemo.trace import note
from tripdemo.trace.events import RunStarted
from tripdemo.trace.recorder import current
from tripdemo.workflows.desk.desk import Desk, Refund
from tripdemo.workflows.desk.money import Order
from tripdemo.workflows.desk.policies import Tools, desk_gate
from tripdemo.workflows.desk.tables import AlreadyDecided, AlreadyRefunded

ALREADY_REFUNDED = "ALREADY_REFUNDED"


class Held(Review):
    """A review whose call is in the queue. Only the run that put it there waits for the decision."""

    review_id: str
    waits: bool

    @property
    def needs_review(self) -> bool:
        return self.waits


class Counter(Tools):
    """A tool guardrail that asks the gate, and queues what needs review.

    The queue is the one record of a decision. A run that waited is resumed to tell of it, and its tool
    then finds the call already carried out, or carries it out if the answer came to the run itself.
    """

    def __init__(self, desk: Desk, model: DecisionModel | None, settings: DeskSettings) -> None:
        self._desk, self._model, self._settings = desk, model, settings

    async def assess(self, call: ToolCall) -> Review:
        orders = await asyncio.to_thread(self._desk.orders)
        review = await desk_gate(self._model, self._settings, orders).assess(call)
        if not review.needs_review:
            return review
        try:
            held = await asyncio.to_thread(self._desk.hold, call, review, _run_id())
        except AlreadyRefunded as error:
            return _refused(error)
        return Held(**dict(review), review_id=held.id, waits=held.run_id == _run_id())

    def recheck(self, call: ToolCall, held: Held) -> Review | None:
        """A correction that was given to the run itself is decided in the queue, like any other answer."""
        try:
            with suppress(AlreadyDecided):
                self._desk.approve(held.review_id, call.arguments)
        except (AlreadyRefunded, InvalidRequest) as error:
            return denied("INVALID_ARGUMENTS", error.message)
        if self._desk.review(held.review_id).arguments != call.arguments:
            return denied("ALREADY_DECIDED", "The reviewer has already decided otherwise.")
        return None

    def getOrder(self, orderId: str) -> Order:
        self._honour("getOrder", {"orderId": orderId})
        return self._desk.order(orderId)

    def issueRefund(self, orderId: str, amountCents: int) -> Refund:
        try:
            if not self._honour("issueRefund", {"orderId": orderId, "amountCents": amountCents}):
                self._desk.refund(orderId, amountCents)
        except AlreadyRefunded as error:
            raise ToolBlocked("issueRefund", _refused(error)) from None
        return Refund(order_id=orderId, refunded_cents=amountCents)

    def tools(self, *, guarded: bool = True) -> dict[str, Tool]:
        guardrails = [self] if guarded else []
        lookup = Tool(self.getOrder, guardrails=guardrails, side_effects=False)
        return {tool.name: tool for tool in (lookup, Tool(self.issueRefund, guardrails=guardrails))}

    def decline(self, held: Held) -> None:
        with suppress(AlreadyDecided, NotFound):
            self._desk.reject(held.review_id)

    def _honour(self, tool: str, arguments: dict[str, object]) -> bool:
        """If this run queued the call, see that it is approved and carried out."""
        queued = self._desk.queued_by(_run_id(), tool, arguments)
        if queued is None:
            return False
        with suppress(AlreadyDecided):
            self._desk.approve(queued.id)
        if (decided := self._desk.review(queued.id)).status != "approved" or decided.arguments != arguments:
            raise ToolDeclined("The reviewer has already rejected this call.")
        return True


def _refused(error: AlreadyRefunded) -> Review:
    review = denied(ALREADY_REFUNDED, error.message)
    note("gate", f"DENY by rule 1. {error.message}", review)
    return review


def _run_id() -> str:
    recorder = current().recorder
    started = recorder.events[0] if recorder else None
    assert isinstance(started, RunStarted)
    return started.run_id
