import asyncio

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QCheckBox, QLabel

from dispatcher.sdk import Action, Agent, Choice, Context, Effect, Plan, Question, Result
from dispatcher.turns import Status
from tests.support.harness import Harness
from tests.support.qt import click, named, reads, text_of, until, visible
from tests.support.window import pause, press

Key, Control = Qt.Key, Qt.KeyboardModifier.ControlModifier

post = Agent("post", "📮", "Sends postcards")


class Send(Action):
    """Send a postcard."""

    to: str


@post.outside(Effect.FINAL)
async def send(action: Send, ctx: Context) -> Plan:
    if action.to == "Sam":
        raise Question(
            "to", "Which Sam?", [Choice(label="Sam & Jo", value="Jo"), Choice(label="Lee", value="Lee")]
        )

    async def run():
        return f"Sent to {action.to}."

    return Plan(f"Send a postcard to {action.to}", run)


class Ramble(Action):
    """Talk without end."""


@post.outside(Effect.TALKS)
async def ramble(action: Ramble, ctx: Context) -> Plan:
    async def run():
        ctx.say("Once upon ")
        ctx.say("a **time**")
        await asyncio.Event().wait()

    return Plan("Talk", run)


post.trigger(r"postcard for (?P<to>\w+)", Send)
post.trigger("ramble", Ramble)


@pytest.fixture
async def rote():
    harness = Harness([post])
    await harness.start()
    await harness.do("list.createList", list="grocery", items=["tea"])
    yield harness
    await harness.dispatcher.close()


async def test_a_final_action_takes_another_key(desk):
    view = await desk.ask("postcard for Ana")
    await pause()
    press(Key.Key_Return)
    await pause()
    assert view.turn.status is Status.PROPOSED
    assert not named(view, "Always allow")
    press(Key.Key_Return, Control)
    await reads(view, "Sent to Ana.")


async def test_enter_spares_a_card_that_has_just_appeared_and_escape_rejects_it(desk):
    view = await desk.ask("add milk to the grocery list")
    await pause()
    view.show_turn(view.turn)
    press(Key.Key_Return)
    await pause()
    assert view.turn.status is Status.PROPOSED
    press(Key.Key_Escape)
    await until(lambda: view.turn.status is Status.REJECTED)


async def test_what_a_flow_says_next_follows_its_card(desk):
    view = await desk.view_of(await desk.rote.propose("post.send", to="Ana"))
    view.show_turn(view.turn.model_copy(update={"remark": Result(text="Who else?")}))
    await reads(view, "Who else?")
    [question] = [label for label in visible(view, QLabel) if label.text() == "Who else?"]
    await until(lambda: question.mapToGlobal(QPoint()).y() > named(view, "Accept").mapToGlobal(QPoint()).y())


async def test_a_choice_can_be_clicked(desk):
    view = await desk.view_of(await desk.rote.propose("post.send", to="Sam"))
    await click(view, "Sam && Jo")
    await reads(view, "Send a postcard to Jo")


async def test_an_edit_is_what_runs(desk):
    view = await desk.ask("add mac and cheese to the grocery list")
    press(Key.Key_E, Control)
    named(view, "Items").setPlainText("mac and cheese\nlimes")
    await click(view, "Apply")
    await reads(view, "Edited")
    await click(view, "Accept")
    await until(lambda: view.turn.status is Status.DONE)
    assert await desk.items("grocery") == ["tea", "mac and cheese", "limes"]


async def test_the_editor_reads_times_as_they_are_typed_and_refuses_nonsense(desk):
    view = await desk.ask("can you setup a meeting between 2-3PM")
    await click(view, "Edit")
    when = named(view, "When")
    when.setText("tomorrow at 4pm")
    assert "When: tomorrow" in text_of(view).replace("Tomorrow", "tomorrow")
    when.setText("blue")
    when.setFocus()
    press(Key.Key_Return)
    assert "blue" in text_of(view)
    press(Key.Key_Escape)
    await until(lambda: named(view, "Accept"))
    assert not view.turn.edited
    assert desk.window.composer.input.hasFocus()


async def test_always_allow_stops_the_asking(desk):
    await click(view := await desk.ask("add milk to the grocery list"), "Always allow")
    await until(lambda: view.turn.status is Status.DONE)
    await pause()
    assert (await desk.ask("add eggs to the grocery list")).turn.status is Status.DONE


async def test_undo_asks_before_it_overwrites_a_later_change(desk):
    view = await desk.view_of(await desk.rote.do("list.addItems", list="grocery", items=["milk"]))
    await desk.rote.do("list.checkItems", list="grocery", items=["milk"])
    await click(view, "Undo")
    await click(view, "Keep the changes")
    assert await desk.items("grocery") == ["tea", "milk"]
    await click(view, "Undo")
    await click(view, "Undo anyway")
    await until(lambda: view.turn.status is Status.UNDONE)
    assert await desk.items("grocery") == ["tea"]


async def test_a_box_is_ticked_by_keyboard_and_keeps_the_focus(desk):
    view = await desk.view_of(await desk.rote.do("list.getList", list="grocery"))
    while QApplication.focusWidget() is not named(view, "tea", QCheckBox):
        press(Key.Key_Backtab)
        assert view.isAncestorOf(QApplication.focusWidget())
    press(Key.Key_Space)
    await until(lambda: view.turn.steps[0].result.rows[0].checked)
    assert named(view, "tea", QCheckBox).hasFocus()


async def test_a_reply_streams_and_stop_keeps_what_was_said(desk):
    view = await desk.send("ramble")
    await reads(view, "Once upon a time")
    assert view.busy
    await click(desk.window.composer, "Stop")
    await reads(view, "Stopped.")
    assert "From the cache" not in text_of(view)
    assert text_of(view).count("Once upon a time") == 1
