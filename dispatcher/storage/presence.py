"""Which processes have the profile open. Each holds a lock, which the system drops however it ends."""

import secrets
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout


class Presence:
    """All of it blocks."""

    def __init__(self, folder: Path) -> None:
        self.name, self._folder = secrets.token_hex(8), folder
        self._file = folder / f"open-{self.name}.lock"
        self._lock = FileLock(self._file, mode=0o600, thread_local=False)

    def enter(self) -> None:
        self.living()
        self._lock.acquire()

    def leave(self) -> None:
        self._lock.release()
        with suppress(OSError):
            self._file.unlink()

    def living(self) -> set[str]:
        """Their names. What the dead have left is cleared away."""
        names = set()
        for file in self._folder.glob("open-*.lock"):
            try:
                with FileLock(file, mode=0o600, blocking=False), suppress(OSError):
                    file.unlink()
            except Timeout:
                names.add(file.stem.removeprefix("open-"))
        return names
