"""A turn's undo record: keeping it, and playing it back."""

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.sqlite import insert

from dispatcher import confirmation
from dispatcher.roster import Roster, mark_written
from dispatcher.sdk import Effect, Problem, Result
from dispatcher.storage import journal, transcript
from dispatcher.storage.tables import turns, undo_records
from dispatcher.turns import Status, Turn

CONFLICT = "That has changed since. Undoing it now would also discard the later changes."


class Conflict(Problem):
    def __init__(self) -> None:
        super().__init__(CONFLICT)


def _changes(db: Connection, turn_id: int) -> list[journal.Change]:
    return db.scalar(select(undo_records.c.changes).where(undo_records.c.turn_id == turn_id)) or []


def record(db: Connection, turn_id: int, changes: list[journal.Change]) -> None:
    values = {"changes": _changes(db, turn_id) + changes}
    db.execute(
        insert(undo_records).values(turn_id=turn_id, **values).on_conflict_do_update(["turn_id"], set_=values)
    )


def last_change(db: Connection, session_id: int) -> Turn:
    query = (
        select(turns.c.id)
        .join(undo_records)
        .where(turns.c.session_id == session_id, turns.c.status != Status.UNDONE)
    )
    turn_id = db.scalar(query.order_by(undo_records.c.turn_id.desc()).limit(1))
    if turn_id is None:
        raise Problem("There is nothing to undo.")
    return transcript.load(db, turn_id)


def revert(db: Connection, roster: Roster, turn_id: int, force: bool = False) -> Turn:
    """Raises `Conflict`, and the transaction must then be dropped, if later changes would be lost."""
    turn = retract(db, roster, turn_id, force)
    db.execute(delete(undo_records).where(undo_records.c.turn_id == turn_id))
    if turn.amends and (changes := _changes(db, turn.amends)):
        replaced = transcript.load(db, turn.amends)
        _play(db, roster, replaced, journal.inverse(changes), force)
        replaced.status, replaced.undoable = Status.DONE, True
        transcript.save(db, replaced)
    return turn


def retract(db: Connection, roster: Roster, turn_id: int, force: bool = False) -> Turn:
    """Take a turn back but keep its record, so that undoing its amendment can restore it."""
    turn = transcript.load(db, turn_id)
    if not turn.undoable:
        raise Problem("That is already undone." if turn.status is Status.UNDONE else "That can't be undone.")
    _play(db, roster, turn, _changes(db, turn_id), force)
    confirmation.withdraw(db, turn.request)
    turn.status, turn.undoable, turn.undo_conflict = Status.UNDONE, False, False
    turn.notice = Result(text="\n".join(lines)) if (lines := what_stays(turn)) else None
    transcript.save(db, turn)
    return turn


def what_stays(turn: Turn) -> list[str]:
    lasting = (
        s for s in turn.steps if s.result and not s.undoable and s.effect not in (Effect.TALKS, Effect.READS)
    )
    return [
        f"This can't be taken back: {step.card.text}"
        for step in lasting
        if step.card and not (turn.script and step is turn.steps[0])
    ]


def _play(db: Connection, roster: Roster, turn: Turn, changes: list[journal.Change], force: bool) -> None:
    if not journal.revert(db, changes, roster.undoable_tables) and not force:
        raise Conflict
    for call in turn.calls:
        mark_written(db, call.agent)
