"""Stored runs. Events are appended in batches, each a JSON array, while the run goes on."""

import os
import secrets
import socket
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, fields, replace
from itertools import islice
from typing import Any

import sqlalchemy as sa

from tripdemo.errors import NotFound
from tripdemo.store.database import Database, metadata, upsert
from tripdemo.store.searching import sought, with_names
from tripdemo.trace.events import BATCH, FORMAT_VERSION, Event, RunEnded, SpanStarted
from tripdemo.trace.upgrading import upgraded

# A process touches its live runs every few seconds. One that has been silent this long is taken for dead.
SILENCE_SECONDS = 20
WORKER = f"{socket.gethostname()} {os.getpid()} {secrets.token_hex(4)}"
# A trace that is sent from elsewhere has no process here, and its sender may be silent for a whole step.
RECEIVED = "Received over OTLP."
NO_WORKER = "nowhere 0 0"
_SENDERS_SILENCE = 600
# Reading one batch stops every other thread, so a long run is stored as many.
_BATCH = 2_000

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("id", sa.String(64), primary_key=True),
    sa.Column("owner", sa.String(64), index=True),
    sa.Column("workflow", sa.Text, nullable=False),
    sa.Column("title", sa.Text, nullable=False),
    sa.Column("label", sa.Text),
    sa.Column("status", sa.String(16), nullable=False),
    sa.Column("format_version", sa.Integer, nullable=False),
    sa.Column("worker", sa.Text, nullable=False),
    sa.Column("created", sa.Double, nullable=False, index=True),
    sa.Column("touched", sa.Double, nullable=False),
    sa.Column("payer", sa.String(64), index=True),
    sa.Column("size", sa.BigInteger, nullable=False, server_default="0"),
    sa.Column("term", sa.Double),  # the seconds for which it is kept once it has finished; null is for ever
    sa.Column("words", sa.Text, nullable=False, server_default=""),  # see searching.py
)
events = sa.Table(
    "events",
    metadata,
    sa.Column("run", sa.String(64), sa.ForeignKey("runs.id", ondelete="CASCADE"), primary_key=True),
    sa.Column("first", sa.Integer, primary_key=True),
    sa.Column("body", sa.Text, nullable=False),
)

# Every live run saves five times a second, and building these anew would cost more than running them.
_TOUCH = (
    runs.update()
    .where(runs.c.id == sa.bindparam("run"), runs.c.worker == WORKER)
    .values(size=runs.c.size + sa.bindparam("more"))
)
_WORDS = sa.select(runs.c.words).where(runs.c.id == sa.bindparam("run"))
_ADD_BATCH = sa.text(
    'INSERT INTO events (run, "first", body) VALUES (:run, :first, :body) '
    'ON CONFLICT (run, "first") DO UPDATE SET body = excluded.body'
)


@dataclass(frozen=True)
class Heading:
    """What a list of runs shows. `label` marks a run that did not happen here, such as an import."""

    id: str
    owner: str | None
    workflow: str
    title: str
    created: float
    label: str | None = None
    status: str = "running"
    payer: str | None = None  # whose quota it counts against
    touched: float = field(default=0, compare=False)  # when it was last saved, as it was read
    size: int = field(default=0, compare=False)  # in bytes, as it was read
    term: float | None = field(default=None, compare=False)  # as it was read


def packed(batch: Sequence[Event]) -> dict[int, bytes]:
    """Events as they are stored, by the position of each array's first."""
    return {at: BATCH.dump_json(list(batch[at : at + _BATCH])) for at in range(0, len(batch), _BATCH)}


class RunStore:
    def __init__(self, database: Database, retention_days: float) -> None:
        self._database = database
        self.term = retention_days * 86_400 or None

    def append(
        self, heading: Heading, first: int, batch: Sequence[Event], bodies: dict[int, bytes] | None = None
    ) -> bool:
        """Store the events from position `first` on. Storing them a second time does no harm.

        False means that the run was deleted meanwhile, or that another process has taken it up.
        """
        state = {"status": batch[-1].status if isinstance(batch[-1], RunEnded) else "running"}
        row = vars(heading) | state | {"title": _storable(heading.title), "touched": time.time()}
        row |= {"workflow": _storable(heading.workflow), "format_version": FORMAT_VERSION, "worker": WORKER}
        bodies, names = bodies or packed(batch), [] if first else [heading.title, heading.workflow]
        names += (n for e in batch if isinstance(e, SpanStarted) for n in (e.name, e.actor or ""))
        with self._database.begin() as connection:
            if first == 0:
                connection.execute(
                    upsert(connection, runs).on_conflict_do_nothing(), row | {"size": 0, "term": self.term}
                )
            touch: dict[str, Any] = state | {
                "run": heading.id,
                "touched": time.time(),
                "more": sum(map(len, bodies.values())),
            }
            if names:
                touch["words"] = with_names(connection.scalar(_WORDS, {"run": heading.id}) or "", names)
            if ours := bool(connection.execute(_TOUCH, touch).rowcount):
                for at, body in bodies.items():
                    connection.execute(
                        _ADD_BATCH, {"run": heading.id, "first": first + at, "body": body.decode()}
                    )
            return ours

    def touch(self, ids: Collection[str], status: str = "running") -> None:
        ours = runs.update().where(runs.c.id.in_(ids), runs.c.worker == WORKER)
        with self._database.begin() as connection:
            connection.execute(ours.values(touched=time.time(), status=status))

    def claim(self, seen: Heading) -> bool:
        """Take up a run that nobody is running. Of all who saw it in one state, one succeeds."""
        unchanged = runs.update().where(runs.c.id == seen.id, runs.c.touched == seen.touched)
        touched = max(time.time(), seen.touched + 0.001)
        ours = {"status": "running", "worker": WORKER, "touched": touched, "format_version": FORMAT_VERSION}
        with self._database.begin() as connection:
            return seen.status != "running" and bool(connection.execute(unchanged.values(ours)).rowcount)

    def sizes(self, payer: str | None) -> tuple[int, int]:
        """The bytes of one payer's runs, and of all runs."""
        own = sa.case((runs.c.payer == (payer or ""), runs.c.size), else_=0)
        sums = sa.select(sa.func.sum(own), sa.func.sum(runs.c.size)).where(~_expired())
        with self._database.begin() as connection:
            first, second = connection.execute(sums).one()
        return int(first or 0), int(second or 0)

    def heading(self, run_id: str) -> Heading:
        return self.load(run_id, first=2**31 - 1)[0]

    def load(self, run_id: str, first: int = 0) -> tuple[Heading, list[Event]]:
        """A run with its events from position `first`, which is 0 or the count loaded before."""
        with self._database.begin() as connection:
            row = connection.execute(self._kept().where(runs.c.id == run_id)).first()
            if row is None:
                raise NotFound("There is no such run. It may have been deleted, or have expired.")
            if row.format_version > FORMAT_VERSION:
                raise NotFound("This run was stored by a newer tripdemo. Upgrade this one to open it.")
            batches = sa.select(events.c.body).where(events.c.run == run_id, events.c.first >= first)
            bodies = connection.scalars(batches.order_by(events.c.first)).all()
        return _heading(row), upgraded([event for body in bodies for event in BATCH.validate_json(body)])

    def search(
        self,
        owners: Collection[str],
        *,
        text: str = "",
        workflow: str = "",
        status: str = "",
        limit: int = 200,
    ) -> tuple[list[Heading], list[str]]:
        """The newest of these owners' runs that match, and the workflows of all their runs."""
        theirs = self._kept().where(runs.c.owner.in_(owners))
        found = theirs.order_by(runs.c.created.desc())
        for word in sought(text):
            found = found.where((runs.c.id + " " + runs.c.words).contains(word, autoescape=True))
        if workflow:
            found = found.where(runs.c.workflow == _storable(workflow))
        if status:  # a run that is stored as running may be shown as interrupted
            found = found.where(runs.c.status.in_([_storable(status), "running"]))
        with self._database.begin() as connection:
            names = sorted(connection.scalars(theirs.with_only_columns(runs.c.workflow).distinct()))
            with connection.execute(found if status else found.limit(limit)) as rows:
                matches = (heading for heading in map(_heading, rows) if status in ("", heading.status))
                return list(islice(matches, limit)), names

    def delete(self, run_id: str, *owners: str) -> None:
        with self._database.begin() as connection:
            if not connection.execute(
                runs.delete().where(runs.c.id == run_id, runs.c.owner.in_(owners))
            ).rowcount:
                raise NotFound("You have no such run.")

    def purge(self) -> None:
        with self._database.begin() as connection:
            connection.execute(runs.delete().where(_expired()))

    def _kept(self) -> sa.Select[Any]:
        return runs.select().where(~_expired())


def _expired() -> sa.ColumnElement[bool]:
    """A run that waits or was interrupted has not finished. One from elsewhere cannot go on here."""
    finished = runs.c.status.in_(["ok", "failed", "cancelled"]) | runs.c.label.is_not(None)
    return runs.c.term.is_not(None) & finished & (runs.c.touched + runs.c.term < time.time())


def _storable(text: str) -> str:
    return text.replace("\0", "")[:200]


def _heading(row: sa.Row[Any]) -> Heading:
    # Interruption is worked out on reading and never written, so a replica that was only slow recovers.
    silence = _SENDERS_SILENCE if row.label == RECEIVED else SILENCE_SECONDS
    dead = row.status == "running" and (time.time() - row.touched > silence or is_gone(row.worker))
    status = "interrupted" if dead else row.status
    columns = {field.name: getattr(row, field.name) for field in fields(Heading)}
    return replace(Heading(**columns), status=status)


def is_gone(worker: str) -> bool:
    """Whether a process of this machine has ended, which spares a restart the wait for silence."""
    host, pid, _ = worker.rsplit(" ", 2)
    if worker == WORKER or host != socket.gethostname() or os.name != "posix":
        return False
    try:
        os.kill(int(pid), 0)
    except OSError as error:
        return isinstance(error, ProcessLookupError)
    return int(pid) == os.getpid()
