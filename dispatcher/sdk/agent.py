"""An agent: a name, its actions, and whatever else it brings."""

import inspect
import re
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass, field
from importlib.resources.abc import Traversable
from typing import TYPE_CHECKING, Any, TypeVar

from sqlalchemy import Column, Connection, Integer, MetaData, Table
from sqlalchemy.schema import SchemaItem

from dispatcher.sdk.accounts import SignInSource
from dispatcher.sdk.actions import Action, Call, Effect
from dispatcher.sdk.commands import Commands
from dispatcher.sdk.context import Context
from dispatcher.sdk.modes import Function, Mode, Prompt
from dispatcher.sdk.references import POINTING
from dispatcher.sdk.results import Directive, Outcome, Plan
from dispatcher.sdk.schema import ActionSpec

if TYPE_CHECKING:
    from alembic.operations import Operations

Local = TypeVar("Local", bound=Callable[[Any, Context, Connection], Outcome])
Outside = TypeVar("Outside", bound=Callable[[Any, Context], Awaitable[Plan | Directive]])
NameSource = Callable[[Connection], Iterable[str]]
Service = Callable[[Context], Awaitable[None]]
Family = Callable[[Connection], Sequence["Agent"]]
Closer = Callable[[], Awaitable[None]]


@dataclass(frozen=True)
class Handler:
    spec: ActionSpec
    model: type[Action]
    effect: Effect
    run: Callable[..., Any]
    local: bool


@dataclass(eq=False)
class Agent:
    """A dotted name, such as `code.code-debug`, makes a sub-agent."""

    name: str
    emoji: str
    description: str
    examples: str | Traversable = ""
    """Example phrases, or the file that holds them."""
    suggestions: Sequence[str] = ()
    """Requests to offer in an empty session. They must work with nothing set up."""
    migrations: Sequence[Callable[["Operations"], None]] = ()
    """A step for each change to the tables since their first release. Only ever append."""
    on_by_default: bool = True
    declarations: Sequence[Prompt | Mode] = ()
    """Its prompts, modes and flows."""
    needs: Callable[[], str] = str
    """Says which program or extra is missing, if any. The agent is off until it says nothing. Be quick."""

    handlers: dict[str, Handler] = field(default_factory=dict, init=False)
    commands: Commands = field(default_factory=Commands, init=False)
    """`@agent.commands.add("import")` makes `@NAME import`, whose function is given a `Context`."""
    metadata: MetaData = field(default_factory=MetaData, init=False)
    name_sources: dict[str, NameSource] = field(default_factory=dict, init=False)
    functions: dict[str, Function] = field(default_factory=dict, init=False)
    services: list[Service] = field(default_factory=list, init=False)
    sign_in_sources: list[SignInSource] = field(default_factory=list, init=False)
    families: list[Family] = field(default_factory=list, init=False)
    closers: list[Closer] = field(default_factory=list, init=False)
    triggers: list[tuple[re.Pattern[str], Call]] = field(default_factory=list, init=False)
    follow_ups: list[tuple[str, re.Pattern[str], Call]] = field(default_factory=list, init=False)

    def table(self, name: str, *columns: SchemaItem, undo: bool = True) -> Table:
        """A table with an `id` that is never reused. What a local handler does to it can be undone.

        Pass `undo=False` for bookkeeping that Undo must leave alone, such as what a server has seen.
        """
        key = Column("id", Integer, primary_key=True)
        full_name = f"{self.name}_{name}".replace(".", "_").replace("-", "_")
        return Table(full_name, self.metadata, key, *columns, sqlite_autoincrement=True, info={"undo": undo})

    def local(self, effect: Effect) -> Callable[[Local], Local]:
        """Register `handler(action, ctx, db) -> Outcome`, which touches nothing but the agent's tables.

        It runs off the event loop, in a transaction that is rolled back to show the card, and again for
        good on Accept. Undo needs no code.
        """
        return lambda run: self._register(run, effect, local=True, fallback=False)

    def outside(self, effect: Effect, *, fallback: bool = False) -> Callable[[Outside], Outside]:
        """Register `async handler(action, ctx) -> Plan`. It only looks; the plan's `run` acts."""
        return lambda run: self._register(run, effect, local=False, fallback=fallback)

    def names(self, kind: str) -> Callable[[NameSource], NameSource]:
        """Register the source of the user's names of one kind. They are matched locally, never prompted."""
        return lambda source: self.name_sources.setdefault(kind, source)

    def sign_ins(self, source: SignInSource) -> SignInSource:
        """Register `source(db)`, which lists the secrets in use, for `rote doctor` and `rote backup`."""
        self.sign_in_sources.append(source)
        return source

    def service(self, run: Service) -> Service:
        """Register background work. It runs in the window's process alone, for as long as that lives."""
        self.services.append(run)
        return run

    def family(self, members: Family) -> Family:
        """Register `members(db)`, which makes sub-agents, named `NAME.x`, from this agent's tables.

        Every process calls it, off the event loop, at the start and whenever this agent's data changes.
        The members have actions and phrases. They have no tables, and share this agent's store.
        """
        self.families.append(members)
        return members

    def on_close(self, close: Closer) -> Closer:
        """Register `async close()`, awaited as Rote closes, once its turns and services have stopped."""
        self.closers.append(close)
        return close

    def function(self, run: Function) -> Function:
        """Register `async function(ctx)` under its own name, for templates and steps to call."""
        return self.functions.setdefault(run.__name__, run)

    def add_action(
        self,
        action: type[Action],
        effect: Effect,
        run: Callable[..., Any],
        *,
        local: bool = False,
        fallback: bool = False,
    ) -> str:
        """What `local` and `outside` do, for an action that is made at run time. Returns its full name."""
        name = self._name_of(action)
        self.handlers[name] = Handler(ActionSpec.of(name, action, fallback), action, effect, run, local)
        return name

    def trigger(self, pattern: str, action: type[Action]) -> None:
        """Claim each input that the pattern matches whole, in any case. Named groups fill parameters."""
        self.triggers.append((re.compile(pattern, re.IGNORECASE), self.call(action)))

    def follow_up(self, kind: str, pattern: str, action: type[Action]) -> None:
        """A trigger that holds only while the last result shows this kind of thing, and its words resolve.

        Only that result can say whose "cancel it" is. `{it}` in the pattern also takes "the second one".
        """
        polite = rf"(?:(?:please|can you|actually|ok|now),? )*(?:{pattern})(?:,? please)?[.!?]*"
        whole = re.compile(polite.replace("{it}", POINTING), re.IGNORECASE)
        self.follow_ups.append((kind, whole, self.call(action)))

    def call(self, action: type[Action], **words: Any) -> Call:
        """A call of one of this agent's actions, for a button or a row."""
        return Call(action=self._name_of(action), parameters=words)

    def _name_of(self, action: type[Action]) -> str:
        return f"{self.name}.{action.__name__[0].lower()}{action.__name__[1:]}"

    def _register(self, run: Any, effect: Effect, *, local: bool, fallback: bool) -> Any:
        model = next(iter(inspect.signature(run, eval_str=True).parameters.values())).annotation
        self.add_action(model, effect, run, local=local, fallback=fallback)
        return run
