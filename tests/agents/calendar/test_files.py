import icalendar
import pytest

from tests.support.calendars import agenda, load, vcalendar, vevent

CAFE = vevent(
    "a", "Café\\, upstairs", ";TZID=Europe/Paris:20270311T100000", "DURATION:PT1H", "X-COLOUR;X-A=b:teal"
)


async def test_importing_twice_makes_no_duplicates_and_takes_updates(rote, tmp_path):
    no_uid = vevent("", "Walk", "20270312T090000Z")
    assert "Imported 2 events" in (await load(rote, tmp_path, CAFE, no_uid)).text
    assert "2 were already there" in (await load(rote, tmp_path, CAFE, no_uid)).text
    assert "Updated 1" in (await load(rote, tmp_path, CAFE.replace("T10", "T11"))).text
    assert await agenda(rote) == [
        "Tomorrow, 10:00 AM – 11:00 AM: Café, upstairs",
        "Friday 12 March, 9:00 AM: Walk",
    ]


async def test_an_old_file_does_not_undo_the_users_change(rote, tmp_path):
    await load(rote, tmp_path, CAFE)
    await rote.do("calendar.renameEvent", title="cafe", name="Tea")
    await load(rote, tmp_path, CAFE)
    assert await agenda(rote) == ["Tomorrow, 9:00 AM – 10:00 AM: Tea"]


async def test_an_update_to_one_occurrence_keeps_the_series(rote, tmp_path):
    await load(rote, tmp_path, vevent("a", "Gym", "20270311T090000Z", "RRULE:FREQ=DAILY;COUNT=2"))
    await load(rote, tmp_path, vevent("a", "Gym", "20270312T110000Z", "RECURRENCE-ID:20270312T090000Z"))
    assert await agenda(rote) == ["Tomorrow, 9:00 AM: Gym", "Friday 12 March, 11:00 AM: Gym"]


async def test_a_bad_event_is_named(rote, tmp_path):
    turn = await load(rote, tmp_path, vevent("b", "Broken", "soon"), CAFE)
    assert turn.status == "done"
    assert "Imported 1 event" in turn.text
    assert "“Broken”: “SOON” is not a date." in turn.text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\r\n"])
async def test_files_as_windows_saves_them(rote, tmp_path, encoding, newline):
    path = tmp_path / "my calendar.ics"
    path.write_bytes(vcalendar(CAFE.replace("upst", "up\r\n st")).replace("\r\n", newline).encode(encoding))
    await rote.say(f"@calendar import {path}")
    assert await agenda(rote) == ["Tomorrow, 9:00 AM – 10:00 AM: Café, upstairs"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Subject,Start\n", "not an iCalendar"),
        (vcalendar(), "holds no events"),
        (vcalendar(CAFE)[:-30], "cut off"),
    ],
)
async def test_other_files_are_refused_with_the_cause(rote, tmp_path, text, message):
    (tmp_path / "x.ics").write_text(text, encoding="utf-8")
    turn = await rote.say(f"@calendar import {tmp_path / 'x.ics'}")
    assert turn.status == "failed"
    assert message in turn.text


async def test_an_export_is_complete_and_asks_before_replacing_a_file(rote, tmp_path):
    await load(rote, tmp_path, CAFE)
    await rote.do("calendar.addEvent", title="Yoga", when="every Monday at 6pm")
    before, path = await agenda(rote), tmp_path / "out.ics"
    await rote.say(f"@calendar export {path}")
    exported = icalendar.Calendar.from_ical(path.read_bytes())
    assert exported.get_missing_tzids() == set()
    assert b"X-COLOUR;X-A=b:teal\r\n" in path.read_bytes()
    assert (await rote.dispatcher.submit(f"@calendar export {path}")).status == "proposed"
    await rote.do("calendar.removeEvent", all=True)
    assert await agenda(rote) == []
    await rote.say(f"@calendar import {path}")
    assert await agenda(rote) == before


async def test_a_line_that_is_folded_within_a_character(rote, tmp_path):
    (tmp_path / "x.ics").write_bytes(vcalendar(CAFE).encode().replace(b"\xc3", b"\xc3\r\n "))
    await rote.say(f"@calendar import {tmp_path / 'x.ics'}")
    assert await agenda(rote) == ["Tomorrow, 9:00 AM – 10:00 AM: Café, upstairs"]
