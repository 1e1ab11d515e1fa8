"""The servers that an agent signs in to, as `rote doctor` tries them and `rote backup` lists them."""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass

from sqlalchemy import Connection


@dataclass(frozen=True)
class SignIn:
    what: str
    """The secret as the user knows it: "the password of ann@example.com"."""
    secret: str
    """Its name in `ctx.secrets`."""
    command: str
    """The command that asks for it: "@email setup"."""
    attempt: Callable[[str], Awaitable[object]] | None = None
    """Signs in with the secret and changes nothing. Raises `Problem` to say what is wrong."""


SignInSource = Callable[[Connection], Iterable[SignIn]]
