"""The booking desk's rows. The database, and no lock in a process, keeps each refund and decision single."""

import hashlib
import itertools
import re
import secrets
import time
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from tripdemo.errors import NotFound, TripdemoError
from tripdemo.store.database import Database, metadata, upsert

orders = sa.Table(
    "orders",
    metadata,
    sa.Column("owner", sa.String(64), primary_key=True),
    sa.Column("id", sa.String(16), primary_key=True),
    sa.Column("source", sa.String(64), nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("paid_cents", sa.BigInteger, nullable=False),
    sa.Column("created", sa.Double, nullable=False, index=True),
    sa.UniqueConstraint("owner", "source"),
)
refunds = sa.Table(
    "refunds",
    metadata,
    sa.Column("owner", sa.String(64), primary_key=True),
    sa.Column("order_id", sa.String(16), primary_key=True),
    sa.Column("cents", sa.BigInteger, nullable=False),
    sa.Column("created", sa.Double, nullable=False, index=True),
)
reviews = sa.Table(
    "reviews",
    metadata,
    sa.Column("id", sa.String(32), primary_key=True),
    sa.Column("owner", sa.String(64), nullable=False, index=True),
    sa.Column("body", sa.Text, nullable=False),
    sa.Column("status", sa.String(16), nullable=False),
    sa.Column("created", sa.Double, nullable=False, index=True),
)
turns = sa.Table(
    "desk_turns",
    metadata,
    sa.Column("run_id", sa.String(64), primary_key=True),
    sa.Column("owner", sa.String(64), nullable=False, index=True),
    sa.Column("created", sa.Double, nullable=False, index=True),
)
_TABLES = (turns, orders, refunds, reviews)


class AlreadyRefunded(TripdemoError):
    code, status = "already_refunded", 409

    @classmethod
    def of(cls, order_id: str) -> "AlreadyRefunded":
        return cls(f"Order {order_id} has already had its one refund.")


class AlreadyDecided(TripdemoError):
    code, status = "already_decided", 409


@dataclass(frozen=True)
class Ledger:
    """One owner's rows. None expires, or an order could be refunded a second time."""

    database: Database
    owner: str

    def orders(self) -> list[sa.Row[Any]]:
        with self.database.begin() as connection:
            return list(connection.execute(self._select(orders).order_by(orders.c.created)))

    def add_order(self, source: str, title: str, paid_cents: int) -> sa.Row[Any]:
        """The order made from `source`, which is added only the first time."""
        row = {"source": source, "title": title.replace("\0", "")[:200], "paid_cents": paid_cents}
        with self.database.begin() as connection:
            while not (found := connection.execute(self._select(orders).filter_by(source=source)).first()):
                self._insert(connection, orders, id=str(10_000 + secrets.randbelow(90_000)), **row)
            return found

    def refunds(self) -> dict[str, int]:
        with self.database.begin() as connection:
            return {row.order_id: row.cents for row in connection.execute(self._select(refunds))}

    def refund(self, order_id: str, cents: int) -> None:
        with self.database.begin() as connection:
            self._refund(connection, order_id, cents)

    def enqueue(self, call: str, body: str) -> sa.Row[Any]:
        """The row in which `call` waits. Its id is made from the call, so that no call can wait twice."""
        with self.database.begin() as connection:
            for decided in itertools.count():
                review_id = hashlib.sha256(f"{self.owner} {decided} {call}".encode()).hexdigest()[:32]
                self._insert(connection, reviews, id=review_id, body=body, status="pending")
                row = connection.execute(reviews.select().filter_by(id=review_id)).one()
                if row.status == "pending":
                    break
            return row

    def add_turn(self, run_id: str) -> None:
        with self.database.begin() as connection:
            self._insert(connection, turns, run_id=run_id)

    def turns(self, limit: int) -> list[str]:
        """The ids of the chat's latest runs, oldest first."""
        latest = self._select(turns).order_by(turns.c.created.desc()).limit(limit)
        with self.database.begin() as connection:
            return [row.run_id for row in connection.execute(latest)][::-1]

    def reviews(self, limit: int | None) -> list[sa.Row[Any]]:
        """Those that wait come first, and then the newest."""
        ordered = self._select(reviews).order_by(reviews.c.status != "pending", reviews.c.created.desc())
        with self.database.begin() as connection:
            return list(connection.execute(ordered.limit(limit)))

    def review(self, review_id: str) -> sa.Row[Any]:
        if re.fullmatch("[0-9a-f]{32}", review_id):
            with self.database.begin() as connection:
                if found := connection.execute(self._select(reviews).filter_by(id=review_id)).first():
                    return found
        raise NotFound("You have no such review.")

    def decide(self, review_id: str, status: str, refund: tuple[str, int] | None = None) -> None:
        """Close a review and make its refund, both or neither."""
        waiting = reviews.update().filter_by(id=review_id, owner=self.owner, status="pending")
        with self.database.begin() as connection:
            if not connection.execute(waiting.values(status=status)).rowcount:
                raise AlreadyDecided("This review has already been decided.")
            if refund:
                self._refund(connection, *refund)

    def reset(self) -> None:
        with self.database.begin() as connection:
            # The same order of locks as in `decide`.
            for table in reversed(_TABLES):
                connection.execute(table.delete().filter_by(owner=self.owner))

    def _refund(self, connection: sa.Connection, order_id: str, cents: int) -> None:
        if not self._insert(connection, refunds, order_id=order_id, cents=cents):
            raise AlreadyRefunded.of(order_id)

    def _insert(self, connection: sa.Connection, table: sa.Table, **values: object) -> bool:
        statement = upsert(connection, table).values(owner=self.owner, created=time.time(), **values)
        return (
            connection.execute(statement.on_conflict_do_nothing().returning(table.c.owner)).first()
            is not None
        )

    def _select(self, table: sa.Table) -> sa.Select[Any]:
        return table.select().where(table.c.owner == self.owner)
