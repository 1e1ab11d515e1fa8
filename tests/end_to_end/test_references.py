"""“It” and “the second one” mean what was just shown, whichever agent showed it."""

import pytest

from dispatcher.turns import Status
from tests.support.calendars import agenda


@pytest.fixture
async def dentist(rote):
    await rote.say("@config bot off")
    await rote.do("calendar.addEvent", title="dentist", when="tomorrow at 5pm")
    return rote


@pytest.mark.parametrize(
    ("action", "words", "conversation"),
    [
        (
            "clock.setReminder",
            {"text": "call Ana", "when": "tomorrow at 3"},
            {"move it to 4": "to tomorrow at 4:00 PM", "cancel it": "Cancelled the reminder"},
        ),
        (
            "clock.setAlarm",
            {"when": "7am"},
            {
                "actually, make it 7:30": "to tomorrow at 7:30 AM",
                "Delete that, please.": "Cancelled the alarm",
            },
        ),
        (
            "clock.setTimer",
            {"duration": "10 minutes"},
            {
                "pause it": "Paused",
                "add 2 minutes to it": "12 minutes left",
                "cancel it": "Cancelled the timer",
            },
        ),
        (
            "list.createList",
            {"list": "grocery", "items": ["tea", "jam"]},
            {
                "show it": "2 items",
                "delete the second one": "Removed jam",
                "rename that list to food": "Renamed grocery to food",
                "delete it": "Deleted the food list",
            },
        ),
    ],
)
async def test_it_is_the_last_thing_shown_and_no_older_event(dentist, action, words, conversation):
    await dentist.do(action, **words)
    for request, answer in conversation.items():
        assert answer in (await dentist.say(request)).text
    assert await agenda(dentist, "tomorrow") == ["Tomorrow, 5:00 PM – 6:00 PM: dentist"]


async def test_it_is_asked_about_when_something_else_was_shown_since(dentist):
    await dentist.do("clock.setTimer", duration="10 minutes")
    turn = await dentist.do("calendar.removeEvent", title="it")
    assert turn.status is Status.QUESTION
    assert ["dentist" in choice.label for choice in turn.question.choices] == [True]
    assert (await dentist.say("cancel it")).text.startswith("Cancelled the timer")
    assert (await dentist.do("calendar.removeEvent", title="that event")).status is Status.DONE


async def test_a_list_is_still_counted_in_after_one_of_it_has_changed(dentist):
    await dentist.do("calendar.addEvent", title="lunch", when="tomorrow at noon")
    await agenda(dentist, "tomorrow")
    for request in ("move the second one to 4", "move it an hour later", "cancel the first one"):
        assert (await dentist.say(request)).status is Status.DONE
    assert await agenda(dentist, "tomorrow") == ["Tomorrow, 5:00 PM – 6:00 PM: dentist"]


async def test_a_search_that_finds_one_of_a_list_replaces_the_list(dentist):
    await dentist.do("calendar.addEvent", title="lunch", when="tomorrow at noon")
    await agenda(dentist, "tomorrow")
    assert "dentist" in (await dentist.do("calendar.findEvents", title="the second one")).text
    assert "lunch" in (await dentist.do("calendar.findEvents", title="the first one")).text
    await dentist.do("calendar.findEvents", title="dentist")
    assert (await dentist.do("calendar.removeEvent", title="the second one")).text == "I showed only 1 event."
    await dentist.say("cancel the first one")
    assert await agenda(dentist, "tomorrow") == ["Tomorrow, 12:00 PM – 1:00 PM: lunch"]


async def test_words_that_do_not_resolve_are_left_to_the_translator(dentist):
    assert (await dentist.say("make it snow on Mars")).source != "trigger"


@pytest.mark.parametrize("action", ["calendar.addEvent", "clock.setAlarm"])
async def test_a_length_moves_it_from_where_it_was_and_an_unclear_way_is_asked(rote, action):
    await rote.do(action, when="friday at 3pm")
    assert "3:30 PM" in (await rote.say("push it back 30 minutes")).text
    assert (await rote.say("move it forward by an hour")).question.text == "Earlier or later?"
    assert "2:30 PM" in (await rote.say("earlier")).text
    assert "Saturday 13 March" in (await rote.say("push it back a day")).text
    assert "9:45 AM" in (await rote.say("make it in 30 minutes")).text
