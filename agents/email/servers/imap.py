"""The IMAP connection, kept open between requests since signing in takes longer than searching."""

import asyncio
import atexit
import re
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, TypeVar

from agents.email.account import Login
from agents.email.servers import network
from agents.email.servers.mailbox import Mailbox

if TYPE_CHECKING:
    from imapclient import IMAPClient

T = TypeVar("T")

DEADLINE = 120.0
# Routers drop a quiet connection without a word, and finding that out takes a whole timeout.
_MAX_IDLE = 240.0
# The codes of RFC 5530 that pass no verdict on the password. Gmail gives its reasons as alerts.
_NOT_THE_PASSWORD = re.compile(r"\[(?:UNAVAILABLE|SERVERBUG|LIMIT|INUSE|CONTACTADMIN|ALERT)\][^']*")

# A request takes the connection out while it works, so no two share one and none waits for another.
_idle: list[tuple[Login, Mailbox, float]] = []


async def with_mailbox(login: Login, work: Callable[[Mailbox], T]) -> T:
    """Run blocking `work` on the inbox, off the event loop. Failures become a `Problem`."""
    try:
        async with asyncio.timeout(DEADLINE):
            return await network.in_own_thread(lambda: _run(login, work))
    except TimeoutError as error:
        raise network.failure(login.account.imap, error) from error


async def check(login: Login) -> None:
    disconnect()
    await with_mailbox(login, lambda _: None)


@atexit.register
def disconnect() -> None:
    with suppress(IndexError):
        while True:
            _close(_idle.pop()[1].client)


def _run(login: Login, work: Callable[[Mailbox], T]) -> T:
    from imapclient.exceptions import IMAPClientAbortError, IMAPClientError, LoginError

    try:
        mailbox = _resume(login) or _connect(login)
        try:
            result = work(mailbox)
        except BaseException:
            _close(mailbox.client)
            raise
    except LoginError as error:
        if isinstance(
            error.__context__, IMAPClientAbortError
        ):  # The line dropped: no verdict on the password.
            raise network.failure(login.account.imap, error) from error
        if reason := _NOT_THE_PASSWORD.search(str(error)):
            raise network.not_now(login.account.imap, reason[0]) from error
        raise network.wrong_password(login.account.imap) from error
    except (OSError, IMAPClientError) as error:
        raise network.failure(login.account.imap, error) from error
    disconnect()
    _idle.append((login, mailbox, time.time()))
    return result


def _resume(login: Login) -> Mailbox | None:
    from imapclient.exceptions import IMAPClientError

    try:
        owner, mailbox, since = _idle.pop()
    except IndexError:
        return None
    if owner == login and time.time() - since < _MAX_IDLE:
        with suppress(OSError, IMAPClientError):
            mailbox.refresh()
            return mailbox
    _close(mailbox.client)
    return None


def _connect(login: Login) -> Mailbox:
    from imapclient import IMAPClient

    server, username = login.account.imap, login.account.username
    tls = ssl.create_default_context()
    client = IMAPClient(
        server.host, server.port, ssl=not server.starttls, ssl_context=tls, timeout=network.PATIENCE
    )
    try:
        if server.starttls:
            if not client.has_capability("STARTTLS"):
                raise network.no_starttls(server)
            client.starttls(tls)
        quotable = (credentials := username + login.password).isascii() and credentials.isprintable()
        if quotable and not client.has_capability("LOGINDISABLED"):
            client.login(username, login.password)
        else:
            client.plain_login(username, login.password)
        return Mailbox(client)
    except BaseException:
        _close(client)
        raise


def _close(client: "IMAPClient") -> None:
    with suppress(OSError):
        client.shutdown()
