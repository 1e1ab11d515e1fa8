"""Builds the `Context` that an agent's code is given."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from dispatcher.conversation.assistant import Assistant
from dispatcher.conversation.state import Frame
from dispatcher.events import TextStreamed
from dispatcher.sdk import Answer, Context, Effect, Thing
from dispatcher.sdk.references import is_reference, outdate
from dispatcher.sdk.results import as_result
from dispatcher.turns import Status, Step, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

RECENT_TURNS = 12


def _is_search(step: Step) -> bool:
    """Unlike "show the second one" and "what's playing", which look at one of what was listed."""
    words = list(step.call.parameters.values()) if step.call else []
    return step.effect is Effect.READS and any(words) and not is_reference(words)


class Contexts:
    def __init__(self, dispatcher: "Dispatcher") -> None:
        self._dispatcher = dispatcher
        self.streamed: dict[int, list[str]] = {}
        """By turn: the reply so far, which is kept if the turn is stopped."""

    async def earlier(self, turn: Turn) -> list[Turn]:
        return await self._dispatcher.transcript.page(
            turn.session, before=turn.id or None, limit=RECENT_TURNS
        )

    def assistant(self, turn: Turn, frame: Frame | None = None) -> Assistant:
        frame = frame or self._dispatcher.session.conversation.top
        assistant = Assistant(self._dispatcher, turn, frame, lambda agent: self._build(agent, assistant))
        return assistant

    def speaker(self, turn: Turn) -> Callable[[str], None]:
        def say(text: str) -> None:
            self.streamed.setdefault(turn.id, []).append(text)
            self._dispatcher.events.emit(TextStreamed(turn.id, text))

        return say

    async def shown(self, turn: Turn) -> list[Sequence[Thing]]:
        """The things in the results before this turn, newest first."""
        recent: list[Sequence[Thing]] = []
        for past in await self.earlier(turn):
            here = past.frame == turn.frame or not past.request
            if past.status is Status.DONE and past.id != turn.amends and here:
                for step in past.steps:
                    if step.result and (things := step.result.things):
                        recent = [things, *(outdate(recent, things) if _is_search(step) else recent)]
                if past.notice and past.notice.things:
                    recent.insert(0, past.notice.things)
        return recent

    async def for_turn(self, agent: str, turn: Turn) -> Context:
        return replace(
            self._build(agent, self.assistant(turn)),
            recent=await self.shown(turn),
            window_running=await self._dispatcher.host.window_running(),
        )

    def for_service(self, agent: str) -> Context:
        turn = Turn(session=self._dispatcher.session.id, at=self._dispatcher.clock())
        return self._build(agent, self.assistant(turn, Frame()))

    @staticmethod
    def turn_of(context: Context) -> Turn:
        """For the dispatcher's own handlers, which may know more than an agent's."""
        assert isinstance(context.model, Assistant)
        return context.model.turn

    async def announce(self, answer: Answer) -> None:
        dispatcher = self._dispatcher
        await dispatcher.sync()
        await dispatcher.save(
            Turn(
                session=dispatcher.session.id,
                at=dispatcher.clock(),
                status=Status.DONE,
                notice=as_result(answer),
            )
        )

    def _build(self, agent: str, assistant: Assistant) -> Context:
        dispatcher = self._dispatcher
        return Context(
            request=assistant.turn.request,
            clock=dispatcher.clock,
            folder=dispatcher.profile.folder / agent,
            host=dispatcher.host,
            store=dispatcher.agents.stores[agent],
            secrets=dispatcher.secrets,
            model=assistant,
            memory=assistant.memory,
            progress=dispatcher.progress,
            say=self.speaker(assistant.turn),
            announce=self.announce,
        )
