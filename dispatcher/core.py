"""The dispatcher: opens a profile, holds its parts together, and is all that a front end talks to."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from datetime import datetime
from typing import Any

from dispatcher import roster, sessions
from dispatcher.cache.learner import Learner
from dispatcher.commands.registry import Registry
from dispatcher.contexts import Contexts
from dispatcher.conversation.library import Library
from dispatcher.conversation.modes import Modes
from dispatcher.conversation.skills.agent import Skills
from dispatcher.events import Events, Progressed, SessionChanged, StateChanged, TurnChanged
from dispatcher.exchange import Exchange
from dispatcher.models.install import install_embedding_when_online
from dispatcher.models.service import Models
from dispatcher.profile import Profile
from dispatcher.request_log import ADDRESS, RequestLog
from dispatcher.routing import Router
from dispatcher.sdk import Agent, Host
from dispatcher.sdk.agent import Service
from dispatcher.sdk.schema import ActionSpec
from dispatcher.secrets import Keyring
from dispatcher.storage import transcript
from dispatcher.storage.database import Database
from dispatcher.system_clock import system_clock
from dispatcher.turns import Turn

log = logging.getLogger("rote.turns")

SERVICE_RETRY_SECONDS = 30


class Dispatcher:
    session: sessions.Session
    learner: Learner

    def __init__(
        self, profile: Profile, database: Database, host: Host, clock: Callable[[], datetime]
    ) -> None:
        self.profile, self.database, self.host, self.clock = profile, database, host, clock
        self._loop = asyncio.get_running_loop()
        self._closing = AsyncExitStack()
        self._services: list[asyncio.Task[None]] = []
        self._syncing = asyncio.Lock()
        self.events = Events()
        self.secrets = Keyring(profile)
        self.agents = roster.Roster(database, self._state_changed, self.sync)
        self.specs: dict[str, ActionSpec] = {}
        self.transcript = transcript.Transcript(database)
        self.sessions = sessions.Sessions(database, clock, self._sessions_changed)
        self.models = Models(database, self.secrets, self.progress)
        self.commands = Registry(self)
        self.contexts = Contexts(self)
        self.library = Library(profile.folder)
        self.modes = Modes(self)
        self.skills = Skills(self)
        self.router = Router(self)
        self.request_log = RequestLog(self.secrets)
        self.events.subscribe(self.request_log.on_event)

        exchange = self._exchange = Exchange(self)
        self.submit, self.translate, self.propose = exchange.submit, exchange.translate, exchange.propose
        self.accept, self.reject, self.edit = exchange.accept, exchange.reject, exchange.edit
        self.answer, self.retry, self.cancel = exchange.answer, exchange.retry, exchange.cancel
        self.undo, self.disown = exchange.undo, exchange.disown
        self.press, self.tick = exchange.press, exchange.tick

    @classmethod
    async def open(
        cls,
        profile: Profile,
        host: Host,
        clock: Callable[[], datetime] | None = None,
        resident: bool = False,
        agents: Sequence[Agent] = (),
    ) -> "Dispatcher":
        """`resident` is for the window's process, which runs services. `agents` join the installed ones."""
        self = cls(profile, await Database.open(profile.database), host, clock or system_clock)
        self._closing.push_async_callback(self.database.close)
        try:
            await self._start(agents, resident)
        except BaseException:
            await self.close()
            raise
        return self

    async def _start(self, agents: Sequence[Agent], resident: bool) -> None:
        await self.agents.load(agents)
        self._closing.push_async_callback(self.agents.close)
        self.specs |= {name: handler.spec for name, handler in self.agents.handlers.items()}
        await asyncio.to_thread(self.commands.load)
        self.session = await self.sessions.ensure()
        self.agents.settings = self.session.settings
        await self.models.start()
        self._closing.push_async_callback(self.models.close)
        self.learner = Learner(
            self.database, self.models, self.specs, self.agents.phrases, self._state_changed, self.progress
        )
        self._closing.push_async_callback(self.learner.close)
        # Run-time agents join here: the built-in judge must not depend on them, nor the store load twice.
        await self._gather_families(await self.database.read(roster.revisions))
        await self.modes.refresh()
        await self.skills.refresh()
        await self.learner.start(self.session.settings)
        await self._exchange.recover()
        await self.sync()
        self._closing.push_async_callback(self.request_log.close)
        self._closing.push_async_callback(self._stop_work)
        if resident:
            self.start_services()
            self._services.append(asyncio.create_task(install_embedding_when_online(self.progress)))

    async def close(self) -> None:
        await self._closing.aclose()

    def start_services(self) -> None:
        for name, agent in self.agents.loaded.items():
            self._services += [asyncio.create_task(self._serve(name, service)) for service in agent.services]

    async def attach(self, agent: Agent, error: str = "") -> None:
        """Add or replace an agent that is made at run time, and perhaps say what is amiss with it."""
        self.agents.attach(agent, error)
        await self._actions_changed()

    async def detach(self, name: str) -> None:
        self.agents.detach(name)
        await self._actions_changed()

    async def _gather_families(self, revisions: dict[str, int]) -> None:
        if await self.agents.gather_families(revisions):
            await self._actions_changed()

    async def _actions_changed(self) -> None:
        for action in self.specs.keys() - self.agents.handlers.keys():
            del self.specs[action]
        self.specs |= {name: handler.spec for name, handler in self.agents.handlers.items()}
        await self.learner.extend(dict(self.agents.attached))
        self._state_changed()

    async def sync(self) -> None:
        """Catch up with the database, which other processes write too."""
        async with self._syncing:
            session, revisions, self.request_log.address = await self.database.read(
                lambda db: (sessions.current(db), roster.revisions(db), ADDRESS.get(db))
            )
            self.agents.notice_writes(revisions)
            await self._gather_families(revisions)
            before, self.session = self.session, session or await self.sessions.ensure()
            if before.settings != self.session.settings:
                self.agents.settings = self.session.settings
                await self.learner.start(self.session.settings)
                self._state_changed()
            was, now = before.conversation.top, self.session.conversation.top
            if (was.mode, was.step) != (now.mode, now.step):
                self._state_changed()
            if before.id != self.session.id:
                self.events.emit(SessionChanged())

    async def outside_change(self) -> None:
        """Another process has written: wake the services, and show its turns."""
        await self.sync()
        for turn in await self.transcript.page(self.session.id, limit=5):
            if turn.surface == "terminal":
                self.events.emit(TurnChanged(turn, elsewhere=True))
        self._state_changed()

    async def configure(self, **settings: Any) -> None:
        await self.sessions.configure(settings)
        await self.sync()

    async def switch(self, agent: str, *, translates: bool | None = None, acts: bool | None = None) -> None:
        settings = self.session.settings
        await self.configure(
            translators=settings.translators | ({} if translates is None else {agent: translates}),
            actions=settings.actions | ({} if acts is None else {agent: acts}),
        )

    async def complete(self, text: str) -> list[str]:
        """Whole lines that the text could become."""
        if text.lstrip().startswith("@"):
            return await self.commands.complete(text.lstrip())
        return await self.learner.complete(text, self.modes.allowed(), await self.agents.names())

    async def save(self, turn: Turn) -> Turn:
        await self.database.write(lambda db: transcript.save(db, turn))
        log.debug("turn %d is %s, from %s in %.1f ms", turn.id, turn.status, turn.source, turn.ms)
        self.events.emit(TurnChanged(turn.model_copy(deep=True)))
        return turn

    def progress(self, label: str, done: int, total: int) -> None:
        self._loop.call_soon_threadsafe(self.events.emit, Progressed(label, done, total))

    def _state_changed(self) -> None:
        self.events.emit(StateChanged())

    async def _sessions_changed(self) -> None:
        before = self.session.id
        await self.sync()
        if self.session.id == before:
            self.events.emit(SessionChanged())

    async def _serve(self, name: str, service: Service) -> None:
        while True:
            try:
                return await service(self.contexts.for_service(name))
            except Exception as error:
                self.agents.report(name, error)
                await asyncio.sleep(SERVICE_RETRY_SECONDS)
                self.agents.errors.pop(name, None)

    async def _stop_work(self) -> None:
        await self._exchange.cancel_all()
        for task in self._services:
            task.cancel()
        await asyncio.gather(*self._services, return_exceptions=True)
