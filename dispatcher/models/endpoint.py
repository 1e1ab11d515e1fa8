"""A server's address, in any of the forms that providers tell people to copy."""

from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import parse_qsl, urlsplit

from dispatcher.models.errors import ModelError

_AZURE_DOMAINS = (".azure.com", ".azure.us", ".azure.cn")


@dataclass(frozen=True)
class Endpoint:
    origin: str
    """Scheme, host and port: what a stored key is bound to."""
    host: str
    path: str
    api_version: str | None = None

    @classmethod
    def parse(cls, url: str) -> "Endpoint":
        try:
            parts = urlsplit(url.strip())
            host = parts.hostname if parts.port != 0 and parts.scheme in ("http", "https") else None
        except ValueError:
            host = None
        if not host or not url.isprintable() or " " in url.strip():
            raise ModelError("That is not a server's address. One looks like http://localhost:11434/v1.")
        query = dict(parse_qsl(parts.query))
        if "@" in parts.netloc or query.keys() - {"api-version"}:
            raise ModelError("Give the address with no password or query. “@config model key” takes a key.")
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        if host.endswith(_AZURE_DOMAINS) and path in ("", "/openai"):
            return cls(f"{parts.scheme}://{parts.netloc.lower()}", host, "/openai/v1")
        return cls(f"{parts.scheme}://{parts.netloc.lower()}", host, path or "/v1", query.get("api-version"))

    @property
    def url(self) -> str:
        return self.origin + self.path

    @property
    def is_local(self) -> bool:
        try:
            address = ip_address(self.host)
        except ValueError:
            return self.host.rstrip(".").rpartition(".")[2] == "localhost"
        return address.is_loopback or address.is_unspecified

    def credentials(self, key: str | None) -> dict[str, str]:
        if not key:
            return {}
        if not (key.isascii() and key.isprintable()):
            raise ModelError("The key has a character that no key has. Copy it again.")
        is_azure = self.api_version or self.host.endswith(_AZURE_DOMAINS)
        return {"api-key": key} if is_azure else {"Authorization": f"Bearer {key}"}
