import pytest
from PySide6.QtCore import Qt

from app.desktop.surfaces import Surfaces
from dispatcher.turns import Status
from tests.support.qt import dispose, reads, until
from tests.support.window import pause, press, type_text


@pytest.fixture
async def surfaces(desk):
    surfaces = Surfaces(desk.window, desk.dispatcher.profile, lambda: None)
    surfaces.popup.attach(desk.dispatcher)
    await summon(surfaces)
    yield surfaces
    await dispose(surfaces.popup)


async def summon(surfaces):
    surfaces.open("quick")
    await until(surfaces.popup.composer.input.hasFocus)


async def ask(popup, text):
    type_text(text)
    press(Qt.Key.Key_Return)
    return await until(lambda: popup.view and not popup.view.busy and popup.view)


async def test_esc_rejects_the_card_and_the_popup_comes_back_empty(surfaces, desk):
    popup, empty = surfaces.popup, surfaces.popup.height()
    turn = (await ask(popup, "add milk to the grocery list")).turn
    await until(lambda: popup.height() > empty + 100)
    press(Qt.Key.Key_E, Qt.KeyboardModifier.ControlModifier)
    press(Qt.Key.Key_Escape)
    assert popup.isVisible()  # That only left the editor.
    press(Qt.Key.Key_Escape)
    assert not popup.isVisible()
    in_history = await desk.view_of(turn)
    await until(lambda: in_history.turn.status is Status.REJECTED)
    await summon(surfaces)
    assert popup.height() == empty


async def test_a_card_waits_while_the_user_looks_elsewhere(surfaces, desk):
    popup = surfaces.popup
    view = await ask(popup, "add milk to the grocery list")
    await pause()
    desk.window.present()
    await until(popup.isHidden)
    await summon(surfaces)
    await pause()
    press(Qt.Key.Key_Return)
    await until(lambda: view.turn.status is Status.DONE)
    assert await desk.items("grocery") == ["milk"]


async def test_a_long_answer_scrolls_and_a_draft_continues_in_the_window(surfaces, desk):
    popup = surfaces.popup
    await ask(popup, "@help")
    await reads(popup, "@calendar")
    await until(lambda: popup.height() > 400)
    assert popup.screen().availableGeometry().contains(popup.geometry())
    type_text("and then")
    press(Qt.Key.Key_O, Qt.KeyboardModifier.ControlModifier)
    await until(desk.window.composer.input.hasFocus)
    assert (desk.window.composer.text, popup.composer.text) == ("and then", "")
