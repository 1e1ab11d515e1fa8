"""A server's secrets: in the keyring, and out of whatever the server says back."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import parse_qsl

from sqlalchemy import Connection

from agents.mcp.launch import Entry, Launch
from agents.mcp.store import agent, all_servers
from dispatcher.sdk import Context, Problem, SignIn

_SECRET_NAME = re.compile("key|token|secret|pass|auth|credential|cookie", re.IGNORECASE)
_SECRET_LOOK = re.compile(r"(?![/~])(?=.*\d)\S{12,}")
_WITHIN_ARGUMENT = re.compile(
    r"://[^\s/:@]*:([^\s/]+)@|(?:(?:key|token|secret|password)=|Bearer )([\w.~+/=%-]+)", re.IGNORECASE
)
_SHORTEST = 6


@dataclass(frozen=True, repr=False)
class Access:
    """All that it takes to reach a server."""

    name: str
    launch: Launch
    secrets: Mapping[str, str]

    def scrubbed(self, text: str, *, wholly: bool = False) -> str:
        """Without the values that look secret. A time zone or a folder is left, unless `wholly`."""
        named = [*self.secrets.items(), *parse_qsl(self.secrets.get("url query", ""))]
        named += [("", part) for part in self.secrets.get("url path", "").split("/")]
        whole = [v for name, v in named if wholly or _SECRET_NAME.search(name) or _SECRET_LOOK.fullmatch(v)]
        whole += ["".join(found) for _, value in named for found in _WITHIN_ARGUMENT.findall(value)]
        tokens = [value.removeprefix("Bearer ").removeprefix("Basic ") for value in whole]
        for token in sorted((token for token in tokens if len(token) >= _SHORTEST), key=len, reverse=True):
            text = text.replace(json.dumps(token, ensure_ascii=False)[1:-1], "…").replace(token, "…")
        return text


def _key(server: str, name: str) -> str:
    return f"mcp/{server}/{name}"


@agent.sign_ins
def sign_ins(db: Connection) -> list[SignIn]:
    return [
        SignIn(f"the {name} of the MCP server {server.name}", _key(server.name, name), "@mcp add")
        for server in all_servers(db)
        for name in server.launch.secret_names
    ]


async def access_to(ctx: Context, server: str, launch: Launch) -> Access:
    secrets = {}
    for name in launch.secret_names:
        if (secret := await ctx.secrets.get(_key(server, name))) is None:
            raise Problem(f"The keyring has no {name} for {server}. Give the server again, with @mcp add.")
        secrets[name] = secret
    return Access(server, launch, secrets)


async def changes_target(ctx: Context, entry: Entry) -> bool:
    kept = {name: await ctx.secrets.get(_key(entry.name, name)) for name in entry.launch.unseen}
    return any(entry.secrets[name] != value for name, value in kept.items())


async def keep(ctx: Context, server: str, secrets: Mapping[str, str]) -> list[str]:
    """Returns any advice to show."""
    advice = {name: await ctx.secrets.set(_key(server, name), secret) for name, secret in secrets.items()}
    return [f"{name}: {text}" for name, text in advice.items() if text]


async def forget(ctx: Context, server: str, launch: Launch) -> None:
    for name in launch.secret_names:
        await ctx.secrets.delete(_key(server, name))
