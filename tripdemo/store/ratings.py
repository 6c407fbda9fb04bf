"""The ratings that visitors gave to the candidates of rounds."""

import sqlalchemy as sa

from tripdemo.store.database import metadata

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
