"""Starts the keeper and talks to it: JSON over a local socket or named pipe. All of it blocks.

Each end proves that it knows a key, which lies in a file that only this user can read.
"""

import json
import subprocess
import sys
import threading
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client, answer_challenge, deliver_challenge
from pathlib import Path
from typing import Any

from dispatcher.sdk import Problem, write_file

GREETING_SECONDS = 10
PATIENCE_SECONDS = 60
_ADDRESS_FILE = "rote-keeper.json"


def publish(folder: Path, address: str, key: bytes) -> None:
    write_file(folder / _ADDRESS_FILE, json.dumps([address, key.hex()]).encode())


def withdraw(folder: Path) -> None:
    (folder / _ADDRESS_FILE).unlink(missing_ok=True)


def send(folder: Path, verb: str, arguments: dict[str, Any]) -> dict[str, Any] | None:
    """The keeper's reply, or None if there is no keeper."""
    sent = False
    try:
        address, key = json.loads((folder / _ADDRESS_FILE).read_bytes())
        with Client(address) as connection:
            # Given the key, `Client` would wait for ever on a keeper that is frozen.
            if not connection.poll(GREETING_SECONDS):
                raise Problem("Rote's browser does not answer.")
            answer_challenge(connection, bytes.fromhex(key))
            deliver_challenge(connection, bytes.fromhex(key))
            connection.send_bytes(json.dumps([verb, arguments]).encode())
            sent = True
            if not connection.poll(PATIENCE_SECONDS):
                raise Problem(f"Rote's browser does not answer.{doubt(verb)}")
            reply: dict[str, Any] = json.loads(connection.recv_bytes())
            return reply
    except (OSError, EOFError, ValueError, AuthenticationError):
        if sent and doubt(verb):
            raise Problem(f"Rote's browser stopped before it answered.{doubt(verb)}") from None
        return None


def doubt(verb: str) -> str:
    """What to add when an order got no answer."""
    return " It may have gone through, so check before you ask again." if verb == "run" else ""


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
