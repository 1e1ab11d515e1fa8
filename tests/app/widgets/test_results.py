from datetime import UTC, datetime, timedelta
from pathlib import Path

from PIL import Image
from PySide6.QtCore import QSize, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from app.widgets.pictures import Tile, thumbnail
from app.widgets.results import Countdown, Hooks, RowView, result_view
from app.widgets.table import TableView
from dispatcher.sdk import Button, Call, Result, Row
from tests.support.qt import click, reads, text_of, until, visible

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


async def test_a_table_keeps_text_as_text_and_gives_it_back_whole(show):
    call, pressed = Call(action="phrases.copyPhrase"), []
    rows = [Row(cells=["<b>a</b>\n& b", "7"], call=call), Row(cells=["日本"])]
    result = Result(view="table", columns=["Text", "N"], rows=rows)
    assert result.plain().split("\n") == ["  Text          N", "  <b>a</b> & b  7", "  日本"]
    table = (await show(result_view(result, hooks(pressed)))).findChild(TableView)
    first = table.model().index(0, 0)
    assert first.data() == "<b>a</b> & b"
    assert "&lt;b&gt;" in first.data(Qt.ItemDataRole.ToolTipRole)
    table.setCurrentIndex(first)
    table.selectAll()
    QTest.keyClick(table, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    assert QApplication.clipboard().text() == "<b>a</b>\n& b\t7\n日本\t"
    QTest.keyClick(table, Qt.Key.Key_Return)
    assert pressed == [Button(label="Open", call=call)]


async def test_pictures_are_scaled_upright_and_only_from_this_computer(show, tmp_path):
    exif, photo, drawing = Image.Exif(), tmp_path / "sideways.jpg", tmp_path / "drawing.png"
    exif[0x0112] = 6
    Image.new("RGB", (800, 400)).save(photo, exif=exif)
    drawing.write_text('<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>')
    box = QSize(200, 100)
    assert thumbnail(photo, box).size() == QSize(50, 100)
    assert thumbnail(drawing, box) == "No preview"
    assert thumbnail(Path("https://example.invalid/a.png"), box) == "Not on this computer"

    rows = [Row(picture=path) for path in [tmp_path / "gone.png", *[photo] * 19]]
    view = await show(result_view(Result(view="pictures", rows=rows), hooks()))
    await reads(view, "Moved or deleted")
    assert len(view.findChildren(Tile)) == 12
    await click(view, "Show more (8 left)")
    await until(lambda: sum(not tile.image.pixmap().isNull() for tile in view.findChildren(Tile)) == 19)
