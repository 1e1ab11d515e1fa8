"""`@session`."""

from pathlib import Path

from dispatcher.cache.stores import SHARED, Store
from dispatcher.commands.switches import on_off
from dispatcher.core import Dispatcher
from dispatcher.sdk import (
    Answer,
    Button,
    Card,
    Plan,
    Problem,
    Rest,
    Result,
    Row,
    counted,
    export,
)
from dispatcher.sdk.commands import Commands
from dispatcher.settings import SessionSettings

commands = Commands()


async def _names(dispatcher: Dispatcher) -> list[str]:
    return [session.name for session in await dispatcher.sessions.all()]


@commands.add("session new")
async def new(dispatcher: Dispatcher) -> Answer:
    """Start a session, named for today."""
    await dispatcher.sessions.new()
    return f"Started session {dispatcher.session.name}."


@commands.add("session open", complete=_names)
async def open_session(dispatcher: Dispatcher, name: Rest | None = None) -> Answer:
    """Open a session; with no name, the one used before this."""
    others = [other for other in await _names(dispatcher) if other != dispatcher.session.name]
    if not (name or others):
        raise Problem("There is no other session.")
    await dispatcher.sessions.open(name.strip('"') if name else others[0])
    return f"Opened session {dispatcher.session.name}."


@commands.add("session list")
async def list_sessions(dispatcher: Dispatcher) -> Answer:
    """List the sessions, the latest first."""
    rows = [
        Row(
            title=session.name + " (current)" * (session.id == dispatcher.session.id),
            detail=f"{counted(session.turns, 'message')}, {session.updated:%d %b %Y, %H:%M}",
        )
        for session in await dispatcher.sessions.all()
    ]
    return Result(text=f"{counted(len(rows), 'session')}:", rows=rows)


@commands.add("session info")
async def info(dispatcher: Dispatcher) -> Answer:
    """Show this session's settings and store."""

    def described(value: object) -> str:
        if isinstance(value, tuple):
            return ", ".join(value) or "none"
        if isinstance(value, dict):
            return ", ".join(f"{name} {on_off(on)}" for name, on in value.items()) or "the defaults"
        return on_off(bool(value)) if value is None or isinstance(value, bool) else str(value)

    rows = [Row(lead=name, title=described(value)) for name, value in dispatcher.session.settings]
    return Result(text=f"Session {dispatcher.session.name}, in profile {dispatcher.profile.name}:", rows=rows)


@commands.add("session rename")
async def rename(dispatcher: Dispatcher, name: Rest) -> Answer:
    """Rename this session."""
    await dispatcher.sessions.rename(dispatcher.session.name, name.strip('"'))
    return f"This session is now {dispatcher.session.name}."


@commands.add("session export")
async def export_session(dispatcher: Dispatcher, file: Path) -> Answer | Plan:
    """Write this session's transcript to a .md or .json file."""

    async def run() -> Answer:
        await dispatcher.sessions.export(dispatcher.session.name, file)
        return f"Wrote {file}."

    return await export(file, run)


@commands.add("session reset")
async def reset(dispatcher: Dispatcher) -> Answer:
    """Put this session's settings back to the defaults. Its transcript stays."""
    await dispatcher.configure(**SessionSettings().model_dump())
    return "This session's settings are back to the defaults."


@commands.add("session clear")
async def clear(dispatcher: Dispatcher, *, shared: bool = False) -> Plan:
    """Delete this session's transcript, memory and own stores. With -s, empty the shared store too."""
    session = dispatcher.session
    others = {
        name for s in await dispatcher.sessions.all() if s.id != session.id for name in s.settings.stores_used
    }
    sizes = await dispatcher.database.read(Store.sizes)
    stores = [name for name in session.settings.stores_used if name not in others] + [SHARED] * shared

    async def run() -> Answer:
        await dispatcher.sessions.clear(session.id)
        for name in stores:
            await dispatcher.configure(store=name)
            await dispatcher.learner.clear()
        await dispatcher.configure(store=session.settings.store)
        if shared or not sizes[SHARED]:
            return "Cleared."
        return Result(
            text=f"Cleared. The shared store still holds {counted(sizes[SHARED], 'learned request')}.",
            buttons=[Button(label="Clear that too", input="@session clear -s")],
        )

    details = [f"the store “{name}”, with {counted(sizes.get(name, 0), 'example')}" for name in stores]
    return Plan(
        Card(text=f"Clear session {session.name}", details=["its transcript", "its memory", *details]), run
    )


@commands.add("session delete", complete=_names)
async def delete(dispatcher: Dispatcher, name: Rest | None = None, *, all: bool = False) -> Plan:
    """Delete a session: this one if none is named, or with -a every one. Lists, events and the like stay."""
    if name and all:
        raise Problem("Give a name, or -a for every session, but not both.")
    existing = await _names(dispatcher)
    names = sorted(existing) if all else [name.strip('"') if name else dispatcher.session.name]
    if names[0] not in existing:
        raise Problem(f"There is no session named “{names[0]}”. @session list shows them.")

    async def run() -> Answer:
        where = "a new one," if dispatcher.session.name in names else "session"
        await dispatcher.sessions.delete(*names)
        return f"Deleted {counted(len(names), 'session')}. You are in {where} {dispatcher.session.name}."

    return Plan(Card(text=f"Delete {counted(len(names), 'session')} for good", details=names), run)


@commands.add("session history")
async def history(dispatcher: Dispatcher, on: bool) -> Answer:
    """Choose whether earlier turns go to the model."""
    await dispatcher.configure(history=on)
    return f"History is {on_off(on)}."
