"""The session browser, in the real window."""

import json

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLineEdit, QMenu

from app.window.entries import EntryList
from tests.support.qt import click, dialog, named, reads, text_of, until
from tests.support.window import fill_session, in_sight, press, type_text

Key, Control = Qt.Key, Qt.KeyboardModifier.ControlModifier


@pytest.fixture
async def browser(desk):
    await fill_session(desk.dispatcher, 300, special={40: "where did I put the harpsichord"})
    await desk.dispatcher.sessions.rename(desk.dispatcher.session.name, "Music")
    press(Key.Key_N, Control)
    await reads(desk.window, "What shall I do?")
    press(Key.Key_B, Control)
    entries = await until(lambda: named(desk.window.sessions, "Sessions and matches", EntryList))
    await until(lambda: titles(entries) == ["Today", "20270310", "Music"])
    return entries


def titles(entries):
    return [entry.title for entry in entries.entries]


def choose(browser, name):
    browser.setCurrentRow(titles(browser).index(name))
    browser.setFocus()


async def test_a_search_jumps_to_the_message_in_its_session(desk, browser):
    type_text("harpsi")
    await until(lambda: len(browser.entries) == 1 and "harpsichord" in titles(browser)[0])
    press(Key.Key_Return)
    await until(lambda: any("harpsichord" in view.turn.request for view in in_sight(desk.transcript)))
    assert desk.window.session_name.text() == "Music"

    await click(desk.transcript, "Go to the latest message")
    await until(lambda: any(view.turn.request == "request 299" for view in in_sight(desk.transcript)))


async def test_a_click_opens_a_session_and_shows_its_settings(desk, browser):
    place = browser.visualItemRect(browser.item(titles(browser).index("Music"))).center()
    QTest.mouseClick(browser.viewport(), Qt.MouseButton.LeftButton, pos=place)
    await reads(desk.transcript, "request 299")
    await desk.dispatcher.switch("email", acts=False)
    await reads(desk.window.sessions, "Actions off for email")
    assert "Store: shared" in text_of(desk.window.sessions)


async def test_renaming_and_a_name_that_is_taken(desk, browser):
    async def rename(name, to):
        await until(desk.window.isActiveWindow)
        choose(browser, name)
        press(Key.Key_F2)
        field = named(await dialog(), "Name", QLineEdit)
        field.setText(to)
        QTest.keyClick(field, Key.Key_Return)

    await rename("Music", "<b>R&B</b>")
    await until(lambda: "<b>R&B</b>" in titles(browser))
    await rename("20270310", "<b>R&B</b>")
    await until(lambda: (box := QApplication.activeModalWidget()) and "already named" in text_of(box))
    await click(await dialog(), "OK")


async def test_deleting_asks_first(desk, browser):
    await until(lambda: "request 299" in desk.window.composer.history)
    choose(browser, "Music")
    press(Key.Key_Delete)
    question = await dialog()
    assert "300 messages" in text_of(question)
    assert len(await desk.dispatcher.sessions.all()) == 2
    await click(question, "Delete")
    await until(lambda: "Music" not in titles(browser))
    assert await desk.dispatcher.transcript.search("harpsichord") == []
    await until(lambda: not desk.window.composer.history)


async def test_exporting(desk, browser, tmp_path):
    choose(browser, "Music")
    menu = desk.window.sessions.findChild(QMenu)
    next(action for action in menu.actions() if action.text() == "Export as JSON…").trigger()
    name = (await dialog()).findChild(QLineEdit, "fileNameEdit")
    name.setText(str(tmp_path / "out"))
    QTest.keyClick(name, Key.Key_Return)
    await until((tmp_path / "out.json").exists)
    assert len(json.loads((tmp_path / "out.json").read_text())["turns"]) == 300
