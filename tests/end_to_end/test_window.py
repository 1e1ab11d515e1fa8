"""Ask, confirm, run and learn, in the real window against a scripted model."""

from PySide6.QtCore import Qt

from dispatcher.turns import Status
from tests.support.qt import click, reads, text_of, until
from tests.support.window import pause, press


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
    asked = await desk.ask("smuggle butter aboard the grocery barge")
    assert "From the model" in text_of(asked)
    await click(asked, "Accept")
    await until(lambda: asked.turn.status is Status.DONE)
    await desk.ask("@config bot off")

    await desk.restart()
    await reads(desk.transcript, "smuggle butter aboard the grocery barge")
    again = await desk.ask("smuggle honey aboard the grocery barge")
    assert "From the cache" in text_of(again)
    await click(again, "Accept")
    await until(lambda: again.turn.status is Status.DONE)
    assert await desk.items("grocery") == ["butter", "honey"]
    assert len(model_server.requests) == 1
