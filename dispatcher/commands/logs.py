"""`@trace` and `@config log db`."""

import asyncio
import logging
from fnmatch import fnmatchcase

from dispatcher import request_log
from dispatcher.core import Dispatcher
from dispatcher.sdk import Answer, Form, FormField, counted
from dispatcher.sdk.commands import Commands

commands = Commands()

_FORM = Form(
    title="Log database",
    note="Each request's text, actions and timing will be sent there.",
    fields=[
        FormField(name="url", label="Database URL"),
        FormField(name="password", label="Password", kind="secret", optional=True),
    ],
)


@commands.add("trace")
async def trace(dispatcher: Dispatcher, pattern: str | None = None) -> Answer:
    """Print the debug messages of Rote's parts that match, such as `turns` or `*`, to standard error.

    Bare, it stops.
    """
    # Only Rote's own loggers: those of HTTP and mail libraries would print secrets.
    logger = logging.getLogger("rote")
    logger.handlers.clear()
    logger.setLevel(logging.DEBUG if pattern else logging.NOTSET)
    if not pattern:
        return "Tracing is off."
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(name)s %(message)s"))
    handler.addFilter(
        lambda record: any(fnmatchcase(record.name, form) for form in (pattern, f"rote.{pattern}"))
    )
    logger.addHandler(handler)
    return f"Tracing {pattern} to standard error."


@commands.add("config log db")
async def log_db(dispatcher: Dispatcher, on: bool | None = None, url: str | None = None) -> Answer:
    """Send each request's text, actions and timing to a database of yours. Bare, it shows how that goes.

    With no URL it asks for one, and for its password.
    """
    log = dispatcher.request_log
    if on is None:
        trouble = f" {log.error} Waiting: {counted(len(log.waiting), 'record')}." if log.error else ""
        return f"Logging to {log.address}.{trouble}" if log.address else "Logging is off."
    address, advice = None, ""
    if on:
        given = {"url": url} if url else await dispatcher.host.fill(_FORM)
        if given is None:
            return "Nothing changed."
        target = request_log.parse(given["url"])
        password = given.get("password") or target.password
        await asyncio.to_thread(request_log.send, target.set(password=password), [])
        address = target._replace(password=None).render_as_string()
    await dispatcher.secrets.delete(request_log.PASSWORD)
    if on and password:
        advice = await dispatcher.secrets.set(request_log.PASSWORD, password)
    await dispatcher.database.write(lambda db: request_log.ADDRESS.set(db, address))
    await dispatcher.sync()
    return f"Logging to {address}. {advice}".strip() if on else "Logging is off."
