"""Opening, searching, reading and summarising: what works with no more than the default browser."""

from typing import Annotated, Literal
from urllib.parse import quote_plus

from agents.browser import fetching
from agents.browser.addresses import checked, web_address
from agents.browser.agent import agent, prefers_default, search_address
from agents.browser.chromium import installed
from agents.browser.remote import Browser
from dispatcher.sdk import Action, Answer, Ask, Card, Context, Effect, Plan, Problem, Prose, Result, counted

MOST_SHOWN = 20_000
_HERE = ("this", "it", "this page", "the page", "this tab", "this article")


class OpenPage(Action):
    """Open a website or web address in the browser."""

    address: Annotated[str, Ask("Which address?")]


class SearchWeb(Action):
    """Search the web, in the browser."""

    query: Annotated[str, Prose(), Ask("What shall I search the web for?")]


class ReadPage(Action):
    """Show the text of a web page."""

    address: str | None = None
    """Left out for the page that is open."""


class SummarizePage(ReadPage):
    """Summarise a web page."""


agent.trigger(r"(?:open|visit|go to) (?P<address>https?://\S+)", OpenPage)
agent.trigger(r"summari[sz]e (?P<address>https?://\S+)", SummarizePage)
agent.trigger(r"read (?P<address>https?://\S+)", ReadPage)


@agent.outside(Effect.PASSING)
async def open_page(action: OpenPage, ctx: Context) -> Plan:
    if address := web_address(action.address):
        return opening(ctx, address)
    return await search_web(SearchWeb(query=action.address), ctx)


@agent.outside(Effect.PASSING)
async def search_web(action: SearchWeb, ctx: Context) -> Plan:
    address = (await ctx.store.read(search_address.get)).replace("%s", quote_plus(action.query))
    card = Card(text=f"Search the web for “{action.query}”", details=[address])
    return Plan(card, opening(ctx, address).run)


def opening(ctx: Context, address: str) -> Plan:
    async def run() -> Answer:
        if not installed.lacking() and not await ctx.store.read(prefers_default.get):
            return await Browser(ctx).open(address)
        await ctx.host.open_link(address)
        return Result(text=f"Opened {address} in your browser.", brief="Opened a page.")

    return Plan(f"Open {checked(address)}", run)


@agent.outside(Effect.PASSING)
async def read_page(action: ReadPage, ctx: Context) -> Plan:
    return await _reading(ctx, action.address, summarise=False)


@agent.outside(Effect.PASSING)
async def summarize_page(action: SummarizePage, ctx: Context) -> Plan:
    return await _reading(ctx, action.address, summarise=True)


async def _reading(ctx: Context, words: str | None, *, summarise: bool) -> Plan:
    """Fetching tells a server something, so it is more than a look-up, and a script must ask first."""
    browser, tab = Browser(ctx), None
    if words and words.lower() not in _HERE:
        if not (address := web_address(words)):
            raise Problem(f"“{words}” is not a web address.")
    elif lacks := installed.lacking():
        raise Problem(f"Give me the page's address, for I can't see into your browser. {lacks}")
    else:
        tab = await browser.front()
        address = tab.url

    async def run() -> Answer:
        if tab:
            markup = await browser.order("markup", tab=tab.key, most=fetching.MOST_BYTES)
            article = await fetching.extract(markup, address)
        else:
            article = await fetching.fetch(address)
        brief = f"A page of {counted(len(article.text.reveal().split()), 'word')}."
        body = (
            await ctx.model.digest("Summarise this page briefly.", article.text)
            if summarise
            else article.text
        )
        text = body.reveal()
        rest = (
            f"\n\n(The first {MOST_SHOWN:,} of {len(text):,} characters.)" if len(text) > MOST_SHOWN else ""
        )
        return Result(text=f"{article.title.reveal()}\n\n{text[:MOST_SHOWN]}{rest}", brief=brief)

    verb = "Summarise" if summarise else "Read"
    return Plan(Card(text=f"{verb} {address}", effect=Effect.READS if tab else None), run)


@agent.commands.add("search")
async def choose_search(ctx: Context, address: str | None = None) -> Answer:
    """Show or choose the address of a web search, with %s in place of the words."""
    if address is None:
        return f"Searches go to {await ctx.store.read(search_address.get)}"
    if "%s" not in checked(address).split("/", 3)[-1]:
        raise Problem("Put %s where the words go, as in https://duckduckgo.com/?q=%s")
    await ctx.store.write(lambda db: search_address.set(db, address))
    return f"Searches now go to {address}"


@agent.commands.add("use")
async def choose_browser(ctx: Context, browser: Literal["rote", "default"]) -> Answer:
    """Choose where pages open: in Rote's own browser profile, or in your default browser."""
    if browser == "rote" and (lacks := installed.lacking()):
        raise Problem(lacks)
    await ctx.store.write(lambda db: prefers_default.set(db, browser == "default"))
    return "Pages now open in " + ("Rote's browser." if browser == "rote" else "your default browser.")
