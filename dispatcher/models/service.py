"""The profile's language model: which one it is, and the ways to ask it."""

import os
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from dispatcher.models import install
from dispatcher.models.catalogue import full_name, model_file
from dispatcher.models.client import THINKING_TOKENS, Client, Messages, was_cut
from dispatcher.models.embedded import EmbeddedServer
from dispatcher.models.endpoint import Endpoint
from dispatcher.models.errors import ModelError, NoModel
from dispatcher.models.replies import Reply, without_thinking
from dispatcher.sdk.context import Progress
from dispatcher.sdk.storage import Secrets, Setting
from dispatcher.storage.database import Database

T = TypeVar("T")

REPAIRS = 2


@dataclass(frozen=True)
class Chosen:
    name: str = ""
    """Empty for the default embedded model."""
    url: str = ""
    """Empty for an embedded model."""


_CHOSEN = Setting("model", Chosen, Chosen())


def _key_name(endpoint: Endpoint) -> str:
    return f"model {endpoint.origin}"


class Models:
    def __init__(self, database: Database, secrets: Secrets, progress: Progress) -> None:
        self._database, self._secrets, self._progress = database, secrets, progress
        self.chosen = Chosen()
        self._server: EmbeddedServer | None = None
        self._clients: dict[tuple[Chosen, str | None], Client] = {}

    async def start(self) -> None:
        await self.refresh()

    async def refresh(self) -> None:
        """Pick up a choice that another process made."""
        self.chosen = await self._database.read(_CHOSEN.get)
        if self._server and (self.chosen.url or self._server.file != model_file(self.name)):
            server, self._server = self._server, None
            await server.close()

    async def close(self) -> None:
        if self._server:
            await self._server.close()
        while self._clients:
            await self._clients.popitem()[1].close()

    @property
    def name(self) -> str:
        return self.chosen.name or full_name(None)

    @property
    def embedded(self) -> bool:
        return not self.chosen.url

    @property
    def label(self) -> str:
        if self.embedded:
            return f"{Path(self.name).name} (embedded)"
        return f"{self.name} at {Endpoint.parse(self.chosen.url).origin.partition('//')[2]}"

    async def ready(self) -> bool:
        """Whether the model can be used with no download."""
        await self.refresh()
        return not self.embedded or install.is_installed(self.name)

    async def use_server(self, url: str, name: str, key: str | None = None) -> str:
        """Returns advice to show, if the key could not be kept."""
        endpoint = Endpoint.parse(url)
        if not name.strip():
            raise ModelError("The model's name on that server is missing.")
        advice = ""
        if key := (key or "").strip():
            endpoint.credentials(key)
            if await self._secrets.set(_key_name(endpoint), key):
                advice = "With no system keyring, the key lasts until Rote closes. ROTE_API_KEY can keep it."
        await self._choose(Chosen(name.strip(), url.strip()))
        return advice

    async def use_embedded(self, name: str | None = None) -> None:
        await self._choose(Chosen(full_name(name) if name else ""))

    async def _choose(self, chosen: Chosen) -> None:
        await self._database.write(lambda db: _CHOSEN.set(db, chosen))
        await self.refresh()

    async def key_for(self, endpoint: Endpoint) -> str | None:
        return (
            await self._secrets.get(_key_name(endpoint)) or os.environ.get("ROTE_API_KEY", "").strip() or None
        )

    def embedded_name(self, name: str | None = None) -> str:
        """The full name of this embedded model; by default the chosen one, or else Rote's default."""
        return self.name if self.embedded and not name else full_name(name)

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
        if self.embedded:
            self._server = self._server or EmbeddedServer(model_file(self.name))
            async with self._server.client() as client:
                yield client
            return
        chosen = self.chosen
        endpoint = Endpoint.parse(chosen.url)
        key = await self.key_for(endpoint)
        if (chosen, key) not in self._clients:
            self._clients.setdefault((chosen, key), await Client.open(endpoint, chosen.name, key))
        yield self._clients[chosen, key]

    async def stream(self, messages: Messages, max_tokens: int) -> AsyncGenerator[str]:
        said = False
        async with self.client() as client:
            limit = max_tokens if self.embedded else max_tokens + THINKING_TOKENS
            async with (
                aclosing(client.stream(messages, limit)) as raw,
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
