"""Keeps turns, and finds them again."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import Connection, Row, Select, func, insert, select, text, update

from dispatcher.sdk import Problem
from dispatcher.storage.database import Database, leave_no_trace
from dispatcher.storage.tables import turns
from dispatcher.turns import Turn

_BODIES = select(turns.c.id, turns.c.body)
_SEARCH = text(
    "SELECT turns.id, session_id, name, at, found.snippet FROM ("
    " SELECT rowid, snippet(turn_search, -1, '', '', '…', 14) AS snippet FROM turn_search"
    " WHERE turn_search MATCH :words ORDER BY rowid DESC LIMIT :limit) AS found"
    " JOIN turns ON turns.id = found.rowid JOIN sessions ON sessions.id = session_id ORDER BY turns.id DESC"
)


@dataclass(frozen=True)
class Hit:
    turn_id: int
    session_id: int
    session_name: str
    at: datetime
    snippet: str


@dataclass(frozen=True)
class Savings:
    """Local answers, valued at what this profile's own model translations took on average."""

    days: list[tuple[date, int, int]]
    """Each day's requests: answered locally, and in all."""
    seconds_saved: float
    tokens_saved: int


def _turn(row: Row[Any, Any]) -> Turn:
    turn = Turn.model_validate_json(row.body)
    turn.id = row.id
    return turn


def save(db: Connection, turn: Turn) -> None:
    values = {
        **turn.model_dump(include={"status", "source", "ms", "tokens", "request"}),
        "at": turn.at.isoformat(),
        "text": turn.text,
        "body": turn.model_dump_json(exclude_defaults=True),
        "process": db.info.get("process"),
    }
    if turn.id:
        db.execute(update(turns).where(turns.c.id == turn.id).values(values))
    else:
        turn.id = db.execute(insert(turns).values(session_id=turn.session, **values)).lastrowid


def load(db: Connection, turn_id: int) -> Turn:
    row = db.execute(_BODIES.where(turns.c.id == turn_id)).first()
    if row is None:
        raise Problem("That message was deleted.")
    return _turn(row)


def unsettled(db: Connection) -> list[tuple[Turn, str]]:
    """Each with the process that has it in hand."""
    query = _BODIES.add_columns(turns.c.process).where(text("status IN ('working', 'running')"))
    return [(_turn(row), row.process) for row in db.execute(query)]


def erase_traces(db: Connection) -> None:
    """Call it after deleting from the transcript. The search index keeps old words until it is rebuilt."""
    db.execute(text("INSERT INTO turn_search (turn_search) VALUES ('rebuild')"))
    leave_no_trace(db)


class Transcript:
    def __init__(self, database: Database) -> None:
        self._database = database

    async def get(self, turn_id: int) -> Turn:
        return await self._database.read(lambda db: load(db, turn_id))

    async def page(
        self, session_id: int, before: int | None = None, after: int | None = None, limit: int = 50
    ) -> list[Turn]:
        """Oldest first: the turns that follow `after` if it is given, else the latest."""
        query = _BODIES.where(turns.c.session_id == session_id).limit(limit)
        if before is not None:
            query = query.where(turns.c.id < before)
        if after is not None:
            query = query.where(turns.c.id > after)
        query = query.order_by(turns.c.id.desc() if after is None else turns.c.id)
        return await self._database.read(lambda db: sorted(map(_turn, db.execute(query)), key=lambda t: t.id))

    async def search(self, words: str, limit: int = 50) -> list[Hit]:
        """Newest first. Every word must be there, and the last may be unfinished."""
        quoted = " ".join(f'"{word}"' for word in re.findall(r"[^\W_]+", words)[:20])
        if not quoted:
            return []
        rows = await self._rows(_SEARCH.bindparams(words=quoted + "*", limit=limit))
        return [
            Hit(row.id, row.session_id, row.name, datetime.fromisoformat(row.at), row.snippet) for row in rows
        ]

    async def inputs(self, limit: int = 200) -> list[str]:
        """What was typed lately in any session, oldest first, each once."""
        rows = await self._rows(
            select(turns.c.request).where(turns.c.request != "").order_by(turns.c.id.desc()).limit(limit)
        )
        return list(dict.fromkeys(row.request for row in rows))[::-1]

    async def savings(self) -> Savings:
        day = func.substr(turns.c.at, 1, 10).label("day")
        totals = (
            func.count().label("n"),
            func.sum(turns.c.ms).label("ms"),
            func.sum(turns.c.tokens).label("tokens"),
        )
        rows = await self._rows(
            select(day, turns.c.source, *totals)
            .where(turns.c.source.in_(["cache", "model"]))
            .group_by(day, turns.c.source)
        )
        local, asked = (
            {row.day: row for row in rows if row.source == source} for source in ("cache", "model")
        )
        days = [
            (
                date.fromisoformat(key),
                hits := local[key].n if key in local else 0,
                hits + (asked[key].n if key in asked else 0),
            )
            for key in sorted({*local, *asked})
        ]
        if not asked:
            return Savings(days, 0.0, 0)
        share = sum(row.n for row in local.values()) / sum(row.n for row in asked.values())
        ms = share * sum(row.ms for row in asked.values()) - sum(row.ms for row in local.values())
        return Savings(days, max(ms, 0) / 1000, round(share * sum(row.tokens for row in asked.values())))

    async def _rows(self, query: Select[Any] | Any) -> Sequence[Row[Any]]:
        return await self._database.read(lambda db: db.execute(query).all())
