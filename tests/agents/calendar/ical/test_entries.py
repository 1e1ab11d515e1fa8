from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import icalendar
import pytest
import recurring_ical_events
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.calendar.ical import editing
from agents.calendar.ical.entries import join, split
from agents.calendar.ical.reading import Stamp
from agents.calendar.ical.syntax import parse
from tests.support.calendars import vcalendar, vevent

YEAR = datetime(2027, 1, 1, tzinfo=UTC), datetime(2028, 1, 1, tzinfo=UTC)


def made_up_zone(winter, summer):
    return "\r\n".join([
        "BEGIN:VTIMEZONE", "TZID:Customized Time Zone",
        "BEGIN:STANDARD", "DTSTART:16010101T030000", f"TZOFFSETFROM:{summer}", f"TZOFFSETTO:{winter}",
        "RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU", "END:STANDARD",
        "BEGIN:DAYLIGHT", "DTSTART:16010101T020000", f"TZOFFSETFROM:{winter}", f"TZOFFSETTO:{summer}",
        "RRULE:FREQ=YEARLY;BYMONTH=3;BYDAY=-1SU", "END:DAYLIGHT", "END:VTIMEZONE",
    ])  # fmt: skip


def spans(text):
    contents = split(parse(text))
    assert contents.faults == []
    return sorted(s[:2] for entry in contents.entries for part in entry.parts for s in part.spans(*YEAR, UTC))


def starts(*components):
    return [f"{start:%m-%d %H:%M}" for start, _ in spans(vcalendar(*components))]


@settings(max_examples=40)
@given(
    day=st.dates(date(2026, 6, 1), date(2027, 11, 1)),
    hour=st.integers(4, 22),
    zone=st.sampled_from(["Europe/Berlin", "America/Los_Angeles", "Australia/Sydney"]),
    rule=st.sampled_from(["FREQ=WEEKLY", "FREQ=DAILY;COUNT=40", "FREQ=WEEKLY;UNTIL=20271224T000000Z"]),
    dropped=st.integers(0, 2),
    moved=st.integers(3, 5),
)
def test_edited_series_mean_the_same_to_another_program(day, hour, zone, rule, dropped, moved):
    start, week = datetime.combine(day, time(hour)), timedelta(weeks=1)
    calendar = editing.create("Gym", Stamp(start, zone, tzid=zone), timedelta(hours=1), None, None)
    calendar.children[0].add(f"RRULE:{rule}")
    editing.remove_occurrence(calendar, start + dropped * week)
    elsewhen = Stamp(start + moved * week + timedelta(minutes=20), zone, tzid=zone)
    editing.move_one(calendar, start + moved * week, elsewhen, timedelta(minutes=10))
    editing.move_series(
        calendar, start, Stamp(start + timedelta(days=1), zone, tzid=zone), timedelta(minutes=30)
    )
    exported = join([calendar]).to_bytes()
    theirs = recurring_ical_events.of(icalendar.Calendar.from_ical(exported)).between(*YEAR)
    assert spans(exported.decode()) == sorted(
        (e.start.astimezone(UTC), e.end.astimezone(UTC)) for e in theirs
    )


@pytest.mark.parametrize(
    "tzid", ["Europe/Paris", "Romance Standard Time", "/vendor/1/Europe/Paris", "Customized Time Zone"]
)
def test_a_series_keeps_its_hour_across_daylight_saving(tzid):
    event = vevent("a", "Gym", f';TZID="{tzid}":20270322T090000', "RRULE:FREQ=WEEKLY;UNTIL=20270329T070000Z")
    assert starts(event, made_up_zone("+0100", "+0200")) == ["03-22 08:00", "03-29 07:00"]


def test_made_up_zones_with_one_name_stay_apart_even_in_one_export():
    files = [
        vcalendar(
            made_up_zone(winter, summer), vevent(winter, "Call", ";TZID=Customized Time Zone:20270110T090000")
        )
        for winter, summer in (("+0100", "+0200"), ("-0500", "-0400"))
    ]
    exported = join(parse(split(parse(text)).entries[0].ics) for text in files).to_bytes().decode()
    assert [start.hour for start, _ in spans(exported)] == [8, 14]


def test_exceptions_extra_dates_and_moved_occurrences():
    series = vevent(
        "a", "Class", ";TZID=America/New_York:20270104T090000", "DURATION:PT1H", "RRULE:FREQ=DAILY;COUNT=5",
        "EXDATE:20270105T140000Z", "EXDATE;VALUE=DATE:20270106", "RDATE;VALUE=PERIOD:20270201T100000Z/PT2H",
    )  # fmt: skip
    moved = vevent("a", "Class", "20270120T080000Z", "RECURRENCE-ID:20270107T140000Z")
    cancelled = vevent("a", "Class", "20270108T140000Z", "RECURRENCE-ID:20270108T140000Z", "STATUS:CANCELLED")
    assert starts(moved, series, cancelled) == ["01-04 14:00", "01-20 08:00", "02-01 10:00"]


def test_an_all_day_event_is_a_whole_day_when_the_clocks_change():
    (entry,) = split(parse(vcalendar(vevent("a", "Fair", ";VALUE=DATE:20270328")))).entries
    ((start, end, _),) = entry.parts[0].spans(*YEAR, ZoneInfo("Europe/Paris"))
    assert (start.isoformat(), end.isoformat()) == ("2027-03-28T00:00:00+01:00", "2027-03-29T00:00:00+02:00")


def test_events_that_share_a_uid_or_lack_one_are_all_kept():
    events = [vevent(uid, "Shift", f"2027010{day}T090000Z") for day, uid in enumerate(["a", "a", "", ""], 1)]
    assert len(starts(*events, *events)) == 4


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("EXDATE;VALUE=DATE:", "dates is empty"),
        ("DTEND:20200101T000000Z", "ends before it starts"),
        ("DTEND;TZID=Mars/Olympus:20270101T100000", "Mars/Olympus"),
        ("RRULE:FREQ=SECONDLY", "96 times a day"),
        ("RRULE:FREQ=HOURLY;COUNT=999999999999", "100,000 times"),
        ("DURATION:P9999999999999D", ""),
    ],
)
def test_a_bad_event_is_named_and_its_neighbour_kept(line, cause):
    text = vcalendar(vevent("a", "Bad", "20270101T090000Z", line), vevent("b", "Good", "20270101T090000Z"))
    contents = split(parse(text))
    assert [entry.uid for entry in contents.entries] == ["b"]
    assert contents.faults[0].startswith("“Bad”: ")
    assert cause in contents.faults[0]


SAMPLE = vcalendar(
    made_up_zone("+0100", "+0200"),
    vevent(
        "a",
        "A",
        ";TZID=Customized Time Zone:20270104T090000",
        "DURATION:PT1H",
        "RRULE:FREQ=WEEKLY;BYDAY=MO;COUNT=9",
    ),
    vevent(
        "a", "B", "20270112T090000Z", "RECURRENCE-ID:20270111T080000Z", "ATTENDEE;CN=Li:mailto:li@example.org"
    ),
)


@settings(max_examples=300)
@given(st.integers(20, len(SAMPLE)), st.integers(0, 12), st.text(';:=,"\n\\09TZ-/', max_size=4))
def test_damage_gives_faults_and_never_a_crash(at, removed, inserted):
    contents = split(parse(SAMPLE[:at] + inserted + SAMPLE[at + removed :]))
    assert contents.entries or contents.faults
    for part in (part for entry in contents.entries for part in entry.parts):
        assert all(start <= end for start, end, _ in part.spans(*YEAR, UTC))


@given(
    st.text(st.characters(exclude_categories=["Cc", "Cs"], include_characters="\n"), min_size=1).filter(
        str.strip
    )
)
def test_text_stays_text(text):
    text = f"{text}\nEND:VEVENT".strip()
    calendar = editing.create(text, Stamp(datetime(2027, 1, 1)), timedelta(), None, text)
    editing.invite(calendar, None, [f'Li "L": {text}'], "")
    (entry,) = split(parse(join([calendar]).to_bytes().decode())).entries
    (part,) = entry.parts
    assert (part.title, part.location, len(part.people)) == (text, text, 1)
