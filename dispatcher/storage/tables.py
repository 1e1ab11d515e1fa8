"""The dispatcher's own tables. A change here needs a revision in `migrations/versions`."""

import hashlib

from sqlalchemy import (
    JSON,
    Column,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    Table,
    Text,
    TypeDecorator,
    text,
)

from dispatcher.sdk.storage import settings

metadata = settings.metadata


class _Digest(TypeDecorator[str]):
    """Words that are only ever compared. Kept as a hash, they do not outlast their session."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str:
        return hashlib.sha256(ascii(value).encode()).hexdigest()


sessions = Table(
    "sessions",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created", Text, nullable=False),
    Column("settings", JSON, nullable=False),
    Column("conversation", JSON),
    sqlite_autoincrement=True,
)

# `body` is the whole turn. The columns beside it repeat what is searched, sorted or summed.
turns = Table(
    "turns",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE"), nullable=False),
    Column("at", Text, nullable=False),
    Column("status", Text, nullable=False),
    Column("source", Text),
    Column("ms", Float, nullable=False),
    Column("tokens", Integer, nullable=False),
    Column("request", Text, nullable=False),
    Column("text", Text, nullable=False),
    Column("body", Text, nullable=False),
    Column("process", Text),  # The last to save it, by its name in `presence`.
    Index("turns_by_session", "session_id"),
    Index("turns_unsettled", "status", sqlite_where=text("status IN ('working', 'running')")),
    sqlite_autoincrement=True,
)

undo_records = Table(
    "undo_records",
    metadata,
    Column("turn_id", ForeignKey("turns.id", ondelete="CASCADE"), primary_key=True),
    Column("changes", JSON, nullable=False),
)

# Requests that were undone, and so no longer run unasked when repeated word for word.
withdrawn = Table("withdrawn", metadata, Column("request", _Digest, primary_key=True))

agent_state = Table(
    "agent_state",
    metadata,
    Column("name", Text, primary_key=True),
    Column("version", Integer, nullable=False),
    Column("revision", Integer, nullable=False),
)
