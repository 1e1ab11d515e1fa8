"""What can be asked of the clock."""

from typing import Annotated, Literal

from dispatcher.sdk import Action, Ask, Duration, Hidden, Known, Leaning, When

TimerName = Annotated[str | None, Known("timer")]
AlarmName = Annotated[str | None, Known("alarm")]
Asked = Annotated[When | None, Leaning.ASKED]
Hour = Annotated[When | None, Hidden()]
"""The answer to "At what time?", when the request gave only the day."""
Which = Literal["next", "last"] | None


class SetTimer(Action):
    """Start a countdown timer."""

    duration: Annotated[Duration, Ask("For how long?")]
    name: str | None = None


class GetTimers(Action):
    """Show the timers and how much time is left."""

    name: TimerName = None


class Picking(Action):
    """What the actions on one existing timer, alarm or reminder share."""

    chosen: Annotated[str | None, Hidden()] = None


class PauseTimer(Picking):
    """Pause a running timer."""

    name: TimerName = None
    all: bool = False


class ResumeTimer(Picking):
    """Continue a paused timer."""

    name: TimerName = None
    all: bool = False


class ExtendTimer(Picking):
    """Add time to a timer."""

    duration: Annotated[Duration, Ask("How much time should I add?")]
    name: TimerName = None


class ShortenTimer(Picking):
    """Take time off a timer."""

    duration: Annotated[Duration, Ask("How much time should I take off?")]
    name: TimerName = None


class RestartTimer(Picking):
    """Start a timer again from its full length."""

    name: TimerName = None


class CancelTimer(Picking):
    """Stop and remove a timer."""

    name: TimerName = None
    all: bool = False
    which: Which = None


class SetAlarm(Action):
    """Set an alarm, or wake the user at a time."""

    when: Annotated[When, Ask("For what time?")]
    name: str | None = None
    time: Hour = None


class GetAlarms(Action):
    """Show the alarms that are set."""

    when: Asked = None
    which: Which = None


class ChangeAlarm(Picking):
    """Move an existing alarm to another time."""

    to: Annotated[When, Ask("To what time?")]
    """The new time."""
    when: When | None = None
    """The time that it is set for now."""
    name: AlarmName = None


class CancelAlarm(Picking):
    """Remove or turn off an alarm."""

    when: When | None = None
    name: AlarmName = None
    all: bool = False
    which: Which = None


class Snooze(Picking):
    """Have what just rang ring again a little later."""

    duration: Duration | None = None


class SetReminder(Action):
    """Remind the user of something."""

    text: Annotated[str, Ask("What should I remind you of?")]
    when: Annotated[When, Leaning.DAYTIME, Ask("When should I remind you?")]
    time: Hour = None


class GetReminders(Action):
    """Show the reminders that are set."""

    text: str | None = None
    when: Asked = None
    which: Which = None


class ChangeReminder(Picking):
    """Move an existing reminder to another time."""

    to: Annotated[When, Leaning.DAYTIME, Ask("To when?")]
    """The new time."""
    text: str | None = None
    when: Asked = None
    """The time that it is set for now."""


class RewordReminder(Picking):
    """Change what an existing reminder says."""

    to: Annotated[str, Ask("What should it say?")]
    """The new text."""
    text: str | None = None
    when: Asked = None


class CancelReminder(Picking):
    """Remove a reminder."""

    text: str | None = None
    when: Asked = None
    all: bool = False
    which: Which = None


class GetTime(Action):
    """Tell the time or today's date, here or in another place."""

    place: str | None = None
