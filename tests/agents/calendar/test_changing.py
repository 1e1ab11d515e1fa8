from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from tests.support.calendars import agenda, load, vevent


async def add(rote, title, when, **words):
    turn = await rote.do("calendar.addEvent", title=title, when=when, **words)
    assert turn.status == "done", turn.text
    return turn


async def choose(rote, turn, label):
    assert turn.status == "question", turn.text
    (choice,) = (choice for choice in turn.question.choices if label in choice.label)
    return await rote.accepted(await rote.dispatcher.answer(turn.id, choice.value))


async def test_a_meeting_needs_no_title_and_waits_for_accept(rote):
    turn = await rote.propose("calendar.addEvent", when="between 2-3PM")
    assert turn.steps[0].card.text == "Add “Event”, today from 2:00 PM to 3:00 PM"
    await rote.dispatcher.reject(turn.id)
    assert await agenda(rote) == []


async def test_undo_restores_each_change(rote):
    await add(rote, "Dentist", "tomorrow at 3")
    before = await agenda(rote)
    for action, words in (
        ("moveEvent", {"to": "friday"}),
        ("renameEvent", {"name": "Vet"}),
        ("removeEvent", {}),
    ):
        turn = await rote.do(f"calendar.{action}", title="dentist", **words)
        assert await agenda(rote) != before
        await rote.dispatcher.undo(turn.id)
        assert await agenda(rote) == before == ["Tomorrow, 3:00 PM – 4:00 PM: Dentist"]


@pytest.mark.parametrize(
    ("when", "to", "expected"),
    [
        ("tomorrow from 2 to 2:30pm", "4", "Tomorrow, 4:00 PM – 4:30 PM"),
        ("tomorrow from 2 to 2:30pm", "Friday", "Friday 12 March, 2:00 PM – 2:30 PM"),
        ("tomorrow from 2 to 2:30pm", "Friday 9am to 11am", "Friday 12 March, 9:00 AM – 11:00 AM"),
        ("tomorrow from 2 to 2:30pm", "next week", "Thursday 18 March, 2:00 PM – 2:30 PM"),
        ("tomorrow from 2 to 2:30pm", "an hour later", "Tomorrow, 3:00 PM – 3:30 PM"),
        ("tomorrow from 2 to 2:30pm", "Friday morning", "Friday 12 March, 9:00 AM – 9:30 AM"),
        ("tomorrow at 7pm", "eight", "Tomorrow, 8:00 PM – 9:00 PM"),
        ("tomorrow at 7pm", "8am", "Tomorrow, 8:00 AM – 9:00 AM"),
        ("tomorrow at 10am", "9", "Tomorrow, 9:00 AM – 10:00 AM"),
        ("tomorrow", "Sunday", "Sunday 14 March, All day"),
        ("tomorrow", "3pm", "Tomorrow, 3:00 PM – 4:00 PM"),
    ],
)
async def test_moving_it_keeps_what_the_words_leave_out(rote, when, to, expected):
    await add(rote, "Review", when)
    await rote.do("calendar.moveEvent", title="it", to=to)
    assert await agenda(rote) == [f"{expected}: Review"]


async def test_the_card_warns_of_clashes_but_not_of_neighbours_or_birthdays(rote):
    await add(rote, "Lunch", "tomorrow from 12 to 1pm")
    await add(rote, "Li's birthday", "tomorrow")
    clash = await rote.propose("calendar.addEvent", title="Call", when="tomorrow at 12:30pm")
    assert list(clash.steps[0].card.warnings) == ["Clashes with “Lunch”, tomorrow from 12:00 PM to 1:00 PM."]
    series = await rote.propose("calendar.addEvent", title="Walk", when="every day at noon")
    assert "Clashes with “Lunch”" in series.text
    after = await rote.propose("calendar.addEvent", title="Call", when="tomorrow at 1pm")
    assert not after.steps[0].card.warnings


async def test_one_occurrence_or_the_series(rote):
    await add(rote, "Yoga", "every Monday at 6pm")
    await rote.do("calendar.removeEvent", title="yoga", when="March 22")
    await choose(rote, await rote.do("calendar.moveEvent", title="yoga", to="5pm"), "Only")
    await rote.do("calendar.renameEvent", title="yoga", when="March 29", name="Hot yoga")
    await choose(rote, await rote.do("calendar.moveEvent", title="yoga", to="7pm"), "Every")
    assert await agenda(rote, "March 10 to April 6") == [
        "Monday 15 March, 5:00 PM – 6:00 PM: Yoga",
        "Monday 29 March, 7:00 PM – 8:00 PM: Hot yoga",
        "Monday 5 April, 7:00 PM – 8:00 PM: Yoga",
    ]
    await rote.do("calendar.removeEvent", title="yoga", all=True)
    assert await agenda(rote) == []


async def test_it_with_a_day_means_that_days_occurrence(rote):
    await add(rote, "Yoga", "every Monday at 6pm")
    assert "does not take place" in (await rote.do("calendar.removeEvent", title="it", when="March 23")).text
    await rote.do("calendar.removeEvent", title="it", when="March 22")
    assert await agenda(rote, "March 10 to March 28") == ["Monday 15 March, 6:00 PM – 7:00 PM: Yoga"]


async def test_naming_some_of_a_series_days_does_not_remove_the_others(rote):
    await add(rote, "Standup", "every weekday at 10am")
    await add(rote, "Yoga", "every Tuesday at 6pm")
    assert "other times" in (await rote.do("calendar.removeEvent", title="standup", when="on Tuesdays")).text
    await rote.do("calendar.removeEvent", title="yoga", when="on Tuesdays")
    assert len(await agenda(rote, "next week")) == 5


async def test_a_series_ends_on_the_day_that_was_said(rote):
    rote.clock.now = datetime(2027, 3, 10, 9, 15, tzinfo=ZoneInfo("America/Los_Angeles"))
    assert "until 23 March 2027" in (await add(rote, "Class", "every Tuesday at 9pm until March 23")).text
    await rote.do("calendar.moveEvent", title="class", to="Wednesday", all=True)
    assert (await agenda(rote))[1:] == ["Wednesday 24 March, 9:00 PM – 10:00 PM: Class"]


async def test_a_series_moves_to_another_weekday_or_pattern(rote):
    await add(rote, "Yoga", "every Monday at 6pm")
    await rote.do("calendar.moveEvent", title="yoga", to="Tuesday", all=True)
    assert await agenda(rote, "next week") == ["Tuesday 16 March, 6:00 PM – 7:00 PM: Yoga"]
    await rote.do("calendar.moveEvent", title="yoga", to="every weekday at 7am")
    assert len(await agenda(rote, "next week")) == 5
    unclear = await rote.do("calendar.moveEvent", title="yoga", to="Saturday", all=True)
    assert "how it should repeat" in unclear.text


async def test_a_new_series_follows_the_users_daylight_saving(rote):
    rote.clock.now = datetime(2027, 3, 10, 9, 15, tzinfo=ZoneInfo("America/New_York"))
    await add(rote, "Run", "every Friday at 7am")
    rote.clock.now = rote.clock.now.astimezone(ZoneInfo("UTC"))
    assert await agenda(rote, "March 12 to March 19") == [
        "Friday 12 March, 12:00 PM – 1:00 PM: Run",
        "Friday 19 March, 11:00 AM – 12:00 PM: Run",
    ]


async def test_several_candidates_are_a_choice_and_never_all(rote):
    await add(rote, "Lunch with Bo", "tomorrow at noon")
    await add(rote, "Lunch with Al", "friday at noon")
    assert (await rote.do("calendar.removeEvent")).status == "question"
    await choose(rote, await rote.do("calendar.removeEvent", title="lunch"), "Lunch with Al")
    assert await agenda(rote) == ["Tomorrow, 12:00 PM – 1:00 PM: Lunch with Bo"]
    assert (await rote.do("calendar.removeEvent")).status == "question"


async def test_clearing_a_day_lists_everything_and_spares_the_rest_of_a_series(rote):
    await add(rote, "Standup", "every day at 10am")
    await add(rote, "Dentist", "tomorrow at 3")
    turn = await choose(rote, await rote.do("calendar.removeEvent", when="tomorrow"), "All of them")
    assert len(turn.steps[0].card.details) == 2
    assert await agenda(rote, "tomorrow") == []
    assert await agenda(rote, "friday") == ["Friday 12 March, 10:00 AM – 11:00 AM: Standup"]


async def test_the_second_one_and_them(rote):
    for title, when in (("A", "tomorrow at 1pm"), ("B", "tomorrow at 2pm"), ("C", "tomorrow at 3pm")):
        await add(rote, title, when)
    await agenda(rote, "tomorrow")
    await rote.do("calendar.removeEvent", title="the second one")
    assert "no longer" in (await rote.do("calendar.removeEvent", title="the second one")).text
    assert [line[-1] for line in await agenda(rote, "tomorrow")] == ["A", "C"]
    await rote.do("calendar.removeEvent", title="them")
    assert await agenda(rote) == []


async def test_participants_are_added_once_and_can_be_searched(rote):
    await add(rote, "Review", "tomorrow at 3", participants=["Bo"])
    turn = await rote.do("calendar.addParticipants", title="review", participants=["bo", "li@example.org"])
    assert turn.steps[0].result.rows[0].detail == "with Bo and li@example.org"
    assert turn.effect == "undoable"
    assert "already" in (await rote.do("calendar.addParticipants", title="it", participants=["Bo"])).text
    assert len(await agenda(rote, participants=["Bo"])) == 1
    assert await agenda(rote, participants=["Al"]) == []


async def test_a_bare_hour_finds_an_event_in_either_half_of_the_day(rote):
    await add(rote, "Dinner", "tomorrow at 9pm")
    assert (await rote.do("calendar.removeEvent", when="tomorrow at 9")).text == "Removed “Dinner”."


async def test_the_three_oclock_is_not_the_conference_around_it(rote, tmp_path):
    await load(
        rote,
        tmp_path,
        vevent("a", "Conference", ";VALUE=DATE:20270311"),
        vevent("b", "Call", "20270311T150000Z"),
    )
    await rote.do("calendar.removeEvent", title="meeting", when="tomorrow at 3pm")
    assert await agenda(rote) == ["Tomorrow, All day: Conference"]


async def test_a_series_in_a_named_zone_follows_that_zones_daylight_saving(rote):
    await rote.do("calendar.addEvent", title="Call", when="every friday at 9am pacific time until 20 march")
    assert await agenda(rote, "march") == [
        "Friday 12 March, 5:00 PM – 6:00 PM: Call",
        "Friday 19 March, 4:00 PM – 5:00 PM: Call",
    ]
