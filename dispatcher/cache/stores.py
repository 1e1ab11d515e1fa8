"""A construction store's rows. Every method runs inside a transaction."""

import hashlib
import shutil
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, func, select, update
from sqlalchemy.dialects.sqlite import insert

from dispatcher.cache.example import Example
from dispatcher.cache.explanation import Explanation
from dispatcher.cache.judge.files import erase
from dispatcher.cache.store_file import Contents, Saved, write_store
from dispatcher.sdk import write_file
from dispatcher.storage.cache_tables import deletions, examples, stores, verdicts
from dispatcher.storage.database import leave_no_trace

SHARED = "shared"
_VERDICTS_READ = 2000
_OWN_FILES = "constructions-[0-9]*.json"


def _folder(db: Connection) -> Path:
    return Path(str(db.engine.url.database)).parent


def snapshot_file(judge_file: Path) -> Path:
    return judge_file.with_suffix(".pickle")


@dataclass(frozen=True)
class Standing:
    epoch: int = 0
    file: Path | None = None
    auto: bool = False
    """Every change is mirrored to the file."""


@dataclass(frozen=True)
class Position:
    """How far a reader has got."""

    epoch: int = -1
    example: int = 0
    verdict: int = 0


@dataclass(frozen=True)
class News:
    position: Position
    afresh: bool = True
    """This is the whole store, and replaces what was read before."""
    examples: Sequence[tuple[int, Example]] = ()
    verdicts: Sequence[tuple[float, bool]] = ()
    deleted: Collection[str] = ()


@dataclass(frozen=True)
class Store:
    name: str

    @classmethod
    def create(cls, db: Connection, stem: str, contents: Contents) -> "Store":
        taken = {SHARED, *db.scalars(select(stores.c.name))}
        names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
        store = cls(next(name for name in names if name not in taken))
        store.add(db, contents.examples)
        store.bury(db, contents.deleted)
        return store

    @classmethod
    def sizes(cls, db: Connection) -> dict[str, int]:
        """Every store's name, and its number of examples."""
        counts = select(stores.c.name, func.count(examples.c.id)).outerjoin(examples).group_by(stores.c.name)
        return {SHARED: 0} | {row[0]: row[1] for row in db.execute(counts)}

    def judge_file(self, profile: Path) -> Path:
        """In the profile, for a judge holds the words that it was trained on."""
        return profile / f"{hashlib.sha256(self.name.encode()).hexdigest()[:12]}.judge"

    def keep_snapshot(self, db: Connection, epoch: int, snapshot: bytes) -> None:
        """Under the write lock, so that it never brings back words that were just deleted."""
        if self.standing(db).epoch == epoch:
            write_file(snapshot_file(self.judge_file(_folder(db))), snapshot)

    def standing(self, db: Connection) -> Standing:
        row = db.execute(select(stores).where(stores.c.name == self.name)).first()
        return Standing(row.epoch, Path(row.file) if row.file else None, row.auto) if row else Standing()

    def news(self, db: Connection, since: Position) -> News:
        epoch = self.standing(db).epoch
        if afresh := epoch != since.epoch:
            since = Position()
        rows = self._saved(db, examples.c.id > since.example)
        newest = select(verdicts).where(verdicts.c.store == self.name, verdicts.c.id > since.verdict)
        judged = db.execute(newest.order_by(verdicts.c.id.desc()).limit(_VERDICTS_READ)).all()
        return News(
            Position(epoch, max(rows, default=since.example), judged[0].id if judged else since.verdict),
            afresh,
            [(number, saved.example) for number, saved in rows.items()],
            [(row.confidence, row.was_right) for row in reversed(judged)],
            self._deleted(db) if afresh else (),
        )

    def contents(self, db: Connection) -> Contents:
        return Contents(examples=tuple(self._saved(db).values()), deleted=self._deleted(db))

    def awaiting(self, db: Connection) -> tuple[int, Example, str] | None:
        """The oldest example that is still to be explained, and by which explainer."""
        waiting = select(examples).where(examples.c.store == self.name, examples.c.awaits.is_not(None))
        row = db.execute(waiting.order_by(examples.c.id).limit(1)).first()
        return (row.id, Saved.model_validate(row._asdict()).example, row.awaits) if row else None

    def add(self, db: Connection, saved: Sequence[Saved], awaits: str | None = None) -> None:
        self._set(db)
        if rows := [one.model_dump(mode="json") | {"store": self.name, "awaits": awaits} for one in saved]:
            db.execute(insert(examples), rows)

    def explain(self, db: Connection, number: int, explanation: Explanation | None) -> None:
        given = {"explanation": explanation.model_dump(mode="json")} if explanation else {}
        db.execute(update(examples).where(examples.c.id == number).values(awaits=None, **given))
        if explanation:
            self._rewritten(db)

    def settle(self, db: Connection, number: int, explanation: Explanation | None) -> None:
        """Explain a waiting example, unless the user or another process has done so meanwhile."""
        if db.scalar(select(examples.c.awaits).where(examples.c.id == number)):
            self.explain(db, number, explanation)

    def record(self, db: Connection, confidence: float, right: bool) -> None:
        self._set(db)
        db.execute(insert(verdicts).values(store=self.name, confidence=confidence, was_right=right))

    def remove(self, db: Connection, numbers: Collection[int]) -> None:
        db.execute(delete(examples).where(examples.c.store == self.name, examples.c.id.in_(numbers)))
        self._erase_derived(db)

    def forget(self, db: Connection, holds: Callable[[Saved], bool]) -> None:
        if numbers := [number for number, saved in self._saved(db).items() if holds(saved)]:
            self.remove(db, numbers)
            self.mirror(db)

    def bury(self, db: Connection, constructions: Collection[str]) -> None:
        self._rewritten(db)
        for construction in constructions:
            row = insert(deletions).values(store=self.name, construction=construction)
            db.execute(row.on_conflict_do_nothing())

    def revive(self, db: Connection, construction: str) -> None:
        db.execute(delete(deletions).filter_by(store=self.name, construction=construction))
        self._rewritten(db)

    def clear(self, db: Connection) -> None:
        """A file of the user's is left as it was, and so is no longer mirrored to. Rote's own is deleted."""
        if (file := self.standing(db).file) and file.parent == _folder(db) and file.match(_OWN_FILES):
            file.unlink(missing_ok=True)
        for table in (examples, deletions, verdicts):
            db.execute(delete(table).where(table.c.store == self.name))
        self._set(db, auto=False)
        self._erase_derived(db)

    def attach(self, db: Connection, file: Path, auto: bool | None = None) -> None:
        """Remember the file. Only one store mirrors to it, or they would overwrite each other."""
        db.execute(
            update(stores).where(stores.c.file == str(file), stores.c.name != self.name).values(auto=False)
        )
        self._set(db, file=str(file), auto=self.standing(db).auto if auto is None else auto)

    def save(self, db: Connection, file: Path, auto: bool | None = None) -> Contents:
        write_store(file, contents := self.contents(db))
        self.attach(db, file, auto)
        return contents

    def mirror(self, db: Connection) -> None:
        """Call it in a write transaction, so that processes write the file in turn."""
        if (standing := self.standing(db)).auto and standing.file:
            write_store(standing.file, self.contents(db))

    def _set(self, db: Connection, **values: Any) -> None:
        db.execute(insert(stores).values(name=self.name, epoch=0, auto=False).on_conflict_do_nothing())
        if values:
            db.execute(update(stores).where(stores.c.name == self.name).values(**values))

    def _erase_derived(self, db: Connection) -> None:
        self._rewritten(db)
        erase(judge := self.judge_file(_folder(db)))
        snapshot_file(judge).unlink(missing_ok=True)
        for draft in _folder(db).glob(".rote-*/draft"):  # of a mirror that a crash cut short
            shutil.rmtree(draft.parent, ignore_errors=True)
        leave_no_trace(db)

    def _rewritten(self, db: Connection) -> None:
        self._set(db, epoch=stores.c.epoch + 1)

    def _saved(self, db: Connection, *where: ColumnElement[bool]) -> dict[int, Saved]:
        rows = db.execute(
            select(examples).where(examples.c.store == self.name, *where).order_by(examples.c.id)
        )
        return {row.id: Saved.model_validate(row._asdict()) for row in rows}

    def _deleted(self, db: Connection) -> tuple[str, ...]:
        return tuple(
            sorted(db.scalars(select(deletions.c.construction).where(deletions.c.store == self.name)))
        )
