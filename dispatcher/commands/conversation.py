"""`@mode`, `@memory` and `@prompt`."""

from sqlalchemy import Connection

from dispatcher import forgetting
from dispatcher.core import Dispatcher
from dispatcher.events import SessionChanged
from dispatcher.sdk import Answer, Call, Problem, Rest, Result, Row, listed
from dispatcher.sdk.commands import Commands
from dispatcher.sdk.memory import Memory, split_name
from dispatcher.sdk.untrusted import shown
from dispatcher.turns import Turn

commands = Commands()


async def _modes(dispatcher: Dispatcher) -> list[str]:
    return ["home", "leave", *dispatcher.library.modes]


async def _prompts(dispatcher: Dispatcher) -> list[str]:
    return list(dispatcher.library.prompts)


@commands.add("mode", complete=_modes)
async def mode(dispatcher: Dispatcher, name: str | None = None, words: Rest | None = None) -> Answer | Call:
    """Enter a mode or flow, with the words as its first parameter. Bare, it lists them.

    `@mode leave` goes back to the one before, and `@mode home` all the way.
    """
    if name is None:
        return dispatcher.modes.home()
    if name == "leave":
        return await dispatcher.modes.leave()
    if name == "home":
        while dispatcher.session.conversation.top.mode:
            await dispatcher.modes.leave()
        return dispatcher.modes.home()
    for action, spec in dispatcher.specs.items():
        if action.lower() == f"mode.{name.lower()}":
            return Call(
                action=action, parameters=dict.fromkeys(list(spec.parameters)[:1] if words else [], words)
            )
    known = listed(list(dispatcher.library.modes))
    raise Problem("\n".join([f"There is no mode “{name}”. There are {known}.", *dispatcher.library.faults]))


@commands.add("memory")
async def show_memory(dispatcher: Dispatcher) -> Answer:
    """Show what is remembered about you and this conversation, and the model's history."""

    def read(db: Connection) -> list[Row]:
        memory = Memory(dispatcher.session.id)
        return [
            Row(lead=f"${scope}.{name}", title=shown(value))
            for scope in ("user", "conversation")
            for name, value in memory.all(db, scope).items()
        ]

    rows = await dispatcher.database.read(read)
    rows += [
        Row(group="$history", lead=m["role"], title=m["content"])
        for m in dispatcher.session.conversation.top.messages
    ]
    return Result(text="Memory:" if rows else "Nothing is remembered.", rows=rows)


def _lasting(name: str) -> str:
    if split_name(name)[0] == "temp":
        raise Problem(f"Start the name with user. or conversation., as in user.{split_name(name)[1]}.")
    return name.removeprefix("$")


@commands.add("memory set")
async def set_memory(dispatcher: Dispatcher, name: str, value: Rest) -> Answer:
    """Set a value such as `user.name` or `conversation.topic`."""
    await dispatcher.database.write(lambda db: Memory(dispatcher.session.id).set(db, _lasting(name), value))
    return f"${_lasting(name)} is {value}"


@commands.add("memory forget")
async def forget(dispatcher: Dispatcher, name: str) -> Answer:
    """Forget a value, or with `history` the model's history."""
    if name.removeprefix("$") == "history":
        await dispatcher.modes.change(lambda conversation: conversation.top.history.clear())
    elif not await dispatcher.database.write(
        lambda db: forgetting.forget(db, Memory(dispatcher.session.id), _lasting(name))
    ):
        raise Problem(f"Nothing is remembered as {name}.")
    dispatcher.events.emit(SessionChanged())
    return f"Forgot {name}."


@commands.add("prompt", complete=_prompts)
async def prompt(dispatcher: Dispatcher, name: str | None = None, input: Rest | None = None) -> Answer:
    """Complete one of your prompts, with the rest of the line as `$input`. Bare, it lists them."""
    library = dispatcher.library
    if name is None:
        known = f"Prompts: {listed(list(library.prompts))}." if library.prompts else "You have no prompts."
        return "\n".join(
            [f"{known} They are read from {dispatcher.profile.folder / 'prompts'}.", *library.faults]
        )
    turn = Turn(session=dispatcher.session.id, at=dispatcher.clock(), request=input or "")
    return Result(text=shown(await dispatcher.contexts.assistant(turn).complete(name)), markdown=True)
