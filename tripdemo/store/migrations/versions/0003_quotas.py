"""Who pays for a run's room, tokens held by calls under way, and visitors' ratings."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.add_column("runs", sa.Column("payer", sa.String(64)))
    op.add_column("runs", sa.Column("size", sa.BigInteger, nullable=False, server_default="0"))
    op.create_index("ix_runs_payer", "runs", ["payer"])
    op.execute("UPDATE runs SET size = (SELECT coalesce(sum(length(body)), 0) FROM events WHERE run = id)")
    op.create_table(
        "holds",
        sa.Column("id", sa.String(64), primary_key=True),
        sa.Column("worker", sa.Text, nullable=False),
        sa.Column("tokens", sa.BigInteger, nullable=False),
        sa.Column("touched", sa.Double, nullable=False),
    )
    op.create_table(
        "ratings",
        sa.Column("owner", sa.String(64), primary_key=True),
        sa.Column("run_id", sa.String(64), primary_key=True),
        sa.Column("span", sa.Integer, primary_key=True),
        sa.Column("round", sa.Integer, primary_key=True),
        sa.Column("rating", sa.Double, nullable=False),
        sa.Column("case", sa.Text, nullable=False),
        sa.Column("workflow", sa.Text, nullable=False),
        sa.Column("created", sa.Double, nullable=False),
    )
