"""Takes a forgotten fact out of the turns and lessons that told it, showed it or could bring it back."""

from collections.abc import Iterable, Sequence

from sqlalchemy import Connection, Text, cast, delete, or_, select, update

from dispatcher.cache.stores import Store
from dispatcher.sdk import Call, Result, fold
from dispatcher.sdk.memory import Memory, memories
from dispatcher.storage import journal, transcript
from dispatcher.storage.tables import turns, undo_records
from dispatcher.turns import Status, Step, Turn

_IN_HAND = (Status.WORKING, Status.RUNNING)
_ACTIONS = "memory."
_COMMANDS = ("@memory", "@const", "@explain")
"""Those that can quote a fact."""


def forget(db: Connection, memory: Memory, name: str) -> bool:
    """Forget a value for good. False if there is none of that name."""
    with journal.recording(db, [memories]) as changes:
        memory.forget(db, name)
    if erased := erase(db, changes):
        transcript.erase_traces(db)
    return erased


def erase(db: Connection, changes: Sequence[journal.Change]) -> bool:
    """Follow up the changes' deletions from memory, if any. `transcript.erase_traces` must come next."""
    touched = [change for change in changes if change["table"] == memories.name]
    replaced = {_key(change["after"]) for change in touched if change["after"]}
    gone = [row for change in touched if (row := change["before"]) and _key(row) not in replaced]
    if not gone:
        return False
    values = {row["value"] for row in gone} | _drop_from_undo(db, {_key(row) for row in gone})
    phrases = [f" {words} " for value in values if (words := fold(value) or value)]

    def quoted(texts: Iterable[object]) -> bool:
        return any(phrase in f" {fold(str(text))} {text} " for text in texts for phrase in phrases)

    about_memory = or_(
        turns.c.body.contains(f'"action":"{_ACTIONS}'), *map(turns.c.request.startswith, _COMMANDS)
    )
    for turn_id in db.scalars(select(turns.c.id).where(about_memory)).all():
        turn = transcript.load(db, turn_id)
        cards = (text for step in turn.steps if step.card for text in (step.card.text, *step.card.details))
        if turn.status not in _IN_HAND and quoted([turn.request, turn.text, *cards, *_words(turn.calls)]):
            blank(turn)
            turn.undoable &= bool(db.scalar(select(undo_records.c.turn_id).filter_by(turn_id=turn_id)))
            transcript.save(db, turn)
    for name in Store.sizes(db):
        Store(name).forget(db, lambda saved: quoted(_words(saved.calls)))
    return True


def blank(turn: Turn) -> None:
    """Leave only a mark where the turn dealt with memory. What else it did stays."""
    if turn.script and turn.status in _IN_HAND:
        return  # Its script goes on from its steps.
    mark = Step(result=Result(text="Forgotten.", off_record=True))
    turn.steps = [s if s.call and not s.call.action.startswith(_ACTIONS) else mark for s in turn.steps] or [
        mark
    ]
    turn.request, turn.question, turn.notice, turn.script = "", None, None, None
    if turn.status in (Status.PROPOSED, Status.QUESTION):
        turn.status = Status.CANCELLED


def _key(row: journal.Image) -> tuple[int | None, str]:
    return row["session_id"], row["name"]


def _words(calls: Sequence[Call]) -> list[object]:
    return [words for call in calls if call.action.startswith(_ACTIONS) for words in call.parameters.values()]


def _drop_from_undo(db: Connection, keys: set[tuple[int | None, str]]) -> set[str]:
    """Returns the values that those names have had."""
    values: set[str] = set()
    touching = select(undo_records).where(cast(undo_records.c.changes, Text).contains(f'"{memories.name}"'))
    for turn_id, changes in db.execute(touching).all():
        kept = []
        for change in changes:
            rows = filter(None, (change["before"], change["after"]))
            if found := {
                row["value"] for row in rows if change["table"] == memories.name and _key(row) in keys
            }:
                values |= found
            else:
                kept.append(change)
        record = undo_records.c.turn_id == turn_id
        db.execute(
            update(undo_records).where(record).values(changes=kept)
            if kept
            else delete(undo_records).where(record)
        )
    return values
