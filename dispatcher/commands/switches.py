"""`@config` switches: agents, the model, learning, and what runs unasked."""

from collections.abc import Sequence
from fnmatch import fnmatchcase

from sqlalchemy import Connection

from dispatcher.confirmation import ALWAYS_ALLOWED
from dispatcher.core import Dispatcher
from dispatcher.sdk import Answer, Problem, Result, Row, fold, listed
from dispatcher.sdk.commands import Commands

commands = Commands()


def on_off(on: bool) -> str:
    return "on" if on else "off"


async def _agent_names(dispatcher: Dispatcher) -> list[str]:
    return [sign + name for sign in ("", "-") for name in dispatcher.agents.loaded]


async def _switch(dispatcher: Dispatcher, setting: str, patterns: Sequence[str]) -> Answer:
    agents = dispatcher.agents
    switches = dict(getattr(dispatcher.session.settings, setting))
    for word in patterns:
        if word == "@":
            switches.clear()
            continue
        pattern = word.removeprefix("-").lower()
        names = [
            name
            for name in agents.loaded
            if fnmatchcase(name.lower(), pattern) or fnmatchcase(name.lower(), f"{pattern}.*")
        ]
        described = [
            name
            for name, agent in agents.loaded.items()
            if {pattern, f"{pattern}s"} & set(fold(agent.description).split())
        ]
        if not (names := names or described * (len(described) == 1)):
            raise Problem(f"No agent is called “{pattern}”. There are {listed(list(agents.loaded))}.")
        switches |= dict.fromkeys(names, not word.startswith("-"))
    await dispatcher.configure(**{setting: switches})
    rows = [
        Row(
            lead=state.emoji,
            title=state.name,
            detail=state.error
            or state.needs
            or on_off(state.translates if setting == "translators" else state.acts),
        )
        for state in agents.states()
    ]
    return Result(text=f"{setting.capitalize()}:", rows=rows)


@commands.add("config translator", complete=_agent_names)
async def translator(dispatcher: Dispatcher, *name: str) -> Answer:
    """Choose the agents that requests are translated for.

    Takes NAME, -NAME, `*`, patterns such as `code*`, and `@` for the defaults. Bare, it lists them.
    """
    return await _switch(dispatcher, "translators", name)


@commands.add("config action", complete=_agent_names)
async def action(dispatcher: Dispatcher, *name: str) -> Answer:
    """Choose the agents whose actions may run. Takes the same names as `@config translator`."""
    return await _switch(dispatcher, "actions", name)


@commands.add("config bot")
async def bot(dispatcher: Dispatcher, on: bool) -> Answer:
    """Choose whether the language model is used."""
    await dispatcher.configure(bot=on)
    return f"The language model is {on_off(on)}."


@commands.add("config explanation")
async def explanation(dispatcher: Dispatcher, on: bool) -> Answer:
    """Choose whether what you accept is learned."""
    await dispatcher.configure(explanation=on)
    return f"Learning is {on_off(on)}."


@commands.add("config confirm")
async def confirm(dispatcher: Dispatcher, *action: str) -> Answer:
    """Take back "Always allow" from these actions, or from all with `*`. Bare, it lists them."""

    def work(db: Connection) -> list[str]:
        kept = [
            name for name in ALWAYS_ALLOWED.get(db) if not any(fnmatchcase(name, word) for word in action)
        ]
        ALWAYS_ALLOWED.set(db, kept)
        return kept

    allowed = await dispatcher.database.write(work)
    return f"Always allowed: {listed(allowed)}." if allowed else "No action is always allowed."
