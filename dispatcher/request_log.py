"""Sends request and timing records to a database that the user names, without ever holding up a turn."""

import asyncio
import logging
import ssl
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import (
    URL,
    Column,
    DateTime,
    Float,
    Integer,
    MetaData,
    NullPool,
    Table,
    Text,
    create_engine,
    make_url,
)
from sqlalchemy.exc import SQLAlchemyError

from dispatcher.events import Event, TurnChanged
from dispatcher.sdk import Problem, Setting
from dispatcher.sdk.storage import Secrets
from dispatcher.turns import Status

log = logging.getLogger("rote.log")

ADDRESS = Setting[str | None]("log_db", str | None, None)
PASSWORD = "log-db"
MAX_WAITING = 10_000
CONNECT_SECONDS = 3
RETRY_SECONDS = 30

records = Table(
    "rote_requests",
    MetaData(),
    Column("at", DateTime(timezone=True)),
    Column("turn", Integer),
    Column("request", Text),
    Column("status", Text),
    Column("source", Text),
    Column("actions", Text),
    Column("ms", Float),
    Column("tokens", Integer),
)


def parse(address: str) -> URL:
    try:
        url = make_url(address)
    except (SQLAlchemyError, ValueError):
        raise Problem("That is not a database URL, such as postgresql://user@host/name.") from None
    return url.set(drivername="postgresql+pg8000") if url.drivername in ("postgres", "postgresql") else url


def send(url: URL, rows: Sequence[dict[str, Any]]) -> None:
    """Blocking. With no rows, it checks the address."""
    limits: dict[str, object] = {}
    if url.drivername.endswith("pg8000"):
        # pg8000 has no sslmode. It takes a context, or True to encrypt without verifying.
        mode = str(url.query.get("sslmode"))
        verified = ssl.create_default_context() if mode.startswith("verify") else None
        limits = {
            "timeout": CONNECT_SECONDS,
            "ssl_context": {"require": True, "disable": False}.get(mode, verified),
        }
        url = url.difference_update_query(["sslmode"])
    try:
        with create_engine(url, poolclass=NullPool, connect_args=limits, hide_parameters=True).begin() as db:
            records.create(db, checkfirst=True)
            if rows:
                db.execute(records.insert(), rows)
    except ImportError as error:
        raise Problem(
            f"That database needs the package {error.name}. Rote's postgres extra brings PostgreSQL's."
        ) from error
    except (SQLAlchemyError, OSError, TypeError) as error:
        raise Problem(f"The log database can't be used: {getattr(error, 'orig', error)}") from error


class RequestLog:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self.waiting: deque[dict[str, Any]] = deque(maxlen=MAX_WAITING)
        self._logged: deque[tuple[int, Status]] = deque(maxlen=200)
        self.error = ""
        self._sender: asyncio.Task[None] | None = None
        self._closing = asyncio.Event()
        self.address: str | None = None

    def on_event(self, event: Event) -> None:
        if not (self.address and isinstance(event, TurnChanged)) or event.elsewhere:
            return
        turn = event.turn
        if (
            turn.request
            and turn.status not in (Status.WORKING, Status.RUNNING)
            and (turn.id, turn.status) not in self._logged
        ):
            self._logged.append((turn.id, turn.status))
            self.waiting.append(
                turn.model_dump(include={"at", "ms", "tokens", "source"})
                | {"turn": turn.id, "status": turn.status.value, "request": turn.request.replace("\0", "")}
                | {"actions": " ".join(call.action for call in turn.calls)}
            )
            if self._sender is None or self._sender.done():
                self._sender = asyncio.create_task(self._send_waiting())

    async def close(self) -> None:
        self._closing.set()
        if self._sender:
            await self._sender

    async def _send_waiting(self) -> None:
        while self.waiting and self.address:
            url = parse(self.address)
            rows = [self.waiting.popleft() for _ in range(len(self.waiting))]
            try:
                await asyncio.to_thread(send, url.set(password=await self._secrets.get(PASSWORD)), rows)
                self.error = ""
            except Problem as problem:
                log.debug("%s", problem)
                self.error = problem.text
                self.waiting = deque([*rows, *self.waiting], maxlen=MAX_WAITING)
                if self._closing.is_set():
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), RETRY_SECONDS)
        self.waiting.clear()
