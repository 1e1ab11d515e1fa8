"""Child processes for heavy work, which never outlive Rote.

A child reads its orders from standard input, so no key shows in a command line, and exits when that pipe
closes. The system closes it however Rote ends, even on SIGKILL.
"""

import asyncio
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from typing import Any

from dispatcher.models.errors import ModelError


class Child:
    """The parent's end. It uses threads, since not every event loop can watch a process."""

    def __init__(self, module: str, orders: Mapping[str, Any], **environment: str) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed by stop()
        self._process = subprocess.Popen(
            # -P keeps the folder that Rote was started in off the import path.
            [sys.executable, "-P", "-m", module],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            bufsize=0,
            env=environment | dict(os.environ),
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        assert self._process.stdin
        assert self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        with suppress(BrokenPipeError):  # reports() tells why it ended.
            self._input.write(json.dumps(orders).encode() + b"\n")

    @property
    def running(self) -> bool:
        return self._process.poll() is None

    async def reports(self, failure: str) -> AsyncGenerator[dict[str, Any]]:
        """What the child reports, until it ends. `failure` starts the message if it ends badly."""
        while line := await asyncio.to_thread(self._output.readline):
            if line.startswith(b"{"):
                report = json.loads(line)
                if "error" in report:
                    raise ModelError(f"{failure}: {report['error']}")
                yield report
        if status := await asyncio.to_thread(self._process.wait):
            raise ModelError(f"{failure}: {self._last_words() or f'it ended with status {status}'}")

    def _last_words(self) -> str:
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").splitlines()
        return next((line for line in lines if "error" in line.lower()), "").strip()[-300:]

    async def stop(self) -> None:
        self._process.kill()
        try:
            await asyncio.to_thread(self._process.wait)
        finally:
            for stream in (self._input, self._output, self._log):
                stream.close()


def receive_orders() -> dict[str, Any]:
    """The child's end: read the orders, and from then on exit as soon as the parent is gone."""

    def watch() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    # Ctrl+C in a terminal reaches the whole group; what it cancels is for the parent to say.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    orders: dict[str, Any] = json.loads(sys.stdin.readline())
    threading.Thread(target=watch, daemon=True).start()
    return orders


def report(**values: object) -> None:
    print(json.dumps(values), flush=True)
