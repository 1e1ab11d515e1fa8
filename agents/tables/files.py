"""A sheet's way in from CSV, and out again."""

import asyncio
import csv
import io
from collections.abc import Sequence
from pathlib import Path

from sqlalchemy import select

from agents.tables.cells import Value, guarded, reader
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
    read_rows,
    write_file,
)

_LINES_ABOVE_HEADER = 20


async def import_file(ctx: Context, sheet: Sheet, file: Path, headless: bool = False) -> str:
    """All of the file or none of it. If `headless`, a single column needs no heading."""
    entries, skipped = await asyncio.to_thread(_read, sheet, file, headless)
    added, updated = await ctx.store.write(lambda db: sheet.merge(db, entries))
    same, first = len(entries) - added - updated, next(iter(sheet.fields.values()))
    notes = {
        f"Added {counted(added, sheet.noun)}.": True,
        f"Updated {updated:,}.": updated,
        f"{counted(same, 'was', 'were')} there already.": same,
        f"I skipped {counted(skipped, 'row')} with nothing under “{first.heading}”.": skipped,
    }
    return " ".join(note for note, applies in notes.items() if applies)


async def export_file(ctx: Context, sheet: Sheet, file: Path) -> Answer | Plan:
    query = select(*(sheet.c[name] for name in sheet.fields)).order_by(sheet.c.id)
    if not (records := await ctx.store.read(lambda db: db.execute(query).all())):
        raise Problem(f"You have no {sheet.noun}s yet.")

    def write() -> str:
        out = io.StringIO()
        writer = csv.writer(
            out, delimiter="\t" if file.suffix.lower() == ".tsv" else ",", quoting=csv.QUOTE_ALL
        )
        writer.writerow(field.heading for field in sheet.fields.values())
        writer.writerows([guarded(str(value or "")) for value in record] for record in records)
        write_file(file, out.getvalue().encode("utf-8-sig"))
        return f"Wrote {counted(len(records), sheet.noun)} to {file}."

    return await export(file, lambda: asyncio.to_thread(write))


def _read(sheet: Sheet, file: Path, headless: bool) -> tuple[list[Entry], int]:
    """The entries, and how many rows lack the first field."""
    first = next(iter(sheet.fields.values()))
    header, rows = _split(sheet, file, read_rows(file), headless)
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
    return kept, len(entries) - len(kept)


def _split(
    sheet: Sheet, file: Path, rows: list[list[str]], headless: bool
) -> tuple[list[str], list[list[str]]]:
    """The header and the rows under it. Two files pasted together repeat their header."""
    first = next(iter(sheet.fields.values()))
    single = not any(any(row[1:]) for row in rows)
    # In a single column, a later line that looks like a heading is an entry.
    candidates = [_places(sheet, row) for row in rows[: 1 if single else _LINES_ABOVE_HEADER]]
    if headers := [number for number, places in enumerate(candidates) if first.name in places]:
        start = max(headers, key=lambda number: len(candidates[number]))
        return rows[start], [row for row in rows[start + 1 :] if row != rows[start]]
    if not rows or (single and headless):
        return [first.heading], rows
    raise Problem(f"{file.name} has no column headed “{first.heading}”. Add a header row.")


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
