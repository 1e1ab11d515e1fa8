"""Undo for every agent: record the rows that a handler changes, and put them back later."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypedDict

from sqlalchemy import Connection, Table
from sqlalchemy.exc import IntegrityError

from dispatcher.sdk import Problem

Image = dict[str, Any]


class Change(TypedDict):
    table: str
    before: Image | None
    after: Image | None


class _Recorder:
    """Temporary triggers, which belong to one connection, report each changed row to `note`."""

    def __init__(self) -> None:
        self.columns: dict[str, list[str]] = {}
        self.changes: list[Change] | None = None

    def note(self, table: str, event: str, *values: Any) -> None:
        if self.changes is not None:
            names = self.columns[table]
            old, new = (
                dict(zip(names, part, strict=True)) for part in (values[: len(names)], values[-len(names) :])
            )
            if event != "UPDATE" or old != new:
                before, after = None if event == "INSERT" else old, None if event == "DELETE" else new
                self.changes.append(Change(table=table, before=before, after=after))


@contextmanager
def recording(db: Connection, tables: Iterable[Table]) -> Iterator[list[Change]]:
    if "recorder" not in db.info:
        db.info["recorder"] = _Recorder()
        db.connection.create_function("journal", -1, db.info["recorder"].note)
    recorder: _Recorder = db.info["recorder"]
    # Triggers vanish with a rolled-back transaction, so ask which are there.
    present = set(
        db.exec_driver_sql("SELECT tbl_name FROM sqlite_temp_master WHERE type = 'trigger'").scalars()
    )
    for table in tables:
        names = recorder.columns[table.name] = [column.name for column in table.columns]
        if table.name not in present:
            for event, rows in (("INSERT", ["new"]), ("UPDATE", ["old", "new"]), ("DELETE", ["old"])):
                values = ", ".join(f'{row}."{name}"' for row in rows for name in names)
                db.exec_driver_sql(
                    f'CREATE TEMP TRIGGER "journal_{table.name}_{event}" AFTER {event} ON "{table.name}" '
                    f"BEGIN SELECT journal('{table.name}', '{event}', {values}); END"
                )
    changes: list[Change] = []
    recorder.changes = changes
    try:
        yield changes
    finally:
        recorder.changes = None


def revert(db: Connection, changes: Sequence[Change], tables: Sequence[Table]) -> bool:
    """Put the rows back. False if that also overwrote or removed something that was changed since."""
    columns = {table.name: {column.name for column in table.columns} for table in tables}
    if any(change["table"] not in columns for change in changes):
        raise Problem("I can't undo that: its agent is not loaded.")
    untouched = True
    db.exec_driver_sql("PRAGMA defer_foreign_keys = ON")
    try:
        with recording(db, tables) as made:
            for change in reversed(changes):
                made.clear()
                _put_back(db, change, columns[change["table"]])
                untouched &= len(made) == 1 and _same(made[0]["before"], change["after"])
        broken = any(
            db.exec_driver_sql(f'PRAGMA foreign_key_check("{name}")').first()
            for name in {c["table"] for c in changes}
        )
    except IntegrityError:
        broken = True
    if broken:
        raise Problem("I can't undo that: a later change stands in its way. Undo the later one first.")
    return untouched


def inverse(changes: Sequence[Change]) -> list[Change]:
    return [Change(table=c["table"], before=c["after"], after=c["before"]) for c in reversed(changes)]


def _same(found: Image | None, recorded: Image | None) -> bool:
    """Compares the columns that both have, as a migration may have come between."""
    if found is None or recorded is None:
        return found is recorded
    return all(found[name] == recorded[name] for name in found.keys() & recorded.keys())


def _put_back(db: Connection, change: Change, columns: set[str]) -> None:
    table, before, after = change["table"], change["before"], change["after"]
    if before is None:
        db.exec_driver_sql(f'DELETE FROM "{table}" WHERE id = ?', (after and after["id"],))
        return
    kept = {f'"{name}"': value for name, value in before.items() if name in columns}
    db.exec_driver_sql(
        f'INSERT INTO "{table}" ({", ".join(kept)}) VALUES ({", ".join("?" * len(kept))}) '
        f"ON CONFLICT (id) DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in kept)}",
        tuple(kept.values()),
    )
