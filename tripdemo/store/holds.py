"""Tokens that calls under way may yet use. What a process holds ends with that process."""

import time

import sqlalchemy as sa

from tripdemo.store import counters
from tripdemo.store.database import Database, metadata, upsert
from tripdemo.store.runs import SILENCE_SECONDS, WORKER, is_gone, runs

_TWO_DAYS = 2 * 86_400

holds = sa.Table(
    "holds",
    metadata,
    sa.Column("id", sa.String(64), primary_key=True),
    sa.Column("worker", sa.Text, nullable=False),
    sa.Column("tokens", sa.BigInteger, nullable=False),
    sa.Column("touched", sa.Double, nullable=False),
)


def exchange(database: Database, holder: str, held: int, spent: dict[str, int]) -> tuple[dict[str, int], int]:
    """Say what `holder` holds now, and add to counters. Gives their totals, and what all others hold.

    The first counter is the one that every holder shares, and its lock puts their calls in order.
    """
    now = time.time()
    alive = sa.select(runs.c.worker).where(runs.c.status == "running", runs.c.touched > now - SILENCE_SECONDS)
    recent = (holds.c.touched > now - SILENCE_SECONDS) | holds.c.worker.in_(alive)
    with database.begin() as connection:
        totals = {key: counters.add_in(connection, key, amount, _TWO_DAYS) for key, amount in spent.items()}
        row = {"worker": WORKER, "tokens": held, "touched": now}
        own = upsert(connection, holds).values(id=holder, **row)
        connection.execute(own.on_conflict_do_update(index_elements=["id"], set_=row))
        others = connection.execute(holds.select().where(holds.c.id != holder, holds.c.tokens > 0, recent))
        return totals, sum(other.tokens for other in others if not is_gone(other.worker))


def purge(database: Database) -> None:
    with database.begin() as connection:
        connection.execute(holds.delete().where(holds.c.touched < time.time() - _TWO_DAYS))
