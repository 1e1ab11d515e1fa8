"""Hands a program or a file to the system, which starts it apart from Rote. Never through a shell."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Literal

from dispatcher.sdk import Problem, one_line

SECONDS = 15


def start(verb: Literal["launch", "open"], path: Path, name: str) -> None:
    """Blocks. The path is absolute, so it can't be taken for an option."""
    try:
        if sys.platform == "win32":
            os.startfile(path)
        elif sys.platform == "darwin":
            _run("open", str(path))
        else:
            _run("gio", verb, path.as_uri() if verb == "open" else str(path))
    except OSError as error:
        raise Problem(f"I can't {verb} {name}: {error.strerror or error}.") from error


def _run(*command: str) -> None:
    environment = {name: value for name, value in os.environ.items() if name != "ROTE_API_KEY"}
    # Not a pipe: the program inherits it, and would be waited for.
    with tempfile.TemporaryFile() as complaints:
        try:
            done = subprocess.run(
                command,
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=complaints,
                env=environment,
                cwd=Path.home(),
                start_new_session=True,
                timeout=SECONDS,
            )
        except FileNotFoundError:
            raise OSError(f"the {command[0]} program is not installed") from None
        except subprocess.TimeoutExpired:
            raise OSError("the system does not answer") from None
        if done.returncode:
            complaints.seek(0)
            reason = one_line(complaints.read(2000).decode(errors="replace")).rpartition(": ")[2]
            raise OSError(reason.rstrip(".") or "the system refused")
