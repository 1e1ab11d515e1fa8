"""The memory agent: what the user asks Rote to know about them, kept as `$user` values."""

import re
from importlib.resources import files
from itertools import count
from typing import Annotated

from sqlalchemy import Connection

from dispatcher.sdk import (
    Action,
    Agent,
    Ask,
    Card,
    Context,
    Effect,
    Outcome,
    Problem,
    Question,
    Result,
    Row,
    Thing,
    counted,
    fold,
)

agent = Agent(
    "memory", "🧠", "Remembers what you tell it about yourself", examples=files(__name__) / "examples.txt"
)

_NAMED = re.compile(r"my ((?:\w+ ){0,2}?\w+) (?:is|are) (.+)", re.IGNORECASE)
_FILLER = frozenset(("i", "im", "am", "a", "an", "the", "my", "is", "that", "about", "me"))


class Remember(Action):
    """Remember a lasting fact about the user."""

    fact: Annotated[str, Ask("What should I remember?")]


class Recall(Action):
    """Say what is known about the user."""


class Forget(Action):
    """Forget a fact about the user."""

    fact: str | None = None
    all: bool | None = None


# A fact can be any words at all. One with a time or a task in it may be a reminder, so the cache weighs that.
agent.trigger(
    r"(?:please )?remember that (?!.*\b(?:today|tonight|tomorrow|(?:mon|tues|wednes|thurs|fri|satur|sun)days?"
    r"|next|minutes|hours?|at \d+|\d+ ?[ap]m|(?:need|have|has|got) to|must|should|then|remind)\b)"
    r"(?P<fact>(?:my|i)\b.+?)[.!]*",
    Remember,
)


def _keywords(text: str) -> list[str]:
    return [word for word in fold(text).split() if word not in _FILLER]


def _facts(ctx: Context, db: Connection) -> list[Thing]:
    def label(name: str, value: str) -> str:
        return value if re.fullmatch(r"fact\d+", name) else f"my {name.replace('_', ' ')} is {value}"

    known = ctx.memory.all(db, "user").items()
    return [
        Thing(kind="fact", key=name, label=label(name, value if isinstance(value, str) else value.reveal()))
        for name, value in known
    ]


@agent.local(Effect.UNDOABLE)
def remember(action: Remember, ctx: Context, db: Connection) -> Outcome:
    known = {fact.key: fact.label for fact in _facts(ctx, db)}
    if named := _NAMED.fullmatch(action.fact):
        name, value = fold(named[1]).replace(" ", "_"), named[2]
    else:
        name = next(
            key for n in count(1) if fold(known.get(key := f"fact{n}", action.fact)) == fold(action.fact)
        )
        value = action.fact
    ctx.memory.set(db, f"user.{name}", value)
    replaced = (
        [f"In place of “{known[name]}”"] if fold(known.get(name, action.fact)) != fold(action.fact) else []
    )
    things = [Thing(kind="fact", key=name, label=action.fact)]
    return Outcome(
        Card(text=f"Remember “{action.fact}”", details=replaced),
        Result(text=f"I'll remember “{action.fact}”.", things=things, off_record=True),
    )


@agent.local(Effect.READS)
def recall(action: Recall, ctx: Context, db: Connection) -> Outcome:
    facts = _facts(ctx, db)
    text = "You told me:" if facts else "Nothing yet. Say “remember that…” to tell me."
    return Outcome(
        "Show what is remembered about you",
        Result(text=text, rows=[Row(title=fact.label) for fact in facts], things=facts),
    )


@agent.local(Effect.FINAL)
def forget(action: Forget, ctx: Context, db: Connection) -> Outcome:
    """Final, since an undo record would keep the fact."""
    chosen = _facts(ctx, db)
    if chosen and (action.fact or not action.all):
        key = ctx.refer("fact", "fact", action.fact or "that") if action.fact or ctx.latest("fact") else None
        words = set(_keywords(action.fact or ""))
        chosen = [
            fact for fact in chosen if (fact.key == key if key else words <= set(_keywords(fact.label)))
        ]
        if len(chosen) > 1:
            raise Question.among("fact", "What should I forget?", chosen)
    if not chosen:
        raise Problem("I remember nothing like that.")
    for fact in chosen:
        ctx.memory.forget(db, f"user.{fact.key}")
    what = f"“{chosen[0].label}”" if len(chosen) == 1 else counted(len(chosen), "fact")
    return Outcome(
        Card(text=f"Forget {what}", details=[fact.label for fact in chosen] * (len(chosen) > 1)),
        Result(text="Forgotten.", off_record=True),
    )
