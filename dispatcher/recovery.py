"""Settles the turns that a crash or a failed write left open. Nothing is run again."""

import logging

from sqlalchemy import Connection

from dispatcher.events import Events, TurnChanged
from dispatcher.failures import stopped
from dispatcher.sdk import Problem
from dispatcher.storage import transcript
from dispatcher.storage.database import Database
from dispatcher.turns import Turn

log = logging.getLogger("rote.turns")


class Recovery:
    def __init__(self, database: Database, events: Events) -> None:
        self._database, self._events = database, events
        self._held: dict[int, Turn] = {}

    async def save_or_hold(self, turn: Turn) -> None:
        """Show how a turn ended even if that can't be stored yet: its mail may have been sent."""
        try:
            await self._database.write(lambda db: transcript.save(db, turn))
        except Problem as problem:
            log.debug("turn %d is held: %s", turn.id, problem)
            self._held[turn.id] = turn.model_copy(deep=True)
        self._events.emit(TurnChanged(turn.model_copy(deep=True)))

    async def settle(self) -> None:
        """Store the held turns, and stop those whose process is gone."""
        orphans, held = await self._database.read(self._orphans), dict(self._held)
        if orphans or held:
            for turn in await self._database.write(lambda db: self._store(db, held)):
                self._events.emit(TurnChanged(turn, elsewhere=True))
            self._held = {key: turn for key, turn in self._held.items() if key not in held}

    def _store(self, db: Connection, held: dict[int, Turn]) -> list[Turn]:
        turns = [held[turn.id] for turn, _ in transcript.unsettled(db) if turn.id in held]
        turns += [stopped(turn, "Rote closed before this finished.") for turn in self._orphans(db)]
        for turn in turns:
            transcript.save(db, turn)
        return turns

    def _orphans(self, db: Connection) -> list[Turn]:
        presence = self._database.presence
        others = [(turn, process) for turn, process in transcript.unsettled(db) if process != presence.name]
        living = presence.living() if others else set()
        return [turn for turn, process in others if process not in living]
