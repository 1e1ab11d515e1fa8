"""Sessions: each has settings and a transcript. One is current, for every process on the profile."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, delete, func, insert, select, update

from dispatcher.conversation.state import Conversation
from dispatcher.sdk import Problem, Setting, write_file
from dispatcher.sdk.memory import Memory
from dispatcher.settings import SessionSettings
from dispatcher.storage.database import Database
from dispatcher.storage.tables import sessions, turns
from dispatcher.storage.transcript import Transcript, erase_traces
from dispatcher.turns import Turn

_CURRENT = Setting("session", int, 0)
MAX_NAME = 100


@dataclass(frozen=True)
class Session:
    id: int
    name: str
    settings: SessionSettings
    conversation: Conversation


@dataclass(frozen=True)
class SessionSummary(Session):
    updated: datetime
    turns: int
    preview: str


def _session(row: Row[Any]) -> Session:
    return Session(
        row.id,
        row.name,
        SessionSettings.model_validate(row.settings),
        Conversation.model_validate(row.conversation or {}),
    )


def current(db: Connection) -> Session | None:
    row = db.execute(select(sessions).where(sessions.c.id == _CURRENT.get(db))).first()
    return _session(row) if row else None


def edit_conversation(db: Connection, session_id: int, edit: Callable[[Conversation], None]) -> None:
    chosen = sessions.c.id == session_id
    conversation = Conversation.model_validate(db.scalar(select(sessions.c.conversation).where(chosen)) or {})
    edit(conversation)
    db.execute(update(sessions).where(chosen).values(conversation=conversation.model_dump()))


def _named(db: Connection, name: str) -> Session:
    row = db.execute(select(sessions).where(sessions.c.name == name)).first()
    if row is None:
        raise Problem(f"There is no session named “{name}”. @session list shows them.")
    return _session(row)


def _markdown(name: str, transcript: list[Turn]) -> str:
    def literal(words: str) -> str:
        return "".join(f"    {line}\n" for line in words.splitlines())

    entries = (
        f"## {turn.at:%Y-%m-%d %H:%M}\n\n"
        + (f"You:\n\n{literal(turn.request)}\n" if turn.request else "")
        + f"Rote ({turn.status}):\n\n{literal(turn.text)}"
        for turn in transcript
    )
    return "\n".join([f"# {name}\n", *entries])


class Sessions:
    def __init__(
        self, database: Database, clock: Callable[[], datetime], changed: Callable[[], Awaitable[None]]
    ) -> None:
        self._database, self._clock, self._changed = database, clock, changed

    async def all(self) -> list[SessionSummary]:
        """The latest used first."""
        own = turns.c.session_id == sessions.c.id
        last = select(turns.c.at).where(own).order_by(turns.c.id.desc()).limit(1)
        said = last.with_only_columns(turns.c.request).where(
            turns.c.request != "", ~turns.c.request.startswith("@")
        )
        query = select(
            sessions,
            func.coalesce(last.scalar_subquery(), sessions.c.created).label("updated"),
            select(func.count()).where(own).scalar_subquery().label("turns"),
            said.scalar_subquery().label("preview"),
        )
        summaries = [
            SessionSummary(
                **vars(_session(row)),
                updated=datetime.fromisoformat(row.updated),
                turns=row.turns,
                preview=row.preview or "",
            )
            for row in await self._database.read(lambda db: db.execute(query).all())
        ]
        return sorted(summaries, key=lambda summary: (summary.updated, summary.id), reverse=True)

    async def ensure(self) -> Session:
        found = await self._database.read(current)
        return found if found else await self._database.write(lambda db: current(db) or self._create(db))

    async def new(self) -> None:
        await self._write(self._create)

    async def open(self, name: str) -> None:
        await self._write(lambda db: _CURRENT.set(db, _named(db, name).id))

    async def rename(self, name: str, to: str) -> None:
        to = " ".join(to.split())
        if not 0 < len(to) <= MAX_NAME:
            raise Problem(f"A session's name has 1 to {MAX_NAME} characters.")

        def work(db: Connection) -> None:
            if to != name and db.scalar(select(sessions.c.id).where(sessions.c.name == to)):
                raise Problem(f"A session is already named “{to}”.")
            db.execute(update(sessions).where(sessions.c.id == _named(db, name).id).values(name=to))

        await self._write(work)

    async def delete(self, *names: str) -> None:
        """Deleting the current session starts a new one."""

        def work(db: Connection) -> None:
            for name in names:
                db.execute(delete(sessions).where(sessions.c.id == _named(db, name).id))
            erase_traces(db)
            if current(db) is None:
                self._create(db)

        await self._write(work)

    async def clear(self, session_id: int) -> None:
        def work(db: Connection) -> None:
            db.execute(delete(turns).where(turns.c.session_id == session_id))
            Memory(session_id).clear_conversation(db)
            edit_conversation(db, session_id, Conversation.reset)
            erase_traces(db)

        await self._write(work)

    async def configure(self, changes: dict[str, Any]) -> None:
        def work(db: Connection) -> None:
            session = current(db) or self._create(db)
            shared = SessionSettings().store
            used = sorted({*session.settings.stores_used, str(changes.get("store") or shared)} - {shared})
            settings = SessionSettings.model_validate(
                session.settings.model_dump() | changes | {"stores_used": used}
            )
            stored = settings.model_dump(exclude_defaults=True)
            db.execute(update(sessions).where(sessions.c.id == session.id).values(settings=stored))

        await self._database.write(work)

    async def export(self, name: str, path: Path) -> None:
        if path.suffix.lower() not in (".md", ".json"):
            raise Problem("Name a file that ends in .md or .json.")
        session = await self._database.read(lambda db: _named(db, name))
        transcript = await Transcript(self._database).page(session.id, limit=2**31)

        def write() -> None:
            if path.suffix.lower() == ".md":
                content = _markdown(name, transcript)
            else:
                entries = [
                    turn.model_dump(mode="json", exclude_defaults=True) | {"text": turn.text}
                    for turn in transcript
                ]
                content = json.dumps({"session": name, "turns": entries}, ensure_ascii=False, indent=1)
            write_file(path, content.encode())

        await asyncio.to_thread(write)

    def _create(self, db: Connection) -> Session:
        now = self._clock()
        taken = set(db.scalars(select(sessions.c.name)))
        name = next(name for n in count() if (name := f"{now:%Y%m%d}{f'_{n}' if n else ''}") not in taken)
        key = db.execute(insert(sessions).values(name=name, created=now.isoformat(), settings={})).lastrowid
        _CURRENT.set(db, key)
        return Session(key, name, SessionSettings(), Conversation())

    async def _write(self, work: Callable[[Connection], object]) -> None:
        await self._database.write(work)
        await self._changed()
