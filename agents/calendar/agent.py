"""The agent and its tables."""

from importlib.resources import files

from sqlalchemy import Boolean, Column, DateTime, Float, Index, Integer, Text

from dispatcher.sdk import Agent, Setting

agent = Agent(
    "calendar",
    "📅",
    "Events, meetings and free time",
    examples=files("agents.calendar") / "examples.txt",
    suggestions=["can you setup a meeting between 2-3PM", "what's on my calendar this week"],
)

LOCAL = 0

entries = agent.table(
    "entries",
    # No foreign key: an entry whose calendar has been disconnected is simply a local one.
    Column("source", Integer, nullable=False),
    Column("uid", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("own_title", Text),  # Set only when the user typed it.
    # Derived from `ics`, for queries. The bounds are wall-clock times, so they can be a zone's offset out.
    Column("first", DateTime, nullable=False),
    Column("last", DateTime, nullable=False),
    Column("words", Text, nullable=False),
    Column("parts", Text, nullable=False),
    Column("ics", Text, nullable=False),
    Index("calendar_entries_by_uid", "uid", "source", unique=True),
    Index("calendar_entries_by_time", "first", "last", "words"),
    Index("calendar_entries_by_source", "source", "uid", "digest"),
    Index("calendar_entries_by_title", "own_title"),
)

sources = agent.table(
    "sources",
    Column("name", Text, nullable=False),
    Column("account", Text, nullable=False),
    Column("secret", Text, nullable=False),  # The keyring's name for the password, or for a subscribed link.
    Column("url", Text, nullable=False, default=""),  # Empty for a subscription.
    Column("user", Text, nullable=False, default=""),
    Column("organizer", Text, nullable=False, default=""),
    Column("writable", Boolean, nullable=False, default=False),
    Column("tag", Text, nullable=False, default=""),  # Changes whenever anything in the calendar does.
    Column("synced_at", Float),
    Column("error", Text, nullable=False, default=""),
    undo=False,
)

# Each entry as it was when this machine and the server last agreed. Whatever differs from it needs pushing,
# so there is no queue to keep in step, and Undo syncs like any other change.
agreed = agent.table(
    "agreed",
    Column("source", Integer, nullable=False),
    Column("uid", Text, nullable=False),
    Column("digest", Text, nullable=False),
    Column("url", Text, nullable=False),
    Column("etag", Text, nullable=False),
    Column("ics", Text, nullable=False),
    Index("calendar_agreed_by_uid", "source", "uid", unique=True),
    Index("calendar_agreed_by_digest", "source", "uid", "digest"),
    undo=False,
)

destination = Setting[int]("calendar.destination", int, LOCAL)
"""The calendar that new events go to."""
