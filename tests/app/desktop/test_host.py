import pytest
from PySide6.QtWidgets import QApplication

from app.desktop.host import QtHost
from app.widgets.tasks import watch
from dispatcher.sdk import Button, Call, Problem
from tests.support.qt import click, dispose, reads, text_of, until


@pytest.fixture
async def host(desk):
    host = QtHost(desk.window)
    host.dispatcher = desk.dispatcher
    watch(host.notices, desk.dispatcher, host.notices.on_event)
    yield host
    await dispose(host.notices)


async def test_notices_are_plain_text_and_wait_their_turn(host):
    for number in range(5):
        await host.notify("Reminder", f"<b>bold</b> {number}")
    await reads(host.notices, "<b>bold</b> 2")
    assert "2 more" in text_of(host.notices)
    await click(host.notices, "Dismiss")
    await reads(host.notices, "<b>bold</b> 3")
    await click(host.notices, "Dismiss all")
    assert host.notices.isHidden()


async def test_a_notice_goes_when_its_offer_is_taken_elsewhere(host, desk):
    for name in ("tea", "trip"):
        call = Call(action="list.createList", parameters={"list": name})
        await host.notify("Idea", name, buttons=[Button(label="Create", call=call)])
    await desk.rote.do("list.createList", list="tea")
    assert "tea" not in text_of(host.notices)
    await click(host.notices, "Create")
    await reads(desk.window, "Created the trip list")


async def test_a_button_that_fails_brings_the_window_back(host, desk):
    desk.window.hide()
    await host.notify("Time is up", "tea", buttons=[Button(label="Snooze", call=Call(action="clock.snooze"))])
    await click(host.notices, "Snooze")
    await until(desk.window.isVisible)
    await reads(desk.window, "Nothing has rung")


async def test_it_lends_the_clipboard_and_opens_no_file(host):
    await host.serve({"verb": "copy", "text": "from a terminal"})
    assert QApplication.clipboard().text() == "from a terminal"
    with pytest.raises(Problem, match="only web and mail"):
        await host.open_link("file:///nothing")
