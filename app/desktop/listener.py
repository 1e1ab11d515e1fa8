"""The window's end of app/link.py."""

import asyncio
import json
import os
import secrets
import shutil
import sys
import tempfile
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject
from PySide6.QtNetwork import QLocalServer, QLocalSocket

from app import link
from app.widgets.tasks import spawn
from dispatcher.profile import Profile

_LONGEST_PATH = 90
"""A socket's path holds about 100 bytes, and Qt first binds a longer one."""


@contextmanager
def claim(profile: Profile) -> Iterator[bool]:
    """Whether this process is the profile's one window. A crashed one's claim does not count."""
    try:
        profile.create()
    except OSError as error:
        raise link.LinkError(f"Rote cannot make {profile.folder}: {error.strerror}.") from None
    lock = QLockFile(str(profile.folder / "window.lock"))
    lock.setStaleLockTime(0)
    if not (claimed := lock.tryLock(0)) and lock.error() != QLockFile.LockError.LockFailedError:
        raise link.LinkError(f"Rote cannot write to {profile.folder}.")
    try:
        yield claimed
    finally:
        lock.unlock()


class Listener(QObject):
    """Only the holder of the claim may make one. `handle` refuses a message by raising `LinkError`."""

    def __init__(
        self, profile: Profile, handle: Callable[[link.Message], Awaitable[object]], parent: QObject
    ) -> None:
        super().__init__(parent)
        self._handle = handle
        self._cleanup = ExitStack()
        self._server = QLocalServer(self)
        self._server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
        self._server.newConnection.connect(self._accept)
        address = self._address(profile)
        QLocalServer.removeServer(address)
        if not self._server.listen(address):
            raise link.LinkError(f"Rote cannot listen at {address}: {self._server.errorString()}")
        self._cleanup.callback(self._server.close)
        link.address_file(profile).write_bytes(os.fsencode(address))
        self._cleanup.callback(link.address_file(profile).unlink, missing_ok=True)

    def close(self) -> None:
        self._cleanup.close()

    def _address(self, profile: Profile) -> str:
        if sys.platform == "win32":  # Pipes share one namespace, so the name must not be guessed.
            return rf"\\.\pipe\rote-{secrets.token_hex(16)}"
        for folder in self._folders(profile):
            if len(os.fsencode(address := folder / "window.sock")) <= _LONGEST_PATH:
                break
        return str(address)

    def _folders(self, profile: Profile) -> Iterator[Path]:
        yield profile.folder
        for parent in (None, "/tmp"):
            folder = tempfile.mkdtemp(prefix="rote-", dir=parent)
            self._cleanup.callback(shutil.rmtree, folder, ignore_errors=True)
            yield Path(folder)

    def _accept(self) -> None:
        while caller := self._server.nextPendingConnection():
            spawn(self._serve(caller))

    async def _serve(self, caller: QLocalSocket) -> None:
        try:
            if line := await _read_line(caller):
                reply = link.encode(await self._reply(line))
                if caller.state() == QLocalSocket.LocalSocketState.ConnectedState:
                    caller.write(reply)
        finally:
            caller.disconnected.connect(caller.deleteLater)
            if caller.state() == QLocalSocket.LocalSocketState.UnconnectedState:
                caller.deleteLater()
            caller.disconnectFromServer()

    async def _reply(self, line: bytes) -> link.Message:
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            return {"error": "That message is not JSON."}
        try:
            return {"answer": await self._handle(message)}
        except link.LinkError as error:
            return {"error": str(error)}


async def _read_line(caller: QLocalSocket) -> bytes:
    """Empty if the caller hangs up, stalls or says too much."""
    stirred, line = asyncio.Event(), bytearray()
    caller.setReadBufferSize(link.LONGEST_MESSAGE)
    caller.readyRead.connect(lambda: stirred.set())
    caller.disconnected.connect(lambda: stirred.set())
    try:
        async with asyncio.timeout(link.PATIENCE_SECONDS):
            while True:
                stirred.clear()
                more = bytes(caller.readAll().data()) if caller.bytesAvailable() else b""
                line += more
                if len(line) > link.LONGEST_MESSAGE:
                    return b""
                if b"\n" in more:
                    return bytes(line)
                if caller.state() != QLocalSocket.LocalSocketState.ConnectedState:
                    return b""
                await stirred.wait()
    except TimeoutError:
        return b""
