"""Unsent letters, and the record that keeps a letter from going out twice."""

from dataclasses import asdict, dataclass
from datetime import datetime
from enum import StrEnum

from sqlalchemy import ColumnElement, Connection, select
from sqlalchemy.dialects.sqlite import insert

from agents.email.actions import OnDraft
from agents.email.letter import Letter
from agents.email.tables import drafts
from dispatcher.sdk import Context, Problem, Question, Thing, fold

_REMEMBER_SENT_FOR = 24 * 3600


class State(StrEnum):
    DRAFT = "draft"
    UNSURE = "unsure"
    """Written before sending starts, so it is also what a crash leaves."""
    SENT = "sent"


@dataclass(frozen=True)
class Draft:
    id: int
    letter: Letter
    state: State
    changed: float

    @property
    def thing(self) -> Thing:
        label = f"To {self.letter.recipients.reveal()}: {self.letter.subject or self.letter.body[:60]}"
        return Thing(kind="draft", key=str(self.id), label=label)


def _load(db: Connection, condition: ColumnElement[bool]) -> list[Draft]:
    rows = db.execute(select(drafts).where(condition).order_by(drafts.c.changed.desc(), drafts.c.id.desc()))
    return [Draft(row.id, Letter(**row.letter), State(row.state), row.changed) for row in rows]


def unsent(db: Connection) -> list[Draft]:
    """Newest first."""
    return _load(db, drafts.c.state != State.SENT)


def record_of(db: Connection, letter: Letter) -> Draft | None:
    return next(iter(_load(db, drafts.c.fingerprint == letter.fingerprint)), None)


def put(db: Connection, letter: Letter, state: State, now: datetime) -> Draft:
    """Equal letters share one record, which is how a retry finds the first try."""
    change = {"state": state, "changed": now.timestamp()}
    row = insert(drafts).values(fingerprint=letter.fingerprint, letter=asdict(letter), **change)
    key = db.execute(
        row.on_conflict_do_update(["fingerprint"], set_=change).returning(drafts.c.id)
    ).scalar_one()
    return Draft(key, letter, state, now.timestamp())


def claim(db: Connection, letter: Letter, seen: Draft | None, now: datetime) -> Draft:
    """Record the intent to send, unless someone has acted on the letter since its card was drawn."""
    if record_of(db, letter) != seen:
        raise Problem("That email was just sent or changed elsewhere, so I did not send it.")
    old = drafts.c.changed < now.timestamp() - _REMEMBER_SENT_FOR
    db.execute(drafts.delete().where(drafts.c.state == State.SENT, old))
    return put(db, letter, State.UNSURE, now)


def matching(action: OnDraft, ctx: Context, db: Connection, addresses: list[str]) -> list[Draft]:
    """The drafts that the request could mean. `addresses` are those of the contact that it may name."""
    found = unsent(db)
    if not found:
        raise Problem("You have no unsent drafts.")
    if action.draft and fold(action.draft) not in ("draft", "the draft", "my draft"):
        if key := ctx.refer("draft", "draft", action.draft, ("email", "message")):
            found = [draft for draft in found if str(draft.id) == key]
            if not found:
                raise Problem("That draft has already been sent or discarded.")
        else:
            found = [draft for draft in found if _mentions(draft.letter, action.draft, addresses)]
            if not found:
                raise Problem(f"No draft matches “{action.draft}”.")
    return found[:1] if action.which else found


def only(found: list[Draft]) -> Draft:
    if len(found) > 1:
        raise Question.among("draft", "Which draft do you mean?", [draft.thing for draft in found])
    return found[0]


def _mentions(letter: Letter, words: str, addresses: list[str]) -> bool:
    text = fold(" ".join((*letter.to, letter.subject, letter.body))).split()
    return bool(set(addresses) & set(letter.to)) or set(fold(words).split()) <= set(text)
