"""Ask, confirm, run and learn, in the real window against a scripted model."""

import pytest
from PySide6.QtCore import Qt

from dispatcher.turns import Status
from tests.support.model_server import LoopbackServer
from tests.support.qt import click, dialog, named, reads, text_of, until
from tests.support.window import pause, press

UNKNOWN = "smuggle butter aboard the grocery barge"


@pytest.fixture(autouse=True)
async def trained(desk):
    """On a machine's first run, a request that goes to the model waits for the judge's training."""
    await desk.dispatcher.learner.prepare()


async def test_requests_show_their_card_and_run_only_on_accept(desk, model_server):
    created = await desk.ask("create a grocery list")
    assert 'list.createList({"list": "grocery"})' in text_of(created)
    assert "From the cache" in text_of(created)
    await click(created, "Accept")
    await until(lambda: created.turn.status is Status.DONE)

    rejected = await desk.ask("add milk to the grocery list")
    await click(rejected, "Reject")
    await reads(rejected, "Rejected")
    assert await desk.items("grocery") == []

    added = await desk.ask("add milk to the grocery list")
    await pause()
    press(Qt.Key.Key_Return)
    await until(lambda: added.turn.status is Status.DONE)
    assert await desk.items("grocery") == ["milk"]
    await click(added, "Undo")
    await until(lambda: added.turn.status is Status.UNDONE)
    assert await desk.items("grocery") == []

    meeting = await desk.ask("can you setup a meeting between 2-3PM")
    assert '"start": "2027-03-10T14:00", "end": "2027-03-10T15:00"' in text_of(meeting)
    await click(meeting, "Accept")
    await until(lambda: meeting.turn.status is Status.DONE)
    await reads(await desk.ask("what's on my calendar today"), "eeting")
    assert model_server.requests == []


async def test_a_new_phrasing_is_learned_and_needs_no_model_after_a_restart(desk, model_server):
    await desk.rote.do("list.createList", list="grocery")
    model_server.translate("list.addItems", list="grocery", items=["butter"])
    asked = await desk.ask(UNKNOWN)
    assert "From the model" in text_of(asked)
    await click(asked, "Accept")
    await until(lambda: asked.turn.status is Status.DONE)
    await desk.ask("@config bot off")

    await desk.restart()
    await reads(desk.transcript, UNKNOWN)
    again = await desk.ask("smuggle honey aboard the grocery barge")
    assert "From the cache" in text_of(again)
    await click(again, "Accept")
    await until(lambda: again.turn.status is Status.DONE)
    assert await desk.items("grocery") == ["butter", "honey"]
    assert len(model_server.requests) == 1


async def test_thats_wrong_asks_the_model(desk, model_server):
    view = await desk.ask("add milk to the grocery list")
    model_server.translate("list.createList", list="milk")
    await click(view, "That's wrong")
    await reads(view, "Marked wrong")
    await reads(desk.transcript, 'list.createList({"list": "milk"})')


async def test_a_failed_request_can_be_tried_again(desk, model_server):
    model_server.fail(401)
    view = await desk.ask(UNKNOWN)
    assert view.turn.status is Status.FAILED
    model_server.translate("list.addItems", list="grocery", items=["butter"])
    await click(view, "Try again")
    await reads(view, "list.addItems")


async def test_with_no_model_a_download_is_offered_and_a_server_will_do(desk, model_server, monkeypatch):
    monkeypatch.setattr("dispatcher.models.install.is_installed", lambda name: False)
    await desk.dispatcher.models.use_embedded()
    offer = await desk.ask(UNKNOWN)
    await reads(offer, " GB.")

    with LoopbackServer() as hub, monkeypatch.context() as elsewhere:
        hub.handle = lambda _: hub.closing.wait()
        elsewhere.setenv("HF_ENDPOINT", hub.origin)
        elsewhere.setenv("XDG_CACHE_HOME", str(desk.dispatcher.profile.folder / "cache"))
        await click(offer, "Download")
        await reads(offer, "Starting the download")
        await click(offer, "Cancel")

    model_server.translate("list.addItems", list="grocery", items=["butter"])
    await click(offer, "Use a server…")
    form = await dialog()
    named(form, "Address").setText(model_server.url)
    named(form, "Model").setText("scripted")
    await click(form, "Continue")
    await reads(offer, "list.addItems")
