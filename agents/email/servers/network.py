"""What talking to either server needs: a thread to block in, and failures in plain words."""

import asyncio
import socket
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from agents.email.account import SET_UP, Server
from dispatcher.sdk import Problem, one_line

T = TypeVar("T")

PATIENCE = 20.0
"""Seconds that a server may stay silent."""


async def in_own_thread(work: Callable[[], T]) -> T:
    """Not `asyncio.to_thread`: a stuck server would use up the threads that all agents share."""
    future: Future[T] = Future()

    def run() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except Exception as error:
                future.set_exception(error)

    threading.Thread(target=run, name="mail", daemon=True).start()
    return await asyncio.wrap_future(future)


def quoted(reply: object) -> str:
    """A server's own words, short enough to show."""
    return one_line(reply.decode(errors="replace") if isinstance(reply, bytes) else str(reply))[:200]


def wrong_password(server: Server) -> Problem:
    advice = "Many providers need an app password. Give it with @email setup."
    return Problem(f"{server.host} refused the user name or password. {advice}", [SET_UP])


def not_now(server: Server, reply: object) -> Problem:
    return Problem(f"{server.host} won't let me sign in just now. It says: {quoted(reply)}")


def no_starttls(server: Server) -> Problem:
    return Problem(
        f"{server.host} offers no encryption on port {server.port}, so I did not send the password."
    )


def failure(server: Server, error: BaseException) -> Problem:
    where = f"{server.host}:{server.port}"
    # smtplib and imaplib wrap what the socket raised.
    match error.__context__ if isinstance(error.__context__, TimeoutError) else error:
        case ssl.SSLCertVerificationError() as refused:
            return Problem(f"I can't trust the certificate of {where}: {refused.verify_message.rstrip('.')}.")
        case ssl.SSLError(reason="WRONG_VERSION_NUMBER" | "RECORD_LAYER_FAILURE"):
            return Problem(f"{where} does not speak TLS. It may need STARTTLS, or another port.")
        case TimeoutError():
            return Problem(f"{where} did not answer in time.")
        case socket.gaierror():
            return Problem(f"I can't find {server.host}. Check the name, and that you are online.")
        case OSError(strerror=str(cause)):
            return Problem(f"I can't reach {where}: {cause}.")
    return Problem(f"Talking to {where} failed: {quoted(error).rstrip('.')}.")
