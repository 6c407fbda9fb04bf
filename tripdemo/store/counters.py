"""Counters that every replica shares."""

import time

import sqlalchemy as sa

from tripdemo.store.database import Database, metadata

counters = sa.Table(
    "counters",
    metadata,
    sa.Column("key", sa.String(128), primary_key=True),
    sa.Column("value", sa.BigInteger, nullable=False),
    sa.Column("expires", sa.Double, nullable=False),
)
_ADD = sa.text(
    'INSERT INTO counters ("key", value, expires) VALUES (:key, :amount, :expires) '
    'ON CONFLICT ("key") DO UPDATE '
    "SET value = CASE WHEN counters.expires <= :now THEN 0 ELSE counters.value END + excluded.value, "
    "expires = CASE WHEN counters.expires <= :now THEN excluded.expires ELSE counters.expires END "
    "RETURNING value"
)


def add(database: Database, key: str, amount: int, lifetime: float) -> int:
    """Add to a counter atomically and return its new value. It starts again `lifetime` seconds after 0."""
    with database.begin() as connection:
        return add_in(connection, key, amount, lifetime)


def add_in(connection: sa.Connection, key: str, amount: int, lifetime: float) -> int:
    now = time.time()
    values = {"key": key, "amount": amount, "now": now, "expires": now + lifetime}
    return int(connection.execute(_ADD, values).scalar_one())


def purge(database: Database) -> None:
    with database.begin() as connection:
        connection.execute(counters.delete().where(counters.c.expires <= time.time()))
