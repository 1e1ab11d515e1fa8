"""The embedded server's life: started on demand, stopped when idle."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, closing
from pathlib import Path
from urllib.parse import urlsplit

from dispatcher.models.child import Child
from dispatcher.models.client import Client, load_library
from dispatcher.models.endpoint import Endpoint
from dispatcher.models.errors import ModelError

CONTEXT_TOKENS = 4096
IDLE_SECONDS = 600.0
HEALTH_SECONDS = 30.0
# A small CPU takes minutes to read a full context.
TIMEOUT_SECONDS = 300.0
# A thread that spins while it waits starves the one it waits for, whenever anything else needs a core.
_BRIEF_SPIN = {"GOMP_SPINCOUNT": "3000", "KMP_BLOCKTIME": "0"}


class EmbeddedServer:
    def __init__(self, file: Path, idle_seconds: float = IDLE_SECONDS) -> None:
        self.file, self._idle_seconds = file, idle_seconds
        self._child: Child | None = None
        self._client: Client | None = None
        self._port = 0
        self._lock = asyncio.Lock()
        self._users = 0
        self._countdown: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def client(self) -> AsyncIterator[Client]:
        """A client of the running server, which stays up until the block ends."""
        self._users += 1
        try:
            async with self._lock:
                self._cancel_countdown()
                if not (self._client and await self._answers()):
                    await self._stop()
                    self._client = await self._start()
            yield self._client
        finally:
            self._users -= 1
            if self._child and not self._users:
                self._cancel_countdown()
                self._countdown = asyncio.create_task(self._stop_when_idle())

    async def close(self) -> None:
        async with self._lock:
            self._cancel_countdown()
            await self._stop()

    async def _answers(self) -> bool:
        """A killed process passes for running until its last thread is gone, so only an answer counts."""
        if not (self._child and self._child.running):
            return False
        try:
            async with asyncio.timeout(HEALTH_SECONDS):
                reader, writer = await asyncio.open_connection("127.0.0.1", self._port)
                with closing(writer):
                    writer.write(b"GET /health HTTP/1.1\r\nHost: 127.0.0.1\r\nConnection: close\r\n\r\n")
                    return bool(await reader.readline())
        except OSError:
            return False

    async def _start(self) -> Client:
        key, failure = secrets.token_urlsafe(32), f"I couldn't start the model {self.file.name}"
        orders = {"file": str(self.file), "key": key, "context": CONTEXT_TOKENS}
        self._child = Child("dispatcher.models.serve", orders, **_BRIEF_SPIN)
        try:
            await load_library()
            async with aclosing(self._child.reports(failure)) as reports:
                async for report in reports:
                    endpoint, self._port = Endpoint.parse(report["url"]), urlsplit(report["url"]).port or 0
                    return await Client.open(endpoint, "embedded", key, "The embedded model", TIMEOUT_SECONDS)
            raise ModelError(f"{failure}.")
        except BaseException:
            await self._stop()
            raise

    async def _stop(self) -> None:
        child, client, self._child, self._client = self._child, self._client, None, None
        if child:
            await child.stop()
        if client:
            await client.close()

    async def _stop_when_idle(self) -> None:
        await asyncio.sleep(self._idle_seconds)
        async with self._lock:
            await self._stop()

    def _cancel_countdown(self) -> None:
        if self._countdown:
            self._countdown.cancel()
