"""An editor window: what it has open, and plans that act on it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BaseModel, Field, PlainValidator

from agents.code.channel import Channel, ask_last_focused
from dispatcher.sdk import Answer, Card, Effect, Plan, Problem, Untrusted, counted, one_line

Outside = Annotated[Untrusted, PlainValidator(lambda text: Untrusted(str(text)))]
"""Whoever wrote the project, or an extension, chose these words."""
Line = Annotated[int, Field(ge=1)]


def show(text: Untrusted) -> str:
    return one_line(text.reveal())


class Reply(BaseModel, frozen=True, defer_build=True):
    """Something that the editor describes."""


class Place(Reply, frozen=True):
    uri: Outside
    path: Outside
    line: int | None = None

    @property
    def label(self) -> str:
        return show(self.path) + (f", line {self.line}" if self.line else "")


class File(Place, frozen=True):
    """The text being edited. `line` is the cursor's."""

    lines: int
    language: str
    version: int

    def at(self, line: int | None) -> Place:
        if line and line > self.lines:
            raise Problem(f"{show(self.path)} has only {counted(self.lines, 'line')}.")
        return Place(uri=self.uri.reveal(), path=self.path.reveal(), line=line or self.line)


class Tab(Reply, frozen=True):
    name: Outside
    saved: bool
    """It shows a file, and has no changes."""


class State(Reply, frozen=True):
    workspace: Outside | None = None
    tab: Tab | None = None
    file: File | None = None
    session: Outside | None = None
    paused: bool = False


@dataclass(frozen=True)
class Window:
    channel: Channel
    state: State

    @classmethod
    async def last_focused(cls) -> "Window":
        return cls(*await ask_last_focused(State, "state"))

    @property
    def file(self) -> File:
        if self.state.file is None:
            raise Problem("No file is being edited in VS Code. Open one first.")
        return self.state.file

    async def tell(self, operation: str, /, **values: Any) -> None:
        await self.channel.ask(type(None), operation, **values)

    async def run(self, command: str, *args: Any, wait: bool = True) -> None:
        """Run an editor command. Don't `wait` for one that asks the user something."""
        await self.tell("run", command=command, args=args, wait=wait)

    def plan(
        self,
        text: str,
        work: Callable[[], Awaitable[Answer | None]],
        done: str = "",
        *,
        details: Sequence[str] = (),
        effect: Effect | None = None,
    ) -> Plan:
        """A plan for this window alone: if another is focused before Accept, the user is asked again."""

        async def run() -> Answer:
            return await work() or done

        where = f" ({show(self.state.workspace)})" if self.state.workspace else ""
        target = self.channel.address
        return Plan(
            Card(text=f"{text} in VS Code{where}", details=details, effect=effect, target=target), run
        )

    def command(self, text: str, done: str, command: str, *args: Any, wait: bool = True) -> Plan:
        return self.plan(text, lambda: self.run(command, *args, wait=wait), done)

    def go_to(self, place: Place) -> Plan:
        return self.plan(
            f"Go to {place.label}",
            lambda: self.tell("open", uri=place.uri.reveal(), line=place.line),
            f"Went to {place.label}.",
        )


async def command(text: str, done: str, name: str, *args: Any, wait: bool = True) -> Plan:
    """The plan for an action that is just one of the editor's commands."""
    return (await Window.last_focused()).command(text, done, name, *args, wait=wait)
