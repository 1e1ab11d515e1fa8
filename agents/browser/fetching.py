"""Fetches a page with no browser, and finds the text that is worth reading in it."""

import asyncio
import warnings
import zlib
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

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


async def fetch(address: str) -> Article:
    await asyncio.to_thread(import_module, "httpx")
    import httpx

    try:
        client = await asyncio.to_thread(httpx.AsyncClient, headers=_HEADERS, timeout=None)
        async with asyncio.timeout(SECONDS), client:
            # httpx would follow redirects itself, but reads the body of each with no limit.
            for _ in range(MOST_REDIRECTS + 1):
                async with client.stream("GET", checked(address)) as response:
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
