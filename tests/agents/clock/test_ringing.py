import asyncio
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

from agents.clock import ringing
from dispatcher.turns import Status

NEW_YORK = ZoneInfo("America/New_York")


@pytest.fixture(autouse=True)
def quick_checks(monkeypatch):
    monkeypatch.setattr(ringing, "LONGEST_WAIT", 0.005)


async def pass_time(rote, rings, **length):
    """Move the clock as a sleeping machine's moves, with no warning, and return what rings."""
    heard, zone = rote.host.notifications, rote.clock.now.tzinfo
    before = len(heard)
    rote.clock.now = (rote.clock.now.astimezone(UTC) + timedelta(**length)).astimezone(zone)
    async with asyncio.timeout(20):
        await asyncio.sleep(0.05)
        while len(heard) < before + rings:  # noqa: ASYNC110 - the host has no event to wait on
            await asyncio.sleep(0.01)
    assert len(heard) == before + rings
    return [f"{note['title']}: {note['text']}" for note in heard[before:]]


async def test_it_rings_once_with_sound_even_across_a_restart(rote):
    rote.start_services()
    await rote.do("clock.setTimer", duration="5 minutes", name="tea")
    await pass_time(rote, 0, seconds=299)
    assert await pass_time(rote, 1, seconds=1) == ["Time is up: tea"]
    assert rote.host.notifications[0]["sound"]
    turns = await rote.dispatcher.transcript.page(rote.dispatcher.session.id)
    assert turns[-1].notice.text == "Time is up: tea"
    await rote.restart()
    rote.start_services()
    await pass_time(rote, 0, minutes=1)


async def test_a_ring_that_a_crash_cut_short_is_told_at_the_next_start(rote, monkeypatch):
    reached = asyncio.Event()

    async def never_sounds(*_, **__):
        reached.set()
        await asyncio.Future()

    await rote.do("clock.setReminder", text="take the pill", when="in 5 minutes")
    with monkeypatch.context() as crashing:
        crashing.setattr(rote.host, "notify", never_sounds)
        rote.clock.now += timedelta(minutes=5)
        rote.start_services()
        await reached.wait()
        await rote.restart()
    rote.clock.now += timedelta(days=2)
    rote.start_services()
    [missed] = await pass_time(rote, 1)
    assert missed == "Missed reminder: take the pill, due Wednesday 10 March at 9:20 AM"
    assert (await rote.do("clock.snooze")).status is Status.DONE


async def test_a_paused_timer_stays_silent(rote):
    rote.start_services()
    await rote.do("clock.setTimer", duration="1 minute")
    await rote.do("clock.pauseTimer")
    await pass_time(rote, 0, hours=1)


async def test_snooze_rings_again_once_however_often_it_is_pressed(rote):
    rote.start_services()
    await rote.do("clock.setReminder", text="stand up", when="in 15 minutes")
    await pass_time(rote, 1, minutes=15)
    [button] = rote.host.notifications[0]["buttons"]
    assert (await rote.dispatcher.press(button, "window")).status is Status.DONE
    assert (await rote.dispatcher.press(button, "window")).status is Status.FAILED
    assert await pass_time(rote, 1, minutes=10) == ["Reminder: stand up"]


async def test_what_was_missed_is_reported_once(rote):
    await rote.do("clock.setAlarm", when="every day at 7am", name="gym")
    await rote.restart()
    rote.clock.now += timedelta(days=3)
    rote.start_services()
    assert await pass_time(rote, 1) == ["Missed alarm: gym, due today at 7:00 AM (and 2 before that)"]
    assert await pass_time(rote, 1, hours=21, minutes=45) == ["Alarm: gym"]


async def test_stopping_what_just_rang_keeps_tomorrows(rote):
    rote.start_services()
    await rote.do("clock.setAlarm", when="every day at 9:30am")
    await pass_time(rote, 1, minutes=15)
    assert (await rote.do("clock.cancelAlarm")).steps[0].result.text == "Dismissed."
    await pass_time(rote, 1, days=1)


async def test_a_time_that_daylight_saving_skips_rings_late_that_day_only(rote):
    rote.clock.now = datetime(2027, 3, 13, 23, 30, tzinfo=NEW_YORK)
    rote.start_services()
    await rote.do("clock.setAlarm", when="every day at 2:30am")
    assert await pass_time(rote, 1, hours=3) == ["Alarm: today at 3:30 AM"]
    assert await pass_time(rote, 1, hours=23) == ["Alarm: today at 2:30 AM"]


async def test_a_time_that_comes_twice_rings_once_and_hours_stay_real(rote):
    rote.clock.now = datetime(2027, 11, 7, 0, 30, tzinfo=NEW_YORK)
    rote.start_services()
    await rote.do("clock.setAlarm", when="every day at 1:30am", name="daily")
    await rote.do("clock.setAlarm", when="in 2 hours", name="later")
    assert await pass_time(rote, 1, hours=1) == ["Alarm: daily"]
    assert await pass_time(rote, 1, hours=1) == ["Alarm: later"]


async def test_a_clock_that_ran_ahead_and_is_put_right_costs_no_alarm_and_stretches_no_timer(rote):
    rote.start_services()
    await rote.do("clock.setAlarm", when="every day at 10am", name="gym")
    [missed] = await pass_time(rote, 1, days=400)
    assert missed.startswith("Missed alarm: gym")
    await rote.do("clock.setTimer", duration="10 minutes", name="tea")
    await pass_time(rote, 0, seconds=0)
    await asyncio.sleep(0.5)  # The service has seen the timer, and is waiting.
    await pass_time(rote, 0, days=-400)
    async with asyncio.timeout(20):
        while "2028" in (await rote.do("clock.getAlarms")).text:
            pass
    assert await pass_time(rote, 1, minutes=10) == ["Time is up: tea"]
    assert await pass_time(rote, 1, minutes=35) == ["Alarm: gym"]


async def test_after_a_change_of_zone_a_series_rings_by_the_new_wall_clock(rote):
    rote.start_services()
    await rote.do("clock.setAlarm", when="every day at 7pm", name="dinner")
    await rote.do("clock.setTimer", duration="3 hours", name="bread")
    await pass_time(rote, 0, seconds=1)
    rote.clock.now = rote.clock.now.astimezone(ZoneInfo("Asia/Tokyo"))
    assert await pass_time(rote, 1, minutes=45) == ["Alarm: dinner"]
    assert await pass_time(rote, 1, minutes=135) == ["Time is up: bread"]


async def test_it_does_not_look_at_the_clock_while_nothing_is_set():
    waits = []

    class Idle:
        now = datetime(2027, 1, 1, tzinfo=UTC)
        store = property(lambda self: self)

        async def changed(self, within):
            waits.append(within)
            return True

    assert not await ringing._wait_until([], Idle())
    assert waits == [None]
