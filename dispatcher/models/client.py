"""Talks to one OpenAI-compatible server, and turns each way that it can fail into a message."""

import asyncio
import importlib
import json
from collections.abc import AsyncGenerator, AsyncIterator, Mapping, Sequence
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, Any, cast

from dispatcher.models.endpoint import Endpoint
from dispatcher.models.errors import ModelError
from dispatcher.models.replies import Chunk, Reply
from dispatcher.models.retries import refused_option, retry_after

if TYPE_CHECKING:
    import httpx2
    import openai

Messages = Sequence[Mapping[str, Any]]
Prompt = Messages | str
"""A conversation to answer, or a text to continue."""

TIMEOUT_SECONDS = 90.0
CONNECT_SECONDS = 10.0
MAX_REPLY_CHARACTERS = 100_000
MAX_REPLY_BYTES = 16 * 2**20
# Models that think before they answer count their thoughts as reply tokens.
THINKING_TOKENS = 2000
# The library reads the last of these back from its own request.
_PLAIN_HEADERS = {
    "host",
    "accept",
    "content-type",
    "content-length",
    "user-agent",
    "x-stainless-raw-response",
}


async def load_library() -> None:
    """`openai` takes half a second to import, which the event loop can't spare."""
    await asyncio.to_thread(importlib.import_module, "openai.resources.chat")


class Client:
    @classmethod
    async def open(
        cls,
        endpoint: Endpoint,
        model: str,
        key: str | None,
        title: str = "",
        patience: float = TIMEOUT_SECONDS,
    ) -> "Client":
        await load_library()
        title = title or f"The server at {endpoint.url}"
        try:
            return await asyncio.to_thread(cls, endpoint, model, key, title, patience)
        except (ImportError, ValueError, OSError) as error:
            raise ModelError(
                f"{title} can't be reached with the system's proxy or certificate settings."
            ) from error

    def __init__(self, endpoint: Endpoint, model: str, key: str | None, title: str, timeout: float) -> None:
        import httpx2
        import openai

        self.title, self._model, self._key, self._timeout = title, model, key, timeout
        self._credentials = endpoint.credentials(key)
        self._refused: set[str] = set()
        """The options that this server has turned down."""
        self._library = openai.AsyncOpenAI(
            base_url=endpoint.url,
            api_key="replaced",
            default_query={"api-version": endpoint.api_version} if endpoint.api_version else None,
            max_retries=0,
            timeout=httpx2.Timeout(timeout, connect=CONNECT_SECONDS),
            http_client=httpx2.AsyncClient(
                # Given a transport, the client ignores the environment's proxies.
                transport=httpx2.AsyncHTTPTransport() if endpoint.is_local else None,
                follow_redirects=False,
                event_hooks={"request": [self._sign], "response": [self._bound]},
            ),
        )

    async def _sign(self, request: "httpx2.Request") -> None:
        """The library fills headers from OPENAI_* variables, which are not this server's to see."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        request.headers.update(self._credentials)

    async def _bound(self, response: "httpx2.Response") -> None:
        """The library reads a refusal whole, however long it is."""
        import httpx2

        blocks, too_long = cast(httpx2.AsyncByteStream, response.stream), self._too_long

        class Bounded(httpx2.AsyncByteStream):
            async def __aiter__(self) -> AsyncIterator[bytes]:
                async for block in blocks:
                    if response.num_bytes_downloaded > MAX_REPLY_BYTES:
                        raise too_long()
                    yield block

            async def aclose(self) -> None:
                await blocks.aclose()

        response.stream = Bounded()

    async def close(self) -> None:
        await self._library.close()

    async def complete(self, prompt: Prompt, max_tokens: int, **options: Any) -> Reply:
        """One whole reply. `schema` asks for JSON of that shape; other options go to the server unchanged."""
        reply = Reply()
        try:
            async with asyncio.timeout(self._timeout):
                async for _ in self._ask(reply, prompt, max_tokens, {"temperature": 0} | options):
                    pass
        except TimeoutError:
            raise self._too_slow() from None
        return reply

    def stream(
        self, messages: Messages, max_tokens: int, temperature: float | None = None
    ) -> AsyncGenerator[str]:
        options = {
            "stream": True,
            "stream_options": {"include_usage": True},
            "temperature": 0.3 if temperature is None else temperature,
        }
        return self._ask(Reply(), messages, max_tokens, options)

    def _body(self, max_tokens: int, options: Mapping[str, Any]) -> dict[str, Any]:
        body = {name: value for name, value in options.items() if name not in self._refused}
        if "max_tokens" in self._refused:
            body["max_completion_tokens"] = max_tokens + THINKING_TOKENS
        else:
            body["max_tokens"] = max_tokens
        if schema := body.pop("schema", None):
            if "json_schema" not in self._refused:
                body["response_format"] = {
                    "type": "json_schema",
                    "json_schema": {"name": "reply", "schema": schema},
                }
            elif "json_object" not in self._refused:
                body["response_format"] = {"type": "json_object"}
        return body

    async def _ask(
        self, reply: Reply, prompt: Prompt, max_tokens: int, options: Mapping[str, Any]
    ) -> AsyncGenerator[str]:
        """Fill `reply`, yielding its text as it comes. What the server refuses is left out from then on."""
        import httpx2
        import openai

        known, waited = set(self._refused), False
        while True:
            body = self._body(max_tokens, options)
            try:
                async with aclosing(self._exchange(reply, prompt, body)) as pieces:
                    async for piece in pieces:
                        yield piece
                break
            except openai.APIStatusError as error:
                if option := refused_option(error, body):
                    self._refused.add(option)
                elif not waited and (seconds := retry_after(error)) is not None:
                    waited = True
                    await asyncio.sleep(seconds)
                else:
                    self._refused = known  # Those options were not the trouble.
                    raise self._refusal(error) from None
            except (openai.APITimeoutError, httpx2.TimeoutException):
                raise self._too_slow() from None
            except openai.APIConnectionError as error:
                cause = self._quote(str(error.__cause__ or ""))
                raise ModelError(f"{self.title} can't be reached. Is it running?{cause}") from None
            except httpx2.HTTPError:
                raise self._broke_off() from None
        if not isinstance(prompt, str) and was_cut(prompt, reply) and reply.prompt_tokens >= 1000:
            raise self.cut_short(reply)
        if reply.refusal or reply.finish == "content_filter":
            raise ModelError(f"{self.title} declined to answer in full.{self._quote(reply.refusal)}")
        if "stream" in options and reply.finish == "length" and reply.reasoning and not reply.text:
            raise ModelError(f"{self.title} used up its reply on thinking. Choose a model that thinks less.")
        if "stream" in options and reply.finish == "length" and reply.text[-2:].strip():
            yield "…"  # So that a reply which ran out of tokens does not pass for a whole one.

    async def _exchange(self, reply: Reply, prompt: Any, body: dict[str, Any]) -> AsyncGenerator[str]:
        if isinstance(prompt, str):
            # llama.cpp keeps this endpoint, for which the library no longer has a supported method.
            whole = await self._library.post("/completions", cast_to=bytes, body=body | {"prompt": prompt})
            yield reply.add(self._parse(whole))
            return
        create = self._library.chat.completions.with_streaming_response.create
        async with create(model=self._model, messages=prompt, extra_body=body) as response:
            streamed = "event-stream" in response.headers.get("content-type", "")
            async with aclosing(self._payloads(response.http_response.aiter_bytes(), streamed)) as payloads:
                async for payload in payloads:
                    if payload == b"[DONE]":
                        reply.finish = reply.finish or "stop"
                        continue
                    text = reply.add(self._parse(payload))
                    if max(map(len, (reply.text, reply.reasoning, reply.refusal))) > MAX_REPLY_CHARACTERS:
                        raise self._too_long()
                    if text:
                        yield text
        if streamed and not reply.finish:
            raise self._broke_off()

    async def _payloads(self, blocks: AsyncIterator[bytes], streamed: bool) -> AsyncGenerator[bytes]:
        """Each event's data, or else the whole body. The library's own readers have no size limit."""
        pending, size = b"", 0
        async for block in blocks:
            if (size := size + len(block)) > MAX_REPLY_BYTES:
                raise self._too_long()
            pending += block
            if streamed:
                *lines, pending = pending.split(b"\n")
                for line in lines:
                    if line.startswith(b"data:") and (data := line[5:].strip()):
                        yield data
                    elif line.startswith(b"error:"):  # llama.cpp, until late 2025.
                        yield b'{"error": %b}' % line[6:]
        if not streamed:
            yield pending
        elif pending.strip().endswith(b"[DONE]"):
            yield b"[DONE]"

    def _parse(self, payload: bytes) -> Chunk:
        with suppress(ValueError):
            chunk = Chunk.model_validate_json(payload)
            if chunk.error:
                raise ModelError(f"{self.title} reported an error.{self._quote(chunk.error)}")
            if chunk.choices is not None or chunk.usage:
                return chunk
        raise ModelError(f"{self.title} sent something that is not a chat completion. Check its address.")

    def _refusal(self, error: "openai.APIStatusError") -> ModelError:
        status = error.status_code
        # OpenAI also gives 403 for a country that it does not serve, and for a model outside the project.
        if status == 401 or (status == 403 and not str(error.code).startswith(("unsupported_", "model_"))):
            # Its own words are left out, since servers quote a part of the key.
            cause = "refused the key" if self._key else "needs a key"
            return ModelError(
                f"{self.title} {cause} ({status}). Enter one with “@config model key [SERVER]”."
            )
        causes = {
            404: f"has no model “{self._model}”, or the address is wrong",
            429: "is over its rate limit or quota",
        }
        cause = "redirects elsewhere; give its final address" if status < 400 else "could not answer"
        return ModelError(f"{self.title} {causes.get(status, cause)} ({status}).{self._quote(error.body)}")

    def _quote(self, said: object) -> str:
        if isinstance(said, dict):
            said = said.get("message") or said.get("detail") or json.dumps(said)
        text = str(said or "").replace(self._key, "…") if self._key else str(said or "")
        return f" It says: {' '.join(text.split())[:200]}" if text.strip() else ""

    def cut_short(self, reply: Reply) -> ModelError:
        return ModelError(
            f"{self.title} read only {reply.prompt_tokens:,} tokens of the prompt. Raise its context length."
        )

    def _too_slow(self) -> ModelError:
        return ModelError(f"{self.title} timed out: it did not answer within {self._timeout:g} seconds.")

    def _broke_off(self) -> ModelError:
        return ModelError(f"{self.title} broke off in the middle of its reply.")

    def _too_long(self) -> ModelError:
        return ModelError(f"{self.title} sent a reply over the limit of {MAX_REPLY_CHARACTERS:,} characters.")


def was_cut(messages: Messages, reply: Reply) -> bool:
    """Whether the server read too few tokens for this prompt. Some leave cached ones out of a low count."""
    words = sum(len(str(message["content"]).split()) for message in messages)
    return 0 < reply.prompt_tokens < words * 0.8
