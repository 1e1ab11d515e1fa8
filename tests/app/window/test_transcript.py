import asyncio

from PySide6.QtCore import QPoint, Qt

from app.window.transcript import MOST_LOADED, PAGE
from tests.support.qt import reads, until
from tests.support.window import fill_session, in_sight, pause, press


async def long_session(desk, count):
    await fill_session(desk.dispatcher, count)
    await desk.restart()
    return desk.transcript


async def page_until(transcript, key, request):
    for _ in range(400):
        numbers = [view.turn.id for view in transcript.views]
        assert len(numbers) <= MOST_LOADED + PAGE
        assert numbers == sorted(set(numbers))
        if request in [view.turn.request for view in in_sight(transcript)]:
            return
        press(key)
        await asyncio.sleep(0.01)
    raise AssertionError(f"Never reached {request}.")


async def test_every_turn_can_be_reached_while_few_are_loaded(desk):
    transcript = await long_session(desk, 90)
    assert in_sight(transcript)[-1].turn.request == "request 89"
    await page_until(transcript, Qt.Key.Key_PageUp, "request 0")
    assert "request 89" not in [view.turn.request for view in transcript.views]
    await page_until(transcript, Qt.Key.Key_PageDown, "request 89")


async def test_what_is_being_read_stays_put_as_turns_arrive_above_and_below(desk):
    transcript = await long_session(desk, 40)
    loaded = len(transcript.views)
    transcript.verticalScrollBar().setValue(30)
    read = in_sight(transcript)[0]
    place = read.mapTo(transcript, QPoint())
    await desk.rote.do("list.createList", list="elsewhere")
    await until(lambda: len(transcript.views) == loaded + PAGE + 1)
    assert read.mapTo(transcript, QPoint()) == place


async def test_a_request_from_far_back_returns_to_the_end(desk):
    transcript = await long_session(desk, 90)
    transcript.reveal(5)
    await reads(transcript, "request 4")
    await desk.enter("create a grocery list")
    await until(lambda: "create a grocery list" in [view.turn.request for view in in_sight(transcript)])
    assert transcript.verticalScrollBar().value() == transcript.verticalScrollBar().maximum()


async def test_enter_accepts_nothing_that_is_out_of_sight(desk):
    transcript = await long_session(desk, 30)
    view = await desk.ask("create a grocery list")
    press(Qt.Key.Key_PageUp)
    await asyncio.sleep(0.5)
    press(Qt.Key.Key_Return)
    await asyncio.sleep(0.1)
    assert view in in_sight(transcript)
    assert view.turn.status == "proposed"


async def test_a_card_that_later_turns_have_pushed_away_is_shown_before_it_is_accepted(desk):
    view = await desk.ask("create a grocery list")
    await desk.dispatcher.submit("@help", "terminal")
    await until(lambda: view not in in_sight(desk.transcript))
    await pause()
    press(Qt.Key.Key_Return)
    await pause()
    assert view in in_sight(desk.transcript)
    assert view.turn.status == "proposed"
    press(Qt.Key.Key_Return)
    await until(lambda: view.turn.status == "done")
