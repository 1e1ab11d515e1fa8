"""The first format: sessions, the transcript with its search index, undo, memory and the stores."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

_INDEX = "INSERT INTO turn_search (rowid, request, text) VALUES (new.id, new.request, new.text);"
_UNINDEX = (
    "INSERT INTO turn_search (turn_search, rowid, request, text)"
    " VALUES ('delete', old.id, old.request, old.text);"
)


def upgrade() -> None:
    op.create_table(
        "settings", sa.Column("key", sa.Text, primary_key=True), sa.Column("value", sa.JSON, nullable=False)
    )
    op.create_table(
        "sessions",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("name", sa.Text, nullable=False, unique=True),
        sa.Column("created", sa.Text, nullable=False),
        sa.Column("settings", sa.JSON, nullable=False),
        sa.Column("conversation", sa.JSON),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "turns",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("session_id", sa.Integer, sa.ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False),
        sa.Column("at", sa.Text, nullable=False),
        sa.Column("status", sa.Text, nullable=False),
        sa.Column("source", sa.Text),
        sa.Column("ms", sa.Float, nullable=False),
        sa.Column("tokens", sa.Integer, nullable=False),
        sa.Column("request", sa.Text, nullable=False),
        sa.Column("text", sa.Text, nullable=False),
        sa.Column("body", sa.Text, nullable=False),
        sa.Column("process", sa.Text),
        sqlite_autoincrement=True,
    )
    op.create_index("turns_by_session", "turns", ["session_id"])
    op.create_index(
        "turns_unsettled", "turns", ["status"], sqlite_where=sa.text("status IN ('working', 'running')")
    )
    op.create_table(
        "undo_records",
        sa.Column("turn_id", sa.Integer, sa.ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True),
        sa.Column("changes", sa.JSON, nullable=False),
    )
    op.create_table("withdrawn", sa.Column("request", sa.Text, primary_key=True))
    op.create_table(
        "agent_state",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("version", sa.Integer, nullable=False),
        sa.Column("revision", sa.Integer, nullable=False),
    )
    op.create_table(
        "memories",
        sa.Column("id", sa.Integer, primary_key=True),
        sa.Column("session_id", sa.Integer, sa.ForeignKey("sessions.id", ondelete="CASCADE")),
        sa.Column("name", sa.Text, nullable=False),
        sa.Column("value", sa.Text, nullable=False),
        sa.Column("untrusted", sa.Boolean, nullable=False),
        sqlite_autoincrement=True,
    )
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
    op.execute(
        "CREATE VIRTUAL TABLE turn_search USING fts5"
        "(request, text, content=turns, content_rowid=id, tokenize='unicode61 remove_diacritics 2')"
    )
    op.execute(f"CREATE TRIGGER turn_added AFTER INSERT ON turns BEGIN {_INDEX} END")
    op.execute(f"CREATE TRIGGER turn_deleted AFTER DELETE ON turns BEGIN {_UNINDEX} END")
    op.execute(
        f"CREATE TRIGGER turn_changed AFTER UPDATE OF request, text ON turns BEGIN {_UNINDEX} {_INDEX} END"
    )
