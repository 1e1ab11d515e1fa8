"""How Rote reaches an editor window: one line of JSON each way, over a socket that the extension opens.

Each window leaves a note of its address and token in a private folder, and touches it when it is focused.
"""

import asyncio
import json
import os
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, TypeVar

from platformdirs import user_state_path
from pydantic import BaseModel, TypeAdapter

from dispatcher.sdk import Button, Problem, one_line

PATIENCE_SECONDS = 20.0
LONGEST_REPLY = 16_000_000

T = TypeVar("T")


class Closed(Problem):
    def __init__(self) -> None:
        super().__init__("That VS Code window has closed.")


class Channel(BaseModel, frozen=True, defer_build=True):
    address: str
    token: str

    async def ask(self, shape: type[T], operation: str, /, **values: Any) -> T:
        """Run one of the extension's operations, and read its answer as `shape`."""
        until = time.time() + PATIENCE_SECONDS
        request = {"token": self.token, "until": until, "operation": operation, "values": values}
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                reply = json.loads(await self._exchange(json.dumps(request).encode() + b"\n"))
            if "error" in reply:
                raise Problem(f"VS Code could not do that: {one_line(str(reply['error']))[:300]}")
            return TypeAdapter(shape).validate_python(reply["value"])
        except TimeoutError:
            raise Problem(
                f"VS Code did not answer in {PATIENCE_SECONDS:g} seconds. "
                "See whether it is asking you something, or reload its window."
            ) from None
        except (FileNotFoundError, ConnectionRefusedError):
            raise Closed from None
        except (OSError, EOFError):
            raise Problem("VS Code broke off before it answered.") from None
        except (ValueError, KeyError, TypeError, asyncio.LimitOverrunError):
            raise Problem("I can't read VS Code's answer. @code install updates its extension.") from None

    async def _exchange(self, request: bytes) -> bytes:
        loop, reader = asyncio.get_running_loop(), asyncio.StreamReader(LONGEST_REPLY)
        if sys.platform == "win32":
            connect = loop.create_pipe_connection
        else:
            connect = loop.create_unix_connection
        transport, _ = await connect(lambda: asyncio.StreamReaderProtocol(reader), self.address)
        with closing(transport):
            transport.write(request)
            return await reader.readuntil()


def folder() -> Path:
    """The user's, not a profile's: one extension serves them all."""
    return user_state_path("rote") / "editors"


async def ask_last_focused(shape: type[T], operation: str) -> tuple[Channel, T]:
    for note, channel in await asyncio.to_thread(_notes):
        try:
            return channel, await channel.ask(shape, operation)
        except Closed:  # It crashed, and left these behind.
            note.unlink(missing_ok=True)
            note.with_suffix(".sock").unlink(missing_ok=True)
    raise Problem(
        "No VS Code window is listening. Open one. If one is open, it lacks Rote's extension: "
        "run @code install.",
        [Button(label="Install the extension", input="@code install")],
    )


def _notes() -> list[tuple[Path, Channel]]:
    if not (home := folder()).exists():
        return []
    status = home.lstat()
    if sys.platform != "win32" and (status.st_uid != os.getuid() or status.st_mode & 0o077):
        raise Problem(f"Other users could get into {home}. Delete that folder, and reload VS Code's window.")
    found = []
    for note in home.glob("*.json"):
        with suppress(OSError, ValueError):  # Its window is just opening or closing.
            found.append((note.stat().st_mtime_ns, note, Channel.model_validate_json(note.read_bytes())))
    return [(note, channel) for _, note, channel in sorted(found, reverse=True)]
