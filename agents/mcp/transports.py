"""The ways to a server. The SDK's own hold any amount, and leave a server running if Rote is killed."""

import os
import subprocess
import sys
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager, suppress
from pathlib import Path
from typing import Any

import anyio
import httpx2
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream
from mcp.client.sse import sse_client
from mcp.client.stdio import StdioServerParameters, get_default_environment, stdio_client
from mcp.client.streamable_http import streamable_http_client
from mcp.os.posix.utilities import terminate_posix_process_tree
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from agents.mcp.launch import Launch

MAX_BYTES = 16 * 2**20
"""What a server may send from one call or listing to the next."""
LEAST_BYTES = 1024
"""What a line counts as, however short: each one costs time."""
GRACE_SECONDS = 1.0

_FLOODED = f"sent more than I accept ({MAX_BYTES >> 20} MB, or {MAX_BYTES // LEAST_BYTES:,} messages)"
# Its input is a pipe from Rote, which the system closes however Rote ends, even on SIGKILL.
_UNDERTAKER = 'read -r _; kill -s TERM -- "-$0" && sleep 1 && kill -s KILL -- "-$0"'
_CLOSED = (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.IncompleteRead, OSError)


class Watch:
    """What a transport has seen of its server, and the means to end the connection."""

    def __init__(self) -> None:
        self.scope = anyio.CancelScope()
        self.cause = ""
        self.last_words = b""
        self.status = 0
        """Of the latest HTTP response that matters."""
        self.received = 0

    def end(self, cause: str) -> None:
        self.cause = self.cause or cause
        self.scope.cancel()

    async def count(self, size: int) -> None:
        self.received += max(size, LEAST_BYTES)
        if self.received > MAX_BYTES:
            self.end(_FLOODED)
        await anyio.lowlevel.checkpoint()


def transport(launch: Launch, watch: Watch) -> AbstractAsyncContextManager[Any]:
    if launch.url:
        return _http(launch, watch)
    program = StdioServerParameters(
        command=os.path.expanduser(launch.command),  # noqa: PTH111 - a Path would turn "./x" into "x"
        args=launch.args,
        env=launch.env,
        cwd=Path.home() / Path(launch.cwd).expanduser(),
    )
    # There, the SDK's job object ends the server with Rote.
    return _quietly(program) if sys.platform == "win32" else _stdio(program, watch)


@asynccontextmanager
async def _quietly(program: StdioServerParameters) -> AsyncIterator[Any]:
    with Path(os.devnull).open("w") as nowhere:  # noqa: ASYNC230
        async with stdio_client(program, nowhere) as streams:
            yield streams


@asynccontextmanager
async def _stdio(program: StdioServerParameters, watch: Watch) -> AsyncIterator[Any]:
    arrived, incoming = anyio.create_memory_object_stream[SessionMessage]()
    outgoing, leaving = anyio.create_memory_object_stream[SessionMessage]()

    async def read(server: Process) -> None:
        assert server.stdout
        lines = BufferedByteReceiveStream(server.stdout)
        try:
            while True:
                await watch.count(len(line := await lines.receive_until(b"\n", MAX_BYTES)))
                with suppress(ValueError):  # Many servers print a banner.
                    message = jsonrpc_message_adapter.validate_json(line, by_name=False)
                    await arrived.send(SessionMessage(message))
        except anyio.DelimiterNotFound:
            watch.end(_FLOODED)
        except _CLOSED:
            await anyio.sleep(0.05)  # For its last words, which come down another pipe.
            watch.end("stopped")

    async def write(server: Process) -> None:
        assert server.stdin
        with suppress(*_CLOSED):
            async for sent in leaving:
                line = sent.message.model_dump_json(by_alias=True, exclude_unset=True)
                await server.stdin.send(line.encode() + b"\n")

    async def overhear(server: Process) -> None:
        assert server.stderr
        async for chunk in server.stderr:
            watch.last_words = (watch.last_words + chunk)[-20_000:]
            await watch.count(len(chunk))

    with arrived, incoming, outgoing, leaving:
        async with _running(program) as server, anyio.create_task_group() as tasks:
            for task in (read, write, overhear):
                tasks.start_soon(task, server)
            yield incoming, outgoing
            tasks.cancel_scope.cancel()


@asynccontextmanager
async def _running(program: StdioServerParameters) -> AsyncIterator[Process]:
    """The server, in a process group that ends with this block, or else with Rote."""
    undertaker = None
    with anyio.CancelScope(shield=True):
        server = await anyio.open_process(
            [program.command, *program.args],
            env=get_default_environment() | (program.env or {}),
            cwd=program.cwd,
            start_new_session=True,
        )
    try:
        undertaker = await anyio.open_process(
            ["/bin/sh", "-c", _UNDERTAKER, str(server.pid)],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        yield server
    finally:
        with anyio.CancelScope(shield=True):
            await _stop(server)
            if undertaker:
                await undertaker.aclose()


async def _stop(server: Process) -> None:
    """Close its input, then send TERM, then KILL, as the protocol asks. Its children go too."""
    assert server.stdin
    with anyio.move_on_after(GRACE_SECONDS), suppress(*_CLOSED):
        await server.stdin.aclose()
        await server.wait()
    await terminate_posix_process_tree(server, GRACE_SECONDS)
    with anyio.move_on_after(GRACE_SECONDS):
        await server.aclose()


class _Counted(httpx2.AsyncByteStream):
    def __init__(self, stream: Any, watch: Watch) -> None:
        self._stream, self._watch = stream, watch

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            await self._watch.count(len(chunk))
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()


@asynccontextmanager
async def _http(launch: Launch, watch: Watch) -> AsyncIterator[Any]:
    async def on_response(response: httpx2.Response) -> None:
        if response.request.method == "POST" or launch.sse:
            watch.status = response.status_code
        if response.headers.get("Content-Encoding", "identity") != "identity":
            watch.end("compressed its answer, which I did not ask for")
        response.stream = _Counted(response.stream, watch)

    def client(*_: object, **__: object) -> httpx2.AsyncClient:
        # Uncompressed, so that what is counted is what is held. The caller keeps the time.
        headers = httpx2.Headers(launch.headers)
        headers["Accept-Encoding"] = "identity"
        return httpx2.AsyncClient(
            headers=headers, timeout=httpx2.Timeout(10, read=None), event_hooks={"response": [on_response]}
        )

    if launch.sse:
        async with sse_client(launch.url, httpx_client_factory=client, max_sse_event_size=None) as streams:
            yield streams
    else:
        async with (
            client() as http,
            streamable_http_client(launch.url, http_client=http, max_sse_event_size=None) as streams,
        ):
            yield streams
