import asyncio
import json
import stat
import threading
from multiprocessing import AuthenticationError
from multiprocessing.connection import Client
from pathlib import Path

import psutil
import pytest

from agents.browser.chromium import channel
from dispatcher.turns import Status
from tests.support import cli
from tests.support.web import eventually, page, sending

HOME = page(
    "Start",
    "<nav><a href=/logo>Logo</a></nav><a href=/bird>Sea birds</a> <a href=/land>Land birds</a>"
    "<a href='javascript:go()'>Script</a> <a href=/secret hidden>Secret</a> <a href=/bird>Sea birds</a>"
    "<div style='height: 5000px; background: teal'></div>",
)


@pytest.fixture
def tabs(chromium, rote, site):
    site.pages |= {"/": HOME, "/land": page("Land")}

    async def do(action, **words):
        return (await rote.do(f"browser.tabs.{action}", **words)).text

    return do


async def rows(rote, action, **words):
    return (await rote.do(f"browser.tabs.{action}", **words)).steps[0].result.rows


async def test_moving_about_in_a_page(tabs, rote, site):
    assert "is not open" in await tabs("scroll")
    assert (await rote.say(f"open {site.origin}/")).text == f"Start\n{site.origin}/"
    assert rote.host.links == []
    assert "no page to go back" in await tabs("goBack")
    assert (await tabs("scroll", direction="down")).endswith("% down the page.")
    assert await tabs("scroll", direction="bottom") == "At the bottom of the page."
    assert await tabs("scroll", direction="top") == "At the top of the page."
    zooms = [{"direction": "in"}, {"percent": 200}, {"direction": "out"}, {"direction": "reset"}]
    assert [(await tabs("zoom", **words))[-5:] for words in zooms] == ["125%.", "200%.", "160%.", "100%."]
    pictures = [(await rows(rote, "screenshot"))[0].picture for _ in range(2)]
    assert pictures[0] != pictures[1]
    assert pictures[0].read_bytes().startswith(b"\x89PNG")

    assert [row.title for row in await rows(rote, "listLinks")] == [
        "Sea birds",
        "Land birds",
        "Sea birds",
        "Logo",
    ]
    assert "No link matches" in await tabs("followLink", link="Secret")
    assert "only 4 links" in await tabs("followLink", link="9")
    doubt = await rote.do("browser.tabs.followLink", link="birds")
    assert (doubt.status, len(doubt.question.choices)) == (Status.QUESTION, 2)
    assert (
        await rote.accepted(await rote.dispatcher.answer(doubt.id, doubt.question.choices[1].value))
    ).text.startswith("Land")
    assert (await rote.say("go back")).text.startswith("Start")
    assert (await tabs("goForward")).startswith("Land")
    assert "no page to go forward" in await tabs("goForward")
    site.pages["/land"] = page("Dry land")
    assert (await tabs("reload")).startswith("Dry land")
    await tabs("goBack")
    assert (await tabs("followLink", link="first")).startswith("Birds")
    asked = len(site.asked)
    read = await rote.do("browser.readPage")
    assert "scoops up fish" in read.text
    assert "PELICAN" not in read.steps[0].result.brief
    assert "/bird" not in site.asked[asked:]

    site.pages |= {
        "/pay": page(
            "Pay", "<form method=post action=/paid></form><script>document.forms[0].submit()</script>"
        ),
        "/paid": page("Paid"),
        "/vast": page("Vast", f"<!--{'a' * 3_000_000}-->"),
    }

    async def paid():
        return (await rows(rote, "listTabs"))[-1].title == "Paid"

    await rote.say(f"open {site.origin}/pay")
    await eventually(paid)
    assert ("form again" in await tabs("reload"), site.asked.count("/paid")) == (True, 1)
    await rote.say(f"open {site.origin}/vast")
    assert "limit of 3 MB" in (await rote.do("browser.readPage")).text


async def test_tabs_bookmarks_and_history(tabs, rote, site, chromium):
    async def strip():
        return [(row.title, row.strong) for row in await rows(rote, "listTabs")]

    async def front_is(index):
        return (await strip())[index][1]

    assert await rows(rote, "searchHistory") == []
    for path in ("/bird", "/", "/bird"):
        await rote.do("browser.openPage", address=site.origin + path)
    assert await strip() == [("Birds", False), ("Start", False), ("Birds", True)]
    chromium.press("ctrl+1")
    await eventually(lambda: front_is(0))
    assert (await tabs("switchTab", tab="next")).startswith("Start")
    assert await tabs("addBookmark") == "Bookmarked “Start”."
    await tabs("switchTab", tab="3")
    await tabs("addBookmark", name="pelicans")
    assert (await rote.do("browser.tabs.closeTab", tab="birds")).status is Status.QUESTION
    closing = await rote.propose("browser.tabs.closeTab")
    assert closing.status is Status.PROPOSED
    await tabs("switchTab", tab="first")
    assert (await rote.dispatcher.accept(closing.id)).status is not Status.DONE
    assert await tabs("closeTab", tab="start") == "Closed “Start”."
    await tabs("newTab")
    assert len(await strip()) == 3
    assert "not a web address" in await tabs("addBookmark")
    assert await tabs("closeAllTabs") == "Closed 3 tabs."
    await asyncio.to_thread(chromium.wait_until_gone)

    star = {"name": "Starred", "url": f"{site.origin}/land"}
    (chromium.folder / "Default/Bookmarks").write_text(json.dumps({"roots": {"other": {"children": [star]}}}))
    assert "only the browser can" in await tabs("removeBookmark", name="starred")
    removed = await rote.do("browser.tabs.removeBookmark", name="pelicans")
    assert [row.title for row in await rows(rote, "listBookmarks")] == ["Start", "Starred"]
    await rote.dispatcher.undo(removed.id)
    assert [row.title for row in await rows(rote, "searchHistory")] == ["Birds", "Start"]
    assert [row.title for row in await rows(rote, "searchHistory", about="start")] == ["Start"]
    assert (await tabs("revisit", page="the first one")).startswith("Start")
    assert (await tabs("openBookmark", name="pelicans")).startswith("Birds")
    assert [await tabs("closeTab") for _ in range(2)] == ["Closed “Birds”.", "Closed “Start”."]
    await asyncio.to_thread(chromium.wait_until_gone)


async def test_the_browser_outlives_a_command_and_is_shared_with_no_port(
    tabs, rote, site, chromium, tmp_path, monkeypatch
):
    asking = [asyncio.to_thread(cli.lines, "ask", f"open {site.origin}{path}") for path in ("/", "/bird")]
    assert [reply["text"].split()[0] for [reply] in await asyncio.gather(*asking)] == ["Start", "Birds"]
    assert sorted(row.title for row in await rows(rote, "listTabs")) == ["Birds", "Start"]
    await tabs("switchTab", tab="start")
    assert "% down" in await tabs("scroll")

    keeper, *started = chromium.processes()
    sockets = [
        each
        for process in (keeper, *started)
        if process.is_running()
        for each in process.net_connections("tcp")
    ]
    assert started
    assert [each for each in sockets if each.status == psutil.CONN_LISTEN] == []
    flags = next(
        words for each in started if "--remote-debugging-pipe" in (words := " ".join(each.cmdline()))
    )
    assert not any(name in flags for name in ("HttpsUpgrades", "StoragePartitioning", "popup-blocking"))
    file = chromium.folder / "rote-keeper.json"
    address, _ = json.loads(file.read_text())
    assert [stat.S_IMODE(path.stat().st_mode) for path in (file, Path(address).parent)] == [0o600, 0o700]
    with pytest.raises(AuthenticationError):
        Client(address, authkey=b"another key")

    site.pages |= {
        "/get": page("Get", "<meta http-equiv=refresh content='0; /a.bin'>"),
        "/a.bin": sending(b"data", Content_Type="application/octet-stream"),
    }
    await rote.say(f"open {site.origin}/get")
    await eventually(lambda: asyncio.to_thread(lambda: list(tmp_path.glob("Downloads/a.bin"))))

    keeper.suspend()
    try:
        with monkeypatch.context() as patch:
            patch.setattr(channel, "GREETING_SECONDS", 0.2)
            assert "does not answer" in await tabs("scroll")
    finally:
        keeper.kill()
    await asyncio.to_thread(psutil.wait_procs, started, 30)
    assert "is not open" in await tabs("scroll")
    assert (await rote.say(f"open {site.origin}/bird")).text.startswith("Birds")


async def test_a_page_with_a_dialog_waits_for_the_user_and_holds_up_no_other(tabs, rote, site, chromium):
    async def titled(title):
        return title in [row.title for row in await rows(rote, "listTabs")]

    question = "document.title = 'Asking'; document.title = confirm('Sure?')"
    site.pages["/ask"] = page("Ask", f"<script>fetch('/cue').then(() => {{ {question} }})</script>")
    cue = threading.Event()
    site.pages["/cue"] = lambda exchange: cue.wait(60) and exchange.start()
    await rote.say(f"open {site.origin}/ask")
    cue.set()
    await eventually(lambda: titled("Asking"))
    await asyncio.sleep(1)  # Time enough for anything that would answer in the user's place.
    assert await titled("Asking")
    assert (await rote.say(f"open {site.origin}/")).text.startswith("Start")


async def test_with_no_display_it_says_so_and_the_default_browser_can_be_chosen(
    tabs, rote, site, monkeypatch
):
    monkeypatch.delenv("DISPLAY")
    assert "It needs a display" in (await rote.say(f"open {site.origin}/")).text
    await rote.say("@browser use default")
    await rote.say(f"open {site.origin}/")
    assert rote.host.links == [f"{site.origin}/"]
