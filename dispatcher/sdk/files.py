"""Reading the files that users import, and writing the ones that they export."""

import asyncio
import csv
import io
import os
import re
import tempfile
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, takewhile
from pathlib import Path

from dispatcher.sdk.results import Answer, Plan, Problem
from dispatcher.sdk.text import fold, listed, one_line

MAX_MEGABYTES = 100
MAX_LINES = 2_000_000
MAX_TABLE_MEGABYTES = 20
MAX_ROWS = 200_000
MAX_COLUMNS = 1_000
_ROWS_ABOVE_HEADER = 20
_TITLE_ROWS = 3

FENCE = re.compile(r"\s*```\w*\s*")
"""The line around text that was copied from Markdown."""
_TITLE = re.compile(r"^# |:$|\b(?:list|report|export(?:ed)?|items|phrases)\b", re.IGNORECASE)
_FORMULA = re.compile(r"'*[=+\-@\t\r]")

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
    with suppress(UnicodeDecodeError):  # One stray control character would make a guess of it wrong.
        return data.decode("utf-8-sig")
    text = from_bytes(data, cp_isolation=["utf_16", "cp1252"], threshold=1.0).best()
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


@dataclass(frozen=True)
class Table:
    header: list[str]
    """Empty if it has none."""
    rows: list[list[str]]
    note: str = ""
    """For the answer: what was done with a possible title, where no header settles it."""


def read_table(path: Path, known: Callable[[Sequence[str]], int], noun: str = "") -> Table:
    """A CSV file, whatever is above its header. Blocking.

    `known` counts the headings that it knows in a row, and is 0 for a row that can't be the header.
    `noun` is what each line is, if a single column needs no header.
    """
    spaced = _read_rows(path)
    rows = [row for row in spaced if row]
    # A title is set off by an empty row. Where there are more of those, they part groups of entries.
    title = spaced.index([]) if spaced.count([]) == 1 else 0
    title *= title <= _TITLE_ROWS and title < len(rows) - title

    def weight(number: int) -> int:
        row = rows[number]
        # What is above a header is dropped, so a lone "text" or "title" further down is an entry.
        sure = not noun or number in (0, title) or any(row[1:]) or fold(row[0]) in (noun, f"{noun}s")
        return sure * known(row)

    start = max(range(min(len(rows), _ROWS_ABOVE_HEADER)), key=weight, default=None)
    if start is not None and weight(start):
        # Two files pasted together repeat their header.
        return Table(rows[start], [row for row in rows[start + 1 :] if row != rows[start]])
    title = title or sum(1 for _ in takewhile(lambda row: row[0].startswith("# "), rows[:_TITLE_ROWS]))
    above = listed([f"“{one_line(' '.join(row))[:60]}”" for row in rows[:title]])
    if any(_TITLE.search(row[0]) for row in rows[:title]):
        return Table([], rows[title:], f"I left out {above}, as a title.")
    return Table([], rows, above and f"I kept {above}, above an empty row. If that is a title, remove it.")


def write_table(path: Path, rows: Iterable[Iterable[str]]) -> None:
    """As CSV or TSV. An apostrophe keeps a spreadsheet from running a cell as a formula. Blocking."""
    out = io.StringIO()
    writer = csv.writer(out, delimiter="\t" if path.suffix.lower() == ".tsv" else ",", quoting=csv.QUOTE_ALL)
    writer.writerows(["'" * bool(_FORMULA.match(cell)) + cell for cell in row] for row in rows)
    write_file(path, out.getvalue().encode("utf-8-sig"))


def _read_rows(path: Path) -> list[list[str]]:
    """Whichever separator it was saved with. Empty rows between others are kept, as one `[]`."""
    text = read_text(path, MAX_TABLE_MEGABYTES)
    if declared := re.match(r'"?sep=(.)"?.*\r?\n', text):
        text, separators = text[declared.end() :], declared[1]
    else:
        separators = ",;\t|"

    def rows(separator: str) -> Iterator[list[str]]:
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
        started = gap = False
        for row in map(narrow, reader):
            cells = [_unguarded(cell.strip()) for cell in row]
            if not any(cells) or (len(cells) == 1 and FENCE.fullmatch(cells[0])):
                gap = started
            else:
                yield from [[], cells] if gap else [cells]
                started, gap = True, False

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
        table = list(islice(rows(max(separators, key=regularity)), 2 * MAX_ROWS + 1))
    except csv.Error as error:
        raise Problem(f"{path.name} is not a table that I can read: {error}.") from error
    if sum(map(bool, table)) > MAX_ROWS:
        raise Problem(f"{path.name} is over the limit of {MAX_ROWS:,} rows.")
    return table


def _unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
