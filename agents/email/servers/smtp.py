"""Hands a message to the SMTP server, and knows whether a failure may still have delivered it."""

import ssl
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

from agents.email.account import Login
from agents.email.servers import network
from dispatcher.sdk import Problem

if TYPE_CHECKING:
    from smtplib import SMTP

# Servers scan a message before they accept it, and giving up then leaves its fate unknown.
_PATIENCE_AFTER_DATA = 6


class MaybeSent(Exception):
    """The message went out, and the server's answer never came."""


async def check(login: Login) -> None:
    def sign_in() -> None:
        with _session(login):
            pass

    await network.in_own_thread(sign_in)


async def send(login: Login, recipients: Sequence[str], message: bytes) -> None:
    """Send to all the recipients or to none. A `Problem` means that nobody got it."""
    abandoned = threading.Event()

    def transmit() -> None:
        with _session(login) as smtp:
            _address_envelope(smtp, login, recipients, len(message))
            if not abandoned.is_set():
                _hand_over(smtp, message)

    try:
        await network.in_own_thread(transmit)
    finally:
        abandoned.set()


def _address_envelope(smtp: "SMTP", login: Login, recipients: Sequence[str], size: int) -> None:
    # Told nothing, a server may hang up halfway through, which leaves the message's fate unknown.
    limit = smtp.esmtp_features.get("size", "")
    if limit.isdecimal() and 0 < int(limit) < size:
        raise Problem(f"That email is over the {int(limit) / 2**20:.3g} MB that the server takes.")
    code, reply = smtp.mail(login.account.address, [f"SIZE={size}"] if smtp.has_extn("size") else [])
    if code != 250:
        raise Problem(f"The server won't send from {login.account.address} ({network.quoted(reply)}).")
    replies = {address: smtp.rcpt(address) for address in recipients}
    refused = [
        f"{to} ({network.quoted(reply)})" for to, (code, reply) in replies.items() if code not in (250, 251)
    ]
    if refused:
        # Going on with the others would make every retry a second copy for them.
        raise Problem(f"The server refused {', '.join(refused)}.")


def _hand_over(smtp: "SMTP", message: bytes) -> None:
    from smtplib import SMTPDataError

    if smtp.sock:
        smtp.sock.settimeout(network.PATIENCE * _PATIENCE_AFTER_DATA)
    try:
        code, reply = smtp.data(message)
    except SMTPDataError as error:
        raise Problem(f"The server refused the message ({network.quoted(error.smtp_error)}).") from error
    except OSError as error:
        raise MaybeSent from error
    if 400 <= code < 600:
        raise Problem(f"The server refused the message ({network.quoted(reply)}).")
    if code != 250:
        raise MaybeSent


@contextmanager
def _session(login: Login) -> Iterator["SMTP"]:
    import smtplib

    server, tls = login.account.smtp, ssl.create_default_context()
    # The default greeting looks up this machine's name, which is slow, and tells it to every recipient.
    where = (server.host, server.port, "[127.0.0.1]")
    try:
        if server.starttls:
            smtp = smtplib.SMTP(*where, timeout=network.PATIENCE)
        else:
            smtp = smtplib.SMTP_SSL(*where, timeout=network.PATIENCE, context=tls)
        with closing(smtp):
            smtp.ehlo()
            if server.starttls:
                if not smtp.has_extn("starttls"):
                    raise network.no_starttls(server)
                smtp.starttls(context=tls)
                smtp.ehlo()
            _authenticate(smtp, login)
            yield smtp
            with suppress(OSError):  # The work is done, whatever becomes of the goodbye.
                smtp.putcmd("quit")
    except smtplib.SMTPAuthenticationError as error:
        if error.smtp_code < 500:
            raise network.not_now(server, error.smtp_error) from error
        raise network.wrong_password(server) from error
    except OSError as error:
        raise network.failure(server, error) from error


def _authenticate(smtp: "SMTP", login: Login) -> None:
    from base64 import b64encode
    from smtplib import SMTPAuthenticationError

    username, password = login.account.username, login.password
    if not smtp.has_extn("auth"):  # A relay that trusts its own network.
        return
    if (username + password).isascii():
        smtp.login(username, password)
        return
    # smtplib's own login encodes as ASCII.
    code, reply = smtp.docmd(
        "AUTH", f"PLAIN {b64encode(f'{chr(0)}{username}{chr(0)}{password}'.encode()).decode()}"
    )
    if code != 235:
        raise SMTPAuthenticationError(code, reply)
