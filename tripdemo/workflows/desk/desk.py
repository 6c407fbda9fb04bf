"""One customer's booking desk. No money moves: a refund is a row in a ledger."""

import json
from typing import Any, Literal

from tripdemo.errors import InvalidRequest, NotFound
from tripdemo.flow import ToolCall
from tripdemo.gate.policy import Review
from tripdemo.trace import Record
from tripdemo.workflows.desk.mentions import euros
from tripdemo.workflows.desk.policies import DEMO_ORDERS, Order
from tripdemo.workflows.desk.tables import AlreadyRefunded, Ledger

MAX_ORDERS = 50


class Refund(Record):
    refunded_cents: int
    simulated: bool = True
    order_id: str


class QueuedReview(Record):
    """`run_id` is the run that proposed the call."""

    id: str
    status: Literal["pending", "approved", "rejected"]
    call: ToolCall
    review: Review
    run_id: str | None = None


class Decision(Record):
    id: str
    status: Literal["approved", "rejected"]
    result: Refund | Order | None = None


class Desk:
    """Every method blocks on the database."""

    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def orders(self) -> dict[str, Order]:
        refunds = self.ledger.refunds()
        return {
            order.order_id: order.model_copy(update={"refunded_cents": refunds.get(order.order_id, 0)})
            for order in (*DEMO_ORDERS.values(), *map(_order, self.ledger.orders()))
        }

    def refunds(self) -> dict[str, int]:
        return self.ledger.refunds()

    def reset(self) -> None:
        self.ledger.reset()

    def book(self, source: str, title: str, paid_cents: int) -> Order:
        """Booking the same `source`, such as a run's id, again gives the same order."""
        sources = [row.source for row in self.ledger.orders()]
        if len(sources) >= MAX_ORDERS and source not in sources:
            raise InvalidRequest(f"A ledger holds {MAX_ORDERS} bookings. Reset it to book more.")
        return _order(self.ledger.add_order(source, title, paid_cents))

    def refund(self, order_id: str, cents: int) -> None:
        self.ledger.refund(order_id, cents)

    def hold(self, call: ToolCall, review: Review, run_id: str) -> QueuedReview:
        """Put the exact call in the queue, unless it waits there already or could never be paid."""
        if call.tool_name == "issueRefund" and call.arguments["orderId"] in self.refunds():
            raise AlreadyRefunded.of(call.arguments["orderId"])
        body = {"call": call.model_dump(), "review": review.model_dump(), "run_id": run_id}
        same = json.dumps([call.tool_name, call.arguments], sort_keys=True)
        return _queued(self.ledger.enqueue(same, json.dumps(body)))

    def review(self, review_id: str) -> QueuedReview:
        return _queued(self.ledger.review(review_id))

    def queued_by(self, run_id: str, tool: str, arguments: dict[str, Any]) -> QueuedReview | None:
        ours = (item for item in self.queue(limit=None) if item.run_id == run_id)
        return next((it for it in ours if (it.call.tool_name, it.call.arguments) == (tool, arguments)), None)

    def queue(self, limit: int | None = 100) -> list[QueuedReview]:
        return [_queued(row) for row in self.ledger.reviews(limit)]

    def approve(self, review_id: str) -> Decision:
        """Run the stored call, which passed rule 1 before it was queued."""
        call = self.review(review_id).call
        order = self.order(call.arguments["orderId"])
        if call.tool_name == "getOrder":
            self.ledger.decide(review_id, "approved")
            return Decision(id=review_id, status="approved", result=order)
        refund = Refund(order_id=order.order_id, refunded_cents=call.arguments["amountCents"])
        self.ledger.decide(review_id, "approved", (refund.order_id, refund.refunded_cents))
        return Decision(id=review_id, status="approved", result=refund)

    def reject(self, review_id: str) -> Decision:
        self.ledger.decide(self.ledger.review(review_id).id, "rejected")
        return Decision(id=review_id, status="rejected")

    def order(self, order_id: str) -> Order:
        if order := self.orders().get(order_id):
            return order
        raise NotFound("You have no such order.")


def describe(result: Refund | Order) -> str:
    if isinstance(result, Refund):
        return f"Refunded {euros(result.refunded_cents)} on order {result.order_id} (simulated)."
    refunded = f"{euros(result.refunded_cents)} refunded" if result.refunded_cents else "nothing refunded"
    return (
        f"Order {result.order_id}, {result.title}: {euros(result.paid_cents)} paid, {refunded} (simulated)."
    )


def _order(row: Any) -> Order:
    return Order(order_id=row.id, title=row.title, paid_cents=row.paid_cents)


def _queued(row: Any) -> QueuedReview:
    return QueuedReview(id=row.id, status=row.status, **json.loads(row.body))
