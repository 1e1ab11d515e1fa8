import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QInputMethodEvent, QKeyEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from app.widgets.composer import LONG_PASTE, LONGEST_ATTACHMENT, Composer
from app.widgets.controls import column, frame
from tests.support.qt import click, dialog, text_of
from tests.support.window import pause, press, type_text

Key, Modifier = Qt.Key, Qt.KeyboardModifier


@pytest.fixture
async def composer(show):
    composer = Composer()
    composer.sent, composer.confirmations = [], []
    composer.submitted.connect(lambda *request: composer.sent.append(request))
    composer.confirmed.connect(composer.confirmations.append)
    await show(frame(column(composer.completions, composer)))
    composer.setFocus()
    return composer


async def test_enter_sends_and_shift_enter_breaks_the_line(composer):
    type_text("one")
    height = composer.input.height()
    press(Key.Key_Return, Modifier.ShiftModifier)
    type_text("two ")
    assert composer.input.height() > height
    press(Key.Key_Return)
    assert composer.sent == [("one\ntwo", "")]
    assert composer.text == ""


async def test_a_doubled_or_held_enter_confirms_nothing(composer):
    type_text("add milk")
    press(Key.Key_Return)
    press(Key.Key_Return)
    await pause()
    held = QKeyEvent(QEvent.Type.KeyPress, Key.Key_Return, Modifier.NoModifier, autorep=True)
    QApplication.sendEvent(composer.input, held)
    assert composer.confirmations == []
    await pause()
    press(Key.Key_Return, Modifier.ControlModifier)
    assert composer.confirmations == [True]


async def test_a_repeat_that_is_not_marked_as_one_confirms_nothing(composer):
    type_text("add milk")
    QTest.keyPress(composer.input, Key.Key_Return)
    await pause()
    QTest.keyRelease(composer.input, Key.Key_Return)
    QTest.keyPress(composer.input, Key.Key_Return)
    assert (len(composer.sent), composer.confirmations) == (1, [])


async def test_the_enter_that_commits_an_input_methods_text_does_not_send(composer):
    type_text("add ")
    QApplication.sendEvent(composer.input, QInputMethodEvent("ぎゅうにゅう", []))
    press(Key.Key_Return)
    commit = QInputMethodEvent()
    commit.setCommitString("牛乳")
    QApplication.sendEvent(composer.input, commit)
    press(Key.Key_Return)
    assert composer.sent == []
    await pause()
    press(Key.Key_Return)
    assert composer.sent == [("add 牛乳", "")]


async def test_up_recalls_and_down_returns_to_what_was_being_typed(composer):
    composer.history = ["first", "second"]
    type_text("unsent")
    seen = []
    for key in [Key.Key_Up] * 3 + [Key.Key_Down] * 3:
        press(key)
        seen.append(composer.text)
    assert seen == ["second", "first", "first", "second", "unsent", "unsent"]


async def test_a_completion_is_taken_only_when_asked_for(composer):
    type_text("@se")
    composer.completions.offer(["@session list", "@session new"])
    press(Key.Key_Down)
    press(Key.Key_Down)
    press(Key.Key_Return)
    assert (composer.text, composer.sent) == ("@session new", [])

    composer.completions.offer(["@session new now"])
    press(Key.Key_Tab)
    assert composer.text == "@session new now"

    composer.completions.offer(["something else"])
    press(Key.Key_Return)
    assert composer.sent == [("@session new now", "")]


def paste(text):
    QApplication.clipboard().setText(text)
    press(Key.Key_V, Modifier.ControlModifier)


async def test_a_long_paste_becomes_an_attachment(composer):
    paste("sum up")
    paste(page := "x" * LONG_PASTE)
    assert composer.text == "sum up"
    assert "Pasted text, 1,000 characters" in text_of(composer)
    press(Key.Key_Return)
    assert composer.sent == [("sum up", page)]
    assert composer.attachment == ""


async def test_a_paste_past_the_limit_is_refused(composer):
    paste("x" * (LONGEST_ATTACHMENT + 1))
    refusal = await dialog()
    assert "200,000" in text_of(refusal)
    await click(refusal, "OK")
    assert composer.attachment == composer.text == ""
