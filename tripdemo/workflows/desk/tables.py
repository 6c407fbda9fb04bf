"""The booking desk's tables. No row expires, or an order could be refunded a second time."""

import sqlalchemy as sa

from tripdemo.errors import TripdemoError
from tripdemo.store.database import metadata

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


class AlreadyRefunded(TripdemoError):
    code, status = "already_refunded", 409

    @classmethod
    def of(cls, order_id: str) -> "AlreadyRefunded":
        return cls(f"Order {order_id} has already had its one refund.")


class AlreadyDecided(TripdemoError):
    code, status = "already_decided", 409
