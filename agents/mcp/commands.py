"""The @mcp commands. They are not actions, so no model can add a server or approve a tool."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from hashlib import sha256
from pathlib import Path
from typing import Literal

from sqlalchemy import Connection

from agents.mcp import secrecy, store
from agents.mcp.family import legible, look, review
from agents.mcp.launch import Entry, Launch, read_entries
from agents.mcp.store import Server, Tool, agent
from agents.mcp.worker import worker
from dispatcher.sdk import (
    Button,
    Card,
    Context,
    Effect,
    Form,
    FormField,
    Plan,
    Problem,
    Result,
    Row,
    counted,
    read_text,
)

_PASTE = Form(
    title="Add MCP servers",
    fields=[FormField(name="json", label="The mcpServers JSON", kind="secret")],
    note="Paste it as the server's instructions give it. It is hidden because it may hold keys.",
)


async def _names(ctx: Context) -> list[str]:
    return await ctx.store.read(store.names)


async def _find(ctx: Context, name: str) -> Server:
    return await ctx.store.read(partial(store.find, name))


@agent.commands.add("add", setup="MCP servers")
async def add(ctx: Context, file: Path | None = None) -> Plan | Result | str:
    """Add the servers in an mcpServers JSON file. With no FILE, paste the JSON into a form."""
    if file is None:
        # Accept runs a command again, which would ask for the form again. So the card is @mcp connect's.
        if (answers := await ctx.host.fill(_PASTE)) is None:
            return "Nothing was changed."
        pasted = read_entries(answers["json"])
        lines = await _save(ctx, pasted)
        lines += [f"Saved {entry.name}. @mcp connect {entry.name} starts it." for entry in pasted]
        buttons = [Button(label=f"Connect to {e.name}", input=f"@mcp connect {e.name}") for e in pasted]
        return Result(text="\n".join(lines), buttons=buttons)
    if '":' in ctx.request:
        raise Problem("Give the JSON in a file, or say @mcp add alone and paste it into the form.")
    entries = read_entries(await asyncio.to_thread(read_text, file))

    async def run() -> Result:
        advice = await _save(ctx, entries)
        return await _connect(ctx, [entry.name for entry in entries], advice)

    known = await _names(ctx)
    replaced = [f"This replaces the server {entry.name}." for entry in entries if entry.name in known]
    launches = {entry.name: entry.launch for entry in entries}
    card = _start_card(f"Add {counted(len(entries), 'MCP server')}", launches, replaced)
    # The card hides values, so it can't show that one has changed. A digest of them could be guessed at.
    written = (await asyncio.to_thread(file.stat)).st_mtime_ns
    return Plan(card.model_copy(update={"target": str(written)}), run)


@agent.commands.add("connect", complete=_names)
async def connect(ctx: Context, name: str) -> Plan:
    """Start a server, and fetch its list of tools afresh."""
    server = await _find(ctx, name)
    card = _start_card(f"Connect to {server.name}", {server.name: server.launch})
    return Plan(card, partial(_connect, ctx, [server.name]))


@agent.commands.add("approve", complete=_names)
async def approve(ctx: Context, name: str, *tools: str) -> Plan | str:
    """Read a server's new and changed tools, or just those named, and let a model see them."""
    server = await _find(ctx, name)
    waiting = [tool for tool in [*map(server.tool, tools)] or server.tools if tool.waiting]
    shown = await asyncio.to_thread(_as_shown, waiting)
    if not shown:
        return f"No tool of {server.name} is waiting. @mcp connect {server.name} fetches its list afresh."

    def write(db: Connection) -> None:
        for tool in waiting:
            if tool.name in shown:
                store.change(tool, db, approved=tool.offered, effect=Effect.FINAL)

    async def run() -> str:
        await ctx.store.write(write)
        hint = f"Each asks before it runs. @mcp effect {server.name} TOOL reads lets one run unasked."
        return f"Approved {counted(len(shown), 'tool')} of {server.name}. {hint}"

    card = Card(
        text=f"Approve {counted(len(shown), 'tool')} of {server.name}",
        details=[line for lines in shown.values() for line in lines],
        warnings=["The server wrote these words, and your model will read them. Look for instructions."],
        target=sha256(json.dumps([(tool.id, tool.offered) for tool in waiting]).encode()).hexdigest(),
    )
    return Plan(card, run)


@agent.commands.add("effect", complete=_names)
async def set_effect(ctx: Context, name: str, tool: str, effect: Literal["reads", "passing", "final"]) -> str:
    """Say that a tool only reads, or does nothing lasting. A learned request then runs it unasked."""
    server = await _find(ctx, name)
    found = server.tool(tool)
    if found.approved is None or found.waiting:
        raise Problem(f"Approve {found.name} first: @mcp approve {server.name}", [review(server)])
    await ctx.store.write(lambda db: store.change(found, db, effect=effect))
    return f"{found.name} {'always asks first' if effect == 'final' else 'runs unasked, once learned'}."


@agent.commands.add("list", complete=_names)
async def show(ctx: Context, name: str | None = None) -> Result | str:
    """List the servers, or one server's tools. It connects to nothing."""
    if name:
        server = await _find(ctx, name)
        rows = await asyncio.to_thread(lambda: [Row(title=t.name, detail=_standing(t)) for t in server.tools])
        return Result(text=f"{server.name}: {server.launch.described()}", rows=rows)
    servers = await ctx.store.read(store.all_servers)
    rows = [Row(title=s.name, detail=f"{_tally(s)}; {s.launch.described()}") for s in servers]
    return (
        Result(text=counted(len(rows), "MCP server"), rows=rows) if rows else "No servers. @mcp add adds one."
    )


@agent.commands.add("remove", complete=_names)
async def remove(ctx: Context, name: str) -> Plan:
    """Stop a server, and forget it with its tools and its secrets."""
    server = await _find(ctx, name)

    async def run() -> str:
        await secrecy.forget(ctx, server.name, server.launch)
        await ctx.store.write(partial(store.remove, server.name))
        await worker.keep_only(await _names(ctx))
        return f"Removed {server.name}."

    return Plan(f"Remove the MCP server {server.name}, its tools and its secrets", run)


def _start_card(text: str, launches: dict[str, Launch], warnings: Sequence[str] = ()) -> Card:
    warnings = [
        *warnings,
        *(
            f"The secrets of {name} would travel unencrypted."
            for name, x in launches.items()
            if x.exposes_secrets
        ),
    ]
    if any(launch.command for launch in launches.values()):
        warnings.append("A server's program can do all that you can. Run only one that you trust.")
    if any(launch.unseen for launch in launches.values()):
        warnings.append("What is in «» could be a secret, so it is not shown. Read it in the JSON.")
    details = [f"{name}: {launch.described()}" for name, launch in launches.items()]
    return Card(text=text, details=details, warnings=warnings)


async def _save(ctx: Context, entries: Sequence[Entry]) -> list[str]:
    """Returns any advice about the secrets."""
    former = {server.name: server.launch for server in await ctx.store.read(store.all_servers)}
    advice = []
    for entry in entries:
        if await secrecy.changes_target(ctx, entry):
            await ctx.store.write(partial(store.remove, entry.name))
        await secrecy.forget(ctx, entry.name, former.get(entry.name, Launch()))
        advice += await secrecy.keep(ctx, entry.name, entry.secrets)
        await ctx.store.write(partial(store.save, entry.name, entry.launch))
    return advice


async def _connect(ctx: Context, names: Sequence[str], advice: Sequence[str] = ()) -> Result:
    """One server's failure stops no other."""

    async def one(name: str) -> Server | str:
        try:
            await look(ctx, await _find(ctx, name))
        except Problem as problem:
            return f"{problem.text}\n@mcp connect {name} tries again."
        return await _find(ctx, name)

    outcomes = await asyncio.gather(*map(one, names))
    reached = [server for server in outcomes if isinstance(server, Server)]
    waiting = [server for server in reached if any(tool.waiting for tool in server.tools)]
    lines = [each if isinstance(each, str) else f"{each.name}: {_tally(each)}." for each in outcomes]
    lines += [f"To read and approve them: @mcp approve {server.name}" for server in waiting]
    if not reached:
        raise Problem("\n".join([*lines, *advice]))
    return Result(text="\n".join([*lines, *advice]), buttons=[*map(review, waiting)])


def _tally(server: Server) -> str:
    offered = [tool for tool in server.tools if tool.offered is not None]
    return f"{counted(len(offered), 'tool')}, {sum(not tool.waiting for tool in offered)} approved"


def _standing(tool: Tool) -> str:
    if tool.offered is None:
        return "no longer offered"
    if not tool.waiting:
        return tool.effect
    try:
        tool.as_action(tool.offered)
    except Problem as problem:
        return f"can't be used. {problem.text}"
    return "changed, and stopped" if tool.approved else "not approved"


def _as_shown(tools: Sequence[Tool]) -> dict[str, list[str]]:
    """For each tool that can be used, every word that a model would be shown."""
    shown = {}
    for tool in tools:
        with suppress(Problem):
            action = tool.as_action(tool.offered)
            lines = [f"{tool.name}{' (changed)' if tool.approved else ''}: {action.__doc__}"]
            for name, part in action.model_json_schema(by_alias=False)["properties"].items():
                shape = {k: v for k, v in part.items() if k not in ("title", "description") and v is not None}
                kind = shape["type"] if shape.keys() == {"type"} else legible(shape)
                lines.append(f"    {name} ({kind}) {part.get('description', '')}".rstrip())
            shown[tool.name] = lines
    return shown
