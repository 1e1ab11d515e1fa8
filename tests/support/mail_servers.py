"""Real mail servers on loopback: dovecot and aiosmtpd, each with implicit TLS and with STARTTLS.

Import the fixtures `mail_servers` and `mail`. `mail` is a fresh account; `await mail.set_up(rote)` adds it.
"""

import asyncio
import grp
import imaplib
import itertools
import os
import pwd
import socket
import ssl
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.message import EmailMessage
from pathlib import Path

import pytest
import trustme
from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.programs import require

HOST = "127.0.0.1"
PASSWORD = "correct horse"
YESTERDAY = datetime(2027, 3, 9, 12, tzinfo=UTC)

_DOVECOT = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
protocols = imap
listen = {host}
default_login_user = {login_user}
default_internal_user = {user}
default_internal_group = {group}
first_valid_uid = 1
first_valid_gid = 1
ssl = required
ssl_cert = <{folder}/server.pem
ssl_key = <{folder}/server.pem
auth_failure_delay = 0
mail_fsync = never
mail_location = maildir:{folder}/mail/%n
{extra}
passdb {{
  driver = passwd-file
  args = {folder}/passwords/%u
}}
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/mail/%n
}}
namespace inbox {{
  inbox = yes
  mailbox Sent {{
    special_use = \\Sent
    auto = create
  }}
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {starttls_port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
"""


def free_port():
    with socket.create_server((HOST, 0)) as probe:
        return probe.getsockname()[1]


def compose(sender="Ana Lima <ana@example.org>", subject="Hello", body="How are you?", **headers):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = sender, "me@example.org", subject
    for name, value in headers.items():
        message[name.replace("_", "-")] = value
    message.set_content(body)
    return message


class Outbox:
    """What the SMTP server has accepted, and the ways in which it can be told to fail."""

    def __init__(self):
        self.passwords = {}
        self.reset()

    def reset(self):
        self.envelopes, self.refused, self.delay = [], set(), 0
        self.verdict = "250 OK"
        """None keeps the message and hangs up without a word."""

    @property
    def messages(self):
        return [message_from_bytes(item.content, policy=policy.default) for item in self.envelopes]

    def authenticate(self, server, session, envelope, mechanism, given):
        known = self.passwords.get(given.login.decode()) == given.password.decode()
        return AuthResult(success=known, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if address in self.refused:
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.verdict is None or self.verdict.startswith("2"):
            self.envelopes.append(envelope)
        await asyncio.sleep(self.delay)
        if self.verdict is None:
            server.transport.abort()
        return self.verdict or "250 OK"


class MailServers(ExitStack):
    """A context manager. Clients trust it when SSL_CERT_FILE is `authority`."""

    def __init__(self, dovecot_settings=""):
        super().__init__()
        self._settings, self._numbers = dovecot_settings, itertools.count(1)
        self.outbox = Outbox()
        self.imap_ports, self.smtp_ports = {}, {}

    def __enter__(self):
        # Not pytest's folder: dovecot's own users must reach it, and socket paths must be short.
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="rote-mail-")))
        self.folder.chmod(0o755)
        self.authority = self.folder / "authority.pem"
        authority = trustme.CA()
        authority.cert_pem.write_to_path(self.authority)
        certificate = authority.issue_cert(HOST)
        certificate.private_key_and_cert_chain_pem.write_to_path(self.folder / "server.pem")
        try:
            self._start_dovecot()
            self._start_smtp(certificate)
        except BaseException:
            self.close()
            raise
        return self

    def account(self, password=PASSWORD):
        return MailAccount(self, f"user{next(self._numbers)}@example.org", password)

    def hand_over(self, path):
        os.chown(path, self.owner.pw_uid, self.owner.pw_gid)

    def _start_dovecot(self):
        root = os.getuid() == 0
        self.owner = pwd.getpwnam("dovecot") if root else pwd.getpwuid(os.getuid())
        self.imap_ports = {"TLS": free_port(), "STARTTLS": free_port()}
        (self.folder / "mail").mkdir()
        (self.folder / "passwords").mkdir()
        config = self.folder / "dovecot.conf"
        config.write_text(
            _DOVECOT.format(
                folder=self.folder,
                host=HOST,
                user=self.owner.pw_name,
                group=grp.getgrgid(self.owner.pw_gid).gr_name,
                login_user="dovenull" if root else self.owner.pw_name,
                tls_port=self.imap_ports["TLS"],
                starttls_port=self.imap_ports["STARTTLS"],
                extra=self._settings,
            )
        )
        process = self.enter_context(subprocess.Popen([require("dovecot"), "-F", "-c", config]))
        self.callback(process.terminate)
        deadline = time.monotonic() + 30
        while process.poll() is None and time.monotonic() < deadline:
            with socket.socket() as probe:
                if probe.connect_ex((HOST, self.imap_ports["STARTTLS"])) == 0:
                    return
            time.sleep(0.02)
        raise RuntimeError("dovecot did not start")

    def _start_smtp(self, certificate):
        tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        certificate.configure_cert(tls)
        modes = {
            # aiosmtpd counts only STARTTLS as encryption.
            "TLS": {"ssl_context": tls, "auth_require_tls": False},
            "STARTTLS": {"tls_context": tls, "require_starttls": True, "auth_required": True},
        }
        for mode, options in modes.items():
            port = self.smtp_ports[mode] = free_port()
            options |= {"authenticator": self.outbox.authenticate, "server_hostname": "mail.test"}
            controller = Controller(self.outbox, HOST, port, ready_timeout=30, **options)
            controller.start()
            self.callback(controller.stop)


class MailAccount:
    def __init__(self, servers, address, password):
        self.servers, self.outbox = servers, servers.outbox
        self.address, self.password = address, password
        self.outbox.passwords[address] = password
        (servers.folder / "passwords" / address).write_text(f"{address}:{{PLAIN}}{password}\n", "utf-8")
        self._home, self._numbers = servers.folder / "mail" / address.partition("@")[0], itertools.count()
        for name in ("", "cur", "new", "tmp"):
            (self._home / name).mkdir()
            servers.hand_over(self._home / name)

    def form(self, security="TLS"):
        return {
            "name": "Robin Vale",
            "password": self.password,
            "imap": f"{HOST}:{self.servers.imap_ports[security]}",
            "smtp": f"{HOST}:{self.servers.smtp_ports[security]}",
            "imap_security": security,
            "smtp_security": security,
        }

    async def set_up(self, rote, security="TLS", **changes):
        rote.host.form_answers += [{"address": self.address}, self.form(security) | changes]
        return await rote.say("@email setup")

    @contextmanager
    def imap(self):
        """Another mail program on the same account."""
        tls = ssl.create_default_context(cafile=self.servers.authority)
        with imaplib.IMAP4_SSL(HOST, self.servers.imap_ports["TLS"], ssl_context=tls) as client:
            client.login(self.address, self.password)
            yield client

    def receive(self, *messages, at=YESTERDAY, seen=False):
        """Put messages or raw bytes in the inbox. As files, since APPEND would not keep a future date."""
        for message in messages:
            name = f"{int(at.timestamp())}.M{next(self._numbers)}.test"
            path = self._home / "tmp" / name
            path.write_bytes(bytes(message))
            os.utime(path, (at.timestamp(), at.timestamp()))
            self.servers.hand_over(path)
            path.rename(self._home / (f"cur/{name}:2,S" if seen else f"new/{name}"))

    def count(self, criteria="ALL", folder="INBOX"):
        with self.imap() as client:
            client.select(folder, readonly=True)
            return len(client.search(None, criteria)[1][0].split())


@pytest.fixture(scope="session")
def mail_servers():
    from agents.email.servers import imap

    with MailServers() as servers:
        yield servers
        imap.disconnect()


@pytest.fixture
def mail(mail_servers, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(mail_servers.authority))
    mail_servers.outbox.reset()
    return mail_servers.account()
