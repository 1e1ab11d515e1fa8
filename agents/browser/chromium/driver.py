"""The orders that the keeper takes. What a page's scripts return is checked here, for a page can fake it."""

import asyncio
import base64
from contextlib import suppress
from typing import Any
from urllib.parse import urldefrag

from playwright.async_api import BrowserContext, CDPSession, Error, Page, Request

from agents.browser.addresses import origin_of
from agents.browser.chromium import channel, scripts
from agents.browser.chromium.strip import Strip
from dispatcher.sdk import Problem, one_line

ORDER_SECONDS = 30
MANIFEST_SECONDS = 5
MOST_MANIFEST_CHARACTERS = 64_000
MOST_RESULT_CHARACTERS = 20_000
MOST_LINKS = 2000
BLANK = "about:blank"

Sent = dict[str, Any]


def reason(error: Error) -> str:
    """Without the name of Playwright's method, or its log."""
    return one_line(error.message.partition("\n")[0].split(": ", 1)[-1].removeprefix("Error: "))[:300]


class Driver:
    def __init__(self, context: BrowserContext, browser: CDPSession) -> None:
        self._context, self._strip = context, Strip(context, browser)
        self._reading_strip = asyncio.Lock()
        self._manifests: dict[Page, asyncio.Task[Sent | None]] = {}
        self._orders: set[asyncio.Task[Any] | None] = set()
        self._spare = next(iter(context.pages), None)
        """The empty tab that the browser starts with. Only one order may take it."""
        self._posted: set[str] = set()
        """The addresses of pages that came as the answer to a form."""
        self.ended = asyncio.Event()
        context.on("request", self._note_form)
        context.on("close", lambda _: self.ended.set())
        context.on("dialog", lambda _: None)  # With no listener, Playwright would answer for the user.
        context.on("page", self._watch)
        for page in context.pages:
            self._watch(page)

    @classmethod
    async def of(cls, context: BrowserContext) -> "Driver":
        assert context.browser
        browser = await context.browser.new_browser_cdp_session()
        # Playwright would keep downloads in a folder that it deletes.
        await browser.send("Browser.setDownloadBehavior", {"behavior": "default"})
        return cls(context, browser)

    async def obey(self, verb: str, arguments: Sent) -> Sent:
        answer, error = None, ""
        self._orders.add(asyncio.current_task())
        try:
            async with asyncio.timeout(ORDER_SECONDS):
                answer = await getattr(self, f"do_{verb}")(**arguments)
        except TimeoutError:
            error = f"The page did not answer within {ORDER_SECONDS} seconds. It may be showing a dialog."
            error += channel.doubt(verb)
        except Problem as problem:
            error = problem.text
        except Error as failure:
            error = f"The browser says: {reason(failure)}"
        finally:
            self._orders.discard(asyncio.current_task())
        return {"answer": answer, "error": error, "offers": await self._offers()}

    async def shut(self) -> None:
        with suppress(Error):
            await self._context.close()
        if unfinished := [order for order in self._orders if order]:
            await asyncio.wait(unfinished)

    async def do_tabs(self, afresh: bool = False) -> list[Sent]:
        if afresh:
            self._manifests.clear()
        async with self._reading_strip:
            return [] if self.ended.is_set() else await self._strip.read()

    async def do_open(self, address: str) -> Sent:
        spare, self._spare = self._spare, None
        unused = spare and not spare.is_closed() and spare.url == BLANK
        page = spare if spare and unused else await self._context.new_page()
        await page.goto(address, wait_until="domcontentloaded", timeout=0)
        return await self._show(page)

    async def do_switch(self, tab: str) -> Sent:
        return await self._show(self._page(tab))

    async def do_close(self, tab: str) -> None:
        await self._page(tab).close()

    async def do_quit(self) -> None:
        await self._context.close()

    async def do_go(self, tab: str, way: str) -> Sent:
        page = self._page(tab)
        session = await self._context.new_cdp_session(page)
        history = await session.send("Page.getNavigationHistory")
        await session.detach()
        step, move = {"back": (-1, page.go_back), "forward": (1, page.go_forward), "again": (0, page.reload)}[
            way
        ]
        to = history["currentIndex"] + step
        if not 0 <= to < len(history["entries"]) or (step and history["entries"][to]["url"] == BLANK):
            raise Problem(f"This tab has no page to go {way} to.")
        entry = history["entries"][to]
        # Told to reload by a driver, the browser skips its own question.
        if not step and self._posted & {urldefrag(entry[key]).url for key in ("url", "userTypedURL")}:
            raise Problem(
                "Reloading could send this page's form again. Do it in the browser, which asks first."
            )
        await move(wait_until="domcontentloaded", timeout=0)
        return await self._show(page)

    async def do_follow(self, tab: str, address: str) -> Sent:
        await self._page(tab).goto(address, wait_until="domcontentloaded", timeout=0)
        return await self._show(self._page(tab))

    async def do_scroll(self, tab: str, direction: str) -> int:
        return _number(await self._page(tab).evaluate(scripts.SCROLL, direction))

    async def do_zoom(self, tab: str, percent: int | None, factor: float) -> int:
        return _number(await self._page(tab).evaluate(scripts.ZOOM, [percent, factor]))

    async def do_links(self, tab: str) -> list[list[str]]:
        found = await self._page(tab).evaluate(scripts.LINKS, MOST_LINKS)
        pairs = [pair for pair in found if isinstance(pair, list)] if isinstance(found, list) else []
        return [
            [str(pair[0]), str(pair[1])]
            for pair in pairs[:MOST_LINKS]
            if pair[1:] and origin_of(str(pair[1]))
        ]

    async def do_markup(self, tab: str, most: int) -> str:
        if len(markup := await self._page(tab).content()) > most:
            raise Problem(f"That page is over the limit of {most // 1_000_000} MB.")
        return markup

    async def do_screenshot(self, tab: str) -> str:
        return base64.b64encode(await self._page(tab).screenshot(timeout=0)).decode()

    async def do_run(
        self, tab: str, origin: str, script: str, argument: Any, offer: Sent | None = None
    ) -> str:
        """Run Rote's own script in a page, if that is on this origin and still makes this offer."""
        page = self._page(tab)
        # A handle dies with its document, so no page that loads after these checks is given the argument.
        document = await page.evaluate_handle("document")
        if origin_of(page.url) != origin:
            raise Problem(f"That tab has left {origin}, so I ran nothing.")
        if offer:
            self._manifests.pop(page, None)
            if await asyncio.shield(self._manifest_of(page)) != offer | {"error": ""}:
                raise Problem("The page's skills have changed, so I ran nothing. @browser allow shows them.")
        try:
            result = await document.evaluate(scripts.as_text(script, MOST_RESULT_CHARACTERS), argument)
        except Error as error:
            raise Problem(f"The page says: {reason(error)}") from None
        return str(result)[:MOST_RESULT_CHARACTERS]

    def _page(self, tab: str) -> Page:
        page = self._strip.pages.get(tab)
        if page is None or page.is_closed():
            raise Problem("That tab has been closed.")
        return page

    async def _show(self, page: Page) -> Sent:
        await page.bring_to_front()
        for tab in await self.do_tabs():
            if self._strip.pages.get(tab["key"]) is page:
                self._strip.front = tab["key"]
                return tab | {"title": await page.title()}  # The strip's lags behind a page that is loading.
        raise Problem("That tab has been closed.")

    def _note_form(self, request: Request) -> None:
        if request.is_navigation_request():
            if (earlier := request.redirected_from) and earlier.method == "POST":
                self._posted.discard(earlier.url)
            if request.method == "POST":
                self._posted.add(request.url)

    def _watch(self, page: Page) -> None:
        def forget(_: object) -> None:
            self._manifests.pop(page, None)

        page.on("framenavigated", lambda frame: None if frame.parent_frame else forget(frame))
        page.on("domcontentloaded", forget)
        page.on("close", forget)
        page.on("close", lambda _: None if self._context.pages else self.ended.set())

    async def _offers(self) -> list[Sent]:
        reading = {
            key: self._manifest_of(page) for key, page in self._strip.pages.items() if not page.is_closed()
        }
        return [offer | {"tab": key} for key, task in reading.items() if (offer := await task)]

    def _manifest_of(self, page: Page) -> asyncio.Task[Sent | None]:
        if page not in self._manifests:
            self._manifests[page] = asyncio.create_task(_read_manifest(page))
        return self._manifests[page]


async def _read_manifest(page: Page) -> Sent | None:
    address, text, error = "", "", ""
    try:
        async with asyncio.timeout(MANIFEST_SECONDS):
            if not origin_of(page.url) or not (declared := await page.evaluate(scripts.DECLARED)):
                return None
            address = str(declared)
            if origin_of(address) != origin_of(page.url):
                error = "their manifest is on another origin"
            else:
                address = urldefrag(address).url
                text = str(await page.evaluate(scripts.MANIFEST, [address, MOST_MANIFEST_CHARACTERS]))
    except (Error, TimeoutError):
        error = "their manifest could not be fetched"
    if len(text) > MOST_MANIFEST_CHARACTERS:
        text, error = "", f"their manifest is over {MOST_MANIFEST_CHARACTERS:,} characters"
    error = error and f"This page declares skills, but {error}."
    return {"address": address, "manifest": text, "error": error} if address else None


def _number(value: object) -> int:
    return round(value) if isinstance(value, int | float) and 0 <= value <= 1000 else 0
