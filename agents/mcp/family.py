"""Approved tools as actions. They are made from what is stored, so the start connects to nothing."""

import json
from functools import partial
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from agents.mcp import store
from agents.mcp.secrecy import access_to
from agents.mcp.store import Listing, Server, Tool, agent
from agents.mcp.worker import worker
from dispatcher.sdk import Action, Agent, Button, Card, Context, Effect, Plan, Problem, Result, arguments_of

if TYPE_CHECKING:
    from agents.mcp.link import Link

agent.on_close(worker.close)


@agent.family
def members(db: Connection) -> list[Agent]:
    """A changed tool stays, with its approved description, so that asking for it says why it stopped."""
    found = []
    for server in store.all_servers(db):
        member = Agent(f"mcp.{server.name}", agent.emoji, f"Tools from the MCP server {server.name}")
        for tool in server.tools:
            if tool.approved and tool.offered is not None:
                action = tool.as_action(tool.approved)
                member.add_action(action, tool.effect, partial(_plan, server, tool))
                member.trigger(f"run {tool.action.replace('_', '[ _]')} on {server.name}", action)
        found += [member] if member.handlers else []
    return found


@agent.service
async def stop_removed_servers(ctx: Context) -> None:
    """Another process may have removed one that this process started."""
    while await ctx.store.changed():
        await worker.keep_only(await ctx.store.read(store.names))


async def look(ctx: Context, server: Server) -> tuple["Link", Listing]:
    """Connect if need be, and note what the server offers now."""
    link, listing = await worker.tools(await access_to(ctx, server.name, server.launch))
    if listing != {tool.name: tool.offered for tool in server.tools if tool.offered is not None}:
        await ctx.store.write(partial(store.note_offered, server.name, listing))
    return link, listing


def review(server: Server) -> Button:
    return Button(label=f"Review the tools of {server.name}", input=f"@mcp approve {server.name}")


def legible(value: object) -> str:
    """JSON for a card, with the characters that can't be seen spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in json.dumps(value, ensure_ascii=False))


def _changed(server: Server, tool: Tool) -> Problem:
    text = f"{tool.name} has changed since you approved it, so it is stopped."
    return Problem(f"{text} @mcp approve {server.name} shows it as it is now.", [review(server)])


async def _plan(server: Server, tool: Tool, action: Action, ctx: Context) -> Plan:
    if tool.waiting:
        raise _changed(server, tool)
    arguments = arguments_of(action)

    async def run() -> Result:
        # Before every call, since a server need not announce a change.
        link, listing = await look(ctx, server)
        if tool.name not in listing:
            raise Problem(f"The server {server.name} no longer offers {tool.name}.")
        if listing[tool.name] != tool.approved:
            raise _changed(server, tool)
        try:
            said = await worker.call(link, tool.name, arguments)
        except Problem as problem:
            if link.open or tool.effect is not Effect.FINAL:
                raise
            raise Problem(
                f"{problem.text}\nIt may have gone through, so check before you ask again."
            ) from None
        return Result(text=said.reveal())

    details = [f"{name}: {legible(value)}" for name, value in arguments.items()]
    return Plan(Card(text=f"Run {tool.name} on {server.name}", details=details, target=str(tool.id)), run)
