"""The words by which each run is found. A trace that was received earlier gets only those of its title."""

import json

import sqlalchemy as sa
from alembic import op

from tripdemo.store.searching import with_names

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("runs", sa.Column("words", sa.Text, nullable=False, server_default=""))
    connection = op.get_bind()
    for run, *names in connection.execute(sa.text("SELECT id, title, workflow FROM runs")).all():
        for body in connection.scalars(sa.text("SELECT body FROM events WHERE run = :run"), {"run": run}):
            started = (event for event in json.loads(body) if event.get("type") == "span_started")
            names += (event.get(field) for event in started for field in ("name", "actor"))
        values = {"run": run, "words": with_names("", names)}
        connection.execute(sa.text("UPDATE runs SET words = :words WHERE id = :run"), values)
