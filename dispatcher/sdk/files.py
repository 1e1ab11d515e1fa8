"""Reading the files that users import, and writing the ones that they export."""

import os
import tempfile
from pathlib import Path

from dispatcher.sdk.results import Problem

MAX_IMPORT_BYTES = 100 * 2**20


def read_text(path: Path) -> str:
    """The text of a user's file. Blocking: call it through `asyncio.to_thread`."""
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as file:
            data = file.read(MAX_IMPORT_BYTES + 1)
    except OSError as error:
        raise Problem(f"I can't read {path}: {error.strerror}.") from error
    if len(data) > MAX_IMPORT_BYTES:
        raise Problem(f"{path.name} is over the limit of {MAX_IMPORT_BYTES >> 20} MB.")
    text = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0).best()
    if text is None:
        raise Problem(f"{path.name} is not text that I can read. Save it as UTF-8.")
    return str(text)


def write_file(path: Path, data: bytes) -> None:
    """Write all of it or nothing, readable by its owner alone. Blocking."""
    try:
        with tempfile.TemporaryDirectory(dir=path.parent, prefix=".rote-") as folder:
            draft = Path(folder, "draft")
            draft.touch(0o600)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except OSError as error:
        raise Problem(f"I can't write {path}: {error.strerror}.") from error
