"""The correction agent: "undo that", and "no, I meant Friday"."""

from importlib.resources import files
from typing import Annotated

from dispatcher.sdk import Action, Agent, AmendLast, Ask, Context, Effect, UndoLast

agent = Agent(
    "correction", "↩️", "Undoes or amends the last action", examples=files(__name__) / "examples.txt"
)


class Undo(Action):
    """Undo the last change."""


class Amend(Action):
    """Correct one detail of the last action."""

    meant: Annotated[str, Ask("What did you mean?")]


# What follows "I meant" can be anything at all, which is more than examples could teach.
agent.trigger(
    r"(?:(?:no|nope|sorry|oops|actually|wait)[,.!]?\s+)*"
    r"i meant(?: to say)?\s+(?!to )(?P<meant>.+?)(?:,? (?:not .+|instead))?[.!]*",
    Amend,
)


@agent.outside(Effect.PASSING)
async def undo(action: Undo, ctx: Context) -> UndoLast:
    return UndoLast()


@agent.outside(Effect.UNDOABLE)
async def amend(action: Amend, ctx: Context) -> AmendLast:
    return AmendLast(action.meant)
