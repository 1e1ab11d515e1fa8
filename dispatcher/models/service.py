"""The profile's language models: which ones they are, and the ways to ask them."""

import re
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from copy import copy
from typing import Any, TypeVar

from sqlalchemy import Connection

from dispatcher.models import install
from dispatcher.models.catalogue import full_name
from dispatcher.models.client import THINKING_TOKENS, Client, Messages, was_cut
from dispatcher.models.connections import Chosen, Connections
from dispatcher.models.errors import ModelError, NoModel
from dispatcher.models.replies import Reply, without_thinking
from dispatcher.sdk.context import Progress
from dispatcher.sdk.storage import Secrets, Setting
from dispatcher.storage.database import Database

T = TypeVar("T")

REPAIRS = 2
EMBEDDED = "embedded"

_DEFAULT = Setting("model", Chosen, Chosen())
_SERVERS: Setting[dict[str, Chosen]] = Setting("model.servers", dict[str, Chosen], {})


class Models:
    """Speaks for the default model. `named` gives one that speaks for another."""

    def __init__(self, database: Database, secrets: Secrets, progress: Progress) -> None:
        self._database, self._progress, self._alias = database, progress, ""
        self.connections = Connections(secrets)
        self.chosen = self.default = Chosen()
        self.servers: dict[str, Chosen] = {}

    def named(self, name: str | None) -> "Models":
        """The model of a named server, or "embedded". An unknown name fails when it is used."""
        other = copy(self)
        other._alias = (name or "").lower()
        other.chosen = other._look_up() or self.default
        return other

    def _look_up(self) -> Chosen | None:
        embedded = Chosen() if self.default.url else self.default
        return (self.servers | {"": self.default, EMBEDDED: embedded}).get(self._alias)

    async def start(self) -> None:
        await self.refresh()

    async def refresh(self) -> None:
        """Pick up choices that another process made."""
        self.default, self.servers = await self._database.read(
            lambda db: (_DEFAULT.get(db), _SERVERS.get(db))
        )
        if not (chosen := self._look_up()):
            raise ModelError(f"No server is named “{self._alias}”. “@config server” lists and adds them.")
        self.chosen = chosen

    async def close(self) -> None:
        await self.connections.close()

    @property
    def is_small(self) -> bool:
        """Whether this is an embedded model."""
        return not self.chosen.url

    @property
    def label(self) -> str:
        return self.chosen.label

    async def ready(self) -> bool:
        """Whether the model can be used with no download."""
        await self.refresh()
        return not self.is_small or install.is_installed(self.chosen.model)

    async def use_server(self, url: str, name: str, key: str | None = None) -> str:
        """Returns advice to show, if the key could not be kept for good."""
        chosen = Chosen.on_server(url, name)
        advice = await self.connections.keep_key(chosen.endpoint, key)
        await self._choose(chosen)
        return advice

    async def use_embedded(self, name: str | None = None) -> None:
        await self._choose(Chosen(full_name(name) if name else ""))

    async def _choose(self, chosen: Chosen) -> None:
        await self._database.write(lambda db: _DEFAULT.set(db, chosen))
        await self.refresh()

    async def name_server(self, name: str, chosen: Chosen | None) -> None:
        """Give a server's model a name, or with None forget it, and its key if nothing else needs that."""
        if not re.fullmatch(r"\w[\w.-]{0,39}", name := name.lower()) or name in (EMBEDDED, "remove"):
            raise ModelError("Name the server with one word, other than “embedded” or “remove”.")

        def change(db: Connection) -> Chosen | None:
            servers = dict(_SERVERS.get(db))
            former = servers.pop(name, None)
            _SERVERS.set(db, servers | ({name: chosen} if chosen else {}))
            return former

        former = await self._database.write(change)
        await self.refresh()
        in_use = {other.endpoint.origin for other in (self.default, *self.servers.values()) if other.url}
        if former and former.endpoint.origin not in in_use:
            await self.connections.forget_key(former.endpoint)

    def embedded_name(self, name: str | None = None) -> str:
        """The full name of this embedded model; by default the chosen one, or else Rote's default."""
        return full_name(name) if name else self.named(EMBEDDED).chosen.model

    async def download_size(self, name: str | None = None) -> int:
        return await install.download_size(self.embedded_name(name))

    async def install(self, name: str | None = None) -> None:
        """Fetch an embedded model and the embedding model. One that is named becomes the profile's."""
        wanted = self.embedded_name(name)
        await install.install_embedding(self._progress)
        await install.install_language_model(wanted, self._progress)
        if name:
            await self.use_embedded(wanted)

    @asynccontextmanager
    async def client(self) -> AsyncIterator[Client]:
        if not await self.ready():
            raise NoModel
        async with self.connections.client(self.chosen, self.default) as client:
            yield client

    async def stream(
        self, messages: Messages, max_tokens: int, *, temperature: float | None = None
    ) -> AsyncGenerator[str]:
        said = False
        async with self.client() as client:
            limit = max_tokens if self.is_small else max_tokens + THINKING_TOKENS
            async with (
                aclosing(client.stream(messages, limit, temperature)) as raw,
                aclosing(without_thinking(raw)) as pieces,
            ):
                async for piece in pieces:
                    said = True
                    yield piece
        if not said:
            raise ModelError(f"{client.title} sent an empty reply.")

    async def structured(
        self,
        messages: Messages,
        schema: Mapping[str, Any],
        validate: Callable[[Any], T],
        *,
        max_tokens: int = 600,
        on_reply: Callable[[Reply], None] = lambda reply: None,
    ) -> T:
        """Ask for JSON. If `validate` raises `ValueError`, the model gets its message and tries again."""
        asked, complaint = list(messages), ""
        async with self.client() as client:
            for _ in range(1 + REPAIRS):
                reply = await client.complete(asked, max_tokens, schema=schema)
                on_reply(reply)
                try:
                    return validate(reply.json())
                except ValueError as error:
                    complaint = str(error)
                if reply.finish == "length" and (reply.reasoning or "<think" in reply.text):
                    max_tokens += THINKING_TOKENS
                elif reply.finish == "length" and not reply.text[-20:].strip():
                    schema = {}  # Being held to a schema is what makes a model write endless whitespace.
                asked = [
                    *messages,
                    {"role": "assistant", "content": reply.text.strip()[-2000:] or "(nothing)"},
                    {"role": "user", "content": f"{complaint} Reply again with only the corrected JSON."},
                ]
        if was_cut(messages, reply):
            raise client.cut_short(reply)
        raise ModelError(f"{client.title} gave no usable answer in {1 + REPAIRS} tries. {complaint}")
