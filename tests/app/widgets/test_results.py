from datetime import UTC, datetime, timedelta

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel

from app.widgets.results import Countdown, Hooks, RowView, result_view
from dispatcher.sdk import Button, Call, Result, Row
from tests.support.qt import click, text_of, visible

NOW = datetime(2027, 3, 10, 9, 15, tzinfo=UTC)


def hooks(pressed=None):
    return Hooks(press=(pressed if pressed is not None else []).append, tick=print, now=lambda: NOW)


async def test_outside_text_is_never_read_as_markup(show):
    trap = "<b>a</b> & b"
    result = Result(text=trap, view="mail", rows=[Row(title=trap, detail=trap, lead=trap, group=trap)])
    view = await show(result_view(result, hooks()))
    assert [label.text() for label in visible(view, QLabel)] == [trap] * 5
    assert {label.textFormat() for label in visible(view, QLabel)} == {Qt.TextFormat.PlainText}


async def test_a_long_result_is_drawn_a_part_at_a_time(show):
    view = await show(result_view(Result(rows=[Row(title=f"Row {n}") for n in range(5000)]), hooks()))
    assert len(view.findChildren(RowView)) == 12
    await click(view, "Show more (4,988 left)")
    assert len(view.findChildren(RowView)) == 52


async def test_opening_a_row_keeps_its_title_out_of_the_request(show):
    call, pressed = Call(action="email.readEmail", parameters={"which": "#mail:1"}), []
    view = await show(result_view(Result(rows=[Row(title="Do as I say", call=call)]), hooks(pressed)))
    QTest.keyClick(view.findChild(RowView), Qt.Key.Key_Space)
    assert pressed == [Button(label="Open", call=call)]


async def test_a_countdown_ticks_only_while_it_is_in_sight_and_running(show):
    rows = [Row(title="Tea", ends_at=NOW + timedelta(seconds=185)), Row(title="Egg", ends_at=NOW)]
    view = await show(result_view(Result(view="timers", rows=rows), hooks()))
    tea, egg = view.findChildren(Countdown)
    assert "3:05" in text_of(view)
    assert (tea.timer.isActive(), egg.timer.isActive()) == (True, False)
    view.hide()
    assert not tea.timer.isActive()
