"""How long each run is kept. The term of a run that is already stored is not known, so it stays for good."""

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.add_column("runs", sa.Column("term", sa.Double))
