import pytest

from dispatcher.turns import Status


async def listed(rote, action="clock.getAlarms", **words):
    rows = (await rote.do(action, **words)).steps[0].result.rows
    return [" ".join(filter(None, (row.group, row.lead, row.detail))) for row in rows]


async def test_alarms_are_listed_soonest_first_and_by_day(rote):
    for when in ("saturday at 10am", "weekdays at 7", "4pm"):
        await rote.do("clock.setAlarm", when=when)
    assert await listed(rote) == [
        "Today 4:00 PM",
        "Tomorrow 7:00 AM every weekday",
        "Saturday 13 March 10:00 AM",
    ]
    assert await listed(rote, when="friday") == ["Friday 12 March 7:00 AM every weekday"]
    assert await listed(rote, when="in the afternoon") == ["Today 4:00 PM"]
    assert await listed(rote, which="next") == ["Today 4:00 PM"]


@pytest.mark.parametrize(
    ("when", "answer", "expected"),
    [
        ("tomorrow", "6:30", "Tomorrow 6:30 AM"),
        ("friday evening", "at 8", "Friday 12 March 8:00 PM"),
        ("20 minutes before", "3pm", "Today 2:40 PM"),
    ],
)
async def test_a_missing_hour_is_asked_for_and_the_rest_kept(rote, when, answer, expected):
    turn = await rote.propose("clock.setAlarm", when=when)
    assert turn.status is Status.QUESTION
    await rote.accepted(await rote.dispatcher.answer(turn.id, answer))
    assert await listed(rote) == [expected]


@pytest.mark.parametrize(
    ("when", "expected"),
    [
        ("tomorrow", "Tomorrow 9:00 AM"),
        ("tonight", "Today 8:00 PM"),
        ("tomorrow at 5", "Tomorrow 5:00 PM"),
        ("every wednesday", "Wednesday 17 March 9:00 AM every Wednesday"),
        ("daily at noon 3 times", "Today 12:00 PM every day until 12 March 2027"),
    ],
)
async def test_a_reminder_takes_a_sensible_hour(rote, when, expected):
    await rote.do("clock.setReminder", text="water the plants", when=when)
    assert await listed(rote, "clock.getReminders") == [expected]


@pytest.mark.parametrize("when", ["today at 8am", "yesterday"])
async def test_the_past_is_refused(rote, when):
    assert (await rote.do("clock.setReminder", text="x", when=when)).status is Status.FAILED


@pytest.mark.parametrize(
    ("was", "words", "expected"),
    [
        ("friday 7am", {"to": "8"}, ["Friday 12 March 8:00 AM"]),
        ("friday 7am", {"when": "7", "to": "saturday"}, ["Saturday 13 March 7:00 AM"]),
        ("friday 7am", {"to": "half an hour earlier"}, ["Friday 12 March 6:30 AM"]),
        ("4pm", {"to": "7am"}, ["Tomorrow 7:00 AM"]),
        ("weekdays at 7", {"to": "6:45"}, ["Tomorrow 6:45 AM every weekday"]),
        ("weekdays at 7", {"to": "mondays"}, ["Monday 15 March 7:00 AM every Monday"]),
        (
            "weekdays at 7",
            {"when": "tomorrow", "to": "9"},
            ["Tomorrow 9:00 AM", "Friday 12 March 7:00 AM every weekday"],
        ),
    ],
)
async def test_a_change_keeps_what_it_does_not_mention(rote, was, words, expected):
    await rote.do("clock.setAlarm", when=was)
    await rote.do("clock.changeAlarm", **words)
    assert await listed(rote) == expected


async def test_cancelling_one_day_keeps_the_series(rote):
    await rote.do("clock.setAlarm", when="every day at 6am")
    turn = await rote.do("clock.cancelAlarm", when="tomorrow")
    assert turn.steps[0].card.text == "Cancel the alarm for tomorrow at 6:00 AM only"
    assert await listed(rote) == ["Friday 12 March 6:00 AM every day"]
    await rote.do("clock.cancelAlarm", when="6am")
    assert await listed(rote) == []


async def test_cancelling_takes_only_what_is_named(rote):
    await rote.do("clock.setAlarm", when="7am")
    await rote.do("clock.setReminder", text="call the vet", when="7am")
    assert (await rote.do("clock.cancelAlarm", when="7pm")).status is Status.FAILED
    assert (await rote.do("clock.cancelReminder", text="call the bank")).status is Status.FAILED
    await rote.do("clock.cancelAlarm", all=True)
    assert await listed(rote) == []
    assert await listed(rote, "clock.getReminders", text="vet") == ["Tomorrow 7:00 AM"]


async def test_a_listed_reminder_is_reworded_by_its_place(rote):
    await rote.do("clock.setReminder", text="pay rent", when="friday")
    await rote.do("clock.setReminder", text="book flights", when="tomorrow")
    await rote.do("clock.getReminders")
    await rote.do("clock.rewordReminder", text="the second one", to="pay the gas bill")
    rows = (await rote.do("clock.getReminders")).steps[0].result.rows
    assert [row.title for row in rows] == ["book flights", "pay the gas bill"]


async def test_the_card_warns_of_a_duplicate_and_of_short_months(rote):
    await rote.do("clock.setAlarm", when="the 30th of every month at 8am")
    turn = await rote.propose("clock.setAlarm", when="the 30th of every month at 8am")
    assert list(turn.steps[0].card.warnings) == [
        "The same alarm is already set.",
        "Months without that day are skipped.",
    ]


async def test_a_series_in_a_zone_that_would_drift_is_asked_about(rote):
    turn = await rote.do("clock.setAlarm", when="every Friday at 9am pacific time")
    assert "in your own time" in turn.question.text
