"""The account, for `rote doctor` and `rote backup`."""

from collections.abc import Iterator
from functools import partial

from sqlalchemy import Connection

from agents.email.account import ACCOUNT, PASSWORD, Account, Login
from agents.email.servers import imap, smtp
from agents.email.tables import agent
from dispatcher.sdk import SignIn


@agent.sign_ins
def mail_account(db: Connection) -> Iterator[SignIn]:
    if account := ACCOUNT.get(db):
        yield SignIn(f"the password of {account.address}", PASSWORD, "@email setup", partial(_try, account))


async def _try(account: Account, password: str) -> None:
    await imap.check(Login(account, password))
    await smtp.check(Login(account, password))
