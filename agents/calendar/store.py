"""Keeps entries in the database."""

import asyncio
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import Connection, bindparam, delete, select, update
from sqlalchemy.dialects.sqlite import insert

from agents.calendar.agent import agent, agreed, entries, sources
from agents.calendar.events import LATEST, Part
from agents.calendar.ical import editing
from agents.calendar.ical.entries import Entry
from agents.calendar.ical.syntax import Component, parse
from dispatcher.sdk import Problem, fold

Columns = dict[str, Any]

BATCH = 500
"""Rows to a transaction, so that other writers get their turn."""


@dataclass(frozen=True)
class Source:
    """A calendar on a server."""

    id: int
    name: str
    account: str
    secret: str
    url: str
    user: str
    organizer: str
    writable: bool
    tag: str
    synced_at: float | None
    error: str


def all_sources(db: Connection) -> dict[int, Source]:
    return {row.id: Source(*row) for row in db.execute(select(sources).order_by(sources.c.id))}


@cache
def _parts_adapter() -> TypeAdapter[list[Part]]:
    return TypeAdapter(list[Part])


def load_parts(stored: str) -> list[Part]:
    return _parts_adapter().validate_json(stored)


def stems(text: str) -> list[str]:
    """Words as they are compared, so that "Susan's meetings" finds "Meeting with Susan"."""
    return [word.removesuffix("s") if len(word) > 3 else word for word in fold(text).split()]


def words_of(part: Part) -> list[str]:
    return stems(" ".join((part.title, part.location, *part.people)))


def columns(entry: Entry) -> Columns:
    words = dict.fromkeys(word for part in entry.parts for word in words_of(part))
    ends = (p.last_start + min(p.length, LATEST - p.last_start) for p in entry.parts)
    return {
        "uid": entry.uid,
        "digest": entry.digest,
        "first": min((part.start for part in entry.parts), default=LATEST),
        "last": max(ends, default=LATEST),
        "words": f" {' '.join(words)} ",
        "parts": _parts_adapter().dump_json(entry.parts, exclude_defaults=True).decode(),
        "ics": entry.ics,
    }


async def prepare(batch: Sequence[Entry]) -> list[Columns]:
    """The slow half of saving, done before the write lock is taken."""
    return await asyncio.to_thread(lambda: [columns(entry) for entry in batch])


def save(db: Connection, source: int, rows: Sequence[Columns]) -> None:
    """Add or replace by UID. An entry keeps its id, so "it" still means it after a sync."""
    if rows:
        new = insert(entries).values(source=source)
        replace = {name: new.excluded[name] for name in rows[0]}
        db.execute(new.on_conflict_do_update(["uid", "source"], set_=replace), rows)


def discard(db: Connection, source: int, uids: Iterable[str]) -> None:
    if rows := [{"gone": uid} for uid in uids]:
        db.execute(
            delete(entries).where(entries.c.source == source, entries.c.uid == bindparam("gone")), rows
        )


def add(db: Connection, source: int, calendar: Component, now: datetime) -> int:
    editing.mark_changed(calendar, (), now)
    new = insert(entries).values(source=source, **_checked(calendar))
    return int(db.execute(new.returning(entries.c.id)).scalar_one())


def load(db: Connection, entry: int) -> Component:
    return parse(db.execute(select(entries.c.ics).where(entries.c.id == entry)).scalar_one())


@contextmanager
def edit(db: Connection, entry: int, now: datetime) -> Iterator[Component]:
    calendar = load(db, entry)
    before = deepcopy(calendar.children)
    yield calendar
    editing.mark_changed(calendar, before, now)
    if calendar.of_kind("VEVENT"):
        db.execute(update(entries).where(entries.c.id == entry).values(_checked(calendar)))
    else:
        remove(db, entry)


def remove(db: Connection, entry: int) -> None:
    db.execute(delete(entries).where(entries.c.id == entry))


def _checked(calendar: Component) -> Columns:
    try:
        return columns(Entry.of(calendar))
    except ValueError as error:
        raise Problem(f"I can't keep that event: {error}.") from error


def remember_title(db: Connection, entry: int, title: str) -> None:
    db.execute(update(entries).where(entries.c.id == entry).values(own_title=title))


@agent.names("event")
def own_titles(db: Connection) -> Iterable[str]:
    """Only titles that the user typed: a completed name becomes part of a request."""
    return db.scalars(select(entries.c.own_title).where(entries.c.own_title > "").distinct()).all()


def unsent(db: Connection, source: Source) -> dict[str, str | None]:
    """The digest of each entry that differs from what the server has; None for a deleted one."""
    if not source.url:
        return {}
    here = select(entries.c.uid, entries.c.digest).where(entries.c.source == source.id)
    there = select(agreed.c.uid, agreed.c.digest).where(agreed.c.source == source.id)
    changes: dict[str, str | None] = dict.fromkeys(db.scalars(there.except_(here)))
    return changes | {row.uid: row.digest for row in db.execute(here.except_(there))}
