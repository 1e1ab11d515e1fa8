import json
import re
import threading
from multiprocessing.connection import Listener

import pytest

from agents.browser.chromium import channel, scripts
from agents.browser.skills.manifest import parse
from dispatcher.sdk import Effect, Problem
from dispatcher.turns import Status
from tests.support.web import SHELF, Site, eventually, page, redirect

ADD, LIST = "browser.shelf.addBook", "browser.shelf.listBooks"


async def test_skills_are_allowed_then_used_in_requests_and_scripts(chromium, rote, site, model_server):
    await rote.dispatcher.models.use_server(model_server.url, "scripted")
    assert "offers skills" in (await rote.say(f"open {site.origin}/shelf/")).text
    asking = await rote.dispatcher.submit("@browser allow")
    assert asking.status is Status.PROPOSED
    assert all(words in asking.text for words in (site.origin, "Put a book on the shelf.", '"stars"'))
    assert ADD not in rote.dispatcher.specs
    await rote.dispatcher.accept(asking.id)

    assert (await rote.do(LIST)).text == "The page says: The shelf is empty."
    assert (await rote.do(ADD, title="Emma", stars=9)).status is Status.QUESTION
    model_server.translate(ADD, title="Dune")
    first = await rote.dispatcher.submit("shelve the volume Dune")
    assert (first.status, first.effect, first.source) == (Status.PROPOSED, Effect.FINAL, "model")
    assert (await rote.accepted(first)).text == "Shelved Dune."

    code = (
        "browser_shelf_addBook(title=\"');go('\", stars=2)\n"
        "books = browser_shelf_listBooks()\n"
        "print('Dune' in str(books))\n"
        "list_addItems(list='reading', items=[books['text']])"
    )
    await rote.say("@browser effect shelf listBooks reads")
    model_server.reply({"inputs": {}, "code": code})
    turn = await rote.dispatcher.submit("@plan copy my shelf")
    accepted = []
    while turn.status is Status.PROPOSED:
        accepted.append(turn.steps[-1].call.action)
        turn = await rote.dispatcher.accept(turn.id)
    assert (accepted[1:], turn.notice.text) == ([ADD, "list.addItems"], "False")
    assert "');go(' ★★" in (await rote.do("list.getList", list="reading")).text
    assert "Shelved" not in json.dumps(model_server.requests)

    await rote.do("browser.tabs.newTab")
    await rote.do("browser.tabs.closeTab", tab="shelf")
    assert ADD not in rote.dispatcher.specs
    assert "Its skills are on" in (await rote.say(f"open {site.origin}/shelf/")).text
    again = await rote.dispatcher.submit("shelve the volume Dune")
    assert (again.status, again.source) == (Status.PROPOSED, "cache")
    await rote.say("@browser forget shelf")
    assert (await rote.dispatcher.accept(again.id)).status is not Status.DONE
    assert ADD not in rote.dispatcher.specs


async def test_a_changed_manifest_or_another_origin_runs_nothing(chromium, rote, site):
    def change(old, new):
        site.pages["/shelf/skills.json"] = site.pages["/shelf/skills.json"].replace(old, new)

    await rote.say(f"open {site.origin}/shelf/")
    asking = await rote.dispatcher.submit("@browser allow")
    change("Put a book", "Place a book")
    asking = await rote.dispatcher.accept(asking.id)
    assert (asking.status, "Place a book" in asking.text) == (Status.PROPOSED, True)
    await rote.dispatcher.accept(asking.id)
    await rote.say("@browser effect shelf addBook passing")

    change("Place a book", "Throw a book")
    assert "skills have changed, so I ran nothing" in (await rote.do(ADD, title="Dune")).text
    assert ADD not in rote.dispatcher.specs
    await rote.say("@browser allow")
    assert (await rote.do(LIST)).text == "The page says: The shelf is empty."
    assert (await rote.propose(ADD, title="Dune")).effect is Effect.FINAL

    with Site() as other:
        other.pages["/shelf/skills.json"] = site.pages["/shelf/skills.json"]
        await rote.say(f"open {other.origin}/shelf/")
        tab = channel.send(chromium.folder, "tabs", {})["answer"][1]["key"]
        order = {"tab": tab, "origin": site.origin, "script": scripts.SKILL, "argument": ["addBook", {}]}
        assert "so I ran nothing" in channel.send(chromium.folder, "run", order)["error"]
        assert "browser.shelf2" in (await rote.say("@browser allow")).text
        await rote.do(ADD, title="Dune")
        assert "empty" in (await rote.do("browser.shelf2.listBooks")).text
        assert (await rote.do(LIST)).text == "Dune"
        assert other.origin in (await rote.say("@browser skills")).text

        site.pages |= {"/moved": redirect(f"{other.origin}/foreign.json"), "/large": " " * 70_000}
        faults = {
            f"{other.origin}/foreign.json": "another origin",
            "/moved": "not be fetched",
            "/large": "over 64,000",
        }
        for address, fault in faults.items():
            site.pages["/app"] = page("App", f"<link rel=agent_skills href={address}>")
            assert fault in (await rote.say(f"open {site.origin}/app")).text
            assert fault in (await rote.say("@browser allow")).text
        assert "/foreign.json" not in other.asked


async def test_the_window_notices_a_page_that_is_closed_by_hand(chromium, rote, site):
    async def gone():
        return ADD not in rote.dispatcher.specs

    rote.start_services()
    await rote.say(f"open {site.origin}/shelf/")
    await rote.say("@browser allow")
    assert not await gone()
    chromium.press("ctrl+w")
    await eventually(gone)


def test_a_skill_that_the_keeper_dies_under_may_have_run(tmp_path):
    def die():
        with listener.accept() as connection:
            connection.recv_bytes()

    with Listener(authkey=b"key") as listener:
        channel.publish(tmp_path, listener.address, b"key")
        threading.Thread(target=die, daemon=True).start()
        with pytest.raises(Problem, match="may have gone through"):
            channel.send(tmp_path, "run", {})


def test_the_docs_show_the_example_manifest():
    shown = re.search(
        r"```json\n(.*?)```", (SHELF.parents[1] / "web-skills.md").read_text("utf-8"), re.DOTALL
    )
    assert shown[1] == (SHELF / "skills.json").read_text("utf-8")


@pytest.mark.parametrize(
    ("old", "new", "place"),
    [
        ("{", "[", "the whole"),
        ('"shelf"', '"a.b"', "name"),
        ("listBooks", "addbook", "Two skills"),
        ("Put a", "Put \\u200b a", "could not see"),
        ("Put a", "a" * 300, "description"),
        ('"object"', '"array"', "addBook"),
    ],
)
def test_a_faulty_manifest_is_refused(old, new, place):
    with pytest.raises(Problem, match=place):
        parse((SHELF / "skills.json").read_text("utf-8").replace(old, new, 1))
