"""Connects a composer to the dispatcher, for the window and the popup alike."""

from typing import TYPE_CHECKING

from app.widgets.composer import Composer
from app.widgets.tasks import Job, spawn
from dispatcher.turns import Surface

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

_LONGEST_PREFIX = 200


class Prompter:
    """Submits what is sent, completes what is typed, and gives Up something to recall."""

    def __init__(self, composer: Composer, dispatcher: "Dispatcher", surface: Surface) -> None:
        self._composer, self._dispatcher, self._surface = composer, dispatcher, surface
        self._completing, self._recalling = Job(composer), Job(composer)
        composer.submitted.connect(lambda text, attachment: self.submit(text, attachment))
        composer.typed.connect(lambda text: self._completing.start(self._complete(text)))
        self.load_history()

    def submit(self, text: str, attachment: str = "") -> None:
        self._completing.cancel()
        if self._composer.history[-1:] != [text]:
            self._composer.history.append(text)
        spawn(self._submit(text, attachment))

    def load_history(self) -> None:
        """Read again what Up recalls, which drops the input of deleted sessions."""
        self._recalling.start(self._load_history(len(self._composer.history)))

    async def _submit(self, text: str, attachment: str) -> None:
        try:
            await self._dispatcher.submit(text, self._surface, attachment)
        except Exception:
            # It never reached the transcript, so this is the only copy.
            self._composer.restore(text, attachment)
            raise

    async def _load_history(self, known: int) -> None:
        stored = await self._dispatcher.transcript.inputs(200)
        since = self._composer.history[known:]
        self._composer.history = [text for text in stored if text not in since] + since

    async def _complete(self, text: str) -> None:
        worthwhile = (text.startswith("@") or len(text.strip()) > 1) and len(text) < _LONGEST_PREFIX
        lines = await self._dispatcher.complete(text) if worthwhile and "\n" not in text else []
        if self._composer.text == text:
            notes = {f"@{command.name}": command.help for command in self._dispatcher.commands}
            self._composer.completions.offer([line for line in lines if line.strip() != text.strip()], notes)
