"""Traces that were sent to the OTLP receiver: a row among the runs, and the pieces as they came."""

import hashlib
import time
import zlib
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from tripdemo.store.database import Database, metadata, upsert
from tripdemo.store.runs import NO_WORKER, RECEIVED, runs
from tripdemo.store.searching import with_names
from tripdemo.trace.events import FORMAT_VERSION

MAX_SPANS = 50_000
MAX_BYTES = 50 * 2**20

NOT_YOURS = "a run with that trace id was not sent by you"
_FULL = f"a trace may have {MAX_SPANS:,} spans and {MAX_BYTES // 2**20} MB"
_AT_ONCE = 500  # ids in one statement

# `spans` and `size` count the run's pieces so far, this one included.
received = sa.Table(
    "received",
    metadata,
    sa.Column("run", sa.String(64), sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("spans", sa.Integer, primary_key=True),
    sa.Column("size", sa.BigInteger, nullable=False),
    sa.Column("digest", sa.String(32), nullable=False, index=True),
    sa.Column("body", sa.LargeBinary, nullable=False),
)


def _latest(column: sa.Column[Any]) -> Any:
    newest = sa.select(column).where(received.c.run == runs.c.id).order_by(received.c.spans.desc()).limit(1)
    return sa.func.coalesce(newest.scalar_subquery(), 0).label(f"{column.name}_so_far")


_THESE = runs.c.id.in_(sa.bindparam("ids", expanding=True))
_LOCK = sa.select(runs.c.id).where(_THESE).order_by(runs.c.id).with_for_update()
_STATES = sa.select(
    *(runs.c[name] for name in ("id", "owner", "label", "workflow", "title", "status", "words")),
    *(_latest(received.c.spans), _latest(received.c.size)),
).where(_THESE)
_SEEN = sa.select(received.c.digest).where(received.c.digest.in_(sa.bindparam("digests", expanding=True)))
_UPDATE = (
    runs.update().where(runs.c.id == sa.bindparam("run")).values(size=runs.c.size + sa.bindparam("more"))
)


@dataclass(frozen=True, slots=True)
class Arrival:
    """One trace's share of a request. `status` is "running" unless the trace's root is in it."""

    run: str
    workflow: str
    title: str
    status: str
    spans: int
    size: int
    body: bytes
    names: Collection[str] = ()  # of its spans and models


def add(
    database: Database, sender: str, arrivals: Sequence[Arrival], term: float | None = None
) -> Counter[str]:
    """Store what may be stored, in one transaction. Returns how many spans were refused for each reason."""
    packed = [
        (each, hashlib.blake2b(each.body, digest_size=16).hexdigest(), zlib.compress(each.body, 1))
        for each in sorted(arrivals, key=lambda each: each.run)  # so that two requests lock in one order
    ]
    refused = Counter[str]()
    with database.begin() as connection:
        for first in range(0, len(packed), _AT_ONCE):
            refused += _add(connection, sender, packed[first : first + _AT_ONCE], term)
    return refused


def _add(
    connection: sa.Connection, sender: str, packed: list[tuple[Arrival, str, bytes]], term: float | None
) -> Counter[str]:
    now, ids = time.time(), {"ids": [each.run for each, _, _ in packed]}
    new = {
        "owner": sender,
        "payer": sender,
        "label": RECEIVED,
        "format_version": FORMAT_VERSION,
        "worker": NO_WORKER,
    }
    new |= {"created": now, "touched": now, "term": term}
    rows = [new | _heading(each) | {"id": each.run, "status": "running"} for each, _, _ in packed]
    connection.execute(upsert(connection, runs).on_conflict_do_nothing(), rows)
    connection.execute(_LOCK, ids).all()
    states = {row.id: row for row in connection.execute(_STATES, ids)}
    seen = set(connection.scalars(_SEEN, {"digests": [digest for _, digest, _ in packed]}))
    refused, pieces, changes = Counter[str](), [], []
    for each, digest, body in packed:
        state = states.get(each.run)
        if state is None or (state.owner, state.label) != (sender, RECEIVED):
            refused[NOT_YOURS] += each.spans
            continue
        if digest in seen:
            continue
        spans, size = state.spans_so_far + each.spans, state.size_so_far + each.size
        if spans > MAX_SPANS or size > MAX_BYTES:
            refused[_FULL] += each.spans
            if not state.spans_so_far:
                connection.execute(runs.delete().where(runs.c.id == each.run))
            continue
        pieces.append({"run": each.run, "spans": spans, "size": size, "digest": digest, "body": body})
        tells = each.status != "running" and (state.status != "failed" or each.status == "failed")
        # The title comes with the root, which is often last, and must not be what is cut off.
        words = with_names("", [each.title, each.workflow, *state.words.split(), *each.names])
        change = {"run": each.run, "touched": now, "more": len(body), "words": words}
        changes.append(_heading(each if tells else state) | change)
    if pieces:
        connection.execute(received.insert(), pieces)
        connection.execute(_UPDATE, changes)
    return refused


def _heading(of: object) -> dict[str, Any]:
    return {name: getattr(of, name).replace("\0", "")[:200] for name in ("workflow", "title", "status")}


def pieces_after(database: Database, run_id: str, spans: int) -> tuple[int, list[bytes]]:
    """The pieces that came after the run's first `spans`, and how many spans it has with them."""
    later = sa.select(received.c.spans, received.c.body).where(
        received.c.run == run_id, received.c.spans > spans
    )
    with database.begin() as connection:
        rows = connection.execute(later.order_by(received.c.spans)).all()
    return rows[-1].spans if rows else spans, [zlib.decompress(row.body) for row in rows]
