"""The path that an input takes to its translation: trigger, then cache, then language model."""

from functools import cached_property
from time import perf_counter
from typing import TYPE_CHECKING

from dispatcher.cache.example import Match
from dispatcher.models.errors import NoModel
from dispatcher.sdk import Call, fold
from dispatcher.sdk.schema import Reading
from dispatcher.translation.translator import SHORTLIST, Translator
from dispatcher.turns import Step, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


class Router:
    def __init__(self, dispatcher: "Dispatcher") -> None:
        self._dispatcher = dispatcher

    @cached_property
    def _translator(self) -> Translator:
        return Translator(self._dispatcher.models, self._dispatcher.specs)

    def triggered(self, text: str) -> Call | None:
        roster = self._dispatcher.agents
        for name, agent in roster.loaded.items():
            for pattern, call in agent.triggers if roster.translates(name) else ():
                if found := pattern.fullmatch(text):
                    return call.with_values(
                        **{key: words for key, words in found.groupdict().items() if words}
                    )
        return None

    async def cached(self, text: str) -> Match | None:
        roster = self._dispatcher.agents
        return await self._dispatcher.learner.lookup(text, roster.allowed(), await roster.names())

    async def translate(
        self, turn: Turn, *, local: bool = True, model: bool = True, history: bool = True
    ) -> None:
        """Give the turn its steps. It is left with none when nothing fits."""
        started = perf_counter()
        calls: tuple[Call, ...] = ()
        try:
            if local and (call := self.triggered(turn.request)):
                turn.source, calls = "trigger", (call,)
            elif local and (match := await self.cached(turn.request)) and match.calls:
                turn.source, calls = "cache", match.calls
                turn.confidence, turn.construction, turn.verbatim = (
                    match.confidence,
                    match.construction,
                    match.verbatim,
                )
            elif model and self._dispatcher.session.settings.bot:
                calls = await self._ask_model(turn, history)
                turn.source = "model"
        finally:
            turn.ms = (perf_counter() - started) * 1000
        turn.steps = [Step(call=call) for call in calls]

    async def _ask_model(self, turn: Turn, history: bool) -> tuple[Call, ...]:
        dispatcher = self._dispatcher
        if not await dispatcher.models.ready():
            raise NoModel
        allowed, names = dispatcher.agents.allowed(), await dispatcher.agents.names()
        earlier = await dispatcher.contexts.earlier(turn) if history else []
        translation = await self._translator.translate(
            turn.request,
            await dispatcher.learner.shortlist(turn.request, allowed, names, SHORTLIST),
            allowed,
            Reading(dispatcher.clock(), turn.request, names),
            dispatcher.contexts.assistant(earlier).history,
            avoid=[
                e.calls
                for _, e in await dispatcher.learner.disowned()
                if fold(e.request) == fold(turn.request)
            ],
            guess=lambda text: dispatcher.learner.guesses(text, allowed, names),
        )
        turn.tokens = translation.tokens
        return tuple(translation.calls)
