"""What can be asked of the desktop."""

from typing import Annotated, Literal

from pydantic import Field

from dispatcher.sdk import Action, Ask, Hidden, Known

Percent = Annotated[int, Field(ge=0, le=100)]
WindowName = Annotated[str | None, Known("program")]


class LaunchProgram(Action):
    """Start a program that is installed on this computer."""

    program: Annotated[str, Known("program"), Ask("Which program?")]


class ListWindows(Action):
    """Show which windows are open."""


class OnWindow(Action):
    window: WindowName = None
    """Its program or title. Absent for the window in front."""


class FocusWindow(Action):
    """Switch to a program's window."""

    window: Annotated[str, Known("program"), Ask("Which window?")]


class CloseWindow(OnWindow):
    """Close a program's window."""


class MaximizeWindow(OnWindow):
    """Make a window fill the screen."""


class MinimizeWindow(OnWindow):
    """Minimise a window."""


class RestoreWindow(OnWindow):
    """Give a maximised or minimised window its usual size."""


class TileWindows(Action):
    """Put windows on the left and right halves of the screen."""

    left: WindowName = None
    right: WindowName = None


class OpenFile(Action):
    """Open a file or folder on this computer."""

    path: Annotated[str, Ask("Which file or folder?")]
    """Its name or path."""
    chosen: Annotated[str | None, Hidden()] = None


class SetSystemVolume(Action):
    """Set the whole computer's volume, when the request names the system."""

    level: Annotated[Percent, Ask("How loud, from 0 to 100?")]


class ChangeSystemVolume(Action):
    """Make the whole computer louder or quieter, when the request names the system."""

    direction: Annotated[Literal["up", "down"], Ask("Up or down?")]
    amount: Percent = 10


class MuteSystem(Action):
    """Mute the whole computer, when the request names the system."""


class UnmuteSystem(Action):
    """Unmute the whole computer, when the request names the system."""
