"""The open clients and embedded servers, and each server's key."""

import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from dispatcher.models.catalogue import full_name, model_file
from dispatcher.models.client import Client
from dispatcher.models.embedded import EmbeddedServer
from dispatcher.models.endpoint import Endpoint
from dispatcher.models.errors import ModelError
from dispatcher.sdk.storage import Secrets


@dataclass(frozen=True)
class Chosen:
    name: str = ""
    """Empty for the default embedded model."""
    url: str = ""
    """Empty for an embedded model."""

    @classmethod
    def on_server(cls, url: str, name: str) -> "Chosen":
        Endpoint.parse(url)
        if not name.strip():
            raise ModelError("The model's name on that server is missing.")
        return cls(name.strip(), url.strip())

    @property
    def model(self) -> str:
        return self.name or full_name(None)

    @property
    def endpoint(self) -> Endpoint:
        return Endpoint.parse(self.url)

    @property
    def label(self) -> str:
        if not self.url:
            return f"{Path(self.model).name} (embedded)"
        return f"{self.model} at {self.endpoint.origin.partition('//')[2]}"


class Connections:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._servers: dict[Path, EmbeddedServer] = {}
        self._clients: dict[tuple[Chosen, str | None], Client] = {}

    async def keep_key(self, endpoint: Endpoint, key: str | None) -> str:
        """Returns advice to show, if the key could not be kept for good."""
        if endpoint.credentials(key := (key or "").strip()) and await self._secrets.set(_name(endpoint), key):
            return "With no system keyring, the key lasts until Rote closes. ROTE_API_KEY can keep it."
        return ""

    async def forget_key(self, endpoint: Endpoint) -> None:
        await self._secrets.delete(_name(endpoint))

    async def key(self, endpoint: Endpoint, default: Chosen) -> str | None:
        """ROTE_API_KEY names no server, so it is the default one's alone."""
        is_default = default.url and default.endpoint.origin == endpoint.origin
        from_environment = os.environ.get("ROTE_API_KEY", "").strip() if is_default else ""
        return await self._secrets.get(_name(endpoint)) or from_environment or None

    @asynccontextmanager
    async def client(self, chosen: Chosen, default: Chosen) -> AsyncIterator[Client]:
        if not chosen.url:
            file = model_file(chosen.model)
            async with self._servers.setdefault(file, EmbeddedServer(file)).client() as client:
                yield client
            return
        key = await self.key(chosen.endpoint, default)
        if (chosen, key) not in self._clients:
            self._clients.setdefault((chosen, key), await Client.open(chosen.endpoint, chosen.name, key))
        yield self._clients[chosen, key]

    async def close(self) -> None:
        while self._servers:
            await self._servers.popitem()[1].close()
        while self._clients:
            await self._clients.popitem()[1].close()


def _name(endpoint: Endpoint) -> str:
    return f"model {endpoint.origin}"
