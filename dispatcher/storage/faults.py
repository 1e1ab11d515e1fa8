"""Names the cause when the machine, and not a bug, keeps Rote from its database."""

import errno
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy.exc import DBAPIError

from dispatcher.sdk import Problem

_FULL = "the disk is full. Free some space, and try again"
READ_ONLY = "it, or its folder, is read-only"
_RESCUE = "I have left it as it is. “rote restore FILE” brings back a backup"
_CAUSES = {
    sqlite3.SQLITE_FULL: _FULL,
    sqlite3.SQLITE_READONLY: READ_ONLY,
    sqlite3.SQLITE_BUSY: "another program has it locked. Close that program, and try again",
    sqlite3.SQLITE_CORRUPT: f"it is damaged. {_RESCUE}",
    sqlite3.SQLITE_NOTADB: f"it is damaged, or is not a database. {_RESCUE}",
    sqlite3.SQLITE_CANTOPEN: "it can't be opened",
    sqlite3.SQLITE_IOERR: "the disk reported an error",
}
_SYSTEM_CAUSES = {
    errno.ENOSPC: _FULL,
    errno.EDQUOT: "your disk quota is full. Free some space, and try again",
    errno.EFBIG: "it has reached the system's limit on a file's size",
    errno.EROFS: READ_ONLY,
    errno.EACCES: READ_ONLY,
}
_PROBE_BYTES = 2**18


class Unusable(Problem):
    def __init__(self, path: Path | str, cause: str, damaged: bool = False) -> None:
        super().__init__(f"I can't use {path}: {cause}.")
        self.damaged = damaged


@contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except (DBAPIError, sqlite3.Error) as error:
        code = getattr(getattr(error, "orig", error), "sqlite_errorcode", 0) & 0xFF
        if code not in _CAUSES:
            raise
        vague = code in (sqlite3.SQLITE_IOERR, sqlite3.SQLITE_CANTOPEN)
        cause = (vague and why_no_writing(path)) or _CAUSES[code]
        raise Unusable(path, cause, code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)) from error
    except OSError as error:
        raise Unusable(error.filename or path, _cause(error)) from error


def _cause(error: OSError) -> str:
    return _SYSTEM_CAUSES.get(error.errno or 0) or error.strerror or str(error)


def why_no_writing(path: Path) -> str:
    """SQLite calls much an I/O error, a full disk included. A write of our own gets the system's reason."""
    try:
        with tempfile.TemporaryFile(dir=path.parent) as probe:
            probe.seek(max((file.stat().st_size for file in path.parent.glob(f"{path.name}*")), default=0))
            probe.write(bytes(_PROBE_BYTES))
    except OSError as error:
        return _cause(error)
    return ""
