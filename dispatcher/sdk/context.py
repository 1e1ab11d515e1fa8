"""What a handler, a command or a service is given to work with."""

from collections.abc import AsyncGenerator, Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

from dispatcher.sdk import references
from dispatcher.sdk.host import Host
from dispatcher.sdk.memory import Memory, Value
from dispatcher.sdk.results import Answer, Thing
from dispatcher.sdk.storage import Secrets, Store
from dispatcher.sdk.untrusted import Untrusted


class Model(Protocol):
    """The language model. A prompt is named: Rote's own, an agent's, or a file in the profile."""

    def converse(self, prompt: str, request: str, **values: str) -> AsyncGenerator[str, None]:
        """Yield the growing reply. It has the history. In a mode, its prompt and model are used."""

    async def complete(self, name: str, /, **values: Value) -> Value:
        """Complete a prompt or call a function, with these `$` values. Outside text in, outside text out."""

    async def digest(self, instruction: str, text: Untrusted) -> Untrusted:
        """Work on outside text in a fresh context that has no actions."""


class Progress(Protocol):
    def __call__(self, label: str, done: int, total: int) -> None:
        """Show a bar until `done` reaches `total`. Safe to call from any thread."""


@dataclass(frozen=True)
class Context:
    request: str
    clock: Callable[[], datetime]
    """The time, in the user's zone."""
    folder: Path
    """For this agent's own files, in the profile. It may not exist yet."""
    host: Host
    store: Store
    secrets: Secrets
    model: Model
    memory: Memory
    progress: Progress
    say: Callable[[str], None]
    """Stream a piece of the reply."""
    announce: Callable[[Answer], Awaitable[None]]
    """Put something in the transcript that no request asked for."""
    window_running: bool = True
    """Whether a window, the one process that rings and plays, was open when this turn began."""
    recent: Sequence[Sequence[Thing]] = ()
    """The things in the latest results, newest first."""

    @property
    def now(self) -> datetime:
        return self.clock()

    def refer(self, kind: str, parameter: str, words: str | None, nouns: Sequence[str] = ()) -> str | None:
        """The key of the thing that a handle, "it" or "the second one" means; None for other words.

        `nouns` are other words for the kind ("that meeting"). Asks when several things could be meant.
        """
        return references.refer(self.recent, kind, parameter, words, nouns)

    def latest(self, kind: str) -> list[Thing]:
        """The things of this kind in the last result that showed any."""
        return references.latest(self.recent, kind)
