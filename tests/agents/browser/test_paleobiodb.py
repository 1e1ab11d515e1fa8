from pathlib import Path

import pytest

from agents.browser.paleobiodb.gazetteer import locate
from dispatcher.sdk import Problem
from dispatcher.turns import Status
from tests.support.web import eventually

NAVIGATOR = Path(__file__).with_name("navigator.html").read_text(encoding="utf-8")


async def test_the_pack_drives_a_page_with_the_navigators_functions(chromium, rote, site):
    async def do(action, **words):
        return (await rote.do(f"browser.paleoBioDb.{action}", **words)).text

    async def drawn(title):
        async def look():
            return (await rote.do("browser.tabs.listTabs")).steps[0].result.rows[1].title == title

        await eventually(look)

    site.pages |= {"/navigator/": NAVIGATOR, "/navigator-copy/": NAVIGATOR}
    await rote.say(f"@browser.paleoBioDb address {site.origin}/navigator/")
    await rote.say(f"open {site.origin}/navigator-copy/")
    assert "is not open" in await do("zoomMap")
    await do("openMap")
    await do("openMap")
    assert site.asked.count("/navigator/") == 1

    assert "whole world" in await do("panMap", direction="north")
    assert await do("zoomMap", direction="in") == "The map is at 7.0, 0.0, zoom 4."
    assert await do("goToPlace", place="Montana") == "The map is at 47.0, -109.5, zoom 6."
    assert await do("panMap", direction="north") == "The map is at 49.0, -109.5, zoom 6."
    assert await do("panMap", direction="west") == "The map is at 49.0, -112.5, zoom 6."
    assert (await do("zoomMap", direction="out")).endswith("zoom 5.")

    assert "interval first" in await do("showPaleogeography")
    assert "no interval called Tuesday" in await do("setInterval", interval="Tuesday")
    await do("setInterval", interval="mesozoic")
    assert "period or a finer" in await do("showPaleogeography")
    assert "Jurassic, 201 to 145" in await do("setInterval", interval="the jurassic period")
    assert "Unknown taxon" in await do("setTaxon", taxon="Nessie")
    assert (await rote.do("browser.paleoBioDb.setTaxon", taxon="a&limit=all")).status is Status.QUESTION
    assert await do("setTaxon", taxon="trilobita") == "The map shows Trilobita."
    await drawn("modern Jurassic Trilobita")

    assert "continents of the Jurassic" in await do("showPaleogeography")
    assert "can't be moved" in await do("zoomMap")
    await do("setInterval", interval="Palaeogene")
    await drawn("ancient Paleogene")
    assert await do("clearFilters") == "The map has no filters."
    await drawn("modern")


@pytest.mark.parametrize(
    ("place", "point"),
    [
        ("the Gobi Desert", (43, 105)),
        ("Morocco", (33.7, -7.6)),
        ("São Paulo", (-23.5, -46.6)),
        ("12.5 S, 40 W", (-12.5, -40)),
    ],
)
def test_places_are_found_with_no_network(place, point):
    assert locate(place)[:2] == pytest.approx(point, abs=0.1)


@pytest.mark.parametrize("place", ["Atlantis", "95, 10"])
def test_an_unknown_place_is_refused(place):
    with pytest.raises(Problem):
        locate(place)
