"""The path that an input takes to its translation: command, trigger, flow, cache, language model."""

import re
from contextlib import suppress
from time import perf_counter
from typing import TYPE_CHECKING

from dispatcher.cache.example import Match
from dispatcher.conversation.flows import Walk
from dispatcher.conversation.mode_agent import EVERYWHERE
from dispatcher.models.errors import NoModel
from dispatcher.runner import Asking, Runner
from dispatcher.sdk import Call, Effect, Problem, Result, Untrusted, fold
from dispatcher.sdk.references import latest
from dispatcher.sdk.results import as_result
from dispatcher.sdk.schema import InvalidCall, Reading
from dispatcher.translation.translator import SHORTLIST, Translator
from dispatcher.turns import Status, Step, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


class Router:
    def __init__(self, dispatcher: "Dispatcher") -> None:
        self._dispatcher = dispatcher

    def triggered(self, text: str) -> Call | None:
        allowed = self._dispatcher.modes.allowed()
        for agent in self._dispatcher.agents.loaded.values():
            for pattern, call in agent.triggers:
                if call.action in allowed and (found := pattern.fullmatch(text)):
                    return _filled(call, found)
        return None

    async def _followed_up(self, turn: Turn) -> Call | None:
        dispatcher, allowed = self._dispatcher, self._dispatcher.modes.allowed()
        fitting = [
            (kind, _filled(call, found))
            for agent in dispatcher.agents.loaded.values()
            for kind, pattern, call in agent.follow_ups
            if call.action in allowed and (found := pattern.fullmatch(turn.request))
        ]
        shown = await dispatcher.contexts.shown(turn) if fitting else []
        for kind, call in fitting:
            if latest(shown[:1], kind):
                with suppress(InvalidCall):
                    dispatcher.specs[call.action].resolve(call, Reading(turn.at, turn.request))
                    return call
        return None

    async def cached(self, text: str) -> Match | None:
        dispatcher = self._dispatcher
        return await dispatcher.learner.lookup(
            text, dispatcher.modes.allowed(), await dispatcher.agents.names()
        )

    async def route(self, turn: Turn, local: bool = True) -> bool:
        """Take the input down the path. True if that leaves something to run; else the turn is settled."""
        dispatcher = self._dispatcher
        place, in_flow = dispatcher.modes.place, bool(dispatcher.session.conversation.top.step)
        if turn.request.startswith("@"):
            turn.source = "command"
            return True
        if turn.attachment:
            task = turn.request or "Summarise it."
            reply = await dispatcher.contexts.assistant(turn).digest(task, Untrusted(turn.attachment))
            return _talked(turn, Result(text=reply.reveal(), markdown=True))
        await self.translate(turn, local=local, model=not in_flow)
        if any(not dispatcher.specs[call.action].fallback for call in turn.calls):
            return True
        if place is None and (name := dispatcher.session.conversation.top.mode):
            raise Problem(
                "\n".join(
                    [
                        f"You are in {name}, which did not load. Mend its file, or say “leave”.",
                        *dispatcher.library.faults,
                    ]
                )
            )
        if in_flow:
            return await self._walk(turn)
        if place and place.mode.reply:
            context = await dispatcher.contexts.for_turn(dispatcher.library.owners[place.mode.name], turn)
            return _talked(turn, dispatcher.modes.restyled(as_result(await place.mode.reply(context))))
        if place and not turn.steps:
            fallbacks = (action for action in dispatcher.modes.allowed() if dispatcher.specs[action].fallback)
            turn.source, turn.steps = "model", [Step(call=Call(action=action)) for action in fallbacks][:1]
        if not turn.steps:
            turn.status, turn.notice = Status.UNKNOWN, Result(text="I don't know what to do with that.")
        return bool(turn.steps)

    async def _walk(self, turn: Turn) -> bool:
        walk = Walk(self._dispatcher, turn)
        turn.source = "flow"
        await walk.hear(turn.request)
        turn.steps = walk.steps
        if walk.steps:
            # If they can't be done, the flow stays where it is.
            with suppress(Asking):
                await Runner(self._dispatcher).prepare(turn, turn.at)
        said = Result(text=await walk.finish() or "Done.", markdown=True)
        if not walk.steps:
            return _talked(turn, self._dispatcher.modes.restyled(said))
        turn.remark = said
        return True

    async def translate(
        self, turn: Turn, *, local: bool = True, model: bool = True, history: bool = True
    ) -> None:
        """Give the turn its steps. It is left with none when nothing fits."""
        started = perf_counter()
        calls: tuple[Call, ...] = ()
        try:
            followed = await self._followed_up(turn) if local and history else None
            if local and (call := followed or self.triggered(turn.request)):
                turn.source, calls = "trigger", (call,)
            elif local and (match := await self.cached(turn.request)) and match.calls:
                turn.source, calls = "cache", match.calls
                turn.confidence, turn.construction, turn.verbatim = (
                    match.confidence,
                    match.construction,
                    match.verbatim,
                )
            elif model and self._dispatcher.session.settings.bot and self._dispatcher.modes.offers_actions():
                calls = await self._ask_model(turn, history)
                turn.source = "model"
        finally:
            turn.ms = (perf_counter() - started) * 1000
        turn.steps = await self._dispatcher.modes.steps(turn, calls)

    async def _ask_model(self, turn: Turn, history: bool) -> tuple[Call, ...]:
        dispatcher = self._dispatcher
        assistant = dispatcher.contexts.assistant(turn)
        models = assistant.models()
        if not await models.ready():
            raise NoModel
        allowed, names = dispatcher.modes.allowed() - EVERYWHERE, await dispatcher.agents.names()
        translation = await Translator(models, dispatcher.specs).translate(
            turn.request,
            await dispatcher.learner.shortlist(turn.request, allowed, names, SHORTLIST),
            allowed,
            Reading(dispatcher.clock(), turn.request, names),
            assistant.history if history else [],
            avoid=[
                e.calls
                for _, e in await dispatcher.learner.disowned()
                if fold(e.request) == fold(turn.request)
            ],
            guess=lambda text: dispatcher.learner.guesses(text, allowed, names),
        )
        turn.tokens = translation.tokens
        return tuple(translation.calls)


def _filled(call: Call, found: re.Match[str]) -> Call:
    return call.with_values(**{key: words for key, words in found.groupdict().items() if words})


def _talked(turn: Turn, result: Result) -> bool:
    turn.status, turn.steps = Status.DONE, [Step(effect=Effect.TALKS, result=result)]
    return False
