"""The servers, and each tool as it is offered and as it was approved."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from itertools import count
from typing import Any

from sqlalchemy import JSON, Column, Connection, ForeignKey, Text, delete, insert, select, update

from agents.mcp.launch import Launch
from dispatcher.sdk import Action, Agent, Effect, Problem, action_from_schema

Definition = dict[str, Any]
"""A tool's "description" and "schema". One that is too large to keep has neither."""
Listing = Mapping[str, Definition]

agent = Agent("mcp", "🔌", "Tools from MCP servers")

servers = agent.table(
    "servers",
    Column("name", Text, nullable=False, unique=True),
    Column("launch", JSON, nullable=False),
    undo=False,
)
tools = agent.table(
    "tools",
    Column("server", ForeignKey(servers.c.id, ondelete="CASCADE"), nullable=False),
    Column("name", Text, nullable=False),
    Column("action", Text, nullable=False),
    Column("offered", JSON(none_as_null=True)),
    Column("approved", JSON(none_as_null=True)),
    Column("effect", Text, nullable=False, default=Effect.FINAL),
    undo=False,
)


@dataclass(frozen=True)
class Tool:
    id: int
    name: str
    action: str
    """Kept from first sight, so that what was learned for one tool never passes to its near namesake."""
    offered: Definition | None
    approved: Definition | None
    effect: Effect

    @property
    def waiting(self) -> bool:
        return self.offered is not None and self.offered != self.approved

    def as_action(self, definition: Definition | None) -> type[Action]:
        if not definition:
            raise Problem("Its definition is too large.")
        return action_from_schema(self.action, definition["description"], definition["schema"])


@dataclass(frozen=True)
class Server:
    id: int
    name: str
    launch: Launch
    tools: list[Tool]

    def tool(self, name: str) -> Tool:
        if found := [t for t in self.tools if t.name == name] or [t for t in self.tools if t.action == name]:
            return found[0]
        raise Problem(f"{self.name} has no tool “{name}”. @mcp list {self.name} shows its tools.")


def all_servers(db: Connection) -> list[Server]:
    def tools_of(server: int) -> list[Tool]:
        rows = db.execute(select(tools).where(tools.c.server == server).order_by(tools.c.id))
        return [Tool(r.id, r.name, r.action, r.offered, r.approved, Effect(r.effect)) for r in rows]

    rows = db.execute(select(servers).order_by(servers.c.name)).all()
    return [Server(row.id, row.name, Launch(**row.launch), tools_of(row.id)) for row in rows]


def names(db: Connection) -> list[str]:
    return list(db.scalars(select(servers.c.name).order_by(servers.c.name)))


def find(name: str, db: Connection) -> Server:
    for server in all_servers(db):
        if server.name == name.lower().removeprefix("mcp."):
            return server
    raise Problem(f"There is no MCP server “{name}”. @mcp list shows them.")


def save(name: str, launch: Launch, db: Connection) -> None:
    """Approvals last through a change of secrets, but not of what is run."""
    if db.scalar(select(servers.c.launch).where(servers.c.name == name)) != asdict(launch):
        remove(name, db)
        db.execute(insert(servers).values(name=name, launch=asdict(launch)))


def remove(name: str, db: Connection) -> None:
    db.execute(delete(servers).where(servers.c.name == name))


def note_offered(name: str, listing: Listing, db: Connection) -> None:
    server = find(name, db)
    for tool in server.tools:
        change(tool, db, offered=listing.get(tool.name))
    known, taken = {tool.name for tool in server.tools}, {tool.action.lower() for tool in server.tools}
    for new in (new for new in listing if new not in known):
        stem = action_from_schema(new[:56], "", {}).__name__
        action = next(a for n in count(1) if (a := f"{stem}_{n}" if n > 1 else stem).lower() not in taken)
        taken.add(action.lower())
        db.execute(insert(tools).values(server=server.id, name=new, action=action, offered=listing[new]))
    db.execute(delete(tools).where(tools.c.offered.is_(None), tools.c.approved.is_(None)))


def change(tool: Tool, db: Connection, **values: object) -> None:
    db.execute(update(tools).where(tools.c.id == tool.id).values(**values))
