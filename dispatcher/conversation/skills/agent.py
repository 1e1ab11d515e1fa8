"""Planning and saved skills as actions, so that they are translated, confirmed and learned like any other."""

import inspect
import re
from functools import partial
from typing import TYPE_CHECKING, Annotated, get_args

from dispatcher.cache.example import Example, Verdict
from dispatcher.conversation.skills import scripts
from dispatcher.conversation.skills.loop import Loop, Ranked, needs_look_up, plainly
from dispatcher.conversation.slots import action_for, as_words
from dispatcher.models.errors import NoModel
from dispatcher.sdk import (
    Action,
    Agent,
    Answer,
    Call,
    Card,
    Context,
    Effect,
    Hidden,
    Problem,
    Result,
    Setting,
)
from dispatcher.sdk import Plan as Planned
from dispatcher.sdk.agent import Handler
from dispatcher.sdk.modes import Slot
from dispatcher.sdk.results import Directive
from dispatcher.sdk.times import is_duration, is_number, is_when
from dispatcher.translation.likelihood import Scorer
from dispatcher.translation.translator import SHORTLIST
from dispatcher.turns import Script, Step, Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

SAVED: Setting[dict[str, Script]] = Setting("skills", dict[str, Script], {})
PLAN = Call(action="skill.plan")
_NO_STEPS = ("skill", "mode")

_PHRASES = """
[plan]
{put|fit|schedule|book} {lunch|a walk|the gym} {in|into} my {first|next} free {hour|slot} {tomorrow|on friday}
find {a free hour|a gap} {today|tomorrow} and {put a run in it|book reading time there}
when my {last|first} meeting {ends|is over} remind me to stretch
greet me {for|according to} the time of day
{check the time and|look at the clock, then} greet me
"""


class Plan(Action):
    """Do a task in which a later step depends on the result of an earlier one."""

    task: Annotated[str | None, Hidden()] = None


class Skills:
    def __init__(self, dispatcher: "Dispatcher") -> None:
        self._dispatcher = dispatcher
        self.saved: dict[str, Script] = {}

    async def refresh(self) -> None:
        """Pick up the skills that any process has saved or deleted."""
        saved = await self._dispatcher.database.read(SAVED.get)
        if saved == self.saved and "skill" in self._dispatcher.agents.loaded:
            return
        self.saved = saved
        agent = Agent("skill", "🪄", "Works through tasks of several steps", examples=_PHRASES)
        agent.add_action(Plan, Effect.READS, self._plan)
        for name, skill in saved.items():
            slots = {key: _slot(key, words) for key, words in skill.inputs.items()}
            action = action_for(name, skill.task, slots)
            agent.add_action(action, Effect.READS, partial(self._start, name))
            spoken = name.replace("_", "[ _]")
            agent.trigger(rf"(?:run|do) (?:my |the )?{spoken}(?: skill| routine)?[.!]?", action)
        await self._dispatcher.attach(agent)

    async def save(self, name: str, script: Script) -> None:
        """Keep a script, and teach the cache that its task means it from now on."""
        dispatcher = self._dispatcher
        if not re.fullmatch("[a-z][a-z0-9_]{0,39}", name) or name == "plan":
            raise Problem("Name the skill with up to 40 letters, digits and spaces, and not “plan”.")
        if name in self.saved:
            raise Problem(f"There is already a skill named {name}. @skill delete {name} removes it.")
        skill = script.model_copy(update={"saved": True, "digests": {}})
        await dispatcher.database.write(lambda db: SAVED.set(db, SAVED.get(db) | {name: skill}))
        await self.refresh()
        if dispatcher.session.settings.explanation:
            call = Call(action=f"skill.{name}", parameters={**script.inputs})
            await dispatcher.learner.learn(Example(script.task, (call,), Verdict.EDITED))

    async def delete(self, name: str) -> None:
        await self._dispatcher.database.write(
            lambda db: SAVED.set(db, {key: skill for key, skill in SAVED.get(db).items() if key != name})
        )
        await self.refresh()

    async def next_step(self, turn: Turn) -> Step | None:
        """None at the end, when the turn is given the last word."""
        assert turn.script
        script, done, assistant = turn.script, turn.steps[1:], self._dispatcher.contexts.assistant(turn)
        if script.code:
            step = await scripts.next_step(script, done, [h.spec for h in self._usable()], assistant)
        else:
            ranked, guesses = await self._ranked(script), await self._guesses(script)
            async with assistant.models().client() as client:
                step = await Loop(Scorer(client), script.task, done, ranked, guesses).next_step()
        if isinstance(step, Result):
            turn.notice = step if step.text else None
            return None
        turn.quarantined |= bool(step.outside_text)
        return step

    def _usable(self) -> list[Handler]:
        """What is allowed here, but for chat and the actions that steer Rote itself."""
        agents = self._dispatcher.agents
        return [
            handler
            for name in sorted(self._dispatcher.modes.allowed())
            if (agent := name.rpartition(".")[0]) not in _NO_STEPS
            and agents.acts(agent)
            and (handler := agents.handlers[name]).effect is not Effect.TALKS
            and inspect.signature(handler.run).return_annotation not in get_args(Directive)
        ]

    async def _ranked(self, script: Script) -> Ranked:
        dispatcher, usable = self._dispatcher, self._usable()
        # Planning would take the shares once this task has been learned, and modes would thin them.
        others = {name for name in dispatcher.specs if name.rpartition(".")[0] not in _NO_STEPS}
        names = await dispatcher.agents.names()
        likely = await dispatcher.learner.shortlist(plainly(script.task), others, names, SHORTLIST)
        total = sum(share for _, share, _ in likely) or 1
        chances = {name: share / total for name, share, _ in likely}
        return sorted(((h, chances.get(h.spec.name, 0)) for h in usable), key=lambda pair: -pair[1])

    async def _guesses(self, script: Script) -> list[Call]:
        if not needs_look_up(script.task):
            return []
        changes = {handler.spec.name for handler in self._usable() if handler.effect is not Effect.READS}
        names = await self._dispatcher.agents.names()
        found = await self._dispatcher.learner.guesses(plainly(script.task), changes, names)
        return [call for match in found for call in match.calls]

    def _turn(self, ctx: Context) -> Turn:
        turn = self._dispatcher.contexts.turn_of(ctx)
        if len(turn.steps) > 1:
            turn.script = None
            raise Problem("A plan or a skill runs on its own. Ask for it again, in full.")
        return turn

    async def _plan(self, action: Plan, ctx: Context) -> Planned:
        turn = self._turn(ctx)
        if turn.script is None:
            models = self._dispatcher.contexts.assistant(turn).models()
            if not await models.ready():
                raise NoModel
            blank = Script(task=action.task or ctx.request, started=ctx.now)
            specs = [handler.spec for handler, _ in await self._ranked(blank)]
            turn.script = blank if models.is_small else await scripts.write(models, blank, specs)
        if not turn.script.code:
            card = Card(text="Work this out step by step", details=["I will ask before each change."])
            return _beginning(ctx, turn.script, card, Result(text="Step by step:", brief="Made a plan."))
        card = Card(text="Run this script, and ask before each change", details=listing(turn.script))
        text = "\n".join(["The script, which @skill save NAME keeps:", *listing(turn.script)])
        return _beginning(ctx, turn.script, card, Result(text=text, brief="Ran a script."))

    async def _start(self, name: str, action: Action, ctx: Context) -> Planned:
        inputs = {key: as_words(value) for key, value in action}
        script = self._turn(ctx).script = self.saved[name].model_copy(update={"inputs": inputs}, deep=True)
        # Better to refuse now than to stop halfway, at an action that has been switched off since.
        if complaint := await scripts.fault(script, [handler.spec for handler in self._usable()]):
            raise Problem(f"The skill {name} needs an action that is off here, or has changed. {complaint}")
        card = Card(text=f"Run the skill {name}", details=listing(script))
        return _beginning(ctx, script, card, Result(text=f"The skill {name}:"))


def listing(script: Script) -> list[str]:
    return [*(f"{name} = {words!r}" for name, words in script.inputs.items()), *script.code.splitlines()]


def _beginning(ctx: Context, script: Script, card: Card, result: Result) -> Planned:
    async def begin() -> Answer:
        script.started = ctx.now
        return result

    return Planned(card, begin)


def _slot(name: str, words: str) -> Slot:
    """Typed by the words that it first held, which lets the cache tell what else fits."""
    slot = Slot(question=f"What is the {name.replace('_', ' ')}?")
    tests = {"number": is_number, "duration": is_duration, "when": is_when}
    return slot.model_copy(
        update={"type": next((kind for kind, fits in tests.items() if fits(words)), "text")}
    )
