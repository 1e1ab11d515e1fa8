"""Which proposals run at once, and which wait for Accept."""

from sqlalchemy import Connection, delete, select
from sqlalchemy.dialects.sqlite import insert

from dispatcher.sdk import Effect, Setting, fold
from dispatcher.sdk.references import is_reference
from dispatcher.storage.tables import withdrawn
from dispatcher.turns import Step, Turn

ALWAYS_ALLOWED = Setting[list[str]]("always_allowed", list[str], [])


def is_needed(db: Connection, turn: Turn) -> bool:
    return not all(_runs_unasked(db, turn, step) for step in turn.pending)


def _runs_unasked(db: Connection, turn: Turn, step: Step) -> bool:
    if step.effect is Effect.TALKS:
        return True
    if turn.script and step is not turn.steps[0]:
        return step.effect is Effect.READS and not (step.outside_text or turn.edited)
    if turn.script and not turn.script.saved:
        return False
    if turn.source in ("model", "flow") or turn.edited or step.effect in (Effect.DELETES, Effect.FINAL):
        return False
    clicked = turn.source is None
    if clicked or step.effect is not Effect.UNDOABLE:
        return True
    if step.call is None or (step.card and step.card.warnings):
        return False
    if step.call.action in ALWAYS_ALLOWED.get(db):
        return True
    return (
        turn.verbatim
        and not step.answers
        and not any(map(is_reference, step.call.parameters.values()))
        and not db.scalar(select(withdrawn.c.request).where(withdrawn.c.request == fold(turn.request)))
    )


def note_accepted(db: Connection, turn: Turn, always: bool) -> None:
    db.execute(delete(withdrawn).where(withdrawn.c.request == fold(turn.request)))
    if always:
        actions = {step.call.action for step in turn.steps if step.call and step.effect is Effect.UNDOABLE}
        ALWAYS_ALLOWED.set(db, sorted(actions.union(ALWAYS_ALLOWED.get(db))))


def withdraw(db: Connection, request: str) -> None:
    db.execute(insert(withdrawn).values(request=fold(request)).on_conflict_do_nothing())
