"""All that is set to ring, and what has rung lately."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime, tzinfo
from importlib.resources import files
from typing import Literal

from dateutil.rrule import rrulestr
from sqlalchemy import (
    JSON,
    Column,
    Connection,
    DateTime,
    Float,
    Integer,
    Text,
    delete,
    insert,
    select,
    update,
)

from dispatcher.sdk import Agent, Context, in_zone

Kind = Literal["timer", "alarm", "reminder"]

agent = Agent(
    "clock",
    "⏰",
    "Timers, alarms, reminders and the time",
    examples=files("agents.clock") / "examples.txt",
    suggestions=["set a timer for 10 minutes", "remind me to stretch every weekday at 3pm"],
)

entries = agent.table(
    "entries",
    Column("kind", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("due", Float),
    Column("length", Integer, nullable=False),
    Column("left", Float),
    Column("start", DateTime),
    Column("rrule", Text),
    Column("skipped", JSON, nullable=False),
    Column("first", DateTime),
    Column("rang", Float),
)
# What can still be snoozed.
rung = agent.table(
    "rung",
    Column("kind", Text, nullable=False),
    Column("label", Text, nullable=False),
    Column("at", Float, nullable=False),
    Column("length", Integer, nullable=False),
    Column("due", Float, nullable=False),  # The latest of its times that has come.
    Column("untold", Integer, nullable=False),  # How many of its times have come, until the user is told.
)


@dataclass(frozen=True)
class Entry:
    """One that rings once is `due` at an instant. A series follows the wall clock, wherever the user is."""

    kind: Kind
    label: str = ""
    due: float | None = None
    length: int = 0
    """Of a timer, in seconds."""
    left: float | None = None
    """The seconds left on a paused timer."""
    start: datetime | None = None
    """The local time from which `rrule` counts. It moves on as the series rings."""
    rrule: str | None = None
    skipped: Sequence[str] = ()
    """The local times of single occurrences that were cancelled."""
    first: datetime | None = field(default=None, compare=False)
    """Where `start` began, and so how far back a clock that ran ahead can have left it to go."""
    rang: float | None = field(default=None, compare=False)
    """The instant of the last occurrence that has rung."""
    id: int = 0

    def local_times(self) -> Iterator[datetime]:
        if self.rrule:
            times = rrulestr(self.rrule, dtstart=self.start)
            yield from (time for time in times if time.isoformat() not in self.skipped)

    def next_ring(self, zone: tzinfo | None) -> datetime | None:
        if self.due is not None:
            return datetime.fromtimestamp(self.due, zone)
        local = next(self.local_times(), None)
        return local and in_zone(local, zone)

    def skipping(self, times: Sequence[datetime]) -> "Entry":
        return replace(self, skipped=[*self.skipped, *(time.isoformat() for time in times)])


def load(db: Connection, now: datetime, kind: Kind | None = None) -> list[Entry]:
    """The soonest first, and paused timers last."""
    query = select(entries).where(entries.c.kind == kind) if kind else select(entries)

    def order(entry: Entry) -> tuple[float, int]:
        ring = entry.next_ring(now.tzinfo)
        return ring.timestamp() if ring else float("inf"), entry.id

    return sorted((Entry(**row) for row in db.execute(query).mappings()), key=order)


def save(db: Connection, entry: Entry) -> Entry:
    """Insert or update it. A series with no occurrence left is removed."""
    values = {name: value for name, value in asdict(entry).items() if name != "id"}
    if not entry.id:
        return replace(
            entry, id=db.execute(insert(entries).values(values).returning(entries.c.id)).scalar_one()
        )
    if entry.rrule and next(entry.local_times(), None) is None:
        remove(db, entry)
    else:
        db.execute(update(entries).where(entries.c.id == entry.id).values(values))
    return entry


def remove(db: Connection, entry: Entry) -> None:
    db.execute(delete(entries).where(entries.c.id == entry.id))


def unheard(ctx: Context) -> str:
    """A sentence to add when nothing is there to ring."""
    if ctx.window_running:
        return ""
    return " Rote's window is not running, so it will not ring until you start it with: rote"


@agent.names("timer")
def timer_names(db: Connection) -> list[str]:
    return _labels(db, "timer")


@agent.names("alarm")
def alarm_names(db: Connection) -> list[str]:
    return _labels(db, "alarm")


def _labels(db: Connection, kind: Kind) -> list[str]:
    return list(db.scalars(select(entries.c.label).where(entries.c.kind == kind, entries.c.label != "")))
