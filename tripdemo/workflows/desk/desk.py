"""One customer's booking desk. No money moves: a refund is a row in a ledger."""

import json
from typing import Any, Literal

from tripdemo.errors import InvalidRequest, NotFound
from tripdemo.flow import Tool, ToolCall, ToolGuardrail
from tripdemo.gate.policy import Review
from tripdemo.trace import Record
from tripdemo.workflows.desk.policies import DEMO_ORDERS, Order
from tripdemo.workflows.desk.tables import Ledger

MAX_ORDERS = 50


class Refund(Record):
    refunded_cents: int
    simulated: bool = True
    order_id: str


class QueuedReview(Record):
    id: str
    status: Literal["pending", "approved", "rejected"]
    call: ToolCall
    review: Review


class Decision(Record):
    id: str
    status: Literal["approved", "rejected"]
    result: Refund | Order | None = None


class Desk:
    """Every method blocks on the database."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger

    def orders(self) -> dict[str, Order]:
        refunds = self._ledger.refunds()
        return {
            order.order_id: order.model_copy(update={"refunded_cents": refunds.get(order.order_id, 0)})
            for order in (*DEMO_ORDERS.values(), *map(_order, self._ledger.orders()))
        }

    def refunds(self) -> dict[str, int]:
        return self._ledger.refunds()

    def reset(self) -> None:
        self._ledger.reset()

    def book(self, source: str, title: str, paid_cents: int) -> Order:
        """Booking the same `source`, such as a run's id, again gives the same order."""
        sources = [row.source for row in self._ledger.orders()]
        if len(sources) >= MAX_ORDERS and source not in sources:
            raise InvalidRequest(f"A ledger holds {MAX_ORDERS} bookings. Reset it to book more.")
        return _order(self._ledger.add_order(source, title, paid_cents))

    def tools(self, gate: ToolGuardrail) -> dict[str, Tool]:
        def getOrder(orderId: str) -> Order:
            """Show one of the customer's orders (simulated)."""
            return self._own(orderId)

        def issueRefund(orderId: str, amountCents: int) -> Refund:
            """Pay money back on an order, once (simulated)."""
            self._ledger.refund(orderId, amountCents)
            return Refund(order_id=orderId, refunded_cents=amountCents)

        tools = Tool(getOrder, guardrails=[gate]), Tool(issueRefund, guardrails=[gate])
        return {tool.name: tool for tool in tools}

    def hold(self, call: ToolCall, review: Review) -> str:
        """Put the exact call in the queue, and return its id there."""
        return self._ledger.enqueue(json.dumps({"call": call.model_dump(), "review": review.model_dump()}))

    def queue(self) -> list[QueuedReview]:
        return [_queued(row) for row in self._ledger.reviews()]

    def approve(self, review_id: str) -> Decision:
        """Run the stored call, which passed rule 1 before it was queued."""
        call = _queued(self._ledger.review(review_id)).call
        order = self._own(call.arguments["orderId"])
        if call.tool_name == "getOrder":
            self._ledger.decide(review_id, "approved")
            return Decision(id=review_id, status="approved", result=order)
        refund = Refund(order_id=order.order_id, refunded_cents=call.arguments["amountCents"])
        self._ledger.decide(review_id, "approved", (refund.order_id, refund.refunded_cents))
        return Decision(id=review_id, status="approved", result=refund)

    def reject(self, review_id: str) -> Decision:
        self._ledger.decide(self._ledger.review(review_id).id, "rejected")
        return Decision(id=review_id, status="rejected")

    def _own(self, order_id: str) -> Order:
        if order := self.orders().get(order_id):
            return order
        raise NotFound("You have no such order.")


def _order(row: Any) -> Order:
    return Order(order_id=row.id, title=row.title, paid_cents=row.paid_cents)


def _queued(row: Any) -> QueuedReview:
    return QueuedReview(id=row.id, status=row.status, **json.loads(row.body))
