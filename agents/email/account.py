"""The user's mail account: its servers in the profile, its password in the keyring."""

from dataclasses import dataclass, field

from dispatcher.sdk import Button, Context, Problem, Setting

SET_UP = Button(label="Set up email", input="@email setup")
PASSWORD = "email.password"


@dataclass(frozen=True)
class Server:
    host: str
    port: int
    starttls: bool = False
    """Otherwise the connection is TLS from its first byte. There is no third way."""


@dataclass(frozen=True)
class Account:
    address: str
    name: str
    username: str
    imap: Server
    smtp: Server


@dataclass(frozen=True)
class Login:
    account: Account
    password: str = field(repr=False)


ACCOUNT: Setting[Account | None] = Setting("email.account", Account | None, None)


async def signed_in(ctx: Context) -> Login:
    account = await ctx.store.read(ACCOUNT.get)
    if account is None:
        raise Problem("No email account is set up yet. Add one with @email setup.", [SET_UP])
    password = await ctx.secrets.get(PASSWORD)
    if password is None:
        raise Problem(f"I don't have the password of {account.address}. Give it with @email setup.", [SET_UP])
    return Login(account, password)
