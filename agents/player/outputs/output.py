"""What Rote's own player, another program's and the system's mixer have in common."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Literal

from agents.player.library import Song
from dispatcher.sdk import AudioOrder

State = Literal["stopped", "playing", "paused"]


@dataclass(frozen=True)
class Output:
    """As it was when last asked. None is a setting that it does not have."""

    key: str
    name: str
    """Empty for Rote's own player."""
    change: Callable[[AudioOrder], Awaitable["Output"]]
    """Carries out an order, and tells how things then stand."""
    state: State = "stopped"
    song: Song | None = None
    volume: int | None = None
    muted: bool | None = None
    shuffle: bool | None = None
    repeat: bool | None = None

    @property
    def where(self) -> str:
        return f" in {self.name}" if self.name else ""
