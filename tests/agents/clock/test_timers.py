from datetime import timedelta

import pytest

from dispatcher.turns import Status


async def left(rote):
    turn = await rote.do("clock.getTimers")
    return {row.title: row.detail for row in turn.steps[0].result.rows}


async def test_a_timer_counts_down_across_a_restart(rote):
    started = await rote.do("clock.setTimer", duration="ten minutes", name="pasta")
    result = started.steps[0].result
    assert (result.view, result.rows[0].ends_at) == ("timers", rote.clock.now + timedelta(minutes=10))
    rote.clock.now += timedelta(minutes=4)
    await rote.restart()
    assert await left(rote) == {"pasta": "6 minutes left"}


async def test_pausing_stops_the_countdown(rote):
    await rote.do("clock.setTimer", duration="10 minutes", name="tea")
    rote.clock.now += timedelta(minutes=1)
    await rote.do("clock.pauseTimer")
    rote.clock.now += timedelta(hours=1)
    await rote.do("clock.extendTimer", duration="90 seconds")
    assert await left(rote) == {"tea": "paused, 10 minutes 30 seconds left"}
    await rote.do("clock.resumeTimer")
    await rote.do("clock.shortenTimer", duration="half a minute")
    rote.clock.now += timedelta(minutes=2)
    assert await left(rote) == {"tea": "8 minutes left"}
    await rote.do("clock.restartTimer")
    assert await left(rote) == {"tea": "10 minutes left"}


async def test_which_of_several_is_a_question(rote):
    await rote.do("clock.setTimer", duration="5 minutes", name="eggs")
    await rote.do("clock.setTimer", duration="20 minutes")
    turn = await rote.propose("clock.cancelTimer")
    assert [choice.label for choice in turn.question.choices] == ["Eggs timer", "Timer for 20 minutes"]
    await rote.accepted(await rote.dispatcher.answer(turn.id, turn.question.choices[0].value))
    assert list(await left(rote)) == ["20 minutes"]


@pytest.mark.parametrize("name", ["the 20 minute", "rice", "Ricee", "it"])
async def test_a_timer_is_found_by_length_name_or_reference(rote, name):
    await rote.do("clock.setTimer", duration="5 minutes", name="eggs")
    await rote.do("clock.setTimer", duration="20 minutes", name="brown rice")
    await rote.do("clock.cancelTimer", name=name)
    assert list(await left(rote)) == ["eggs"]


async def test_cancelling_all_lists_them_and_can_be_undone(rote):
    for name in ("a", "b"):
        await rote.do("clock.setTimer", duration="1 hour", name=name)
    turn = await rote.do("clock.cancelTimer", all=True)
    assert list(turn.steps[0].card.details) == ["The a timer", "The b timer"]
    assert await left(rote) == {}
    await rote.dispatcher.undo(turn.id)
    assert list(await left(rote)) == ["a", "b"]


@pytest.mark.parametrize("duration", ["0 minutes", "2 years"])
async def test_an_impossible_length_is_refused(rote, duration):
    assert (await rote.do("clock.setTimer", duration=duration)).status is Status.FAILED
    assert await left(rote) == {}


async def test_it_says_when_nothing_is_there_to_ring(rote):
    rote.host.running = False
    turn = await rote.do("clock.setTimer", duration="1 minute")
    assert "will not ring" in turn.steps[0].result.text


@pytest.mark.parametrize(
    ("place", "answer"),
    [
        (None, "It is 9:15 AM on Wednesday 10 March 2027."),
        ("Tokyo", "6:15 PM on Wednesday"),
        ("são paulo", "6:15 AM"),
        ("India", "2:45 PM"),
        ("Paris, France", "10:15 AM"),
        ("San Francisco", "1:15 AM"),
        ("hawaii", "11:15 PM on Tuesday"),
        ("Australia", "time zones in Australia"),
    ],
)
async def test_the_time_in_a_place(rote, place, answer):
    assert answer in (await rote.do("clock.getTime", place=place)).steps[0].result.text


@pytest.mark.parametrize("place", ["Atlantis", "Paris, Texas"])
async def test_an_unknown_place_is_not_guessed(rote, place):
    assert (await rote.do("clock.getTime", place=place)).status is Status.FAILED
