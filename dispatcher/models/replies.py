"""Reading what OpenAI-compatible servers really send."""

import json
import re
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field

_THOUGHT = re.compile(r"\A.*</think(?:ing)?>", re.DOTALL)
_OPENING = re.compile(r"[{\[]")
MAX_JSON_STARTS = 50


class _Lenient(BaseModel):
    model_config = ConfigDict(defer_build=True)


class Token(_Lenient):
    token: str
    logprob: float | None = None
    top_logprobs: list["Token"] = []


class _Logprobs(_Lenient):
    content: list[Token] | None = None


class _Part(_Lenient):
    text: str = ""


class _Message(_Lenient):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning: str | None = Field(None, validation_alias=AliasChoices("reasoning_content", "reasoning"))


class _Choice(_Lenient):
    message: _Message | None = Field(None, validation_alias=AliasChoices("delta", "message"))
    text: str | None = None
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _Usage(_Lenient):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Chunk(_Lenient):
    """A whole reply, or one event of a streamed one."""

    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None


@dataclass
class Reply:
    text: str = ""
    reasoning: str = ""
    refusal: str = ""
    finish: str = ""
    """Why it ended. Some servers stream an empty reason before the real one."""
    prompt_tokens: int = 0
    reply_tokens: int = 0
    logprobs: list[Token] = field(default_factory=list)

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.reply_tokens

    def add(self, chunk: Chunk) -> str:
        """Take in a chunk, and return its new text."""
        text = ""
        if chunk.usage:
            self.prompt_tokens = chunk.usage.prompt_tokens or 0
            self.reply_tokens = chunk.usage.completion_tokens or 0
        for choice in (chunk.choices or [])[:1]:
            self.finish = choice.finish_reason or self.finish
            self.logprobs += (choice.logprobs and choice.logprobs.content) or []
            text = choice.text or ""
            if message := choice.message:
                content = message.content or ""
                text = content if isinstance(content, str) else "".join(part.text for part in content)
                self.reasoning += message.reasoning or ""
                self.refusal += message.refusal or ""
        self.text += text
        return text

    def json(self) -> Any:
        """The JSON value in the reply, past any thinking, fence or chatter. Raises `ValueError`."""
        with suppress(ValueError, RecursionError):
            return json.loads(self.text)
        answer = _THOUGHT.sub("", self.text)
        if not answer.lstrip().startswith("<think") and (values := _json_values(answer)):
            return values[0]
        # Some servers take the answer for thinking. Of several drafts there, the last is the answer.
        if self.finish != "length" and (
            values := _json_values(self.reasoning + self.text.removesuffix(answer))
        ):
            return values[-1]
        if self.finish == "length":
            raise ValueError("The reply ran to its length limit with no complete JSON. Be brief.")
        raise ValueError("The reply holds no valid JSON. Reply with one JSON object and nothing else.")


def _json_values(text: str) -> list[Any]:
    """The outermost JSON values in a text, objects if there are any."""
    values, position = [], 0
    for _ in range(MAX_JSON_STARTS):
        if not (opening := _OPENING.search(text, position)):
            break
        try:
            value, position = json.JSONDecoder().raw_decode(text, opening.start())
            values.append(value)
        except json.JSONDecodeError as error:
            # Skipping all that parsed keeps a piece of a broken value from passing for the whole.
            position = max(error.pos, opening.end())
            if '"' in text[opening.start() : position]:
                break
        except RecursionError:
            break
    return [value for value in values if isinstance(value, dict)] or values


class Afresh(str):
    """A piece that starts the reply over: all before it turned out to be thinking."""


async def without_thinking(pieces: AsyncIterator[str]) -> AsyncGenerator[str]:
    """A streamed reply without its think block, a stray closing tag, or trailing whitespace."""
    held, started, afresh = "", False, False
    async for piece in pieces:
        held += piece
        if not started and held.lstrip().startswith("<think") and not _THOUGHT.match(held):
            continue
        if _THOUGHT.match(held):
            held, started, afresh = _THOUGHT.sub("", held), False, afresh or started
        held = held if started else held.lstrip()
        # Hold back what may be the start of a tag.
        if ready := re.sub(r"</?[a-z]{0,8}\Z", "", held).rstrip():
            yield Afresh(ready) if afresh else ready
            held, started, afresh = held[len(ready) :], True, False
    if held.strip() and (started or not held.lstrip().startswith("<think")):
        yield held.rstrip()
