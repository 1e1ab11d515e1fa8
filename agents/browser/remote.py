"""Rote's browser, as handlers see it."""

import asyncio
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, select, update

from agents.browser.addresses import origin_of
from agents.browser.agent import sites
from agents.browser.chromium import channel
from dispatcher.sdk import Button, Card, Context, Problem, Result, Thing, Untrusted, one_line

NOT_OPEN = "Rote's browser is not open, and I can't see into your own. Ask me to open a page first."


def caption(text: str) -> Untrusted:
    return Untrusted(one_line(text)[:200])


@dataclass(frozen=True)
class Tab:
    key: str
    title: Untrusted
    url: str
    front: bool

    @classmethod
    def of(cls, sent: dict[str, Any]) -> "Tab":
        return cls(sent["key"], caption(sent["title"] or sent["url"]), sent["url"], sent["front"])

    @property
    def thing(self) -> Thing:
        return Thing(kind="tab", key=self.key, label=self.title.reveal())

    def card(self, text: str) -> Card:
        return Card(text=text, details=[self.url], target=self.key)


@dataclass(frozen=True)
class Offer:
    """The skills that a tab declares: its manifest, or why that could not be read."""

    tab: str
    address: str
    manifest: Untrusted
    error: str


class Browser:
    def __init__(self, ctx: Context) -> None:
        self._ctx = ctx
        self.folder = ctx.folder.with_name("browser") / "chromium"
        self.running = False
        self.offers: list[Offer] = []
        """Both are as of the last order."""

    async def order(self, verb: str, **arguments: Any) -> Any:
        """Run a method of the `Driver`. Every reply also says which skills are on offer now."""
        reply = await asyncio.to_thread(channel.send, self.folder, verb, arguments)
        self.running = reply is not None
        self.offers = [
            Offer(sent["tab"], sent["address"], Untrusted(sent["manifest"]), sent["error"])
            for sent in (reply["offers"] if reply else ())
        ]
        if await self._ctx.store.read(self._outdated):
            await self._ctx.store.write(self._note_offers)
        if reply is None and verb != "tabs":
            raise Problem(NOT_OPEN)
        if reply and reply["error"]:
            raise Problem(reply["error"])
        return reply["answer"] if reply else []

    async def tabs(self, *, afresh: bool = False) -> list[Tab]:
        """In the order of the tab strip. `afresh` reads their manifests again."""
        return [Tab.of(sent) for sent in await self.order("tabs", afresh=afresh)]

    async def front(self, *, afresh: bool = False) -> Tab:
        for tab in await self.tabs(afresh=afresh):
            if tab.front:
                return tab
        raise Problem(NOT_OPEN)

    async def open(self, address: str) -> Result:
        await self.tabs()
        if not self.running:
            await asyncio.to_thread(channel.start, self.folder)
            await self._ctx.store.write(self._note_offers)  # Any write wakes the window's watch.
        return await self.arrive("open", address=address)

    async def arrive(self, verb: str, **arguments: Any) -> Result:
        """Run an order that ends on a page, and say which, and what it offers."""
        tab = Tab.of(await self.order(verb, **arguments))
        lines, buttons = [tab.title.reveal(), tab.url], []
        if offer := self.offer_of(tab):
            query = select(sites).where(sites.c.address == offer.address)
            site = await self._ctx.store.read(lambda db: db.execute(query).first())
            if offer.error:
                lines.append(offer.error)
            elif site and site.manifest == offer.manifest.reveal():
                lines.append(f"Its skills are on, as browser.{site.name}.")
            else:
                news = "has changed its skills" if site else "offers skills"
                lines.append(f"{origin_of(offer.address)} {news}. @browser allow shows them, and asks you.")
                buttons.append(Button(label="Review skills", input="@browser allow"))
        return Result(
            text="\n".join(dict.fromkeys(lines)), buttons=buttons, things=[tab.thing], brief="A page is open."
        )

    def offer_of(self, tab: Tab) -> Offer | None:
        return next((offer for offer in self.offers if offer.tab == tab.key), None)

    def _outdated(self, db: Connection) -> list[int]:
        offered = {(offer.address, offer.manifest.reveal()) for offer in self.offers}
        return [
            row.id
            for row in db.execute(select(sites))
            if row.open != ((row.address, row.manifest) in offered)
        ]

    def _note_offers(self, db: Connection) -> None:
        db.execute(update(sites).where(sites.c.id.in_(self._outdated(db))).values(open=~sites.c.open))
