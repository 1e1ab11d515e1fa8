"""The open connections, on a thread with its own event loop, so that no server can stall the window."""

import asyncio
from collections.abc import Container, Coroutine
from contextlib import suppress
from threading import Thread
from typing import TYPE_CHECKING, Any, TypeVar

from agents.mcp.secrecy import Access
from agents.mcp.store import Listing
from dispatcher.sdk import Problem, Untrusted

if TYPE_CHECKING:
    from agents.mcp.link import Link

T = TypeVar("T")


class Worker:
    """Starts nothing, and imports no SDK, until a server is needed."""

    def __init__(self) -> None:
        self._running: tuple[asyncio.AbstractEventLoop, Thread] | None = None
        self._links: list[Link] = []
        """Touched only on the thread. One that has ended stays until its server is known to be gone."""

    async def tools(self, access: Access) -> tuple["Link", Listing]:
        """What the server offers now, and the connection on which it said so."""
        return await self._run(self._tools(access))

    async def call(self, link: "Link", tool: str, arguments: dict[str, Any]) -> Untrusted:
        return await self._run(link.call(tool, arguments))

    async def keep_only(self, names: Container[str]) -> None:
        if self._running:
            await self._run(self._close([link for link in self._links if link.access.name not in names]))

    async def close(self) -> None:
        await self.keep_only(())
        if self._running:
            (loop, thread), self._running = self._running, None
            loop.call_soon_threadsafe(loop.stop)
            await asyncio.to_thread(thread.join)

    async def _run(self, work: Coroutine[Any, Any, T]) -> T:
        if self._running is None:
            loop = asyncio.new_event_loop()
            self._running = loop, Thread(target=_serve, args=[loop], name="rote-mcp", daemon=True)
            self._running[1].start()
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(work, self._running[0]))

    async def _tools(self, access: Access) -> tuple["Link", Listing]:
        from agents.mcp.link import Link

        for link in [link for link in self._links if link.access.name == access.name]:
            if link.open and link.access == access:
                with suppress(Problem):  # It may have gone stale, and asking afresh does no harm.
                    return link, await link.tools()
            await self._close([link])
        self._links.append(link := Link(access))
        return link, await link.tools()

    async def _close(self, links: list["Link"]) -> None:
        await asyncio.gather(*(link.close() for link in links))
        self._links = [link for link in self._links if link not in links]


def _serve(loop: asyncio.AbstractEventLoop) -> None:
    with asyncio.Runner(loop_factory=lambda: loop) as runner:  # Leaving it cancels the rest, and closes.
        runner.get_loop().run_forever()


worker = Worker()
