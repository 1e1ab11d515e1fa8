"""A sheet's way in from CSV, and out again."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import select

from agents.tables.cells import Value, reader
from agents.tables.sheet import Entry, Field, Sheet
from dispatcher.sdk import (
    Answer,
    Context,
    Plan,
    Problem,
    counted,
    export,
    fold,
    one_line,
    read_table,
    write_table,
)


async def import_file(ctx: Context, sheet: Sheet, file: Path, headless: bool = False) -> str:
    """All of the file or none of it. If `headless`, a single column needs no heading."""
    entries, skipped, title = await asyncio.to_thread(_read, sheet, file, headless)
    added, updated = await ctx.store.write(lambda db: sheet.merge(db, entries))
    same, first = len(entries) - added - updated, next(iter(sheet.fields.values()))
    notes = {
        f"Added {counted(added, sheet.noun)}.": True,
        f"Updated {updated:,}.": updated,
        f"{counted(same, 'was', 'were')} there already.": same,
        f"I skipped {counted(skipped, 'row')} with nothing under “{first.heading}”.": skipped,
        title: title,
    }
    return " ".join(note for note, applies in notes.items() if applies)


async def export_file(ctx: Context, sheet: Sheet, file: Path) -> Answer | Plan:
    query = select(*(sheet.c[name] for name in sheet.fields)).order_by(sheet.c.id)
    if not (records := await ctx.store.read(lambda db: db.execute(query).all())):
        raise Problem(f"You have no {sheet.noun}s yet.")

    def write() -> str:
        rows = ([str(value or "") for value in record] for record in records)
        write_table(file, [[field.heading for field in sheet.fields.values()], *rows])
        return f"Wrote {counted(len(records), sheet.noun)} to {file}."

    return await export(file, lambda: asyncio.to_thread(write))


def _read(sheet: Sheet, file: Path, headless: bool) -> tuple[list[Entry], int, str]:
    """The entries, how many rows lack the first field, and a note on a title that was left out."""
    first = next(iter(sheet.fields.values()))

    def known(row: Sequence[str]) -> int:
        return len(places) if first.name in (places := _places(sheet, row)) else 0

    table = read_table(file, known, sheet.noun * headless)
    header, rows = table.header or [first.heading], table.rows
    if (
        rows
        and not table.header
        and (not headless or _places(sheet, rows[0]) or any(any(row[1:]) for row in rows))
    ):
        raise Problem(f"{file.name} has no column headed “{first.heading}”. Add a header row.")
    for number, row in enumerate(rows, 1):
        if any(row[len(header) :]):
            raise Problem(
                f"{file.name}, entry {number}: there are more cells than headings. "
                "Put quotes around text that has a comma in it."
            )
        row += [""] * (len(header) - len(row))
    places = _places(sheet, header)
    columns = [
        _values(sheet.fields[name], [row[place] for row in rows], file) for name, place in places.items()
    ]
    entries = [dict(zip(places, values, strict=True)) for values in zip(*columns, strict=True)]
    if not (kept := [entry for entry in entries if entry[first.name]]):
        raise Problem(f"{file.name} has no {sheet.noun}s.")
    return kept, len(entries) - len(kept), table.note


def _places(sheet: Sheet, header: Sequence[str]) -> dict[str, int]:
    headings = [fold(cell) for cell in header]
    return {
        field.name: headings.index(fold(heading))
        for field in sheet.fields.values()
        for heading in reversed([field.heading, *field.aliases])
        if fold(heading) in headings
    }


def _values(field: Field, cells: Sequence[str], file: Path) -> list[Value]:
    read, values = reader(field.kind, cells), {}
    for cell in dict.fromkeys(cells):
        try:
            value = read(cell)
        except ValueError as error:
            place = f"{file.name}, entry {cells.index(cell) + 1}"
            raise Problem(
                f"{place}: “{one_line(cell)[:60]}” under “{field.heading}” is not {error}."
            ) from None
        values[cell] = None if field.zero_is_blank and value == 0 else value
    return [values[cell] for cell in cells]
