"""The language model as agents see it."""

from collections.abc import AsyncGenerator
from dataclasses import dataclass

from dispatcher.conversation.prompts import render
from dispatcher.models.service import Models
from dispatcher.sdk import Problem, Untrusted

MAX_REPLY_TOKENS = 800
MAX_DIGEST_TOKENS = 400
# Fits the embedded model's context, and the small one that local servers default to.
MAX_DIGEST_CHARACTERS = 8000


@dataclass(frozen=True)
class Assistant:
    models: Models
    enabled: bool
    history: list[dict[str, str]]

    def converse(self, prompt: str, request: str, **values: str) -> AsyncGenerator[str, None]:
        return self._stream(render(prompt, **values), self.history, str(request), MAX_REPLY_TOKENS)

    async def digest(self, instruction: str, text: Untrusted) -> Untrusted:
        whole = text.reveal()
        task = render("digest", instruction=instruction, text=whole[:MAX_DIGEST_CHARACTERS])
        reply = "".join(
            [piece async for piece in self._stream(render("digest-system"), [], task, MAX_DIGEST_TOKENS)]
        )
        if len(whole) > MAX_DIGEST_CHARACTERS:
            reply += f"\n\n(From the first {MAX_DIGEST_CHARACTERS:,} of {len(whole):,} characters.)"
        return Untrusted(reply.strip())

    def _stream(
        self, system: str, history: list[dict[str, str]], user: str, limit: int
    ) -> AsyncGenerator[str, None]:
        if not self.enabled:
            raise Problem("That needs the language model, which is off. @config bot on turns it on.")
        return self.models.stream(
            [{"role": "system", "content": system}, *history, {"role": "user", "content": user}], limit
        )
