"""Construction stores, with their examples, deletions and verdicts."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.create_table(
        "stores",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("epoch", sa.Integer, nullable=False),
        sa.Column("file", sa.Text),
        sa.Column("auto", sa.Boolean, nullable=False),
    )
    op.create_table(
        "examples",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("store", sa.Text, sa.ForeignKey("stores.name"), nullable=False),
        sa.Column("request", sa.Text, nullable=False),
        sa.Column("calls", sa.JSON, nullable=False),
        sa.Column("verdict", sa.Text, nullable=False),
        sa.Column("explanation", sa.JSON),
        sa.Column("awaits", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_index("examples_by_store", "examples", ["store"])
    op.create_table(
        "deletions",
        sa.Column("store", sa.Text, sa.ForeignKey("stores.name"), primary_key=True),
        sa.Column("construction", sa.Text, primary_key=True),
    )
    op.create_table(
        "verdicts",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("store", sa.Text, sa.ForeignKey("stores.name"), nullable=False),
        sa.Column("confidence", sa.Float, nullable=False),
        sa.Column("was_right", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
