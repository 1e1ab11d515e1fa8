"""Tabs, and moving about in the one that is in front."""

import asyncio
import base64
from functools import partial
from itertools import count
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from agents.browser.remote import NOT_OPEN, Browser, Tab
from agents.browser.tabs.agent import agent
from agents.browser.tabs.choosing import Entry, choose, listing
from dispatcher.sdk import (
    Action,
    Answer,
    Ask,
    Card,
    Context,
    Effect,
    Plan,
    Problem,
    Result,
    Row,
    counted,
    fold,
    write_file,
)

ZOOM_STEP = 1.25
_NEIGHBOURS = {"next": 1, "previous": -1, "this": 0, "current": 0, "this tab": 0, "this one": 0}


class ListTabs(Action):
    """List the browser's open tabs."""


class NewTab(Action):
    """Open an empty browser tab."""


class SwitchTab(Action):
    """Bring a browser tab to the front."""

    tab: Annotated[str, Ask("Which tab?")]
    """Its title or position, or next or previous."""


class CloseTab(Action):
    """Close a browser tab."""

    tab: str | None = None
    """Its title or position. Left out for the one in front."""


class CloseAllTabs(Action):
    """Close every tab of Rote's browser."""


class GoBack(Action):
    """Go back to the previous web page."""


class GoForward(Action):
    """Go forward to the next web page."""


class Reload(Action):
    """Reload the web page."""


class Scroll(Action):
    """Scroll the web page."""

    direction: Literal["down", "up", "top", "bottom"] = "down"


class Zoom(Action):
    """Make the web page larger or smaller."""

    direction: Literal["in", "out", "reset"] = "in"
    percent: Annotated[int | None, Field(ge=25, le=500)] = None


class Screenshot(Action):
    """Save a picture of the web page."""


# At other times these words are the player's.
agent.follow_up("tab", "(?:go )?back", GoBack)
agent.follow_up("tab", "(?:go )?forward", GoForward)


def _entries(tabs: list[Tab]) -> list[Entry]:
    return [Entry("tab", tab.key, tab.title, tab.url) for tab in tabs]


async def _open_tabs(browser: Browser) -> list[Tab]:
    if tabs := await browser.tabs():
        return tabs
    raise Problem(NOT_OPEN)


async def _meant(ctx: Context, browser: Browser, words: str | None) -> Tab:
    tabs = await _open_tabs(browser)
    if (step := _NEIGHBOURS.get(fold(words or "this"))) is not None:
        return tabs[([tab.front for tab in tabs].index(True) + step) % len(tabs)]
    key = choose(ctx, "tab", "tab", words or "", _entries(tabs)).key
    return next(tab for tab in tabs if tab.key == key)


@agent.outside(Effect.READS)
async def list_tabs(action: ListTabs, ctx: Context) -> Plan:
    async def run() -> Answer:
        tabs = await Browser(ctx).tabs()
        rows = [
            Row(
                lead=str(number),
                title=tab.title.reveal(),
                detail=tab.url,
                strong=tab.front,
                call=agent.call(SwitchTab, tab=tab.thing.handle),
            )
            for number, tab in enumerate(tabs, 1)
        ]
        return listing("tab", _entries(tabs), rows) if tabs else Result(text=NOT_OPEN, brief="0 tabs")

    return Plan("List the open tabs", run)


@agent.outside(Effect.PASSING)
async def new_tab(action: NewTab, ctx: Context) -> Plan:
    return Plan("Open an empty tab", partial(Browser(ctx).open, "about:blank"))


@agent.outside(Effect.PASSING)
async def switch_tab(action: SwitchTab, ctx: Context) -> Plan:
    browser = Browser(ctx)
    tab = await _meant(ctx, browser, action.tab)
    return Plan(tab.card(f"Switch to “{tab.title.reveal()}”"), partial(browser.arrive, "switch", tab=tab.key))


@agent.outside(Effect.FINAL)
async def close_tab(action: CloseTab, ctx: Context) -> Plan:
    browser = Browser(ctx)
    tab = await _meant(ctx, browser, action.tab)

    async def run() -> Answer:
        await browser.order("close", tab=tab.key)
        return Result(text=f"Closed “{tab.title.reveal()}”.", brief="Closed a tab.")

    return Plan(tab.card(f"Close the tab “{tab.title.reveal()}”"), run)


@agent.outside(Effect.FINAL)
async def close_all_tabs(action: CloseAllTabs, ctx: Context) -> Plan:
    browser = Browser(ctx)
    tabs = await _open_tabs(browser)

    async def run() -> Answer:
        await browser.order("quit")
        return Result(text=f"Closed {counted(len(tabs), 'tab')}.", brief="Closed the browser.")

    return Plan(Card(text="Close Rote's browser", details=[tab.url for tab in tabs]), run)


async def _going(ctx: Context, way: str, text: str) -> Plan:
    browser = Browser(ctx)
    tab = await browser.front()
    return Plan(tab.card(text), partial(browser.arrive, "go", tab=tab.key, way=way))


@agent.outside(Effect.PASSING)
async def go_back(action: GoBack, ctx: Context) -> Plan:
    return await _going(ctx, "back", "Go back a page")


@agent.outside(Effect.PASSING)
async def go_forward(action: GoForward, ctx: Context) -> Plan:
    return await _going(ctx, "forward", "Go forward a page")


@agent.outside(Effect.PASSING)
async def reload(action: Reload, ctx: Context) -> Plan:
    return await _going(ctx, "again", "Reload the page")


@agent.outside(Effect.PASSING)
async def scroll(action: Scroll, ctx: Context) -> Plan:
    browser = Browser(ctx)
    tab = await browser.front()

    async def run() -> Answer:
        percent = await browser.order("scroll", tab=tab.key, direction=action.direction)
        place = {0: "At the top of", 100: "At the bottom of"}.get(percent, f"{percent}% down")
        return Result(text=f"{place} the page.", brief=f"{place} the page.")

    way = action.direction if action.direction in ("up", "down") else f"to the {action.direction}"
    return Plan(tab.card(f"Scroll {way}"), run)


@agent.outside(Effect.PASSING)
async def zoom(action: Zoom, ctx: Context) -> Plan:
    browser = Browser(ctx)
    tab = await browser.front()
    percent = action.percent or (100 if action.direction == "reset" else None)

    async def run() -> Answer:
        factor = ZOOM_STEP if action.direction == "in" else 1 / ZOOM_STEP
        text = f"The page is at {await browser.order('zoom', tab=tab.key, percent=percent, factor=factor)}%."
        return Result(text=text, brief=text)

    return Plan(tab.card(f"Zoom the page to {percent}%" if percent else f"Zoom {action.direction}"), run)


@agent.outside(Effect.PASSING)
async def screenshot(action: Screenshot, ctx: Context) -> Plan:
    browser = Browser(ctx)
    tab = await browser.front()

    def save(picture: bytes) -> Path:
        ctx.folder.mkdir(0o700, parents=True, exist_ok=True)
        stem = f"page-{ctx.now:%Y-%m-%d-%H%M%S}"
        free = (ctx.folder / f"{stem}{f'-{n}' if n > 1 else ''}.png" for n in count(1))
        write_file(path := next(path for path in free if not path.exists()), picture)
        return path

    async def run() -> Answer:
        path = await asyncio.to_thread(save, base64.b64decode(await browser.order("screenshot", tab=tab.key)))
        rows = [Row(title=tab.title.reveal(), picture=path)]
        return Result(
            text=f"Saved in {path.parent}", view="pictures", rows=rows, brief="Saved a picture of the page."
        )

    return Plan(tab.card("Save a picture of the page"), run)
