"""Named values: `$user.x` lasts with the profile, `$conversation.x` with the session, `$x` for a turn."""

import re
from dataclasses import dataclass, field

from sqlalchemy import (
    Boolean,
    Column,
    ColumnElement,
    Connection,
    ForeignKey,
    Integer,
    Table,
    Text,
    delete,
    insert,
    select,
)

from dispatcher.sdk.results import Problem
from dispatcher.sdk.storage import settings
from dispatcher.sdk.untrusted import Untrusted, shown

Value = str | Untrusted

MAX_VALUE = 4_000

memories = Table(
    "memories",
    settings.metadata,
    Column("id", Integer, primary_key=True),
    Column("session_id", ForeignKey("sessions.id", ondelete="CASCADE")),
    Column("name", Text, nullable=False),
    Column("value", Text, nullable=False),
    Column("untrusted", Boolean, nullable=False),
    sqlite_autoincrement=True,
)


def split_name(name: str) -> tuple[str, str]:
    found = re.fullmatch(r"\$?(?:(user|conversation|temp)\.)?(\w+)", name)
    if not found:
        raise Problem(f"“{name}” is not a name like user.city or conversation.topic.")
    return found[1] or "temp", found[2]


@dataclass(frozen=True)
class Memory:
    """What a local handler changes here can be undone. A value that is `Untrusted` comes back so."""

    session: int
    temp: dict[str, Value] = field(default_factory=dict)

    def all(self, db: Connection, scope: str) -> dict[str, Value]:
        if scope == "temp":
            return dict(self.temp)
        rows = db.execute(select(memories).where(self._within(scope)).order_by(memories.c.id))
        return {row.name: Untrusted(row.value) if row.untrusted else row.value for row in rows}

    def get(self, db: Connection, name: str) -> Value | None:
        scope, key = split_name(name)
        return self.all(db, scope).get(key)

    def set(self, db: Connection, name: str, value: Value) -> None:
        scope, key = split_name(name)
        if scope == "temp":
            self.temp[key] = value
            return
        if len(shown(value)) > MAX_VALUE:
            raise Problem(f"That is over the limit of {MAX_VALUE:,} characters for something to remember.")
        self.forget(db, name)
        owner = self.session if scope == "conversation" else None
        db.execute(
            insert(memories).values(
                session_id=owner, name=key, value=shown(value), untrusted=isinstance(value, Untrusted)
            )
        )

    def forget(self, db: Connection, name: str) -> bool:
        scope, key = split_name(name)
        if scope == "temp":
            return self.temp.pop(key, None) is not None
        return bool(db.execute(delete(memories).where(self._within(scope), memories.c.name == key)).rowcount)

    def clear_conversation(self, db: Connection) -> None:
        db.execute(delete(memories).where(self._within("conversation")))

    def _within(self, scope: str) -> ColumnElement[bool]:
        return memories.c.session_id == (self.session if scope == "conversation" else None)
