"""Takes a turn's steps from words to cards, and from accepted cards to results."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import groupby
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError
from pydantic_core import to_jsonable_python
from sqlalchemy import Connection

from dispatcher import directives, forgetting, undo
from dispatcher.events import SessionChanged, TurnChanged
from dispatcher.roster import mark_written
from dispatcher.sdk import (
    Action,
    Answer,
    Call,
    Card,
    Context,
    Effect,
    Outcome,
    Plan,
    Problem,
    Question,
    Result,
)
from dispatcher.sdk.agent import Handler
from dispatcher.sdk.memory import memories
from dispatcher.sdk.results import as_card, as_result
from dispatcher.sdk.schema import InvalidCall, Reading
from dispatcher.storage import journal, transcript
from dispatcher.turns import Asked, Status, Step, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


class Asking(Exception):
    def __init__(self, step: int, question: Question) -> None:
        self.asked = Asked(
            step=step, parameter=question.parameter, text=question.text, choices=question.choices
        )


class Stale(Exception):
    """What would happen is no longer what the card said."""


@dataclass
class Prepared:
    """A step that is ready to run, through either a local handler or a plan."""

    index: int
    agent: str = ""
    local: Callable[[Connection], Outcome] | None = None
    run: Callable[[], Awaitable[Answer]] | None = None
    rehearsed: Outcome | None = None


class Runner:
    def __init__(self, dispatcher: "Dispatcher") -> None:
        self._dispatcher = dispatcher

    async def resolve(self, turn: Turn, now: datetime) -> list[tuple[int, Handler, Action]]:
        """Fill in each pending step's values, and then raise `Asking` if one is missing or unreadable."""
        roster = self._dispatcher.agents
        reading = Reading(now, turn.request, await roster.names())
        actions, questions = [], []
        for index, step in enumerate(turn.steps):
            if step.result:
                continue
            assert step.call
            handler = roster.handler(step.call.action)
            spec, call = handler.spec, step.call.with_values(**step.answers)
            values: dict[str, Any] = {}
            step.effect = handler.effect
            for name, words in call.parameters.items():
                try:
                    values |= spec.resolve(call.model_copy(update={"parameters": {name: words}}), reading)
                except InvalidCall as error:
                    if error.parameter is None:
                        raise Problem(str(error)) from error
                    questions.append(
                        Asking(index, Question(name, f"{error} {spec.parameters[name].question}"))
                    )
            step.values = to_jsonable_python(values)
            missing = [p for p in spec.parameters.values() if p.required and p.name not in values]
            questions += [Asking(index, Question(p.name, p.question)) for p in missing]
            if not questions:
                try:
                    actions.append((index, handler, handler.model(**values)))
                except ValidationError as error:
                    raise Problem(error.errors()[0]["msg"]) from error
        if questions:
            raise questions[0]
        return actions

    async def prepare(self, turn: Turn, now: datetime) -> list[Prepared]:
        """Give each step its card and effect, changing nothing."""
        dispatcher = self._dispatcher
        if turn.source == "command" and not turn.calls:
            answer = await dispatcher.commands.execute(turn.request, turn)
            if not isinstance(answer, Call):
                return _prepare_command(turn, answer)
            turn.steps = [Step(call=answer)]
        prepared = []
        for index, handler, action in await self.resolve(turn, now):
            agent = handler.spec.name.rpartition(".")[0]
            if (turn.source in ("cache", "model") and turn.request) or (turn.script and index):
                dispatcher.modes.require(handler.spec.name)
            if lacks := dispatcher.agents.lacks(agent):
                raise Problem(lacks)
            if not dispatcher.agents.acts(agent):
                raise Problem(f"The {agent} agent's actions are off. @config action {agent} turns them on.")
            context = await dispatcher.contexts.for_turn(agent, turn)
            if handler.local:
                prepared.append(
                    Prepared(index, agent, local=partial(_run_local, index, handler, action, context))
                )
                continue
            try:
                with dispatcher.agents.working([agent]):
                    plan = await handler.run(action, context)
            except Question as question:
                raise Asking(index, question) from None
            if not isinstance(plan, Plan):
                if turn.script:
                    raise Problem(f"{handler.spec.name} can't be a step of a plan.")
                plan = await directives.follow(dispatcher, turn, plan)
            if plan is None:
                return await self.prepare(turn, now)
            _show(turn.steps[index], as_card(plan.card))
            prepared.append(Prepared(index, agent, run=plan.run))
        await self._rehearse(turn, [step for step in prepared if step.local])
        return prepared

    async def run(self, turn: Turn, prepared: Sequence[Prepared]) -> None:
        """Local steps commit with their undo record and the turn. Others record their intent first."""
        dispatcher = self._dispatcher
        last = None if turn.script else prepared[-1]
        for local, group in groupby(prepared, key=lambda step: step.local is not None):
            steps = list(group)
            with dispatcher.agents.working([step.agent for step in steps]):
                if local:
                    if await dispatcher.database.write(partial(self._commit, turn, steps, steps[-1] is last)):
                        dispatcher.events.emit(SessionChanged())
                    continue
                for step in steps:
                    assert step.run
                    turn.status = Status.RUNNING
                    await dispatcher.save(turn)
                    turn.steps[step.index].result = dispatcher.modes.restyled(as_result(await step.run()))
        if prepared[-1].run:
            turn.status = Status.DONE if last else Status.WORKING
            await dispatcher.database.write(partial(self._finish, turn))
        await dispatcher.modes.note(turn)
        await dispatcher.sync()
        dispatcher.events.emit(TurnChanged(turn.model_copy(deep=True)))
        if turn.amends:
            dispatcher.events.emit(TurnChanged(await dispatcher.transcript.get(turn.amends)))

    async def run_quietly(self, shown_in: Turn, call: Call) -> Result:
        """Run a check box's call, which leaves no turn: ticking again takes it back."""
        turn = Turn(session=shown_in.session, at=self._dispatcher.clock(), steps=[Step(call=call)])
        try:
            [step] = await self.prepare(turn, turn.at)
        except Asking:
            raise Problem("That is no longer there.") from None
        if step.local is None or turn.effect in (Effect.DELETES, Effect.FINAL):
            raise Problem("That needs confirming, so ask for it in words.")
        outcome = await self._dispatcher.agents.stores[step.agent].write(step.local)
        return as_result(outcome.result)

    async def _rehearse(self, turn: Turn, steps: Sequence[Prepared]) -> None:
        def work(db: Connection) -> None:
            self._retract(turn, db)
            for step in steps:
                assert step.local
                step.rehearsed = step.local(db)

        if steps:
            database = self._dispatcher.database
            with self._dispatcher.agents.working([step.agent for step in steps]):
                await (database.read if _only_reads(turn) else database.rehearse)(work)
        for step in steps:
            assert step.rehearsed
            _show(turn.steps[step.index], as_card(step.rehearsed.card))

    def _commit(self, turn: Turn, steps: Sequence[Prepared], last: bool, db: Connection) -> bool:
        """True if earlier turns were changed too, because something was forgotten for good."""
        # Works on a copy, so that a failed transaction leaves no result on the turn.
        done = turn.model_copy(deep=True)
        self._retract(turn, db)
        with journal.recording(db, self._dispatcher.agents.undoable_tables) as changes:
            for step in steps:
                assert step.local
                assert step.rehearsed
                outcome = step.rehearsed if _only_reads(turn) else step.local(db)
                if _full_card(done.steps[step.index], outcome.card) != done.steps[step.index].card:
                    raise Stale
                done.steps[step.index].result = self._dispatcher.modes.restyled(as_result(outcome.result))
                if done.steps[step.index].effect is not Effect.READS:
                    mark_written(db, step.agent)
        # Memory goes into prompts, and a handler takes its words to be the user's.
        outside = any(done.steps[step.index].outside_text for step in steps)
        if outside and any(change["table"] == memories.name for change in changes):
            raise Problem("Text that someone else wrote can't be put into memory.")
        final = any(done.steps[step.index].effect is Effect.FINAL for step in steps)
        if changes and not final:
            undo.record(db, turn.id, changes)
            done.undoable = True
            for step in steps:
                done.steps[step.index].undoable = True
        done.status = Status.DONE if last else Status.RUNNING
        if erased := final and forgetting.erase(db, changes):
            forgetting.blank(done)
        transcript.save(db, done)
        if erased:
            transcript.erase_traces(db)
        db.commit()
        turn.request, turn.steps, turn.undoable, turn.status = (
            done.request,
            done.steps,
            done.undoable,
            done.status,
        )
        return erased

    def _finish(self, turn: Turn, db: Connection) -> None:
        self._retract(turn, db)
        transcript.save(db, turn)

    def _retract(self, turn: Turn, db: Connection) -> None:
        """An amendment takes back the turn that it replaces."""
        if turn.amends and transcript.load(db, turn.amends).undoable:
            try:
                undo.retract(db, self._dispatcher.agents, turn.amends)
            except undo.Conflict:
                raise Problem(
                    "That has changed since, so I can't amend it. Say the whole request again."
                ) from None


def _prepare_command(turn: Turn, answer: Answer | Plan) -> list[Prepared]:
    if isinstance(answer, Plan):
        turn.steps = [Step(effect=Effect.DELETES)]
        _show(turn.steps[0], as_card(answer.card))
        return [Prepared(0, run=answer.run)]

    async def finished() -> Answer:
        return answer

    turn.steps = [Step()]
    return [Prepared(0, run=finished)]


def _only_reads(turn: Turn) -> bool:
    return turn.effect is Effect.READS and not turn.amends


def _run_local(index: int, handler: Handler, action: Action, context: Context, db: Connection) -> Outcome:
    try:
        outcome: Outcome = handler.run(action, context, db)
    except Question as question:
        raise Asking(index, question) from None
    return outcome


def _show(step: Step, card: Card) -> None:
    step.card, step.effect = _full_card(step, card), card.effect or step.effect


def _full_card(step: Step, card: Card | str) -> Card:
    """A handler's card may shorten a value, but outside text is always shown whole."""
    card = as_card(card)
    quoted = [f"This uses text that you may not have written: “{text}”" for text in step.outside_text]
    return card.model_copy(update={"warnings": [*card.warnings, *quoted]}) if quoted else card
