"""A site on loopback."""

import asyncio
from pathlib import Path
from urllib.parse import urlsplit

from tests.support.model_server import LoopbackServer

SHELF = Path(__file__).parents[2] / "docs/examples/shelf"
PROSE = "The PELICAN is a large bird of coasts and lakes, which scoops up fish in the pouch of its bill. " * 6


def page(title, body=""):
    return f"<!doctype html><meta charset=utf-8><title>{title}</title><body>{body}"


class Site(LoopbackServer):
    """`pages` maps a path to its text, or to `act(exchange)`. `asked` holds the paths that were requested."""

    def __init__(self):
        super().__init__()
        self.asked = []
        self.pages = {
            "/bird": page("Birds", f"<nav><a href=/>Home</a></nav><article><p>{PROSE}</p></article>"),
            "/shelf/": (SHELF / "index.html").read_text(encoding="utf-8"),
            "/shelf/skills.json": (SHELF / "skills.json").read_text(encoding="utf-8"),
        }

    def handle(self, exchange):
        self.asked.append(exchange.path)
        found = self.pages.get(urlsplit(exchange.path).path)
        if callable(found):
            found(exchange)
        else:
            exchange.start(200 if found else 404, {"Content-Type": "text/html; charset=utf-8"})
            exchange.wfile.write((found or page("Not found")).encode())


def redirect(to):
    return lambda exchange: exchange.start(302, {"Location": to})


def sending(body, **headers):
    def act(exchange):
        exchange.start(200, {name.replace("_", "-"): value for name, value in headers.items()})
        exchange.wfile.write(body)

    return act


async def eventually(look, seconds=30):
    """Wait for an async function to give something true."""
    async with asyncio.timeout(seconds):
        while not (found := await look()):  # noqa: ASYNC110 - another process gives no event to wait on.
            await asyncio.sleep(0.1)
    return found
