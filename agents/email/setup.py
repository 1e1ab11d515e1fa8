"""Adding and removing the account."""

import re

from agents.email.account import ACCOUNT, PASSWORD, SET_UP, Account, Login, Server
from agents.email.addresses import as_address
from agents.email.providers import OVERVIEW, provider_of
from agents.email.servers import imap, smtp
from agents.email.tables import agent
from dispatcher.sdk import Card, Context, Effect, Form, FormField, Plan, Problem, one_line

_TITLE = "Set up email"
_BACKED_OUT = "Nothing was changed."
_SECURITY = ("By port", "TLS", "STARTTLS")
_STARTTLS_PORTS = (25, 143, 587)
_SERVER = re.compile(r"([\w-]{1,63}(?:\.[\w-]{1,63})*)(?::([0-9]{1,5}))?")


@agent.commands.add("setup", setup="Email account")
async def set_up(ctx: Context, address: str | None = None) -> str:
    """Connect your mail account. The password is asked for in a form, and tried at once."""
    current = await ctx.store.read(ACCOUNT.get)
    if address is None:
        field = FormField(name="address", label="Email address", default=current.address if current else "")
        if (answers := await ctx.host.fill(Form(title=_TITLE, fields=[field], note=OVERVIEW))) is None:
            return _BACKED_OUT
        address = answers["address"]
    if not (checked := as_address(address)):
        raise Problem("That is not an email address.", [SET_UP])
    login = await _ask_login(ctx, checked, current if current and current.address == checked else None)
    if login is None:
        return _BACKED_OUT
    await imap.check(login)
    await smtp.check(login)
    advice = await ctx.secrets.set(PASSWORD, login.password)
    await ctx.store.write(lambda db: ACCOUNT.set(db, login.account))
    return f"Connected to {checked}: both reading and sending work. {advice}".strip()


async def _ask_login(ctx: Context, address: str, current: Account | None) -> Login | None:
    provider = provider_of(address)
    name = current.name if current else ""
    fields = [
        FormField(name="name", label="Your name, as recipients see it", default=name, optional=True),
        FormField(name="password", label="App password" if provider else "Password", kind="secret"),
    ]
    if provider:
        note = (
            f"{provider.name} needs an app password, not your usual one. Make it at {provider.password_at}."
        )
    else:
        note = "Give each server as HOST or HOST:PORT. Connections are always encrypted and verified."
        fields += [
            FormField(name="username", label="User name", default=current.username if current else address),
            *_server_fields("imap", "Incoming (IMAP) server", current.imap if current else None),
            *_server_fields("smtp", "Outgoing (SMTP) server", current.smtp if current else None),
        ]
    if (answers := await ctx.host.fill(Form(title=_TITLE, fields=fields, note=note))) is None:
        return None
    account = Account(
        address,
        one_line(answers.get("name", "")),
        one_line(answers.get("username", "")) or address,
        provider.imap if provider else _server(answers, "imap", 993, 143),
        provider.smtp if provider else _server(answers, "smtp", 465, 587),
    )
    return Login(account, answers["password"].strip("\r\n"))


def _server_fields(name: str, label: str, known: Server | None) -> list[FormField]:
    security = _SECURITY[1 + known.starttls] if known else _SECURITY[0]
    return [
        FormField(name=name, label=label, default=f"{known.host}:{known.port}" if known else ""),
        FormField(name=f"{name}_security", label="Its encryption", choices=_SECURITY, default=security),
    ]


def _server(answers: dict[str, str], name: str, tls_port: int, starttls_port: int) -> Server:
    found = _SERVER.fullmatch(answers.get(name, "").strip())
    if not found or not 0 < int(found[2] or 1) < 2**16:
        raise Problem(f"Give the {name.upper()} server as HOST or HOST:PORT.", [SET_UP])
    security = answers.get(f"{name}_security")
    port = int(found[2] or (starttls_port if security == "STARTTLS" else tls_port))
    return Server(found[1], port, security == "STARTTLS" or (security != "TLS" and port in _STARTTLS_PORTS))


@agent.commands.add("logout")
async def log_out(ctx: Context) -> Plan:
    """Remove the mail account and its password. Contacts and drafts stay."""
    account = await ctx.store.read(ACCOUNT.get)
    if account is None:
        raise Problem("No email account is set up.")

    async def run() -> str:
        await ctx.secrets.delete(PASSWORD)
        await ctx.store.write(lambda db: ACCOUNT.set(db, None))
        imap.disconnect()
        return f"Removed {account.address}. Its mail is still on the server."

    return Plan(
        Card(text=f"Remove the account {account.address} and its password", effect=Effect.DELETES), run
    )
