"""The devices that a front end lends to agents."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

from dispatcher.sdk.results import Button, Frozen


class FormField(Frozen):
    name: str
    label: str
    default: str = ""
    kind: Literal["text", "secret", "folder"] = "text"
    choices: Sequence[str] = ()
    optional: bool = False


class Form(Frozen):
    title: str
    fields: Sequence[FormField]
    note: str = ""


class Playback(Frozen):
    state: Literal["stopped", "playing", "paused"] = "stopped"
    path: str | None = None
    upcoming: Sequence[str] = ()
    """The next few files in the queue."""
    volume: int = 100
    muted: bool = False
    shuffle: bool = False
    repeat: bool = False


class AudioOrder(Frozen):
    """A change to Rote's own player. What is not given stays as it is, so an empty order only asks."""

    play: Sequence[str] | None = None
    """Files that replace the queue."""
    enqueue: Sequence[str] | None = None
    transport: Literal["pause", "resume", "next", "previous", "stop"] | None = None
    volume: int | None = None
    muted: bool | None = None
    shuffle: bool | None = None
    repeat: bool | None = None


class Host(Protocol):
    """A method raises `Problem` when its device is not to be had."""

    async def window_running(self) -> bool:
        """Whether a window, the one process that rings and plays, is open on this profile."""

    async def audio(self, order: AudioOrder) -> Playback: ...

    async def notify(
        self, title: str, text: str, *, sound: bool = False, buttons: Sequence[Button] = ()
    ) -> None: ...

    async def open_link(self, url: str) -> None: ...

    async def copy(self, text: str) -> None: ...

    async def capture(self, source: Literal["camera", "screen"], path: Path) -> bool:
        """Save a picture as a new .jpg or .png file. The camera waits for a click. False if none comes."""

    async def fill(self, form: Form) -> dict[str, str] | None:
        """Ask for these fields outside the chat, with secrets masked. None if the user backs out."""
