"""`@list import` and `@list export`: a line for each item, or CSV."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import filterfalse
from pathlib import Path

from sqlalchemy import Connection

from agents.lists import store
from agents.lists.store import agent
from dispatcher.sdk import (
    FENCE,
    Answer,
    Context,
    Plan,
    Problem,
    Rest,
    counted,
    export,
    fold,
    listed,
    read_table,
    read_text,
    write_file,
    write_table,
)

Entries = dict[str, list[tuple[str, bool]]]
"""By list name: each item's text, and whether it is ticked."""

MAX_ITEMS = 100_000
MAX_ITEM_CHARACTERS = 4_000
MAX_LISTS = 1_000
MAX_TEXT_MEGABYTES = 10
_LINE = re.compile(r"\s*(?:(?:[-*•]|\d+[.)])\s+)?(?:\[(?P<box>[ xX]?)\]\s*)?(?P<text>.*)")
_HEADERS = {
    "item": ("item", "items", "item name", "task", "tasks", "text", "title", "name", "content"),
    "done": ("done", "checked", "ticked", "completed", "complete", "bought", "status"),
    "list": ("list", "list name"),
}
_TICKS = dict.fromkeys(
    ("yes", "y", "true", "1", "1 0", "x", "done", "completed", "complete", "checked", "✓", "✔"), True
)
_TICKS |= dict.fromkeys(
    ("no", "n", "false", "0", "0 0", "", "-", "open", "todo", "not started", "in progress"), False
)


@agent.commands.add("import")
async def import_list(ctx: Context, file: Path, name: Rest | None = None) -> Answer:
    """Add the items of a text or CSV file to a list, which is named after the file unless you name it."""
    if name and not await asyncio.to_thread(file.exists):  # An unquoted path with spaces in it.
        file, name = Path(f"{file} {name}"), None
    default = name or file.stem
    entries, note = await asyncio.to_thread(_read_table if _is_table(file) else _read_lines, file, default)
    if name:
        entries = {name: [entry for each in entries.values() for entry in each]}
    total = sum(map(len, entries.values()))
    if not total:
        raise Problem(f"{file.name} has no items.")
    _check(file, total, MAX_ITEMS, "items")
    _check(file, len(entries), MAX_LISTS, "lists")
    longest = max(len(text) for each, held in entries.items() for text in (each, *(text for text, _ in held)))
    _check(file, longest, MAX_ITEM_CHARACTERS, "characters in an item")

    def work(db: Connection) -> int:
        return sum(
            len(store.add(db, (store.named(db, each) or store.create(db, each)).id, held))
            for each, held in entries.items()
        )

    added = await ctx.store.write(work)
    names = {store.key_of(each): store.clean_name(each) for each in entries}
    text = f"Added {counted(added, 'item')} to {listed(list(names.values()))}."
    text += f" {counted(total - added, 'was', 'were')} there already." if added < total else ""
    return f"{text} {note}".strip()


@agent.commands.add("export")
async def export_list(ctx: Context, file: Path, name: Rest | None = None) -> Answer | Plan:
    """Write a list, or every list, to a .csv file or else as text."""

    def read(db: Connection) -> Entries:
        chosen = [store.named(db, name)] if name else store.all_lists(db)
        return {
            each.name: [(item.text, item.checked) for item in store.items_of(db, each.id)]
            for each in chosen
            if each
        }

    entries = await ctx.store.read(read)
    if not entries:
        raise Problem(f"There is no {name} list." if name else "You have no lists yet.")

    async def run() -> Answer:
        await asyncio.to_thread(_write_table if _is_table(file) else _write_lines, file, entries)
        return f"Wrote {counted(sum(map(len, entries.values())), 'item')} to {file}."

    return await export(file, run)


def _check(file: Path, count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Problem(f"{file.name} is over the limit of {limit:,} {what}.")


def _is_table(file: Path) -> bool:
    return file.suffix.lower() in (".csv", ".tsv")


def _read_lines(file: Path, name: str) -> tuple[Entries, str]:
    entries: Entries = defaultdict(list)
    lines = list(filter(str.strip, read_text(file, MAX_TEXT_MEGABYTES).splitlines()))
    _check(file, len(lines) - MAX_LISTS, MAX_ITEMS, "items")
    for line in filterfalse(FENCE.fullmatch, lines):
        if heading := re.fullmatch(r"#+\s+(\S.*)", line.strip()):
            name = heading[1]
        elif (found := _LINE.match(line)) and found["text"].strip():
            entries[name].append((found["text"].strip(), found["box"] in ("x", "X")))
    return entries, ""


def _read_table(file: Path, name: str) -> tuple[Entries, str]:
    """The entries, and a note on what was left out."""
    table = read_table(file, lambda row: len(_columns(row)), "item")
    rows, columns = table.rows, _columns(table.header) or {"item": 0}
    if not table.header and (wide := next((row for row in rows if any(row[1:])), None)):
        raise Problem(
            f"{file.name} has several columns in the row of “{wide[0][:60]}”, and none is headed “item”. "
            "Add a header row. If each line is one item, name the file .txt."
        )
    entries: Entries = defaultdict(list)
    for row in rows:
        cells = {role: row[index] for role, index in columns.items() if index < len(row)}
        if text := cells.get("item"):
            if (tick := fold(cells.get("done", ""))) not in _TICKS:
                raise Problem(f"{file.name}: is {text} done? Put yes or no in place of “{cells['done']}”.")
            entries[cells.get("list") or name].append((text, _TICKS[tick]))
    unread = {index for row in rows for index, cell in enumerate(row) if cell} - set(columns.values())
    headings = {index: f"the column “{text}”" for index, text in enumerate(table.header) if text}
    names = listed([headings.get(index, f"column {index + 1}") for index in sorted(unread)])
    return entries, f"A list has no place for {names}, so I left that out." if names else table.note


def _columns(row: Sequence[str]) -> dict[str, int]:
    """Where each role is, if the row is a header."""
    cells = [fold(cell) for cell in row]
    found = {
        role: cells.index(word)
        for role, words in _HEADERS.items()
        for word in reversed(words)
        if word in cells
    }
    return found if "item" in found else {}


def _write_table(file: Path, entries: Entries) -> None:
    rows = ((name, text, "yes" if done else "no") for name, held in entries.items() for text, done in held)
    write_table(file, [("list", "item", "done"), *rows])


def _write_lines(file: Path, entries: Entries) -> None:
    sections = (
        f"# {name}\n" + "".join(f"- [{'x' if checked else ' '}] {text}\n" for text, checked in held)
        for name, held in entries.items()
    )
    write_file(file, "\n".join(sections).encode())
