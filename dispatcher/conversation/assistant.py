"""The language model as one turn sees it: in the current mode, with memory, functions and history."""

from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from typing import TYPE_CHECKING

from dispatcher.conversation.prompts import built_in, fill, placeholders, render
from dispatcher.conversation.state import Frame
from dispatcher.models.replies import Afresh
from dispatcher.models.service import Models
from dispatcher.sdk import Context, Problem, Untrusted
from dispatcher.sdk.memory import Memory, Value
from dispatcher.sdk.modes import ModelSettings
from dispatcher.sdk.untrusted import shown
from dispatcher.turns import Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

# Fits the embedded model's context, and the small one that local servers default to.
MAX_DIGEST_CHARACTERS = 8000
MAX_CALLS = 40


class Assistant:
    def __init__(
        self, dispatcher: "Dispatcher", turn: Turn, frame: Frame, context_of: Callable[[str], Context]
    ) -> None:
        self._dispatcher, self.turn, self._context_of = dispatcher, turn, context_of
        self.frame = frame
        self.memory = Memory(turn.session, {**frame.values, "input": turn.request})
        self._calling: list[str] = []
        self._calls = 0

    @property
    def history(self) -> list[dict[str, str]]:
        return self.frame.messages if self._dispatcher.session.settings.history else []

    def models(self, settings: ModelSettings | None = None) -> Models:
        if not self._dispatcher.session.settings.bot:
            raise Problem("That needs the language model, which is off. @config bot on turns it on.")
        scene = self._dispatcher.library.scene(self.frame)
        server = settings.server if settings else None
        return self._dispatcher.models.named(server or (scene.server if scene else None))

    def converse(self, prompt: str, request: str, **values: str) -> AsyncGenerator[str, None]:
        self.memory.temp.update(values)
        return self.speak(prompt, request)

    async def speak(self, prompt: str, request: str, leading: bool = False) -> AsyncGenerator[str, None]:
        """To take the lead rather than answer, a small model needs the prompt again after the request."""
        library = self._dispatcher.library
        scene, own = library.scene(self.frame), library.prompts.get(prompt)
        system = await self.render((scene and scene.prompt) or (own.template if own else built_in(prompt)))
        history = self.history
        if isinstance(system, Untrusted):
            history, self.turn.quarantined = [], True
        messages = [
            {"role": "system", "content": shown(system)},
            *history,
            {"role": "user", "content": f"{request}\n\n{shown(system)}".strip() if leading else str(request)},
        ]
        async with aclosing(self._stream(messages, scene or own or ModelSettings())) as replies:
            async for reply in replies:
                yield reply

    async def digest(self, instruction: str, text: Untrusted) -> Untrusted:
        whole = text.reveal()
        task = render("digest", instruction=instruction, text=whole[:MAX_DIGEST_CHARACTERS])
        messages = [{"role": "system", "content": render("digest-system")}, {"role": "user", "content": task}]
        reply = await self._whole(messages, ModelSettings(max_tokens=400, temperature=0))
        if len(whole) > MAX_DIGEST_CHARACTERS:
            reply += f"\n\n(From the first {MAX_DIGEST_CHARACTERS:,} of {len(whole):,} characters.)"
        return Untrusted(reply)

    async def complete(self, name: str, /, **values: Value) -> Value:
        library = self._dispatcher.library
        if name in self._calling:
            raise Problem(f"These prompts call each other in a circle: {' → '.join([*self._calling, name])}.")
        if (calls := self._calls + 1) > MAX_CALLS:
            raise Problem(f"That is over the limit of {MAX_CALLS} prompts and functions for one turn.")
        self._calls = calls
        self.memory.temp.update(values)
        self._calling.append(name)
        try:
            if prompt := library.prompts.get(name):
                asked = await self.render(prompt.template)
                reply = await self._whole([{"role": "user", "content": shown(asked)}], prompt)
                result = Untrusted(reply) if isinstance(asked, Untrusted) else reply
            elif name in library.functions:
                owner, function = library.functions[name]
                result = await function(self._context_of(owner)) or ""
            else:
                raise Problem(f"There is no prompt or function named “{name}”.")
        finally:
            self._calling.pop()
        self.memory.temp["output"] = result
        return result

    async def render(self, template: str) -> Value:
        return fill(template, [await self._value(name) for name in placeholders(template)])

    async def _value(self, name: str) -> Value:
        if not name.startswith("$"):
            return await self.complete(name)
        if name == "$history":
            return "\n".join(f"{message['role']}: {message['content']}" for message in self.history)
        read = self._dispatcher.database.read
        if name not in ("$user", "$conversation"):
            return await read(lambda db: self.memory.get(db, name)) or ""
        # A whole scope leaves outside text out, so that one such value does not quarantine every chat.
        known = await read(lambda db: self.memory.all(db, name[1:]))
        return "\n".join(f"- {key}: {value}" for key, value in known.items() if isinstance(value, str))

    async def _whole(self, messages: Sequence[dict[str, str]], settings: ModelSettings) -> str:
        whole = ""
        async for reply in self._stream(messages, settings):
            whole = reply
        return whole.strip()

    async def _stream(
        self, messages: Sequence[dict[str, str]], settings: ModelSettings
    ) -> AsyncGenerator[str, None]:
        """The reply so far, each time that it grows or starts over."""
        stream = self.models(settings).stream(
            list(messages), settings.max_tokens, temperature=settings.temperature
        )
        reply = ""
        async with aclosing(stream) as pieces:
            async for piece in pieces:
                reply = piece if isinstance(piece, Afresh) else reply + piece
                yield reply
