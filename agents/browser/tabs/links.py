"""The links of the page in front."""

from functools import partial
from typing import Annotated

from agents.browser.addresses import checked
from agents.browser.remote import Browser, Tab, caption
from agents.browser.tabs.agent import agent
from agents.browser.tabs.choosing import Entry, choose, listing
from dispatcher.sdk import Action, Answer, Ask, Card, Context, Effect, Plan, Row


class ListLinks(Action):
    """List the links on the web page."""


class FollowLink(Action):
    """Follow a link on the web page."""

    link: Annotated[str, Ask("Which link?")]
    """Its text or position."""


async def _links(browser: Browser, tab: Tab) -> list[Entry]:
    return [Entry.at("link", caption(text), url) for text, url in await browser.order("links", tab=tab.key)]


@agent.outside(Effect.READS)
async def list_links(action: ListLinks, ctx: Context) -> Plan:
    browser = Browser(ctx)
    tab = await browser.front()

    async def run() -> Answer:
        links = await _links(browser, tab)
        rows = [
            Row(
                lead=str(number),
                title=link.title.reveal(),
                detail=link.url,
                call=agent.call(FollowLink, link=link.thing.handle),
            )
            for number, link in enumerate(links, 1)
        ]
        return listing("link", links, rows)

    return Plan(tab.card("List the page's links"), run)


@agent.outside(Effect.PASSING)
async def follow_link(action: FollowLink, ctx: Context) -> Plan:
    """Goes to the address on the card. A click would let the page go elsewhere."""
    browser = Browser(ctx)
    tab = await browser.front()
    link = choose(ctx, "link", "link", action.link, await _links(browser, tab))
    card = Card(text=f"Follow “{link.title.reveal()}”", details=[checked(link.url)], target=tab.key)
    return Plan(card, partial(browser.arrive, "follow", tab=tab.key, address=link.url))
