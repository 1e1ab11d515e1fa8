"""The installed agents: loading them, which are on, and the names that they know."""

import asyncio
import logging
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import entry_points
from typing import TypeVar

from sqlalchemy import Connection, Table, select, update

from dispatcher.sdk import Agent, Problem, fold
from dispatcher.sdk.agent import Handler
from dispatcher.sdk.memory import memories
from dispatcher.settings import SessionSettings
from dispatcher.storage import migrate
from dispatcher.storage.database import Database
from dispatcher.storage.tables import agent_state

T = TypeVar("T")
Sync = Callable[[], Awaitable[None]]
log = logging.getLogger("rote.agents")


@dataclass(frozen=True)
class AgentState:
    name: str
    emoji: str
    description: str
    translates: bool
    acts: bool
    working: bool
    error: str = ""
    needs: str = ""


def mark_written(db: Connection, agent: str) -> None:
    """A sub-agent's write counts as its parent's too, for it may have no tables but its parent's."""
    written = agent_state.c.name.in_([agent, agent.rpartition(".")[0]])
    db.execute(update(agent_state).where(written).values(revision=agent_state.c.revision + 1))


def revisions(db: Connection) -> dict[str, int]:
    return {row.name: row.revision for row in db.execute(select(agent_state))}


class AgentStore:
    """The SDK's `Store`, for one agent."""

    def __init__(self, database: Database, agent: str, after_write: Sync | None = None) -> None:
        self._database, self.agent, self._after_write = database, agent, after_write
        self._waiters: list[asyncio.Event] = []
        self._writes = 0
        self._seen = 0

    async def read(self, work: Callable[[Connection], T]) -> T:
        return await self._database.read(work)

    async def write(self, work: Callable[[Connection], T]) -> T:
        def marked(db: Connection) -> T:
            mark_written(db, self.agent)
            return work(db)

        result = await self._database.write(marked)
        self.wake()
        if self._after_write:
            await self._after_write()
        return result

    async def changed(self, within: float | None = None) -> bool:
        if self._seen == self._writes:
            self._waiters.append(written := asyncio.Event())
            try:
                with suppress(TimeoutError):
                    await asyncio.wait_for(written.wait(), within)
            finally:
                self._waiters.remove(written)
            self._seen = self._writes
            return written.is_set()
        self._seen = self._writes
        return True

    def wake(self) -> None:
        self._writes += 1
        for waiter in self._waiters:
            waiter.set()


class Roster:
    def __init__(self, database: Database, on_change: Callable[[], None], sync: Sync) -> None:
        self._database, self._on_change, self._sync = database, on_change, sync
        self.loaded: dict[str, Agent] = {}
        self.errors: dict[str, str] = {}
        self.needs: dict[str, str] = {}
        self.handlers: dict[str, Handler] = {}
        self.phrases: dict[str, str] = {}
        self.attached: dict[str, str] = {}
        """The phrases of the agents that were made at run time."""
        self.stores: dict[str, AgentStore] = {}
        self.settings = SessionSettings()
        self._revisions: dict[str, int] = {}
        self._names: dict[str, dict[str, frozenset[str]]] = {}
        self._working: Counter[str] = Counter()
        self._members: dict[str, list[str]] = {}
        self._gathered_at: dict[str, int | None] = {}
        """By the head of a family: the revision of its data that its members were made from."""

    async def load(self, extra: Sequence[Agent] = ()) -> None:
        """One agent's failure is recorded in `errors`, and stops no other."""
        sources = {point.name: point.load for point in entry_points(group="rote.agents")}
        sources |= {agent.name: partial(lambda agent: agent, agent) for agent in extra}
        versions = await self._database.read(migrate.agent_versions)
        for name, source in sources.items():
            try:
                agent, phrases = await asyncio.to_thread(_import, source)
                self.needs[agent.name] = agent.needs()
                if (stored := versions.get(agent.name)) != len(agent.migrations):
                    backup = None if stored is None else f"{agent.name}-{stored}"
                    await self._database.migrate(partial(migrate.upgrade_agent, agent=agent), backup)
            except Exception as error:
                log.debug("%s failed to load", name, exc_info=True)
                self.errors[name] = f"The {name} agent did not load: {error}"
            else:
                self.loaded[agent.name], self.phrases[agent.name] = agent, phrases
                self.handlers |= agent.handlers
                after_write = self._sync if agent.families else None
                self.stores[agent.name] = AgentStore(self._database, agent.name, after_write)

    async def gather_families(self, latest: dict[str, int]) -> bool:
        """Remake each family whose head's data has changed. True if any member came, went or was remade."""
        changed = False
        for head in [agent for agent in self.loaded.values() if agent.families]:
            if self._gathered_at.get(head.name, -1) == latest.get(head.name):
                continue
            try:
                members = await self._database.read(partial(self._family_of, head))
            except Exception as error:
                self.report(head.name, error)
                members = []
            former = self._members.get(head.name, [])
            for name in former:
                self.detach(name)
            for member in members:
                self.attach(member, "")
                self.stores[member.name] = self.stores[head.name]
            self._members[head.name] = [member.name for member in members]
            self._gathered_at[head.name] = latest.get(head.name)
            changed |= bool(former or members)
        return changed

    async def close(self) -> None:
        """One agent's failure to close keeps no other open."""
        closing = [close() for agent in self.loaded.values() for close in agent.closers]
        for outcome in await asyncio.gather(*closing, return_exceptions=True):
            if isinstance(outcome, BaseException):
                log.warning("An agent failed to close: %r", outcome)

    def attach(self, agent: Agent, error: str) -> None:
        """Add an agent that was made at run time and has no tables, in place of its namesake."""
        self.detach(agent.name)
        self.loaded[agent.name], self.attached[agent.name] = agent, str(agent.examples)
        self.handlers |= agent.handlers
        self.stores[agent.name] = AgentStore(self._database, agent.name)
        self.errors |= {agent.name: error} if error else {}

    def detach(self, name: str) -> None:
        self.attached.pop(name, None)
        self.errors.pop(name, None)
        if agent := self.loaded.pop(name, None):
            self.handlers = {
                action: handler for action, handler in self.handlers.items() if action not in agent.handlers
            }

    @property
    def undoable_tables(self) -> list[Table]:
        return [memories] + [
            t for agent in self.loaded.values() for t in agent.metadata.tables.values() if t.info.get("undo")
        ]

    def translates(self, name: str) -> bool:
        return self._is_on(name, self.settings.translators)

    def acts(self, name: str) -> bool:
        return self._is_on(name, self.settings.actions)

    def lacks(self, name: str) -> str:
        """What must be installed before this agent can be on."""
        return name and (self.needs.get(name) or self.lacks(name.rpartition(".")[0]))

    def allowed(self) -> frozenset[str]:
        """The actions that a request may be translated into."""
        return frozenset(
            action
            for name, agent in self.loaded.items()
            if self.translates(name)
            for action in agent.handlers
        )

    def handler(self, action: str) -> Handler:
        if action not in self.handlers:
            raise Problem(
                self.errors.get(action.rpartition(".")[0], f"No installed agent has the action {action}.")
            )
        return self.handlers[action]

    def states(self) -> list[AgentState]:
        return [
            AgentState(
                name,
                agent.emoji,
                agent.description,
                self.translates(name),
                self.acts(name),
                self._working[name] > 0,
                self.errors.get(name, ""),
                self.lacks(name),
            )
            for name, agent in self.loaded.items()
            if agent.handlers or name in self.errors
        ] + [
            AgentState(name, "⚠️", "", False, False, False, error)
            for name, error in self.errors.items()
            if name not in self.loaded
        ]

    def suggestions(self) -> list[str]:
        return [
            text for name, agent in self.loaded.items() if self.translates(name) for text in agent.suggestions
        ]

    def notice_writes(self, latest: dict[str, int]) -> None:
        """Wake the agents whose data has changed, here or in another process."""
        for name, store in self.stores.items():
            if self._revisions.get(store.agent) != latest.get(store.agent):
                self._names.pop(name, None)
                store.wake()
        self._revisions = latest

    async def names(self) -> dict[str, frozenset[str]]:
        merged: dict[str, frozenset[str]] = {}
        for name, agent in list(self.loaded.items()):
            known = self._names.get(name)
            if known is None:
                known = self._names[name] = await self._read_names(agent) if agent.name_sources else {}
            merged |= {
                kind: names | merged[kind] if kind in merged else names for kind, names in known.items()
            }
        return merged

    def report(self, name: str, error: Exception) -> None:
        log.debug("%s failed", name, exc_info=error)
        self.errors[name] = f"The {name} agent failed: {error}"
        self._on_change()

    @contextmanager
    def working(self, names: Sequence[str]) -> Iterator[None]:
        self._working.update(names)
        self._on_change()
        try:
            yield
        finally:
            self._working.subtract(names)
            self._on_change()

    def _family_of(self, head: Agent, db: Connection) -> list[Agent]:
        members = [member for family in head.families for member in family(db)]
        for member in members:
            if member.name.rpartition(".")[0] != head.name or member.name in self.phrases:
                raise ValueError(f"{member.name} is not a free name for a sub-agent of {head.name}.")
        return members

    async def _read_names(self, agent: Agent) -> dict[str, frozenset[str]]:
        try:
            return await self._database.read(
                lambda db: {
                    kind: frozenset(map(fold, source(db))) for kind, source in agent.name_sources.items()
                }
            )
        except Exception as error:
            self.report(agent.name, error)
            return {}

    def _is_on(self, name: str, switches: dict[str, bool]) -> bool:
        parent = name.rpartition(".")[0]
        if self.needs.get(name) or (parent in self.loaded and not self._is_on(parent, switches)):
            return False
        return switches.get(name, self.loaded[name].on_by_default)


def _import(source: Callable[[], object]) -> tuple[Agent, str]:
    agent = source()
    if not isinstance(agent, Agent):
        raise TypeError("its entry point is not an Agent")
    examples = agent.examples
    return agent, examples if isinstance(examples, str) else examples.read_text(encoding="utf-8")
