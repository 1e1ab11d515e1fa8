"""Lists and their items, and finding them from the user's words."""

import re
from collections.abc import Sequence
from difflib import get_close_matches
from importlib.resources import files
from typing import Any

from sqlalchemy import Boolean, Column, Connection, ForeignKey, Row, Text, insert, select

from dispatcher.sdk import Agent, Context, Problem, Question, Thing, fold, listed, one_line

agent = Agent(
    "list",
    "📝",
    "Shopping, to-do and other lists",
    examples=files("agents.lists") / "examples.txt",
    suggestions=["add milk and eggs to the grocery list"],
)

lists = agent.table(
    "lists", Column("name", Text, nullable=False), Column("key", Text, nullable=False, unique=True)
)
items = agent.table(
    "items",
    Column("list_id", ForeignKey(lists.c.id, ondelete="CASCADE"), nullable=False, index=True),
    Column("text", Text, nullable=False),
    Column("checked", Boolean, nullable=False, default=False),
)
# Items with "and" in them, which stay one item even after they are bought and removed.
compounds = agent.table("compounds", Column("key", Text, nullable=False, unique=True))

Record = Row[Any]


@agent.names("list")
def list_names(db: Connection) -> Sequence[str]:
    return db.scalars(select(lists.c.name)).all()


@agent.names("item")
def item_names(db: Connection) -> Sequence[str]:
    return db.scalars(select(items.c.text).union(select(compounds.c.key))).all()


def clean_name(words: str) -> str:
    return re.sub(r"(?i)^(?:my|the|our|a)\s+(?=\S)|(?<=\S)\s+list$", "", one_line(words))


def key_of(words: str) -> str:
    """Equal for the ways that people say one thing: "Groceries", "the grocery list"."""
    # Folding drops signs, but C, C# and C++ are three things.
    words = re.sub(r"(?<=\w)[+#]+", lambda signs: signs[0].replace("+", "plus").replace("#", "sharp"), words)
    folded = re.sub(r"\b(?:things )?to ?dos?\b", "todo", fold(clean_name(words)))
    folded = re.sub(r"(?<=\w\w)ies?\b", "y", folded)
    return re.sub(r"(?:(?<=[cs]h|ss)|(?<=[oxz]))es?\b|(?<=\w\w[^\Ws])s\b", "", folded)


def as_thing(found: Record) -> Thing:
    return Thing(kind="list", key=str(found.id), label=found.name)


def all_lists(db: Connection) -> Sequence[Record]:
    return db.execute(select(lists).order_by(lists.c.key)).all()


def items_of(db: Connection, list_id: int) -> Sequence[Record]:
    return db.execute(select(items).where(items.c.list_id == list_id).order_by(items.c.id)).all()


def named(db: Connection, words: str) -> Record | None:
    return db.execute(select(lists).where(lists.c.key == key_of(words))).first()


def look_up(db: Connection, ctx: Context, words: str | None) -> Record | None:
    """The list that the words mean; None if they name one that is not there."""
    if not words or key_of(words) in ("list", "my"):
        known = all_lists(db)
        if len(known) == 1:
            return known[0]
        raise Question.among("list", "Which list?", [as_thing(each) for each in known])
    if (found := named(db, words)) or (key := ctx.refer("list", "list", words)) is None:
        return found
    if found := db.execute(select(lists).where(lists.c.id == key)).first():
        return found
    raise Problem("That list is gone.")


def find(db: Connection, ctx: Context, words: str | None) -> Record:
    known = all_lists(db)
    if not known:
        raise Problem("You have no lists yet.")
    if found := look_up(db, ctx, words):
        return found
    near = get_close_matches(key_of(words or ""), [each.key for each in known], cutoff=0.75)
    missing = f"There is no {clean_name(words or '')} list."
    if near:
        raise Question.among(
            "list", f"{missing} Did you mean:", [as_thing(each) for each in known if each.key in near]
        )
    raise Problem(f"{missing} You have {listed([each.name for each in known[:12]])}.")


def create(db: Connection, words: str) -> Record:
    return db.execute(insert(lists).values(name=clean_name(words), key=key_of(words)).returning(lists)).one()


def add(db: Connection, list_id: int, entries: Sequence[tuple[str, bool]]) -> list[str]:
    """Add each text, ticked or not, unless the list has it. Returns those added."""
    present = {key_of(item.text) for item in items_of(db, list_id)}
    fresh = []
    for text, checked in entries:
        if (key := key_of(text)) not in present:
            present.add(key)
            fresh.append({"list_id": list_id, "text": one_line(text), "checked": checked})
    if fresh:
        db.execute(insert(items), fresh)
    if joined := [{"key": fold(text)} for text, _ in entries if " and " in fold(text)]:
        db.execute(insert(compounds).prefix_with("OR IGNORE"), joined)
    return [str(item["text"]) for item in fresh]


def matching(candidates: Sequence[Record], words: str) -> list[Record]:
    """The items that are these words, or else those that contain them."""
    key = key_of(words)
    parts = {key_of(word) for word in words.split()} - {"the", "my", "some"}
    return [item for item in candidates if key_of(item.text) == key] or [
        item for item in candidates if parts and parts <= set(map(key_of, item.text.split()))
    ]
