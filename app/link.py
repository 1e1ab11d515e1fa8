"""How another process reaches a profile's window: one line of JSON each way, over a local socket.

It imports nothing heavy, since `rote quick` is only this. The other end is app/desktop/listener.py.
"""

import json
import os
import socket
import sys
import time
from io import RawIOBase
from pathlib import Path
from typing import Any

from dispatcher.profile import Profile

LONGEST_MESSAGE = 8_000_000
PATIENCE_SECONDS = 30.0
CAPTURE_SECONDS = 300.0
"""How long the camera's preview, or a desktop's question about a screenshot, waits for the user."""
_SILENT = "Rote's window is running, but does not answer."

Message = dict[str, Any]


class NoWindow(Exception):
    """No window is running on the profile."""


class LinkError(Exception):
    """The window refused or did not answer. The text is for the user."""


def address_file(profile: Profile) -> Path:
    """Names the socket or pipe, which cannot always be in the profile's folder."""
    return profile.folder / "window.address"


def profile_option(profile: Profile) -> list[str]:
    return [] if profile.name == "default" else ["--profile", profile.name]


def encode(message: Message) -> bytes:
    return json.dumps(message).encode() + b"\n"


def window_running(profile: Profile) -> bool:
    try:
        _connect(profile, PATIENCE_SECONDS).close()
    except NoWindow:
        return False
    except LinkError:
        pass  # It is there, but too busy to take the call.
    return True


def send(profile: Profile, verb: str, patience: float = PATIENCE_SECONDS, **arguments: Any) -> Any:
    """Have the window do something, and return its answer."""
    request = encode({"verb": verb, **arguments})
    if len(request) > LONGEST_MESSAGE:
        raise LinkError(f"That is too much to hand to the window. The limit is {LONGEST_MESSAGE:,} bytes.")
    try:
        with _connect(profile, patience) as stream:
            unsent = memoryview(request)
            while unsent:
                unsent = unsent[stream.write(unsent) :]
            reply = json.loads(_read_line(stream))
    except TimeoutError:
        raise LinkError(_SILENT) from None
    except (OSError, ValueError):
        raise NoWindow from None  # It quit meanwhile.
    if "error" in reply:
        raise LinkError(reply["error"])
    return reply["answer"]


def _read_line(stream: RawIOBase) -> bytes:
    line = b""
    while not line.endswith(b"\n") and len(line) < LONGEST_MESSAGE and (more := stream.read(65536)):
        line += more
    return line


def _connect(profile: Profile, patience: float) -> RawIOBase:
    try:
        address = os.fsdecode(address_file(profile).read_bytes())
        return _open(address, patience)
    except BlockingIOError:
        raise LinkError(_SILENT) from None
    except (OSError, ValueError):
        raise NoWindow from None


def _open(address: str, patience: float) -> RawIOBase:
    if sys.platform == "win32":
        for _ in range(20):
            try:
                return Path(address).open("r+b", buffering=0)
            except FileNotFoundError:
                raise
            except OSError:  # Every instance of the pipe is taken.
                time.sleep(0.05)
        raise BlockingIOError
    # After a crash, anyone could have taken a name in the temporary folder.
    if Path(address).stat().st_uid != os.geteuid():
        raise PermissionError(address)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(patience)
        connection.connect(address)
        return connection.makefile("rwb", buffering=0)
