"""Modes and flows as actions, so that they are translated, confirmed and learned like any other."""

from functools import partial
from typing import TYPE_CHECKING

from dispatcher.conversation.slots import action_for, as_words
from dispatcher.sdk import Action, Agent, Answer, Card, Context, Effect, Plan
from dispatcher.sdk.modes import Mode

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher

EVERYWHERE = frozenset(("mode.leave", "mode.reset"))

_PHRASES = """
[home]
what can {you|rote} do
{what|how} can you help {me|me with}
{help|what are your features}
{what|which} modes {are there|do you have}
"""


class Home(Action):
    """Explain what this assistant can do."""


class Leave(Action):
    """Leave the current mode."""


class Reset(Action):
    """Clear this conversation's memory and history."""


def mode_agent(dispatcher: "Dispatcher") -> Agent:
    modes = dispatcher.modes
    agent = Agent("mode", "🧭", "Enters and leaves modes and flows", examples=_PHRASES)
    agent.trigger(r"/?(?:leave|exit|quit)(?: (?:this|the) (?:mode|flow))?[.!]?", Leave)
    agent.trigger(r"(?:/?reset|restart)[.!]?", Reset)

    @agent.outside(Effect.READS)
    async def home(action: Home, ctx: Context) -> Plan:
        async def run() -> Answer:
            return modes.home()

        return Plan("Show what Rote can do", run)

    @agent.outside(Effect.PASSING)
    async def leave(action: Leave, ctx: Context) -> Plan:
        return Plan("Leave this mode", modes.leave)

    @agent.outside(Effect.PASSING)
    async def reset(action: Reset, ctx: Context) -> Plan:
        return Plan("Clear this conversation's memory and history", modes.reset)

    async def enter(mode: Mode, action: Action, ctx: Context) -> Plan:
        values = {name: as_words(value) for name, value in action if value is not None}
        card = Card(
            text=f"Enter {mode.name}: {mode.description}",
            details=[f"{name}: {words}" for name, words in values.items()],
        )
        return Plan(card, partial(modes.enter, dispatcher.contexts.turn_of(ctx), mode.name, values))

    for mode in dispatcher.library.modes.values():
        model = action_for(mode.name, mode.description, mode.parameters)
        name = agent.add_action(model, Effect.PASSING, partial(enter, mode))
        agent.examples = "\n".join([str(agent.examples), f"[{name.partition('.')[2]}]", *mode.examples])
    return agent
