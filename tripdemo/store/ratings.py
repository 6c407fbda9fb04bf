"""The ratings that visitors gave to the candidates of rounds."""

from collections.abc import Mapping, Sequence
from typing import Any

import sqlalchemy as sa

from tripdemo.errors import InvalidRequest
from tripdemo.store.database import Database, metadata, upsert

MOST_BYTES = 20 * 2**20  # of one visitor's cases

ratings = sa.Table(
    "ratings",
    metadata,
    sa.Column("owner", sa.String(64), primary_key=True),
    sa.Column("run_id", sa.String(64), primary_key=True),
    sa.Column("span", sa.Integer, primary_key=True),
    sa.Column("round", sa.Integer, primary_key=True),
    sa.Column("rating", sa.Double, nullable=False),
    sa.Column("case", sa.Text, nullable=False),
    sa.Column("workflow", sa.Text, nullable=False),
    sa.Column("created", sa.Double, nullable=False),
)


def put(database: Database, row: Mapping[str, Any]) -> None:
    """A second rating of one round takes the place of the first."""
    used = sa.select(sa.func.sum(sa.func.length(ratings.c.case))).where(ratings.c.owner == row["owner"])
    with database.begin() as connection:
        if (connection.scalar(used) or 0) > MOST_BYTES:
            raise InvalidRequest("You have as many ratings as this host keeps. Export and delete some.")
        insert = upsert(connection, ratings).values(row)
        changes = {key: row[key] for key in ("rating", "case", "created")}
        connection.execute(
            insert.on_conflict_do_update(index_elements=ratings.primary_key.columns, set_=changes)
        )


def of(database: Database, owner: str, **where: str) -> Sequence[sa.Row[Any]]:
    with database.begin() as connection:
        return connection.execute(ratings.select().filter_by(owner=owner, **where).order_by("created")).all()


def counts(database: Database, owner: str) -> dict[str, int]:
    """By workflow."""
    counted = sa.select(ratings.c.workflow, sa.func.count()).filter_by(owner=owner).group_by("workflow")
    with database.begin() as connection:
        return dict(connection.execute(counted).tuples().all())


def delete(database: Database, owner: str, workflow: str) -> None:
    with database.begin() as connection:
        connection.execute(ratings.delete().filter_by(owner=owner, workflow=workflow))
