"""Importing and exporting .ics files."""

import asyncio
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from sqlalchemy import Connection, select

from agents.calendar import store
from agents.calendar.agent import LOCAL, agent, entries
from agents.calendar.ical.entries import Contents, Entry, join, split, updated
from agents.calendar.ical.syntax import parse
from dispatcher.sdk import Answer, Context, Plan, Problem, Result, Row, counted, export, read_text, write_file

_MAX_FAULTS_NAMED = 50


@agent.commands.add("import")
async def import_file(ctx: Context, file: Path) -> Answer:
    """Add the events in an .ics file. Importing it again updates them."""
    reading, saving = f"Reading {file.name}", f"Saving {file.name}"
    tally: Counter[str] = Counter()
    try:
        contents = await asyncio.to_thread(read_calendar, file, partial(ctx.progress, reading))
        ctx.progress(reading, 1, 1)
        for done in range(0, len(contents.entries), store.BATCH):
            ctx.progress(saving, done, len(contents.entries))
            rows = await store.prepare(contents.entries[done : done + store.BATCH])
            tally += await ctx.store.write(partial(_save, rows))
    finally:
        for label in (reading, saving):
            ctx.progress(label, 1, 1)
    text = f"Imported {counted(tally['new'], 'event')} from {file.name}."
    text += f" Updated {tally['updated']:,}." if tally["updated"] else ""
    text += f" {counted(tally['same'], 'was', 'were')} already there." if tally["same"] else ""
    text += "" if contents.whole else " The file is cut off before its end, so events may be missing."
    faults = contents.faults[:_MAX_FAULTS_NAMED]
    if faults:
        text += f" I couldn't read {counted(len(contents.faults), 'event')}:"
    if faults and not contents.entries:
        raise Problem("\n".join([text, *faults]))
    brief = f"Imported {counted(tally['new'], 'event')}."
    return Result(text=text, rows=[Row(title=fault) for fault in faults], brief=brief)


def read_calendar(file: Path, progress: Callable[[int, int], None]) -> Contents:
    if file.suffix.lower() == ".zip":
        raise Problem(f"{file.name} is an archive. Unpack it, and import the .ics files in it.")
    try:
        calendar = parse(read_text(file, folded=True))
    except ValueError as error:
        raise Problem(f"{file.name} is not an iCalendar (.ics) file: {error}.") from error
    if not calendar.of_kind("VEVENT"):
        raise Problem(
            f"{file.name} holds no events{'' if calendar.closed else ', and is cut off before its end'}."
        )
    return split(calendar, progress)


def _save(rows: Sequence[store.Columns], db: Connection) -> Counter[str]:
    column, synced = entries.c, store.all_sources(db)
    same_uid = select(column.uid, column.source, column.digest, column.ics)
    known = {row.uid: row for row in db.execute(same_uid.where(column.uid.in_([row["uid"] for row in rows])))}
    new = [row for row in rows if row["uid"] not in known]
    store.save(db, LOCAL, new)
    changed = 0
    for row in rows:
        # A server's copy is the live one, and a file never replaces it.
        if (old := known.get(row["uid"])) and old.source not in synced and old.digest != row["digest"]:
            entry = Entry.of(updated(parse(old.ics), parse(row["ics"])))
            if entry.digest != old.digest:
                store.save(db, old.source, [store.columns(entry)])
                changed += 1
    return Counter(new=len(new), updated=changed, same=len(rows) - len(new) - changed)


@agent.commands.add("export")
async def export_file(ctx: Context, file: Path) -> Answer | Plan:
    """Write every event to an .ics file."""

    async def write() -> str:
        every = select(entries.c.uid, entries.c.ics).order_by(entries.c.source)
        texts = await ctx.store.read(lambda db: {row.uid: row.ics for row in db.execute(every)})
        if not texts:
            raise Problem("The calendar is empty, so there is nothing to export.")
        await asyncio.to_thread(lambda: write_file(file, join(map(parse, texts.values())).to_bytes()))
        return f"Exported {counted(len(texts), 'event')} to {file}."

    return await export(file, write)
