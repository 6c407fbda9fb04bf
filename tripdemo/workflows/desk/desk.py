"""One customer's booking desk. No money moves: a refund is a row in a ledger."""

import hashlib
import itertools
import json
import re
import secrets
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import sqlalchemy as sa

from tripdemo.errors import InvalidRequest, NotFound
from tripdemo.flow import ToolCall
from tripdemo.gate.policy import Review
from tripdemo.settings import DeskSettings
from tripdemo.store.database import Database, upsert
from tripdemo.trace import Record
from tripdemo.workflows.desk.money import DEMO_ORDERS, Order, euros
from tripdemo.workflows.desk.policies import desk_gate
from tripdemo.workflows.desk.tables import AlreadyDecided, AlreadyRefunded, orders, refunds, reviews, turns

MAX_ORDERS = 50


class Refund(Record):
    refunded_cents: int
    simulated: bool = True
    order_id: str


class QueuedReview(Record):
    """`run_id` is the run that proposed the call, and `corrected` has the arguments that were run instead."""

    id: str
    status: Literal["pending", "approved", "rejected"]
    call: ToolCall
    review: Review
    run_id: str | None = None
    corrected: dict[str, Any] | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        return self.corrected or self.call.arguments


class Decision(Record):
    id: str
    status: Literal["approved", "rejected"]
    result: Refund | Order | None = None


@dataclass(frozen=True)
class Desk:
    """One owner's orders. The database, and no lock in a process, keeps each refund and decision single.

    Every method blocks on the database.
    """

    database: Database
    owner: str

    def orders(self) -> dict[str, Order]:
        refunded = self.refunds()
        with self.database.begin() as connection:
            booked = connection.execute(self._select(orders).order_by(orders.c.created)).all()
        return {
            order.order_id: order.model_copy(update={"refunded_cents": refunded.get(order.order_id, 0)})
            for order in (*DEMO_ORDERS.values(), *map(_order, booked))
        }

    def order(self, order_id: str) -> Order:
        if order := self.orders().get(order_id):
            return order
        raise NotFound("You have no such order.")

    def book(self, source: str, title: str, paid_cents: int) -> Order:
        """Booking the same `source`, such as a run's id, again gives the same order."""
        row = {"source": source, "title": title.replace("\0", "")[:200], "paid_cents": paid_cents}
        with self.database.begin() as connection:
            while not (found := connection.execute(self._select(orders).filter_by(source=source)).first()):
                if len(connection.execute(self._select(orders)).all()) >= MAX_ORDERS:
                    raise InvalidRequest(f"A ledger holds {MAX_ORDERS} bookings. Reset it to book more.")
                self._insert(connection, orders, id=str(10_000 + secrets.randbelow(90_000)), **row)
            return _order(found)

    def refunds(self) -> dict[str, int]:
        with self.database.begin() as connection:
            return {row.order_id: row.cents for row in connection.execute(self._select(refunds))}

    def refund(self, order_id: str, cents: int) -> None:
        with self.database.begin() as connection:
            self._refund(connection, order_id, cents)

    def hold(self, call: ToolCall, review: Review, run_id: str) -> QueuedReview:
        """Put the exact call in the queue, unless it waits there already or could never be paid."""
        if call.tool_name == "issueRefund" and call.arguments["orderId"] in self.refunds():
            raise AlreadyRefunded.of(call.arguments["orderId"])
        body = json.dumps({"call": call.model_dump(), "review": review.model_dump(), "run_id": run_id})
        # The row's id is made from the call, so that no call can wait twice.
        same = json.dumps([call.tool_name, call.arguments], sort_keys=True)
        with self.database.begin() as connection:
            for decided in itertools.count():
                review_id = hashlib.sha256(f"{self.owner} {decided} {same}".encode()).hexdigest()[:32]
                self._insert(connection, reviews, id=review_id, body=body, status="pending")
                row = connection.execute(reviews.select().filter_by(id=review_id)).one()
                if row.status == "pending":
                    break
            return _queued(row)

    def add_turn(self, run_id: str) -> None:
        with self.database.begin() as connection:
            self._insert(connection, turns, run_id=run_id)

    def turns(self, limit: int) -> list[str]:
        """The ids of the chat's latest runs, oldest first."""
        latest = self._select(turns).order_by(turns.c.created.desc()).limit(limit)
        with self.database.begin() as connection:
            return [row.run_id for row in connection.execute(latest)][::-1]

    def queue(self, limit: int | None = 100) -> list[QueuedReview]:
        """Those that wait come first, and then the newest."""
        ordered = self._select(reviews).order_by(reviews.c.status != "pending", reviews.c.created.desc())
        with self.database.begin() as connection:
            return list(map(_queued, connection.execute(ordered.limit(limit))))

    def review(self, review_id: str) -> QueuedReview:
        if re.fullmatch("[0-9a-f]{32}", review_id):
            with self.database.begin() as connection:
                if found := connection.execute(self._select(reviews).filter_by(id=review_id)).first():
                    return _queued(found)
        raise NotFound("You have no such review.")

    def queued_by(self, run_id: str, tool: str, arguments: dict[str, Any]) -> QueuedReview | None:
        ours = (it for it in self.queue(limit=None) if (it.run_id, it.call.tool_name) == (run_id, tool))
        return next((it for it in ours if arguments in (it.call.arguments, it.corrected)), None)

    def approve(self, review_id: str, changes: Mapping[str, Any] | None = None) -> Decision:
        """Run the stored call, with any `changes` to its arguments. Rule 1 holds for those too."""
        queued = self.review(review_id)
        call = queued.call.model_copy(update={"arguments": {**queued.call.arguments, **(changes or {})}})
        if refusal := desk_gate(None, DeskSettings.model_construct(), self.orders()).refuse(call):
            raise InvalidRequest(refusal.explanation, field="arguments")
        order, cents = self.order(call.arguments["orderId"]), call.arguments.get("amountCents")
        refund = Refund(order_id=order.order_id, refunded_cents=cents) if cents else None
        corrected = None if call == queued.call else call.arguments
        self._decide(queued.model_copy(update={"status": "approved", "corrected": corrected}), refund)
        return Decision(id=review_id, status="approved", result=refund or order)

    def reject(self, review_id: str) -> Decision:
        self._decide(self.review(review_id).model_copy(update={"status": "rejected"}))
        return Decision(id=review_id, status="rejected")

    def reset(self) -> None:
        with self.database.begin() as connection:
            # The same order of locks as in `_decide`.
            for table in (reviews, refunds, orders, turns):
                connection.execute(table.delete().filter_by(owner=self.owner))

    def _decide(self, decided: QueuedReview, refund: Refund | None = None) -> None:
        """Close a review and make its refund, both or neither."""
        waiting = reviews.update().filter_by(id=decided.id, owner=self.owner, status="pending")
        body = json.dumps(decided.model_dump(exclude={"id", "status"}))
        with self.database.begin() as connection:
            if not connection.execute(waiting.values(status=decided.status, body=body)).rowcount:
                raise AlreadyDecided("This review has already been decided.")
            if refund:
                self._refund(connection, refund.order_id, refund.refunded_cents)

    def _refund(self, connection: sa.Connection, order_id: str, cents: int) -> None:
        if not self._insert(connection, refunds, order_id=order_id, cents=cents):
            raise AlreadyRefunded.of(order_id)

    def _insert(self, connection: sa.Connection, table: sa.Table, **values: object) -> bool:
        insert = upsert(connection, table).values(owner=self.owner, created=time.time(), **values)
        return bool(connection.execute(insert.on_conflict_do_nothing().returning(table.c.owner)).first())

    def _select(self, table: sa.Table) -> sa.Select[Any]:
        return table.select().where(table.c.owner == self.owner)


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
