"""What the dispatcher tells front ends. Listeners are called on the event loop."""

from collections.abc import Callable
from dataclasses import dataclass

from dispatcher.turns import Turn


@dataclass(frozen=True)
class TurnChanged:
    turn: Turn
    elsewhere: bool = False
    """Another process handled it."""


@dataclass(frozen=True)
class TextStreamed:
    """More of a running turn's Markdown reply. The turn's next change holds the whole of it."""

    turn_id: int
    text: str


@dataclass(frozen=True)
class StateChanged:
    """Agents, settings, the model or what is learned: redraw whatever shows them."""


@dataclass(frozen=True)
class SessionChanged:
    """Another session is current, or sessions were renamed, cleared or deleted: load them again."""


@dataclass(frozen=True)
class Progressed:
    label: str
    done: int
    total: int


Event = TurnChanged | TextStreamed | StateChanged | SessionChanged | Progressed


class Events:
    def __init__(self) -> None:
        self._listeners: list[Callable[[Event], None]] = []

    def subscribe(self, listener: Callable[[Event], None]) -> Callable[[], None]:
        """Returns the function that unsubscribes."""
        self._listeners.append(listener)
        return lambda: self._listeners.remove(listener)

    def emit(self, event: Event) -> None:
        for listener in tuple(self._listeners):
            listener(event)
