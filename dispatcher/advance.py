"""Moves a translated turn on, until it is done or needs the user."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from dispatcher import confirmation, teaching
from dispatcher.runner import Runner, Stale
from dispatcher.sdk import Result
from dispatcher.turns import Status, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

# "In ten minutes" keeps the value on its card for this long, so that reading the card does not outdate it.
CARD_HOLDS = timedelta(minutes=2)


class Advancer:
    def __init__(self, dispatcher: "Dispatcher", runner: Runner) -> None:
        self._dispatcher, self._runner = dispatcher, runner

    async def advance(self, turn: Turn, notice: str = "") -> None:
        """Run the steps if they need no confirming, and else propose them."""
        dispatcher = self._dispatcher
        turn.at, turn.question, turn.notice = dispatcher.clock(), None, None
        prepared = await self._runner.prepare(turn, turn.at)
        needed = await dispatcher.database.read(lambda db: confirmation.is_needed(db, turn))
        if needed or notice:
            turn.status, turn.notice = Status.PROPOSED, Result(text=notice) if notice else None
            await dispatcher.save(turn)
        else:
            await self._runner.run(turn, prepared)
            await self._go_on(turn)

    async def accepted(self, turn: Turn, always: bool) -> None:
        dispatcher = self._dispatcher
        await dispatcher.sync()
        shown = [(step.card, step.effect, step.values) for step in turn.pending]
        turn.notice = None
        prepared = await self._runner.prepare(turn, _reading_time(turn.at, dispatcher.clock()))
        try:
            if shown != [(step.card, step.effect, step.values) for step in turn.pending]:
                raise Stale
            await self._runner.run(turn, prepared)
        except Stale:
            if len(turn.pending) < len(shown):
                raise
            await self.advance(turn, "This has changed since it was proposed. Please look again.")
            return
        await dispatcher.database.write(lambda db: confirmation.note_accepted(db, turn, always))
        # A script's own steps are no translation of the request.
        if len(shown) == len(turn.steps):
            await teaching.accepted(dispatcher, turn)
        await self._go_on(turn)

    async def _go_on(self, turn: Turn) -> None:
        if turn.script is None:
            return
        dispatcher = self._dispatcher
        turn.status, turn.edited = Status.WORKING, False
        await dispatcher.save(turn)
        if step := await dispatcher.skills.next_step(turn):
            turn.steps.append(step)
            await self.advance(turn)
        else:
            turn.status = Status.DONE
            await dispatcher.modes.note(turn)
            await dispatcher.save(turn)


def _reading_time(proposed: datetime, now: datetime) -> datetime:
    fresh = abs(now - proposed) < CARD_HOLDS and now.date() == proposed.date()
    return proposed.astimezone(now.tzinfo) if fresh else now
