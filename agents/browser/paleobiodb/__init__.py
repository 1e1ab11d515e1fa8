"""The Paleobiology Database's Navigator map: skills that Rote carries, since the site declares none."""

import asyncio
from importlib.resources import files
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import Field

from agents.browser.addresses import checked, origin_of
from agents.browser.chromium import installed
from agents.browser.paleobiodb.gazetteer import locate
from agents.browser.remote import Browser, Tab
from dispatcher.sdk import Action, Agent, Answer, Ask, Button, Context, Effect, Plan, Problem, Result, Setting

_FILES = files("agents.browser.paleobiodb")

agent = Agent(
    "browser.paleoBioDb",
    "🦕",
    "The Paleobiology Database's map",
    examples=_FILES / "examples.txt",
    needs=installed.lacking,
)
navigator = Setting[str]("browser.paleoBioDb.address", str, "https://paleobiodb.org/navigator/")


class OpenMap(Action):
    """Open the Paleobiology Database's fossil map."""


class ZoomMap(Action):
    """Zoom the fossil map."""

    direction: Literal["in", "out"] = "in"


class PanMap(Action):
    """Move the fossil map."""

    direction: Annotated[Literal["north", "south", "east", "west"], Ask("Which way?")]


class GoToPlace(Action):
    """Centre the fossil map on a place."""

    place: Annotated[str, Ask("Which place?")]
    """A region, country or city, or a latitude and longitude."""


class SetInterval(Action):
    """Show the fossils of one interval of the geological time scale."""

    interval: Annotated[str, Ask("Which interval?")]


class SetTaxon(Action):
    """Show the fossils of a taxon on the map."""

    # The Navigator puts the name into an address as it is.
    taxon: Annotated[
        str, Field(pattern=r"^[A-Za-z][A-Za-z .()-]{0,79}$"), Ask("Which taxon, by its scientific name?")
    ]


class ShowPaleogeography(Action):
    """Switch the fossil map between ancient and modern continents."""

    on: bool = True


class ClearFilters(Action):
    """Remove every filter from the fossil map."""


async def _map_tab(ctx: Context, browser: Browser) -> Tab | None:
    address = await ctx.store.read(navigator.get)
    folder = urlsplit(address).path.rstrip("/") + "/"
    for tab in sorted(await browser.tabs(), key=lambda tab: not tab.front):
        if origin_of(tab.url) == origin_of(address) and f"{urlsplit(tab.url).path}/".startswith(folder):
            return tab
    return None


async def _plan(ctx: Context, text: str, skill: str, *values: Any) -> Plan:
    browser = Browser(ctx)
    if not (tab := await _map_tab(ctx, browser)):
        button = Button(label="Open the map", call=agent.call(OpenMap))
        raise Problem("The fossil map is not open. Say “open the fossil map”.", [button])

    async def run() -> Answer:
        script = await asyncio.to_thread((_FILES / "pack.js").read_text, "utf-8")
        said = await browser.order(
            "run", tab=tab.key, origin=origin_of(tab.url), script=script, argument=[skill, values]
        )
        return Result(text=said, brief="The map was changed.")

    return Plan(tab.card(text), run)


@agent.outside(Effect.PASSING)
async def open_map(action: OpenMap, ctx: Context) -> Plan:
    browser, address = Browser(ctx), await ctx.store.read(navigator.get)

    async def run() -> Answer:
        tab = await _map_tab(ctx, browser)
        return await (browser.arrive("switch", tab=tab.key) if tab else browser.open(address))

    return Plan(f"Open {address}", run)


@agent.outside(Effect.PASSING)
async def zoom_map(action: ZoomMap, ctx: Context) -> Plan:
    return await _plan(ctx, f"Zoom the map {action.direction}", "zoom", action.direction)


@agent.outside(Effect.PASSING)
async def pan_map(action: PanMap, ctx: Context) -> Plan:
    return await _plan(ctx, f"Move the map {action.direction}", "pan", action.direction)


@agent.outside(Effect.PASSING)
async def go_to_place(action: GoToPlace, ctx: Context) -> Plan:
    latitude, longitude, zoom = await asyncio.to_thread(locate, action.place)
    text = f"Centre the map on {action.place} ({latitude:.1f}, {longitude:.1f})"
    return await _plan(ctx, text, "goTo", [latitude, longitude], zoom)


@agent.outside(Effect.PASSING)
async def set_interval(action: SetInterval, ctx: Context) -> Plan:
    return await _plan(ctx, f"Filter the map by time: {action.interval}", "interval", action.interval)


@agent.outside(Effect.PASSING)
async def set_taxon(action: SetTaxon, ctx: Context) -> Plan:
    return await _plan(ctx, f"Filter the map by taxon: {action.taxon}", "taxon", action.taxon)


@agent.outside(Effect.PASSING)
async def show_paleogeography(action: ShowPaleogeography, ctx: Context) -> Plan:
    return await _plan(
        ctx, f"Show the {'ancient' if action.on else 'modern'} continents", "ancient", action.on
    )


@agent.outside(Effect.PASSING)
async def clear_filters(action: ClearFilters, ctx: Context) -> Plan:
    return await _plan(ctx, "Clear the map's filters", "clear")


@agent.commands.add("address")
async def choose_address(ctx: Context, address: str | None = None) -> Answer:
    """Show or choose where the Navigator is, for those who run a copy of their own."""
    if address:
        await ctx.store.write(lambda db: navigator.set(db, checked(address)))
    return f"The Navigator is at {await ctx.store.read(navigator.get)}"
