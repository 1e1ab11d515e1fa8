"""The tab strip as the user sees it. Playwright knows neither its order nor which tab is in front."""

from contextlib import suppress
from typing import Any

from playwright.async_api import BrowserContext, CDPSession, Error, Page


class Strip:
    def __init__(self, context: BrowserContext, browser: CDPSession) -> None:
        self._context, self._browser = context, browser
        self.pages: dict[str, Page] = {}
        self._tab_of: dict[str, str] = {}
        """The protocol has one target for a page, and another for the tab that holds it."""
        self._active: set[str] = set()
        self.front = ""

    async def read(self) -> list[dict[str, Any]]:
        """Asks the browser and not the pages, so that one which hangs holds up nothing."""
        await self._meet_pages()
        found = await self._browser.send("Target.getTargets", {"filter": [{"type": "tab"}, {"type": "page"}]})
        targets = {target["targetId"]: target for target in found["targetInfos"]}
        for tab in [key for key, target in targets.items() if target["type"] == "tab"]:
            if tab not in self._tab_of.values():
                await self._meet_tab(tab)
        # Browsers that do not send this leave the tabs in the order of opening, and `front` as Rote set it.
        places = {
            key: targets.get(self._tab_of.get(key), {}).get("embedderData", {})
            for key in self.pages
            if key in targets
        }
        active = {key for key, place in places.items() if place.get("tabActive")}
        # Each window has an active tab. The one that became so last is taken to be in front.
        if (newly := active - self._active) and self.front not in newly:
            self.front = min(newly)
        elif self.front not in (active or places):
            self.front = min(active or places, default="")
        self._active = active
        rank = {key: place.get("tabStripIndex", at) for at, (key, place) in enumerate(places.items())}
        return [
            {
                "key": key,
                "title": targets[key]["title"],
                "url": self.pages[key].url,
                "front": key == self.front,
            }
            for key in sorted(rank, key=rank.__getitem__)
        ]

    async def _meet_pages(self) -> None:
        self.pages = {key: page for key, page in self.pages.items() if not page.is_closed()}
        for page in [page for page in self._context.pages if page not in self.pages.values()]:
            with suppress(Error):  # It closed meanwhile.
                session = await self._context.new_cdp_session(page)
                self.pages[(await session.send("Target.getTargetInfo"))["targetInfo"]["targetId"]] = page

    async def _meet_tab(self, tab: str) -> None:
        def note(event: dict[str, Any]) -> None:
            if event["targetInfo"]["type"] == "page":
                self._tab_of[event["targetInfo"]["targetId"]] = tab

        self._browser.on("Target.attachedToTarget", note)
        with suppress(Error):
            related = {"targetId": tab, "waitForDebuggerOnStart": False, "filter": [{"type": "page"}]}
            await self._browser.send("Target.autoAttachRelated", related)
        self._browser.remove_listener("Target.attachedToTarget", note)
