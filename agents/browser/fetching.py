"""Fetches a page with no browser, and finds the text that is worth reading in it."""

import asyncio
import ipaddress
import socket
import warnings
import zlib
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Any

from agents.browser.addresses import checked
from dispatcher.sdk import Problem, Untrusted, one_line

if TYPE_CHECKING:
    import httpx

MOST_BYTES = 3_000_000
MOST_REDIRECTS = 5
SECONDS = 20.0
_HEADERS = {"User-Agent": "Rote", "Accept": "text/html, text/plain", "Accept-Encoding": "gzip"}
_MARKUP = ("text/html", "application/xhtml+xml", "")
_PLAIN = ("text/plain", "text/markdown")


@dataclass(frozen=True)
class Article:
    title: Untrusted
    text: Untrusted


class _Route:
    """Once a fetch has been to a public host, it may not be led to this machine or its network."""

    def __init__(self) -> None:
        self._barred = self._public = self._direct = False
        self._host = ""

    async def turn_to(self, host: str) -> None:
        self._barred, self._host = self._public, host
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
        except OSError:  # A proxy may know the name.
            self._public, found = True, []
        for *_, (number, *_) in found:
            self._pass(str(number))

    async def trace(self, event: str, details: dict[str, Any]) -> None:
        """A name can resolve differently the second time, so the peer is checked before anything is sent."""
        if event == "connection.connect_tcp.started":
            self._direct = details["host"] == self._host
        elif event == "connection.connect_tcp.complete" and self._direct:
            stream = details["return_value"]
            try:
                self._pass(stream.get_extra_info("server_addr")[0])
            except Problem:
                await stream.aclose()
                raise

    def _pass(self, number: str) -> None:
        if _is_public(number):
            self._public = True
        elif self._barred:
            raise Problem("That public address redirects to this machine or a private network, so I stopped.")


def _is_public(number: str) -> bool:
    address = ipaddress.ip_address(number)
    return (getattr(address, "ipv4_mapped", None) or address).is_global


async def fetch(address: str) -> Article:
    await asyncio.to_thread(import_module, "httpx")
    import httpx

    route = _Route()
    try:
        client = await asyncio.to_thread(httpx.AsyncClient, headers=_HEADERS, timeout=None)
        async with asyncio.timeout(SECONDS), client:
            # httpx would follow redirects itself, but reads the body of each with no limit.
            for _ in range(MOST_REDIRECTS + 1):
                await route.turn_to(httpx.URL(checked(address)).raw_host.decode())
                async with client.stream("GET", address, extensions={"trace": route.trace}) as response:
                    if response.next_request is None:
                        kind, body = _kind(response), await _body(response)
                        break
                    address = str(response.next_request.url)
            else:
                raise Problem(f"That address redirects more than {MOST_REDIRECTS} times.")
    except TimeoutError:
        raise Problem(f"That page did not arrive within {SECONDS:.0f} seconds.") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError, zlib.error) as error:
        raise Problem(
            f"I couldn't fetch that page: {one_line(str(error)) or 'the connection broke'}"
        ) from None
    if kind in _PLAIN:
        return Article(Untrusted(address), Untrusted(body.decode(response.encoding or "utf-8", "replace")))
    # With no charset in the header, the page's own declaration or a guess decides.
    declared = response.charset_encoding and response.encoding
    return await extract(body.decode(declared, "replace") if declared else body, address)


async def extract(markup: str | bytes, address: str) -> Article:
    return await asyncio.to_thread(_extract, markup, address)


def _kind(response: "httpx.Response") -> str:
    if not response.is_success:
        raise Problem(f"The site answered with status {response.status_code}.")
    kind: str = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if kind not in _MARKUP + _PLAIN:
        raise Problem(f"I can read web pages and plain text, and that is {one_line(kind)[:60]}.")
    return kind


async def _body(response: "httpx.Response") -> bytes:
    """Unpacked here, so that the limit holds for what a small download swells to."""
    packing = response.headers.get("Content-Encoding", "identity").lower()
    if packing not in ("gzip", "identity"):
        raise Problem("The site packed that page in a way that I did not ask for.")
    unpack, body, received = zlib.decompressobj(zlib.MAX_WBITS | 16), bytearray(), 0
    async for piece in response.aiter_raw():
        received += len(piece)
        body += unpack.decompress(piece, MOST_BYTES + 1) if packing == "gzip" else piece
        if max(received, len(body)) > MOST_BYTES:
            raise Problem(f"That page is over the limit of {MOST_BYTES // 1_000_000} MB.")
    return bytes(body)


def _extract(markup: str | bytes, address: str) -> Article:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "SOCKS support")  # For its downloader, which is not used.
        import trafilatura

    tree = trafilatura.load_html(markup)
    title = "" if tree is None else one_line(tree.findtext(".//title") or "")[:200]
    if tree is None or not (text := trafilatura.extract(tree, include_comments=False)):
        raise Problem("I found no text to read on that page.")
    return Article(Untrusted(title or address), Untrusted(text))
