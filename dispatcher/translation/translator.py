"""Asks the language model which actions a request means."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import replace

from dispatcher.models.client import Messages
from dispatcher.models.errors import NoModel
from dispatcher.models.service import Models
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import ActionSpec, Kind, Reading
from dispatcher.translation import hosted, narrow
from dispatcher.translation.strangers import with_strangers
from dispatcher.translation.task import Guess, Shortlist, Task, Translation

__all__ = ["SHORTLIST", "Translation", "Translator"]

SHORTLIST = 1000
"""Have the cache rank all the actions that it knows. Each prompt takes what it has room for."""


class Translator:
    def __init__(self, models: Models, specs: Mapping[str, ActionSpec]) -> None:
        self._models, self._specs = models, specs

    async def translate(
        self,
        request: str,
        shortlist: Shortlist,
        allowed: Container[str],
        reading: Reading,
        history: Messages = (),
        avoid: Sequence[tuple[Call, ...]] = (),
        guess: Guess | None = None,
    ) -> Translation:
        """`avoid` holds translations of this request that the user marked wrong."""
        if not await self._models.ready():
            raise NoModel
        task = Task(request, self._specs, allowed, shortlist, reading, avoid)
        task = replace(task, shortlist=with_strangers(task))
        if not any(task.offers(name) for name, _, _ in task.shortlist):
            return Translation(task.fallback)
        if self._models.is_small:
            found = await self._narrowly(task, guess)
        else:
            found = await hosted.translate(self._models, task, history)
        return Translation(found.calls or task.fallback, found.tokens)

    async def _narrowly(self, task: Task, guess: Guess | None) -> Translation:
        async with self._models.client() as client:
            found = await narrow.translate(client, task, guess)
        # A nested value is no span of the request, so it has to be written as JSON.
        if any(
            parameter.kind is Kind.NESTED and parameter.required and parameter.name not in call.parameters
            for call in found.calls
            for parameter in self._specs[call.action].visible
        ):
            chosen = {call.action for call in found.calls}
            task = replace(task, shortlist=[entry for entry in task.shortlist if entry[0] in chosen])
            return await hosted.translate(self._models, task, ())
        return found
