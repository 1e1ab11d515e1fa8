"""Takes a flow one turn further. Its state is saved once, when the turn has gone well."""

from typing import TYPE_CHECKING

from dispatcher import turns
from dispatcher.conversation import verdicts
from dispatcher.conversation.assistant import Assistant
from dispatcher.conversation.slots import action_for
from dispatcher.conversation.state import Conversation
from dispatcher.sdk import Call, Problem, Untrusted, fold, listed
from dispatcher.sdk.memory import Value
from dispatcher.sdk.modes import END, Flow, Mode, Step
from dispatcher.sdk.schema import ActionSpec, InvalidCall, Reading
from dispatcher.sdk.untrusted import shown
from dispatcher.turns import Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

MAX_DEPTH = 12


class Walk:
    def __init__(self, dispatcher: "Dispatcher", turn: Turn) -> None:
        self._dispatcher, self._turn = dispatcher, turn
        self._before = dispatcher.session.conversation
        self._state = self._before.model_copy(deep=True)
        self._said: list[str] = []
        self._assistant = self._assistant_here()
        self.steps: list[turns.Step] = []
        """What the steps that ended propose to do."""

    async def enter(self, mode: Mode, values: dict[str, str], nested: bool = False) -> None:
        if len(self._state.frames) > MAX_DEPTH:
            raise Problem(
                f"That is over the limit of {MAX_DEPTH} modes within each other. Say “leave” first."
            )
        self._state.push(mode.name, values, nested)
        self._assistant = self._assistant_here()
        await self._say(mode.say, remember=not isinstance(mode, Flow))
        if isinstance(mode, Flow):
            await self._go(next(iter(mode.steps)))

    async def hear(self, text: str) -> None:
        """Take the user's input at the current step."""
        step = self._step
        for alternatives, target in step.answers.items():
            if fold(text) in map(fold, alternatives.split("|")):
                return await self._end_step(target, act=False)
        spec = ActionSpec.of("step", action_for("Step", "", step.data))
        reading = Reading(self._dispatcher.clock(), text)
        if step.until:
            verdict = await verdicts.ask(self._assistant, step, spec, text, reading)
            self._keep(verdict.data)
            if verdict.completed:
                return await self._end_step(verdict.next)
            self._assistant.memory.temp["comment"] = verdict.comment
            return await self._reply(text, verdict.question)
        if not step.next:
            self._said.append(f"Please answer {listed([each.split('|')[0] for each in step.answers], 'or')}.")
            return None
        words = dict.fromkeys(step.data, text)
        try:
            spec.resolve(Call(action="step", parameters={**words}), reading)
        except InvalidCall as error:
            self._said.append(f"{error} Try again, or say “leave”.")
            return None
        self._keep(words)
        return await self._end_step(step.next[0])

    async def finish(self) -> str:
        """Save where the conversation now stands, and return all that was said."""

        def replace(conversation: Conversation) -> None:
            if (conversation.top.id, conversation.top.step) != (self._before.top.id, self._before.top.step):
                raise Problem("The conversation moved on meanwhile. Please say that again.")
            conversation.frames, conversation.visits = self._state.frames, self._state.visits

        await self._dispatcher.modes.change(replace, self._turn.session)
        return "\n\n".join(filter(None, self._said))

    @property
    def _step(self) -> Step:
        if step := self._dispatcher.library.step(self._state.top):
            return step
        raise Problem(f"The flow {self._state.top.mode} did not load. Mend its file, or say “leave”.")

    async def _go(self, target: str) -> None:
        frame = self._state.top
        if target == END:
            self._state.frames.pop()
            self._assistant = self._assistant_here()
            if frame.nested:
                self._keep(frame.values)
                await self._end_step(self._step.next[0])
            return
        if target != frame.step:
            frame.step, frame.history = target, []
        step = self._step
        if step.on_enter:
            await self._assistant.complete(step.on_enter)
        if step.flow:
            await self._say(step.say)
            await self.enter(self._dispatcher.library.modes[step.flow], dict(frame.values), nested=True)
        elif step.first == "assistant" and step.say:
            await self._say(step.say, remember=True)
        elif step.first == "assistant":
            await self._reply(self._turn.request if frame.history else "", leading=True)

    async def _end_step(self, target: str, act: bool = True) -> None:
        step = self._step
        for call in step.do if act else ():
            templates = {name: text for name, text in call.parameters.items() if isinstance(text, str)}
            values = {name: await self._assistant.render(text) for name, text in templates.items()}
            filled = call.with_values(**{name: shown(value) for name, value in values.items()})
            outside = [value.reveal() for value in values.values() if isinstance(value, Untrusted)]
            self.steps.append(turns.Step(call=filled, outside_text=outside))
        await self._say(step.parting)
        if step.on_exit and (chosen := await self._assistant.complete(step.on_exit)) and act:
            if chosen not in step.next:
                raise Problem(f"{step.on_exit} must return one of {listed(step.next, 'or')}, or nothing.")
            target = str(chosen)
        await self._go(target)

    async def _say(self, template: str, remember: bool = False) -> None:
        self._heard("", await self._assistant.render(template), remember)

    async def _reply(self, request: str, question: str = "", leading: bool = False) -> None:
        """A small model often asks nothing, which would leave the user stuck. Then `question` is added."""
        say = self._dispatcher.contexts.speaker(self._turn)
        reply = ""
        async for longer in self._assistant.speak("chat", request, leading):
            say(longer.removeprefix(reply))
            reply = longer
        reply = reply if "?" in reply else f"{reply.strip()} {question}"
        self._heard(request, reply.strip(), remember=not self._turn.quarantined)

    def _heard(self, request: str, reply: Value, remember: bool) -> None:
        self._said.append(shown(reply))
        if remember and shown(reply) and not isinstance(reply, Untrusted):
            self._state.top.note(request, reply)

    def _keep(self, values: dict[str, str]) -> None:
        self._state.top.values |= values
        self._assistant.memory.temp.update(values)

    def _assistant_here(self) -> Assistant:
        return self._dispatcher.contexts.assistant(self._turn, self._state.top)
