"""A table of typed fields, kept in the profile, to filter, sort and count."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Any

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Date,
    Float,
    Integer,
    Text,
    and_,
    bindparam,
    delete,
    func,
    insert,
    or_,
    select,
    update,
)
from sqlalchemy import Row as Found

from agents.tables.cells import Kind, Value
from dispatcher.sdk import Agent, Call, Result, Row, Untrusted, fold

MOST_ROWS = 200
_TYPES: dict[Kind, Any] = {"text": Text, "code": Text, "whole": Integer, "decimal": Float, "day": Date}
_INITIALS = re.compile(r"(?<=\b\w) (?=\w\b)")

Entry = dict[str, Value]
"""Values by field name."""
Record = Found[Any]
Condition = ColumnElement[bool]


@dataclass(frozen=True)
class Field:
    name: str
    heading: str
    kind: Kind = "text"
    aliases: Sequence[str] = ()
    """Other headings that it has in files, the best first."""
    zero_is_blank: bool = False
    searched: bool = False


@dataclass(frozen=True)
class Filter:
    words: str
    """For the answer: "under 300 pages"."""
    condition: Condition
    blank: Condition | None = None
    """The rows that fail it only for want of a value."""
    lacking: str = ""


def searchable(text: str) -> str:
    """Folded, with "J. K." as "jk", and a space on both sides of every word."""
    return f" {_INITIALS.sub('', fold(text))} "


class Sheet:
    """Its first field is the one that every entry has. Entries with the same `identity` are one."""

    def __init__(
        self, agent: Agent, noun: str, fields: Sequence[Field], identity: Callable[[Entry], str]
    ) -> None:
        self.noun, self.fields, self._identity = noun, {field.name: field for field in fields}, identity
        self._searched = [field.name for field in fields if field.searched]
        self.table = agent.table(
            "entries",
            Column("identity", Text, nullable=False, unique=True),
            *(Column(field.name, _TYPES[field.kind]) for field in fields),
            *(Column(f"{name}_key", Text, nullable=False, default="") for name in self._searched),
        )
        self.c = self.table.c

    def has(self, words: str, *names: str, whole: bool = True) -> Condition:
        """One of the fields holds every word, or, if not `whole`, words that start with them."""
        # Other scripts may put no spaces between words.
        wanted = [
            f" {word}{' ' * whole}" if word.isascii() else word for word in searchable(words).split()[:50]
        ]
        return or_(
            *(
                and_(*(func.instr(self.c[f"{name}_key"], word) > 0 for word in wanted or [""]))
                for name in names
            )
        )

    def compare(self, words: str, name: str, condition: Condition) -> Filter:
        """A filter on a field that may be blank."""
        return Filter(words, condition, self.c[name].is_(None), self.fields[name].heading)

    def find(
        self, db: Connection, filters: Sequence[Filter], order: Sequence[Any] = (), limit: int | None = None
    ) -> Sequence[Record]:
        """Blank values sort last, either way."""
        query = select(self.table).where(*(each.condition for each in filters))
        ordered = query.order_by(*(key.nulls_last() for key in order), self.c.id)
        return db.execute(ordered.limit(min(limit or MOST_ROWS, MOST_ROWS))).all()

    def count(self, db: Connection, filters: Sequence[Filter] = ()) -> int:
        return self._count(db, *(each.condition for each in filters))

    def tally(self, db: Connection, filters: Sequence[Filter], by: str) -> list[Row]:
        """How many entries have each value of a searched field, the commonest first."""
        query = select(func.min(self.c[by]), func.count()).where(*(each.condition for each in filters))
        groups = query.group_by(self.c[f"{by}_key"]).order_by(func.count().desc()).limit(MOST_ROWS)
        return [Row(cells=[Untrusted(value or "none"), f"{count:,}"]) for value, count in db.execute(groups)]

    def left_out(self, db: Connection, filters: Sequence[Filter]) -> str:
        """Says how many entries might have passed, had they a value."""
        notes = {}
        for each in filters:
            others = (other.condition for other in filters if other.lacking != each.lacking)
            if each.blank is not None and (count := self._count(db, each.blank, *others)):
                notes[each.lacking] = f" I left out {count:,} with nothing under “{each.lacking}”."
        return "".join(notes.values())

    def show(
        self,
        text: str,
        records: Sequence[Record],
        names: Sequence[str],
        call: Callable[[Record], Call | None] = lambda record: None,
    ) -> Result:
        """Without the columns that are blank throughout."""
        names = [name for name in names if any(getattr(record, name) for record in records)]
        rows = [
            Row(cells=[Untrusted(_written(getattr(record, name))) for name in names], call=call(record))
            for record in records
        ]
        return Result(text=text, view="table", columns=[self.fields[n].heading for n in names], rows=rows)

    def merge(self, db: Connection, entries: Sequence[Entry]) -> tuple[int, int]:
        """Add the new entries and update the changed ones, in the fields that they give. Counts both."""
        wanted = {self._identity(entry): entry for entry in entries}
        query = select(self.c.identity, *(self.c[name] for name in entries[0]))
        if len(wanted) == 1:
            query = query.where(self.c.identity.in_(wanted))
        held = {identity: values for identity, *values in db.execute(query)}
        new = [self._keyed(entry) | {"identity": key} for key, entry in wanted.items() if key not in held]
        changed = [
            self._keyed(entry) | {"known_as": key}
            for key, entry in wanted.items()
            if key in held and held[key] != list(entry.values())
        ]
        if new:
            db.execute(insert(self.table), new)
        if changed:
            db.execute(update(self.table).where(self.c.identity == bindparam("known_as")), changed)
        return len(new), len(changed)

    def remove(self, db: Connection, filters: Sequence[Filter] = ()) -> int:
        return db.execute(delete(self.table).where(*(each.condition for each in filters))).rowcount

    def _count(self, db: Connection, *conditions: Condition) -> int:
        return db.execute(select(func.count()).select_from(self.table).where(*conditions)).scalar_one()

    def _keyed(self, entry: Mapping[str, Value]) -> Entry:
        keys = {f"{name}_key": searchable(str(entry[name] or "")) for name in self._searched if name in entry}
        return {**entry, **keys}


def _written(value: Value) -> str:
    if isinstance(value, float):
        return f"{value:g}"
    return value.isoformat() if isinstance(value, date) else "" if value is None else str(value)
