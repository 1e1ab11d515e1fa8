"""Carries out what a handler asks of the dispatcher itself: undo, amend, or run a command."""

from typing import TYPE_CHECKING

from dispatcher import undo
from dispatcher.amend import amend
from dispatcher.sdk import AmendLast, Answer, Call, Card, Effect, Plan, Problem, RunCommand, UndoLast
from dispatcher.sdk.results import Directive
from dispatcher.sdk.schema import Reading
from dispatcher.turns import Status, Step, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


async def follow(dispatcher: "Dispatcher", turn: Turn, directive: Directive) -> Plan | None:
    """None when the turn's steps have been replaced, and must be prepared again."""
    turn.steers = True
    match directive:
        case UndoLast():
            return await _undo_last(dispatcher, turn)
        case AmendLast(words):
            await _amend_last(dispatcher, turn, words)
            return None
        case RunCommand(card, words):

            async def run() -> Answer:
                line = "@" + " ".join(
                    f'"{word}"' if " " in word or word.startswith("-") else word for word in words
                )
                answer = await dispatcher.commands.execute(line, turn)
                if isinstance(answer, Call):
                    raise Problem(f"Type {line} to do that.")
                return await answer.run() if isinstance(answer, Plan) else answer

            return Plan(card, run)


async def _undo_last(dispatcher: "Dispatcher", turn: Turn) -> Plan:
    last = await dispatcher.database.read(lambda db: undo.last_change(db, turn.session))
    what = "; ".join(step.card.text for step in last.steps if step.card)
    card = Card(text=f"Undo: {what}", target=str(last.id))
    latest = await _last_action(dispatcher, turn)
    if latest and latest.id != last.id and latest.status is Status.DONE:
        card = card.model_copy(
            update={
                "warnings": ["Your last action can't be undone. This is the change before it."],
                "effect": Effect.DELETES,
            }
        )
    try:
        await dispatcher.database.rehearse(lambda db: undo.revert(db, dispatcher.agents, last.id))
    except undo.Conflict:
        card = card.model_copy(update={"warnings": [undo.CONFLICT], "effect": Effect.DELETES})

    async def run() -> Answer:
        undone = await dispatcher.undo(last.id, force=undo.CONFLICT in card.warnings)
        if undone.status is not Status.UNDONE:
            raise Problem(undone.notice.text if undone.notice else undo.CONFLICT)
        return f"Undone: {what}"

    return Plan(card, run)


async def _amend_last(dispatcher: "Dispatcher", turn: Turn, words: str) -> None:
    last = await _last_action(dispatcher, turn, reads=True)
    if last is None:
        raise Problem("There is no action to amend.")
    if last.status is Status.DONE and last.effect is Effect.FINAL:
        raise Problem("That has already happened, and can't be taken back.")
    reading = Reading(dispatcher.clock(), last.request, await dispatcher.agents.names())
    change = amend(last, words, dispatcher.specs, reading)
    turn.steps = [Step(call=step.call, answers=dict(step.answers)) for step in last.steps]
    step = turn.steps[change.step]
    assert step.call
    step.call = step.call.with_values(**{change.parameter: change.value})
    step.answers.pop(change.parameter, None)
    turn.edited, turn.steers = True, False
    # An amendment that never ran passes on what it would have replaced.
    turn.amends = last.amends if last.amends and last.status is not Status.DONE else last.id
    if last.status in (Status.PROPOSED, Status.QUESTION):
        await dispatcher.reject(last.id)


async def _last_action(dispatcher: "Dispatcher", turn: Turn, reads: bool = False) -> Turn | None:
    passed_over = (Effect.TALKS,) if reads else (Effect.TALKS, Effect.READS)
    earlier = await dispatcher.transcript.page(turn.session, before=turn.id, limit=20)
    return next(
        (
            t
            for t in reversed(earlier)
            if t.calls and not t.steers and t.frame == turn.frame and t.effect not in passed_over
        ),
        None,
    )
