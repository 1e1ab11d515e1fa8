"""What can be asked of the calendar."""

from typing import Annotated, Literal

from pydantic import Field

from dispatcher.sdk import Action, Ask, Duration, Hidden, Known, Leaning, When

Title = Annotated[str | None, Known("event")]
Asked = Annotated[When | None, Leaning.ASKED]
Which = Literal["next", "last"] | None


class AddEvent(Action):
    """Put a meeting, appointment or other event on the calendar."""

    title: str | None = None
    when: Annotated[When, Leaning.DAYTIME, Ask("When is it?")]
    participants: list[str] = Field(default_factory=list)
    location: str | None = None


class FindEvents(Action):
    """Show what is on the calendar, when an event is, or whether the user is free."""

    title: Title = None
    when: Asked = None
    participants: list[str] = Field(default_factory=list)
    which: Which = None


class FindFreeTime(Action):
    """Find open slots in the calendar."""

    when: Annotated[When | None, Leaning.DAYTIME] = None
    duration: Duration | None = None


class Change(Action):
    """What the actions that change an existing event share."""

    title: Title = None
    when: Asked = None
    """When the event is now."""
    all: bool = False
    """Every occurrence."""
    event: Annotated[str | None, Hidden()] = None
    scope: Annotated[str | None, Hidden()] = None


class MoveEvent(Change):
    """Reschedule an event to another time or day."""

    to: Annotated[When, Leaning.DAYTIME, Ask("To when?")]
    """The new time."""


class RemoveEvent(Change):
    """Cancel or delete calendar events."""

    participants: list[str] = Field(default_factory=list)
    which: Which = None


class AddParticipants(Change):
    """Add people to an existing event."""

    participants: Annotated[list[str], Ask("Who should I add?")]


class RenameEvent(Change):
    """Give an event a new title."""

    name: Annotated[str, Ask("What should it be called?")]
    """The new title."""
