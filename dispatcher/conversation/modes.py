"""Entering and leaving modes, and what the current one allows."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from dispatcher import sessions
from dispatcher.conversation.flows import Walk
from dispatcher.conversation.mode_agent import EVERYWHERE, mode_agent
from dispatcher.conversation.state import Conversation
from dispatcher.sdk import Answer, Button, Call, Problem, Result, Row, fold
from dispatcher.sdk.memory import Memory
from dispatcher.sdk.modes import Flow, Mode
from dispatcher.turns import Status, Step, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


@dataclass(frozen=True)
class Place:
    """Where the user is, for a front end to show."""

    mode: Mode
    progress: tuple[int, int] | None
    """In a flow: this step's number, and how many there are."""


class Modes:
    def __init__(self, dispatcher: "Dispatcher") -> None:
        self._dispatcher = dispatcher

    @property
    def place(self) -> Place | None:
        """None at home."""
        frame = self._dispatcher.session.conversation.top
        if (mode := self._dispatcher.library.modes.get(frame.mode)) is None:
            return None
        steps = list(mode.steps) if isinstance(mode, Flow) else []
        return Place(mode, (steps.index(frame.step) + 1, len(steps)) if frame.step in steps else None)

    async def refresh(self) -> None:
        """Pick up changed files. Whoever is in a mode or step that is gone goes home."""
        dispatcher, library = self._dispatcher, self._dispatcher.library
        if await asyncio.to_thread(library.refresh, list(dispatcher.agents.loaded.values())):
            await dispatcher.attach(mode_agent(dispatcher), "\n".join(library.faults))
        frame = dispatcher.session.conversation.top
        if (
            frame.mode
            and not library.faults
            and (frame.mode not in library.modes or (frame.step and not library.step(frame)))
        ):
            await self.change(Conversation.leave)

    def allowed(self) -> frozenset[str]:
        """The actions that a request may be translated into, here."""
        dispatcher = self._dispatcher
        enabled, frame = dispatcher.agents.allowed(), dispatcher.session.conversation.top
        if not frame.mode:
            return enabled - {"mode.leave"}
        scene = dispatcher.library.scene(frame)
        patterns = scene.actions if scene else ()
        return EVERYWHERE | {
            action
            for action in enabled
            if any(fnmatchcase(action, pattern) for pattern in patterns)
            or (dispatcher.specs[action].fallback and not frame.step)
        }

    def offers_actions(self) -> bool:
        return any(not self._dispatcher.specs[action].fallback for action in self.allowed() - EVERYWHERE)

    async def steps(self, turn: Turn, calls: Sequence[Call]) -> list[Step]:
        """The mode's defaults go in as answers would, so that they are never learned."""
        steps = [Step(call=call) for call in calls]
        if (place := self.place) is None:
            return steps
        # In a flow, or a mode that only talks, anything may be an answer.
        acts = place.mode.actions and not (place.progress or place.mode.reply)
        if acts and all(map(self._is_chat, calls)):
            await self._refuse_what_belongs_elsewhere(turn.request)
        for step, call in zip(steps, calls, strict=True):
            for name, template in place.mode.defaults.get(call.action, {}).items():
                if fold(str(call.parameters.get(name, "it"))) in ("it", "this", "that"):
                    words = await self._dispatcher.contexts.assistant(turn).render(template)
                    if words and isinstance(words, str):  # Outside text fills nothing in.
                        step.answers[name] = words
        return steps

    def _is_chat(self, call: Call) -> bool:
        return self._dispatcher.specs[call.action].fallback

    async def _refuse_what_belongs_elsewhere(self, request: str) -> None:
        """Chat would say that Rote can't do it at all."""
        agents = self._dispatcher.agents
        match = await self._dispatcher.learner.lookup(request, agents.allowed(), await agents.names())
        for call in match.calls if match and match.construction else ():
            if not self._is_chat(call):
                self.require(call.action)

    async def enter(self, turn: Turn, name: str, values: dict[str, str]) -> Answer:
        mode = self._dispatcher.library.modes[name]
        walk = Walk(self._dispatcher, turn)
        await walk.enter(mode, values)
        said = await walk.finish()
        return Result(text=said or f"{mode.emoji} {mode.description}", markdown=mode.markdown)

    async def leave(self) -> Answer:
        name = self._dispatcher.session.conversation.top.mode
        await self.change(Conversation.leave)
        return f"Left {name}." if name else "You are not in a mode."

    async def reset(self) -> Answer:
        await self._dispatcher.database.write(Memory(self._dispatcher.session.id).clear_conversation)
        left = self._dispatcher.session.conversation.top.mode
        await self.change(Conversation.reset)
        return "This conversation's memory and history are cleared." + f" Left {left}." * bool(left)

    def home(self) -> Result:
        """What Rote can do, with a way into each mode."""
        dispatcher = self._dispatcher
        agents = [state for state in dispatcher.agents.states() if state.translates and state.name != "mode"]
        modes = dispatcher.library.modes.values()
        rows = [
            Row(group="Ask in plain words", lead=state.emoji, title=state.description) for state in agents
        ]
        rows += [
            Row(group="Modes", lead=mode.emoji, title=f"@mode {mode.name}", detail=mode.description)
            for mode in modes
        ]
        rows += [Row(group="Files that did not load", title=fault) for fault in dispatcher.library.faults]
        return Result(
            text="Here is what I can do. @help lists the commands.",
            rows=rows,
            buttons=[Button(label=f"{mode.emoji} {mode.name}", input=f"@mode {mode.name}") for mode in modes],
        )

    def restyled(self, result: Result) -> Result:
        if (place := self.place) is None:
            return result
        result = result if place.mode.markdown else result.model_copy(update={"markdown": False})
        return place.mode.render(result) if place.mode.render else result

    async def note(self, turn: Turn) -> None:
        """Add a finished turn to its frame's history: the user's words and the results' briefs, no more."""
        if (
            turn.status is not Status.DONE
            or turn.source not in ("cache", "model", "trigger")
            or turn.steers
            or turn.quarantined
        ):
            return
        briefs = [
            step.result.brief or f"(Done: {step.call.action})"
            for step in turn.steps
            if step.call and step.result
        ]

        def add(conversation: Conversation) -> None:
            for frame in conversation.frames:
                if frame.id == turn.frame:
                    frame.note(turn.request, " ".join(briefs))

        if turn.request and briefs and not any(step.result and step.result.off_record for step in turn.steps):
            await self.change(add, turn.session)

    async def change(self, edit: Callable[[Conversation], None], session: int | None = None) -> None:
        def work(db: Connection) -> None:
            sessions.edit_conversation(db, session or self._dispatcher.session.id, edit)

        await self._dispatcher.database.write(work)
        await self._dispatcher.sync()

    def require(self, action: str) -> None:
        if action not in self.allowed():
            place = self.place
            raise Problem(
                f"{action} is not allowed in {place.mode.name}. Say “leave” first."
                if place
                else f"{action} is switched off."
            )
