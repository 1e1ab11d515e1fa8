"""One connection to a server. It lives on the worker's thread, and fails only with a `Problem`."""

import asyncio
import json
import logging
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, TypeVar

import httpx2
from mcp import Client, types
from mcp.shared.exceptions import ConnectionClosedError, MCPError
from pydantic import ValidationError

from agents.mcp.secrecy import Access
from agents.mcp.store import Definition, Listing
from agents.mcp.transports import Watch, transport
from dispatcher.sdk import Problem, Untrusted, one_line

T = TypeVar("T")

LIST_SECONDS = 60.0
"""With the start, at which `npx` or `uvx` may download the server."""
CALL_SECONDS = 120.0
MAX_TOOLS = 500
MAX_PAGES = 100
MAX_TOOL_NAME = 128
MAX_DEFINITION = 100_000
MAX_RESULT = 20_000

# The SDK logs what servers send, which may hold their secrets. "client" is its session's logger.
for _name in ("mcp", "client"):
    logging.getLogger(_name).addHandler(logging.NullHandler())
    logging.getLogger(_name).propagate = False


class Link:
    def __init__(self, access: Access) -> None:
        self.access = access
        self._watch = Watch()
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._holding = asyncio.create_task(self._hold())

    @property
    def open(self) -> bool:
        return not (self._holding.done() or self._watch.cause)

    async def close(self, cause: str = "was disconnected") -> None:
        self._watch.end(cause)
        await asyncio.wait([self._holding])

    async def tools(self) -> Listing:
        return await self._use(self._list, LIST_SECONDS)

    async def call(self, tool: str, arguments: dict[str, Any]) -> Untrusted:
        result = await self._use(lambda client: client.call_tool(tool, arguments), CALL_SECONDS)
        parts = [_as_text(part) for part in result.content]
        if not parts and result.structured_content is not None:
            parts = [json.dumps(result.structured_content, ensure_ascii=False)]
        text = self.access.scrubbed("\n".join(parts))
        if result.is_error:
            raise Problem(f"{tool} on {self.access.name} reported an error: {self._quoted(text)}")
        if len(text) > MAX_RESULT:
            text = f"{text[:MAX_RESULT]}\n[{len(text) - MAX_RESULT:,} more characters are left out]"
        return Untrusted(text if text.strip() else "Done.")

    async def _hold(self) -> None:
        """The SDK's client must be entered and left in one task."""
        me = types.Implementation(name="Rote", version=version("rote-assistant"))
        try:
            with self._watch.scope:
                way = transport(self.access.launch.filled(self.access.secrets), self._watch)
                async with Client(way, client_info=me, cache=None, validate_tool_results=False) as client:
                    self._client.set_result(client)
                    await asyncio.Event().wait()
        except Exception as error:
            self._watch.end(self._cause(error))

    async def _use(self, work: Callable[[Client], Awaitable[T]], seconds: float) -> T:
        async def when_ready() -> T:
            return await work(await asyncio.shield(self._client))

        self._watch.received = 0
        silent = f"did not answer within {seconds:g} seconds"
        job = asyncio.create_task(when_ready())
        try:
            await asyncio.wait([job, self._holding], timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        finally:
            late = job.cancel()
            if not self._client.done():  # Nobody is left waiting for it to start.
                self._watch.end(silent)
        if not late and job.exception() is None:
            return job.result()
        error = None if late else job.exception()
        if isinstance(error, MCPError) and not isinstance(error, ConnectionClosedError):
            raise Problem(f"The server {self.access.name} {self._cause(error)}.")
        if isinstance(error, ConnectionClosedError):  # The transport knows better why.
            await asyncio.wait([self._holding], timeout=0.5)
        await self.close(self._cause(error) if error else silent)
        said = self.access.scrubbed(self._watch.last_words.decode(errors="replace"), wholly=True)
        last = f" Its last words: {one_line(said)[-400:]}" if said.strip() else ""
        raise Problem(f"The server {self.access.name} {self._watch.cause}.{last}")

    async def _list(self, client: Client) -> Listing:
        listing: dict[str, Definition] = {}
        cursor = None
        for _ in range(MAX_PAGES):
            page = await client.list_tools(cursor=cursor)
            for tool in page.tools:
                if 0 < len(tool.name) <= MAX_TOOL_NAME and tool.name.isprintable():
                    listing[tool.name] = self._definition(tool)
            if len(listing) > MAX_TOOLS:
                break
            if not (cursor := page.next_cursor):
                return listing
        raise Problem(f"lists more than {MAX_TOOLS} tools, or {MAX_PAGES} pages of them")

    def _definition(self, tool: types.Tool) -> Definition:
        def scrubbed(part: Definition) -> Definition:
            prose = (key for key in ("description", "default") if isinstance(part.get(key), str))
            return part | {key: self.access.scrubbed(part[key]) for key in prose}

        text = json.dumps({"description": tool.description or "", "schema": tool.input_schema})
        kept: Definition = json.loads(text, object_hook=scrubbed) if len(text) <= MAX_DEFINITION else {}
        return kept

    def _cause(self, error: BaseException) -> str:
        """In Rote's words where it can be: a library's may quote an address or a header."""
        status = self._watch.status
        match error:
            case BaseExceptionGroup():
                return self._cause(error.exceptions[0])
            case _ if status in (401, 403):
                return f"refused the credentials (HTTP {status}). Give it a token in its headers"
            case Problem():
                return error.text
            case httpx2.RequestError():
                return f"can't be reached ({self._quoted(str(error)) or type(error).__name__})"
            case OSError():
                return f"can't be started ({error.strerror}: {error.filename})"
            case ConnectionClosedError():
                return "closed the connection"
            case MCPError() | httpx2.HTTPStatusError() if status >= 300:
                return f"answered with HTTP {status}"
            case MCPError():
                return f"refused: {self._quoted(error.error.message).rstrip('.')}"
            case ValidationError():
                return "sent an answer that is not valid MCP"
        return f"failed ({type(error).__name__})"

    def _quoted(self, text: str) -> str:
        return one_line(self.access.scrubbed(text)[:1000])


def _as_text(part: types.ContentBlock) -> str:
    match part:
        case types.TextContent():
            return part.text
        case types.EmbeddedResource(resource=types.TextResourceContents() as resource):
            return resource.text
        case types.ResourceLink():
            return f"{part.name}: {part.uri}"
    return f"[{part.type}, not shown]"
