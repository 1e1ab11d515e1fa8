"""Starts the keeper and talks to it: JSON over a local socket or named pipe. All of it blocks.

Each end proves that it knows a key, which lies in a file that only this user can read.
"""

import json
import subprocess
import sys
import threading
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path
from typing import Any

from dispatcher.sdk import Problem, write_file

PATIENCE_SECONDS = 60
_ADDRESS_FILE = "rote-keeper.json"


def publish(folder: Path, address: str, key: bytes) -> None:
    write_file(folder / _ADDRESS_FILE, json.dumps([address, key.hex()]).encode())


def withdraw(folder: Path) -> None:
    (folder / _ADDRESS_FILE).unlink(missing_ok=True)


def send(folder: Path, verb: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
    """The keeper's reply, or None if there is no keeper."""
    try:
        address, key = json.loads((folder / _ADDRESS_FILE).read_bytes())
        with Client(address, authkey=bytes.fromhex(key)) as connection:
            connection.send_bytes(json.dumps([verb, arguments]).encode())
            if not connection.poll(PATIENCE_SECONDS):
                raise Problem("Rote's browser does not answer.")
            reply: dict[str, Any] = json.loads(connection.recv_bytes())
            return reply
    except (OSError, EOFError, ValueError, AuthenticationError):
        return None


def start(folder: Path) -> None:
    """Returns once a keeper answers. It has a session of its own, so that it outlives `rote ask`."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    keeper = subprocess.Popen(
        # -P keeps the folder that Rote was started in off the import path.
        [sys.executable, "-P", "-m", "agents.browser.chromium.keeper", str(folder)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
    )
    threading.Thread(target=keeper.wait, daemon=True).start()
    assert keeper.stdout
    with keeper.stdout:
        failure = json.loads(keeper.stdout.readline() or '"It stopped at once."')
    if failure:
        raise Problem(
            f"Rote's browser did not start. {failure} @browser use default opens pages in your own."
        )
