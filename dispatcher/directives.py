"""Carries out what a handler asks of the dispatcher itself: undo, amend, or run a command."""

from typing import TYPE_CHECKING

from dispatcher import undo
from dispatcher.amend import amend
from dispatcher.sdk import AmendLast, Answer, Call, Card, Effect, Plan, Problem, RunCommand, UndoLast
from dispatcher.sdk.results import Directive, as_card
from dispatcher.sdk.schema import Reading
from dispatcher.turns import Status, Step, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


async def follow(dispatcher: "Dispatcher", turn: Turn, directive: Directive) -> Plan | None:
    """None when the turn's steps have been replaced, and must be prepared again."""
    turn.steers = not isinstance(directive, RunCommand)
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

            # Commands act on whichever session is current, so Accept asks again if that has changed.
            where = {
                "details": [f"In session {dispatcher.session.name}"],
                "target": str(dispatcher.session.id),
            }
            return Plan(as_card(card).model_copy(update=where), run)


async def _undo_last(dispatcher: "Dispatcher", turn: Turn) -> Plan:
    def matters(past: Turn) -> bool:
        only_looked = (
            past.status is Status.DONE and past.calls and past.effect in (Effect.TALKS, Effect.READS)
        )
        return bool(past.request or past.steps) and not (
            past.steers or only_looked or past.status is Status.UNDONE
        )

    latest = next(filter(matters, await _before(dispatcher, turn)), None)
    if latest and latest.status is Status.PROPOSED:
        waiting = latest.id

        async def drop() -> Answer:
            await dispatcher.reject(waiting)
            return "Dropped. It had not run."

        return Plan("Drop the last proposal", drop)
    last = await dispatcher.database.read(lambda db: undo.last_change(db, turn.session))
    what = "; ".join(step.card.text for step in last.steps if step.card and step.undoable)
    warnings = undo.what_stays(last)
    if latest is None or latest.id != last.id:
        warnings.append("Your last request left nothing to undo. This is an earlier change.")
    try:
        await dispatcher.database.rehearse(lambda db: undo.revert(db, dispatcher.agents, last.id))
    except undo.Conflict:
        warnings.append(undo.CONFLICT)

    async def run() -> Answer:
        undone = await dispatcher.undo(last.id, force=undo.CONFLICT in warnings)
        if undone.status is not Status.UNDONE:
            raise Problem(undone.notice.text if undone.notice else undo.CONFLICT)
        return f"Undone: {what}"

    effect = Effect.DELETES if warnings else None
    return Plan(Card(text=f"Undo: {what}", warnings=warnings, effect=effect, target=str(last.id)), run)


async def _amend_last(dispatcher: "Dispatcher", turn: Turn, words: str) -> None:
    actions = (past for past in await _before(dispatcher, turn) if past.calls and past.frame == turn.frame)
    last = next((past for past in actions if not past.steers and past.effect is not Effect.TALKS), None)
    if last is None:
        raise Problem("There is no action to amend.")
    if last.status is Status.DONE and last.effect is Effect.FINAL:
        raise Problem("That has already happened, and can't be taken back.")
    if last.script:
        raise Problem("I can't amend a plan. Undo it, and ask again.")
    reading = Reading(dispatcher.clock(), last.request, await dispatcher.agents.names())
    change = amend(last, words, dispatcher.specs, reading)
    turn.steps = [
        Step(call=step.call, answers=dict(step.answers), outside_text=step.outside_text)
        for step in last.steps
    ]
    step = turn.steps[change.step]
    assert step.call
    step.call = step.call.with_values(**{change.parameter: change.value})
    step.answers.pop(change.parameter, None)
    turn.edited, turn.steers = True, False
    # An amendment that never ran passes on what it would have replaced.
    turn.amends = last.amends if last.amends and last.status is not Status.DONE else last.id
    if last.status in (Status.PROPOSED, Status.QUESTION):
        await dispatcher.reject(last.id)


async def _before(dispatcher: "Dispatcher", turn: Turn) -> list[Turn]:
    """Newest first."""
    return (await dispatcher.transcript.page(turn.session, before=turn.id, limit=40))[::-1]
