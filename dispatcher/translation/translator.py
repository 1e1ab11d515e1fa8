"""Asks the language model which actions a request means."""

from collections.abc import Container, Mapping, Sequence

from dispatcher.models.client import Messages
from dispatcher.models.errors import NoModel
from dispatcher.models.service import Models
from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import ActionSpec, Reading
from dispatcher.translation import hosted
from dispatcher.translation.task import Guess, Shortlist, Task, Translation

__all__ = ["SHORTLIST", "Translation", "Translator"]

SHORTLIST = 12
"""How many actions are worth shortlisting."""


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
        shortlist = shortlist or [(name, 1 / len(self._specs), ()) for name in self._specs]
        task = Task(request, self._specs, allowed, shortlist, reading, avoid)
        if not any(task.offers(name) for name, _, _ in shortlist):
            return Translation(task.fallback)
        found = await hosted.translate(self._models, task, history)
        return Translation(found.calls or task.fallback, found.tokens)
