"""HTTP with limits on time and size, which keeps a password to the server that it was given for."""

import asyncio
import logging
import re
import time
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from ipaddress import ip_address
from typing import TYPE_CHECKING
from urllib.parse import urljoin, urlsplit

from dispatcher.sdk import Problem

if TYPE_CHECKING:
    import httpx

SILENCE_SECONDS = 15.0
TOTAL_SECONDS = 90.0
MAX_BYTES = 50 * 2**20
_MAX_REDIRECTS = 5
_LONGEST_WAIT = 3600.0
# iCloud signs everyone in at one host, and keeps their calendars on a numbered one.
_ICLOUD_SHARD = re.compile(r"\Ap\d+-(?=caldav\.icloud\.com\Z)")


class Unreachable(Problem):
    """The server is down or the network is, so trying again soon makes sense."""

    wait = 0.0
    """The seconds for which the server asked to be left alone."""


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes


def host_of(url: str) -> str:
    """The only part of an address that messages show, since the rest may be a secret."""
    return urlsplit(url).hostname or ""


def _is_loopback(url: str) -> bool:
    try:
        return host_of(url) == "localhost" or ip_address(host_of(url)).is_loopback
    except ValueError:
        return False


def _origin(url: str) -> tuple[str, str, int]:
    parts = urlsplit(url)
    host = _ICLOUD_SHARD.sub("", host_of(url))
    return parts.scheme, host, parts.port or (443 if parts.scheme == "https" else 80)


def _retry_after(text: str) -> float:
    with suppress(ValueError, OverflowError):
        seconds = int(text) if text.isdecimal() else parsedate_to_datetime(text).timestamp() - time.time()
        return min(seconds, _LONGEST_WAIT)
    return 0.0


def checked_address(typed: str) -> str:
    """An address that is safe to send a secret to."""
    scheme, found, rest = typed.strip().partition("://")
    url = (
        f"https://{rest or scheme}" if not found or scheme.lower() in ("webcal", "webcals") else typed.strip()
    )
    try:
        scheme, host, _ = _origin(url)
    except ValueError:
        scheme = host = ""
    if not host or scheme not in ("http", "https") or not host.isprintable() or " " in host:
        raise Problem("That is not a web address. It should start with https:// or webcal://.")
    if scheme == "http" and not _is_loopback(url):
        raise Problem(f"{host} would be reached unencrypted, for anyone on the way to read. Use https://.")
    return url


class Web:
    def __init__(self, client: "httpx.AsyncClient", home: str, login: tuple[str, str] | None) -> None:
        self._client, self._home, self._login = client, home, login
        self.host = host_of(home)

    async def send(
        self, method: str, url: str, headers: Mapping[str, str] | None = None, body: bytes | None = None
    ) -> Reply:
        import httpx

        try:
            async with asyncio.timeout(TOTAL_SECONDS):
                for _ in range(_MAX_REDIRECTS + 1):
                    reply = await self._once(method, self._allowed(url), headers, body)
                    if self._login and self._wants_digest(reply):
                        self._client.auth = httpx.DigestAuth(*self._login)
                        continue
                    if reply.status not in (301, 302, 303, 307, 308) or "location" not in reply.headers:
                        return self._usable(reply)
                    url = urljoin(url, reply.headers["location"])
        # httpx's own messages can quote the address, so they are not passed on.
        except (TimeoutError, httpx.TimeoutException):
            raise Unreachable(f"{self.host} took too long to answer.") from None
        except (httpx.InvalidURL, ValueError):
            raise Problem(f"The address at {self.host} is not a valid one.") from None
        except httpx.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise Problem(
                    f"The certificate of {self.host} can't be trusted, so I sent it nothing."
                ) from None
            raise Unreachable(f"I can't reach {self.host}.") from None
        raise Problem(f"{self.host} redirects without end.")

    def _wants_digest(self, reply: Reply) -> bool:
        import httpx

        offered = reply.headers.get("www-authenticate", "").lower() if reply.status == 401 else ""
        return offered.startswith("digest ") and isinstance(self._client.auth, httpx.BasicAuth)

    def _allowed(self, url: str) -> str:
        if self._login and _origin(url) != _origin(self._home):
            scheme, host, port = _origin(url)
            raise Problem(
                f"{self.host} points to another server, {scheme}://{host}:{port}, which has not been given "
                "your password. If you trust it, connect with that address."
            )
        if _is_loopback(url) and not _is_loopback(self._home):
            raise Problem(f"{self.host} redirects to this computer, which I don't follow.")
        return checked_address(url)

    async def _once(
        self, method: str, url: str, headers: Mapping[str, str] | None, body: bytes | None
    ) -> Reply:
        async with self._client.stream(method, url, headers=headers, content=body) as response:
            received = bytearray()
            async for chunk in response.aiter_bytes():
                received += chunk
                if len(received) > MAX_BYTES:
                    raise Problem(f"The answer from {self.host} is over the limit of {MAX_BYTES >> 20} MB.")
            return Reply(url, response.status_code, response.headers, bytes(received))

    def _usable(self, reply: Reply) -> Reply:
        if reply.status == 401 and self._login:
            raise Problem(
                f"{self.host} refused the user name or password. Many providers need an app password."
            )
        if reply.status in (429, 502, 503, 504):
            busy = Unreachable(f"{self.host} is not available just now (HTTP {reply.status}).")
            busy.wait = _retry_after(reply.headers.get("retry-after", ""))
            raise busy
        return reply


@asynccontextmanager
async def connect(url: str, login: tuple[str, str] | None = None) -> AsyncIterator[Web]:
    def client() -> "httpx.AsyncClient":
        import httpx

        # httpx logs each address that it fetches, and a subscription's is a secret.
        logging.getLogger("httpx").setLevel(logging.WARNING)
        direct = httpx.AsyncHTTPTransport() if _is_loopback(url) else None
        return httpx.AsyncClient(auth=login, timeout=SILENCE_SECONDS, transport=direct)

    async with await asyncio.to_thread(client) as opened:
        yield Web(opened, url, login)
