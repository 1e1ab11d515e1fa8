"""Reading the files that users import, and writing the ones that they export."""

import asyncio
import csv
import io
import os
import re
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from itertools import islice
from pathlib import Path

from dispatcher.sdk.results import Answer, Plan, Problem

MAX_MEGABYTES = 100
MAX_LINES = 2_000_000
MAX_TABLE_MEGABYTES = 20
MAX_ROWS = 200_000
MAX_COLUMNS = 1_000

# iCalendar and vCard fold long lines by bytes, which some programs do in the middle of a character.
_SPLIT_CHARACTER = re.compile(rb"(?<=[\x80-\xf4])\r?\n[ \t](?=[\x80-\xbf])")


def read_text(path: Path, megabytes: int = MAX_MEGABYTES, *, folded: bool = False) -> str:
    """The text of a user's file. Blocking: call it through `asyncio.to_thread`."""
    from charset_normalizer import from_bytes

    try:
        with path.open("rb") as file:
            data = file.read((megabytes << 20) + 1)
    except OSError as error:
        raise Problem(f"I can't read {path}: {error.strerror}.") from error
    if len(data) > megabytes << 20:
        raise Problem(f"{path.name} is over the limit of {megabytes} MB.")
    if max(map(data.count, (b"\n", b"\r"))) > MAX_LINES:  # Parsed, a short line takes many times its size.
        raise Problem(f"{path.name} is over the limit of {MAX_LINES:,} lines.")
    if folded and not data.isascii():
        data = _SPLIT_CHARACTER.sub(b"", data)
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


async def export(path: Path, write: Callable[[], Awaitable[Answer]]) -> Answer | Plan:
    """For a command that writes a file: do it now, or ask first if that would replace one."""
    return Plan(f"Replace {path}", write) if await asyncio.to_thread(path.exists) else await write()


def read_rows(path: Path) -> list[list[str]]:
    """The rows of a CSV file that are not empty, whichever separator it was saved with. Blocking."""
    text = read_text(path, MAX_TABLE_MEGABYTES)
    if declared := re.match(r'"?sep=(.)"?.*\r?\n', text):
        text, separators = text[declared.end() :], declared[1]
    else:
        separators = ",;\t|"

    def rows(separator: str) -> Iterator[list[str]]:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        return filter(any, ([cell.strip() for cell in row] for row in map(narrow, reader)))

    def narrow(row: list[str]) -> list[str]:
        # Spreadsheets pad rows with empty cells, up to their own last column.
        if any(islice(row, MAX_COLUMNS, None)):
            raise Problem(f"{path.name} is over the limit of {MAX_COLUMNS:,} columns.")
        return row[:MAX_COLUMNS]

    def regularity(separator: str) -> tuple[int, int]:
        # csv.Sniffer is misled by a title above the header, and by a single column.
        widths = Counter(len(row) for row in islice(rows(separator), 200) if len(row) > 1)
        return max(((count, width) for width, count in widths.items()), default=(0, 0))

    try:
        table = list(islice(rows(max(separators, key=regularity)), MAX_ROWS + 1))
    except csv.Error as error:
        raise Problem(f"{path.name} is not a table that I can read: {error}.") from error
    if len(table) > MAX_ROWS:
        raise Problem(f"{path.name} is over the limit of {MAX_ROWS:,} rows.")
    return table
