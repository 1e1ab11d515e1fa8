"""Builds the `Context` that an agent's code is given."""

from dataclasses import replace
from typing import TYPE_CHECKING

from dispatcher.conversation import history
from dispatcher.conversation.assistant import Assistant
from dispatcher.events import TextStreamed
from dispatcher.sdk import Answer, Context
from dispatcher.sdk.results import as_result
from dispatcher.turns import Status, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

RECENT_TURNS = 12


class Contexts:
    def __init__(self, dispatcher: "Dispatcher") -> None:
        self._dispatcher = dispatcher
        self.streamed: dict[int, list[str]] = {}
        """By turn: the reply so far, which is kept if the turn is stopped."""

    async def earlier(self, turn: Turn) -> list[Turn]:
        return await self._dispatcher.transcript.page(
            turn.session, before=turn.id or None, limit=RECENT_TURNS
        )

    def assistant(self, earlier: list[Turn]) -> Assistant:
        settings = self._dispatcher.session.settings
        return Assistant(
            self._dispatcher.models, settings.bot, history.messages(earlier) if settings.history else []
        )

    async def for_turn(self, agent: str, turn: Turn) -> Context:
        context = self._build(agent, turn, await self.earlier(turn))
        return replace(context, window_running=await self._dispatcher.host.window_running())

    def for_service(self, agent: str) -> Context:
        return self._build(agent, Turn(at=self._dispatcher.clock()), [])

    def _build(self, agent: str, turn: Turn, earlier: list[Turn]) -> Context:
        dispatcher = self._dispatcher

        def say(text: str) -> None:
            self.streamed.setdefault(turn.id, []).append(text)
            dispatcher.events.emit(TextStreamed(turn.id, text))

        async def announce(answer: Answer) -> None:
            await dispatcher.sync()
            session = dispatcher.session.id
            await dispatcher.save(
                Turn(session=session, at=dispatcher.clock(), status=Status.DONE, notice=as_result(answer))
            )

        results = [
            result
            for past in earlier
            if past.status is Status.DONE and past.id != turn.amends
            for result in (*(step.result for step in past.steps), past.notice)
            if result and result.things
        ]
        return Context(
            request=turn.request,
            clock=dispatcher.clock,
            folder=dispatcher.profile.folder / agent,
            host=dispatcher.host,
            store=dispatcher.agents.stores[agent],
            secrets=dispatcher.secrets,
            model=self.assistant(earlier),
            progress=dispatcher.progress,
            say=say,
            announce=announce,
            recent=[result.things for result in reversed(results)],
        )
