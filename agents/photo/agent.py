"""The photo agent, its tables, and how it shows pictures."""

from collections.abc import Sequence
from datetime import datetime, time
from importlib.resources import files
from pathlib import Path

from platformdirs import user_pictures_path
from sqlalchemy import Column, Connection, DateTime, Text

from dispatcher.sdk import Agent, Result, Row, Setting, Thing, Untrusted, describe_time, one_line

agent = Agent(
    "photo",
    "📷",
    "The camera, screenshots and your own pictures",
    examples=files("agents.photo") / "examples.txt",
)

chosen_folder = Setting("photo.folder", str, "")
folders = agent.table(
    "folders",
    Column("path", Text, nullable=False, unique=True),
    Column("stamp", Text, nullable=False),
    undo=False,
)
pictures = agent.table(
    "pictures",
    Column("path", Text, nullable=False, unique=True),
    Column("folder", Text, nullable=False, index=True),
    Column("stamp", Text, nullable=False),
    Column("key", Text, nullable=False),
    Column("taken", DateTime, nullable=False, index=True),
    undo=False,
)


def pictures_folder(db: Connection) -> Path:
    return Path(chosen_folder.get(db) or user_pictures_path())


def gallery(text: str, brief: str, found: Sequence[tuple[Path, datetime]]) -> Result:
    """Whoever sent a picture chose its name."""
    named = [(path, taken, Untrusted(one_line(path.name))) for path, taken in found]
    return Result(
        text=text,
        view="pictures",
        rows=[Row(picture=path, title=name, detail=_described(taken)) for path, taken, name in named],
        things=[Thing(kind="picture", key=str(path), label=name) for path, _, name in named],
        brief=brief,
    )


def _described(taken: datetime) -> str:
    """Midnight is a name that gave only the day."""
    return f"{taken.date()}" + f", {describe_time(taken)}" * (taken.time() != time())
