from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.calendars import agenda, load, vevent


@pytest.fixture
async def week(rote, tmp_path):
    await load(
        rote,
        tmp_path,
        vevent("a", "Dentist", "20270201T100000Z", "DURATION:PT1H"),
        vevent("b", "Standup", "20200106T100000Z", "DURATION:PT30M", "RRULE:FREQ=WEEKLY;BYDAY=MO,TH"),
        vevent("c", "Café with Zoë", "20270311T101500Z", "DURATION:PT1H"),
        vevent("d", "Focus", "20270311T130000Z", "DURATION:PT1H", "TRANSP:TRANSPARENT"),
        vevent("e", "Workshop", "20270311T150000Z", "DURATION:PT2H30M"),
        vevent("f", "Susan's birthday", ";VALUE=DATE:19800314", "RRULE:FREQ=YEARLY"),
    )


@pytest.mark.parametrize("zone", ["Pacific/Auckland", "UTC", "America/Los_Angeles"])
async def test_one_sunday_is_not_also_monday(rote, week, zone):
    rote.clock.now = datetime(2027, 3, 10, 9, 15, tzinfo=ZoneInfo(zone))
    assert await agenda(rote, "sunday", title="birthday") == ["Sunday 14 March, All day: Susan's birthday"]
    assert await agenda(rote, "saturday", title="birthday") == []
    assert await agenda(rote, "monday", title="birthday") == []


async def test_a_day_is_listed_in_order(rote, week):
    titles = [line.rpartition(": ")[2] for line in await agenda(rote, "tomorrow", title="meetings")]
    assert titles == ["Standup", "Café with Zoë", "Focus", "Workshop"]


@pytest.mark.parametrize(
    ("words", "expected"),
    [
        ({"title": "cafe", "participants": ["zoe"]}, "Tomorrow, 10:15 AM – 11:15 AM: Café with Zoë"),
        ({"title": "standups"}, "Tomorrow, 10:00 AM – 10:30 AM: Standup"),
        ({"title": "my dentist appointment"}, "Monday 1 February, 10:00 AM – 11:00 AM: Dentist"),
        ({"which": "next"}, "Tomorrow, 10:00 AM – 10:30 AM: Standup"),
        ({"which": "last"}, "Monday 8 March, 10:00 AM – 10:30 AM: Standup"),
        ({"which": "last", "when": "tomorrow"}, "Tomorrow, 3:00 PM – 5:30 PM: Workshop"),
        ({"title": "first meeting", "when": "tomorrow"}, "Tomorrow, 10:00 AM – 10:30 AM: Standup"),
        ({"when": "tomorrow at 4"}, "Tomorrow, 3:00 PM – 5:30 PM: Workshop"),
    ],
)
async def test_finds(rote, week, words, expected):
    assert await agenda(rote, **words) == [expected]


async def test_wildcards_are_plain_text(rote, week):
    assert await agenda(rote, title="%") == []


async def test_free_time_is_what_busy_events_leave(rote, week):
    async def free(**words):
        return [row.lead for row in (await rote.do("calendar.findFreeTime", **words)).steps[0].result.rows]

    assert await free(when="tomorrow") == ["9:00 AM – 10:00 AM", "11:15 AM – 3:00 PM", "5:30 PM – 6:00 PM"]
    assert await free(when="tomorrow", duration="2 hours") == ["11:15 AM – 3:00 PM"]
    for request in ("When am I free tomorrow for 2 hours?", "am I free for two hours tomorrow"):
        assert [row.lead for row in (await rote.say(request)).steps[0].result.rows] == ["11:15 AM – 3:00 PM"]
    assert await free(when="tomorrow from 3 to 5pm") == []
    assert await free(when="today") == ["9:15 AM – 6:00 PM"]


async def test_a_model_learns_times_and_no_titles(rote, week):
    result = (await rote.do("calendar.findEvents", title="workshop")).steps[0].result
    assert result.brief == "1 event. 2027-03-11T15:00 to 2027-03-11T17:30"
    assert "Workshop" not in result.things[0].handle


async def test_a_long_answer_says_that_it_is_cut(rote, tmp_path):
    await load(rote, tmp_path, vevent("a", "Stretch", "19700101T000000Z", "RRULE:FREQ=MINUTELY;INTERVAL=15"))
    assert "The first 200 events" in (await rote.do("calendar.findEvents", when="next week")).text
    assert "limit of 500" in (await rote.do("calendar.removeEvent", when="next week", all=True)).text


async def test_the_last_of_a_million_occurrences_is_found_without_listing_them(rote, tmp_path):
    rule = "RRULE:FREQ=MINUTELY;INTERVAL=15;UNTIL=20200601T120500Z"
    await load(rote, tmp_path, vevent("a", "Stretch", "19700101T000000Z", rule))
    assert await agenda(rote, which="last") == ["Monday 1 June 2020, 12:00 PM: Stretch"]


async def test_the_hour_that_comes_twice_is_an_hour_long(rote):
    rote.clock.now = datetime(2027, 11, 6, 12, tzinfo=ZoneInfo("America/New_York"))
    await rote.do("calendar.addEvent", title="Call\x1b\u202eLi", when="tomorrow at 1:30am")
    assert await agenda(rote) == ["Tomorrow, 1:30 AM – 1:30 AM: Call Li"]
    free = await rote.do("calendar.findFreeTime", when="tomorrow from 1am to 3am")
    assert [row.detail for row in free.steps[0].result.rows] == ["30 minutes", "1 hour 30 minutes"]
