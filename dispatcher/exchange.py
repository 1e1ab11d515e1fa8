"""A turn's life: submitted, asked about, proposed, accepted or not, and perhaps undone."""

import asyncio
from collections.abc import Coroutine, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pydantic import JsonValue
from sqlalchemy import Connection

from dispatcher import admission, questions, teaching, undo
from dispatcher.advance import Advancer
from dispatcher.events import TurnChanged
from dispatcher.failures import explaining, failed, stopped
from dispatcher.recovery import Recovery
from dispatcher.runner import Runner
from dispatcher.sdk import Button, Call, Effect, Problem, Result
from dispatcher.sdk.schema import Kind, Reading
from dispatcher.storage import transcript
from dispatcher.turns import Status, Step, Surface, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

_LESSON_SECONDS = 5
"""A turn shows as done just before it is learned, so closing waits this long for that."""
_UNSETTLED = (Status.WORKING, Status.RUNNING)
_WAITING = (Status.PROPOSED, Status.QUESTION)


class Exchange:
    def __init__(self, dispatcher: "Dispatcher") -> None:
        self._dispatcher = dispatcher
        self._runner = Runner(dispatcher)
        self._advancer = Advancer(dispatcher, self._runner)
        self._recovery = Recovery(dispatcher.database, dispatcher.events)
        self._tasks: dict[int, asyncio.Task[None]] = {}

    async def submit(self, text: str, surface: Surface = "window", attachment: str = "") -> Turn:
        """Handle an input as far as it can go without the user. An answer returns its question's turn."""
        turn = await self._new(text, surface)
        if refusal := admission.refusal(turn.request, attachment, self._dispatcher.commands.set_ups):
            turn.request = admission.masked(turn.request, self._dispatcher.commands.set_ups)
            turn.refused = True
            return await self._dispatcher.save(failed(turn, refusal))
        turn.attachment = attachment
        await self._dispatcher.learner.refresh()
        asking = questions.still_open(await self._dispatcher.contexts.earlier(turn), surface, turn.at)
        if (
            asking
            and not attachment
            and not turn.request.startswith("@")
            and (answered := await self._as_answer(asking, turn.request))
        ):
            return answered
        if asking:
            await self._mark(asking.id, _WAITING, Status.CANCELLED)
        return await self._drive(turn, self._understand(turn))

    async def translate(self, text: str, use_model: bool = True) -> Turn:
        """Translate only: nothing is run, asked, stored or learned."""
        turn = Turn(at=self._dispatcher.clock(), request=text.strip(), status=Status.PROPOSED)

        async def work() -> None:
            if refusal := admission.refusal(turn.request, "", ()):
                raise refusal
            if turn.request.startswith("@"):
                turn.source = "command"
                return
            await self._dispatcher.router.translate(turn, model=use_model, history=False)
            if not turn.steps:
                turn.status = Status.UNKNOWN
            await self._runner.resolve(turn, turn.at)

        await explaining(turn, work())
        return turn

    async def propose(self, calls: Sequence[Call], surface: Surface = "window") -> Turn:
        """Offer calls that need no translation, as a model's would be offered."""
        turn = await self._new("", surface)
        turn.source, turn.steps = "model", [Step(call=call) for call in calls]
        return await self._drive(turn, self._advancer.advance(turn))

    async def press(self, button: Button, surface: Surface = "window") -> Turn:
        if button.input:
            return await self.submit(button.input, surface)
        turn = await self._new(button.label, surface)
        turn.steps = [Step(call=button.call)] if button.call else []
        return await self._drive(
            turn, self._advancer.advance(turn) if button.call else self._open(turn, button.link or "")
        )

    async def tick(self, turn_id: int, call: Call) -> Turn:
        """Run a check box's call, and show its fresh rows in place of that turn's."""
        turn = await self._dispatcher.transcript.get(turn_id)
        try:
            result = await self._runner.run_quietly(turn, call)
        except Problem as problem:
            turn.notice = Result(text=problem.text)
        else:
            for step in turn.steps:
                if step.result and any(row.call == call for row in step.result.rows):
                    step.result, turn.notice = step.result.model_copy(update={"rows": result.rows}), None
        return await self._dispatcher.save(turn)

    async def answer(self, turn_id: int, value: str) -> Turn:
        turn, claimed = await self._mark(turn_id, [Status.QUESTION], Status.WORKING)
        if not claimed or turn.question is None:
            return turn
        step, name = turn.steps[turn.question.step], turn.question.parameter
        parameter = self._dispatcher.specs[turn.calls[turn.question.step].action].parameters[name]
        earlier = step.answers.get(name)
        gathers = parameter.hidden and parameter.kind is Kind.TEXTS
        step.answers[name] = [*(earlier if isinstance(earlier, list) else []), value] if gathers else value
        return await self._drive(turn, self._advancer.advance(turn))

    async def accept(self, turn_id: int, always: bool = False) -> Turn:
        turn, claimed = await self._mark(turn_id, [Status.PROPOSED], Status.WORKING)
        return await self._drive(turn, self._advancer.accepted(turn, always)) if claimed else turn

    async def edit(self, turn_id: int, calls: Sequence[Call]) -> Turn:
        """Replace a proposal's calls, and propose again. The edit is what Accept learns."""
        turn, claimed = await self._mark(turn_id, _WAITING, Status.WORKING)
        if not claimed:
            return turn
        done, pending = [step for step in turn.steps if step.result], turn.pending
        if done and len(calls) != 1:
            return await self._drive(turn, self._advancer.advance(turn, "Only the next step can be edited."))
        if list(calls) != [step.call for step in pending if step.call]:
            answered = {step.call.action: step.answers for step in pending if step.call}
            turn.steps = done + [self._edited(call, answered.get(call.action, {})) for call in calls]
            turn.edited = True
            if done:
                turn.steps[-1].outside_text = pending[0].outside_text
            else:
                turn.script = None
        return await self._drive(turn, self._advancer.advance(turn))

    async def reject(self, turn_id: int) -> Turn:
        return (await self._mark(turn_id, _WAITING, Status.REJECTED))[0]

    async def retry(self, turn_id: int) -> Turn:
        """Handle a request again. One that already did something is left as it is."""
        await self._recovery.settle()
        turn = await self._dispatcher.transcript.get(turn_id)
        if turn.refused or any(step.result and step.effect is not Effect.TALKS for step in turn.steps):
            return turn
        turn, claimed = await self._mark(
            turn_id, (Status.UNKNOWN, Status.FAILED, Status.CANCELLED), Status.WORKING
        )
        if not claimed:
            return turn
        turn.notice, turn.needs_model = None, False
        ready = turn.calls and (turn.source != "flow" or turn.remark)
        return await self._drive(turn, self._advancer.advance(turn) if ready else self._understand(turn))

    async def undo(self, turn_id: int, force: bool = False) -> Turn:
        dispatcher = self._dispatcher
        try:
            turn = await dispatcher.database.write(
                lambda db: undo.revert(db, dispatcher.agents, turn_id, force)
            )
        except Problem as problem:
            turn = await dispatcher.transcript.get(turn_id)
            turn.notice, turn.undo_conflict = Result(text=problem.text), isinstance(problem, undo.Conflict)
        await dispatcher.sync()
        if turn.amends:
            dispatcher.events.emit(TurnChanged(await dispatcher.transcript.get(turn.amends)))
        return await dispatcher.save(turn)

    async def disown(self, turn_id: int) -> Turn:
        """Undo a wrong turn, unlearn it, and ask the model. Returns the new attempt, if there is one."""
        dispatcher = self._dispatcher
        turn = await self.reject(turn_id)
        if turn.disowned or turn.status in _UNSETTLED or not teaching.is_translation(turn):
            return turn
        if turn.undoable:
            turn = await self.undo(turn_id)
        await teaching.disowned(
            dispatcher, turn.model_copy(update={"steps": turn.steps[:1]}) if turn.script else turn
        )
        turn.disowned = True
        await dispatcher.save(turn)
        if (
            turn.undoable
            or turn.amends
            or not (dispatcher.session.settings.bot and await dispatcher.models.ready())
        ):
            return turn
        again = await self._new(turn.request, turn.surface)
        return await self._drive(again, self._understand(again, local=False))

    async def cancel(self, turn_id: int) -> None:
        if task := self._tasks.get(turn_id):
            task.cancel()
            await asyncio.wait([task])
        else:
            await self._mark(turn_id, _WAITING, Status.CANCELLED)

    async def cancel_all(self) -> None:
        for turn_id, task in list(self._tasks.items()):
            with suppress(Problem):
                if (await self._dispatcher.transcript.get(turn_id)).status is Status.DONE:
                    await asyncio.wait([task], timeout=_LESSON_SECONDS)
            await self.cancel(turn_id)

    async def recover(self) -> None:
        await self._recovery.settle()

    async def _new(self, text: str, surface: Surface) -> Turn:
        dispatcher = self._dispatcher
        await self._recovery.settle()
        await dispatcher.sync()
        await dispatcher.modes.refresh()
        await dispatcher.skills.refresh()
        request = text.strip().encode(errors="replace").decode()
        return Turn(
            session=dispatcher.session.id,
            at=dispatcher.clock(),
            surface=surface,
            request=request,
            frame=dispatcher.session.conversation.top.id,
        )

    def _edited(self, call: Call, answers: dict[str, JsonValue]) -> Step:
        """Keeps the answers that the edit leaves out, but not hidden ones: their target may have changed."""
        open_to_keep = {p.name for p in self._dispatcher.agents.handler(call.action).spec.visible} - set(
            call.parameters
        )
        return Step(
            call=call, answers={name: words for name, words in answers.items() if name in open_to_keep}
        )

    async def _as_answer(self, asking: Turn, text: str) -> Turn | None:
        dispatcher, asked = self._dispatcher, asking.question
        assert asked
        if value := questions.chosen(asked, text):
            return await self.answer(asking.id, value)
        if questions.drops(text):
            return await dispatcher.save(stopped(asking, "Cancelled."))
        spec = dispatcher.specs.get(asking.calls[asked.step].action)
        if spec is None:
            return None
        triggered = dispatcher.router.triggered(text)
        match = None if triggered else await dispatcher.router.cached(text)
        calls = [triggered] if triggered else match.calls if match else []
        calls = [call for call in calls if not dispatcher.specs[call.action].fallback]
        reading = Reading(dispatcher.clock(), asking.request)
        if questions.is_answer(spec.parameters[asked.parameter], text, reading, calls):
            return await self.answer(asking.id, text)
        return None

    async def _understand(self, turn: Turn, local: bool = True) -> None:
        if await self._dispatcher.router.route(turn, local):
            await self._advancer.advance(turn)
        else:
            await self._dispatcher.save(turn)

    async def _open(self, turn: Turn, link: str) -> None:
        await self._dispatcher.host.open_link(link)
        turn.status, turn.notice = Status.DONE, Result(text=f"Opened {link}")
        await self._dispatcher.save(turn)

    async def _drive(self, turn: Turn, work: Coroutine[Any, Any, None]) -> Turn:
        """Do the work as a task that `cancel` can stop, and leave the turn settled however it ends."""
        dispatcher = self._dispatcher

        async def settle() -> None:
            try:
                if not await explaining(turn, work):
                    await self._recovery.save_or_hold(turn)
            except asyncio.CancelledError:
                # A commit under way cannot be stopped, so the database has the last word.
                stored = await dispatcher.database.write(lambda db: transcript.load(db, turn.id))
                vars(turn).update(vars(stored))
                if turn.status in _UNSETTLED:
                    stopped(turn, "Stopped.")
                    if said := dispatcher.contexts.streamed.get(turn.id):
                        turn.remark = Result(text="".join(said), markdown=True)
                await dispatcher.save(turn)
            finally:
                del self._tasks[turn.id]
                dispatcher.contexts.streamed.pop(turn.id, None)

        try:
            if not turn.id:
                await dispatcher.save(turn)
        except BaseException:
            work.close()
            raise
        self._tasks[turn.id] = asyncio.create_task(settle())
        await self._tasks[turn.id]
        return turn

    async def _mark(self, turn_id: int, among: Sequence[Status], status: Status) -> tuple[Turn, bool]:
        """Change a turn's status if it is one of `among`. Of two who try at once, one succeeds."""

        def work(db: Connection) -> tuple[Turn, bool]:
            turn = transcript.load(db, turn_id)
            if claimed := turn.status in among:
                turn.status = status
                transcript.save(db, turn)
            return turn, claimed

        turn, claimed = await self._dispatcher.database.write(work)
        if claimed:
            self._dispatcher.events.emit(TurnChanged(turn.model_copy(deep=True)))
        return turn, claimed
