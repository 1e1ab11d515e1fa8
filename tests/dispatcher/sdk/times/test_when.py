from datetime import date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher.sdk.times import Leaning, When, describe_rrule, find_times, is_when, parse_when

NOW = datetime(2027, 3, 10, 9, 15, tzinfo=ZoneInfo("UTC"))  # A Wednesday.


@pytest.fixture(autouse=True)
def american(monkeypatch):
    monkeypatch.setenv("LC_TIME", "en_US.UTF-8")


def read(words, leaning=Leaning.DAYTIME, now=NOW):
    when = parse_when(words, now, leaning).model_dump(mode="json")
    return " ".join(filter(None, (when["start"], when["end"], when["rrule"]))).replace("2027-", "")


def table(text):
    return [tuple(cell.strip() for cell in line.split("|")) for line in text.strip().splitlines()]


PHRASES = table("""
    at 4                                | 03-10T16:00
    8:20                                | 03-10T20:20
    08:20                               | 03-11T08:20
    5:30p.m.                            | 03-10T17:30
    at 645 in the morning               | 03-11T06:45
    half past six                       | 03-10T18:30
    ten to twelve pm                    | 03-10T11:50
    eleven oh five                      | 03-10T11:05
    tmrw at 2                           | 03-11T14:00
    Wendesday 8am                       | 03-17T08:00
    wednesday                           | 03-17
    this wednesday                      | 03-10
    wednesday at 6                      | 03-10T18:00
    friday's                            | 03-12
    next friday                         | 03-19
    the 5th                             | 04-05
    friday the 13th                     | 08-13
    feb 29                              | 2028-02-29
    2027-06-01T14:30                    | 06-01T14:30
    6/7                                 | 06-07
    25/12/27                            | 12-25
    may ninth twenty twenty eight       | 2028-05-09
    the day after tomorrow              | 03-12
    a week from monday                  | 03-22
    second thursday of June             | 06-10
    end of the month                    | 03-31
    next week                           | 03-15 03-21
    this weekend                        | 03-13 03-14
    Q3                                  | 07-01 09-30
    next summer                         | 06-01 08-31
    easter monday                       | 03-29
    thanksgiving 2028                   | 2028-11-23
    Dec 28 - Jan 3                      | 12-28 2028-01-03
    3-7 may                             | 05-03 05-07
    the next 3 months                   | 03-10 06-10
    the past hour                       | 03-10T08:15 03-10T09:15
    in an hour and a half               | 03-10T10:45
    for 40 minutes                      | 03-10T09:55
    an hour before 2pm                  | 03-10T13:00
    between 2-3PM                       | 03-10T14:00 03-10T15:00
    11 to 1pm on friday                 | 03-12T11:00 03-12T13:00
    10pm-2am                            | 03-10T22:00 03-11T02:00
    at 3 for an hour                    | 03-10T15:00 03-10T16:00
    friday 5pm to sunday 3pm            | 03-12T17:00 03-14T15:00
    friday afternoon                    | 03-12T12:00 03-12T18:00
    friday at midnight                  | 03-13T00:00
    tonight at 1                        | 03-11T01:00
    9am pacific time                    | 03-10T17:00
    3pm GMT-5                           | 03-10T20:00
    weekdays at 7                       | 03-11T07:00 FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR
    mon-fri at 6:30am                   | 03-11T06:30 FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR
    every other Tuesday until June      | 03-16 FREQ=WEEKLY;BYDAY=TU;INTERVAL=2;UNTIL=20270531T235959
    every friday at midnight            | 03-13T00:00 FREQ=WEEKLY;BYDAY=SA
    monday and thursday at 7            | 03-11T07:00 FREQ=WEEKLY;BYDAY=MO,TH;COUNT=2
    daily except weekends at 8am        | 03-11T08:00 FREQ=WEEKLY;BYDAY=MO,TU,WE,TH,FR
    last friday of every month          | 03-26 FREQ=MONTHLY;BYDAY=-1FR
    monthly on the 31st                 | 03-31 FREQ=MONTHLY;BYMONTHDAY=-1
    every 15 minutes for 2 hours        | 03-10T09:30 FREQ=MINUTELY;INTERVAL=15;UNTIL=20270310T111500
    hourly 9am-11am pacific time        | 03-10T17:00 FREQ=HOURLY;UNTIL=20270310T190000
    every day next week at 6am          | 03-15T06:00 FREQ=DAILY;UNTIL=20270321T235959
""")


@pytest.mark.parametrize(("words", "expected"), PHRASES)
def test_a_phrase_is_read_and_found_whole(words, expected):
    assert read(words) == expected
    request = f"put yoga in my diary {words}"
    assert [request[start:end] for start, end in find_times(request)] == [words]


@pytest.mark.parametrize(
    ("words", "leaning", "expected"),
    [
        ("tomorrow at 5", Leaning.FUTURE, "03-11T05:00"),
        ("tomorrow at 5", Leaning.DAYTIME, "03-11T17:00"),
        ("monday", Leaning.PAST, "03-08"),
        ("the 20th", Leaning.PAST, "02-20"),
        ("at 4", Leaning.PAST, "03-09T16:00"),
        ("since monday", Leaning.ASKED, "03-08 03-10"),
        ("tomorrow before noon", Leaning.ASKED, "03-11T00:00 03-11T12:00"),
        ("tomorrow before noon", Leaning.DAYTIME, "03-11T12:00"),
        ("in the morning", Leaning.ASKED, "03-10T05:00 03-10T12:00"),
        ("in the morning", Leaning.DAYTIME, "03-11T05:00 03-11T12:00"),
    ],
)
def test_the_leaning_settles_what_the_words_leave_open(words, leaning, expected):
    assert read(words, leaning) == expected


@pytest.mark.parametrize(
    ("words", "message"),
    table("""
        february 30                 | not a date that exists
        31 april 2028               | not a date that exists
        fifth monday of april 2027  | not a date that exists
        monday march 12             | does not go with the date
        25:00                       | can't read
        13am                        | can't read
        tomorrow maybe              | can't read
        not friday                  | can't read
        7am and 9am                 | can't read
        next week at 3              | Which one do you mean
        8am tonight                 | two different times
        every easter                | another date each year
        in 99999 years              | too far away
        tomorrow until yesterday    | ends before it starts
    """),
)
def test_what_is_impossible_or_unread_is_refused(words, message):
    with pytest.raises(ValueError, match=message):
        parse_when(words, NOW)


def test_the_locale_orders_day_and_month(monkeypatch):
    monkeypatch.setenv("LC_TIME", "en_GB.UTF-8")
    assert (read("6/7"), read("12/25")) == ("07-06", "12-25")


def test_month_ends_are_clamped():
    assert read("in a month", now=NOW.replace(month=1, day=31)) == "02-28"


def test_daylight_saving_moves_hours_but_not_days():
    eve = datetime(2027, 3, 13, 12, tzinfo=ZoneInfo("America/New_York"))
    assert read("tomorrow 2:30am", now=eve) == "03-14T03:30"
    assert read("in 24 hours", now=eve) == "03-14T13:00"
    assert read("in a day at noon", now=eve) == "03-14T12:00"
    start, end = parse_when("tomorrow", eve).span(eve.tzinfo)
    assert end.timestamp() - start.timestamp() == 23 * 3600


def test_the_dump_is_the_contracts_and_reads_back():
    dump = parse_when("3-7 may", NOW).model_dump(mode="json")
    assert dump == {"text": "3-7 may", "start": "2027-05-03", "end": "2027-05-07", "rrule": None}
    assert type(When.model_validate(dump).start) is date


@pytest.mark.parametrize(
    ("words", "described"),
    table("""
        between 2-3PM               | today from 2:00 PM to 3:00 PM
        Dec 28 - Jan 3              | Tuesday 28 December to Monday 3 January 2028
        every other friday at 9am   | every other Friday, starting Friday 12 March at 9:00 AM
        1st monday of every month   | every month on the 1st Monday, starting Monday 5 April
    """),
)
def test_a_when_is_described(words, described):
    assert parse_when(words, NOW).describe(NOW) == described


def test_a_rule_beyond_its_words_is_shown_as_it_is():
    assert describe_rrule("FREQ=YEARLY;BYWEEKNO=20") == "repeating (FREQ=YEARLY;BYWEEKNO=20)"


@given(st.datetimes(datetime(2000, 1, 1), datetime(2090, 1, 1)))
def test_a_moment_written_out_reads_back(moment):
    for form in ("%Y-%m-%d %I:%M%p", "%A %d %B %Y at %I:%M %p", "%b %d, %Y %I:%M %p"):
        assert parse_when(moment.strftime(form), NOW).start == moment.replace(second=0, microsecond=0)


VOCABULARY = sorted(
    {word for words, _ in PHRASES for word in words.split()} | {"0", "0th", "99", "by", "ago"}
)
PIECES = st.sampled_from([words for words, _ in PHRASES]) | st.sampled_from(VOCABULARY)


@settings(max_examples=300)
@given(st.lists(PIECES, min_size=1, max_size=4).map(" ".join), st.sampled_from(Leaning))
def test_any_words_give_a_coherent_time_or_a_message(words, leaning):
    assert all(is_when(words[start:end]) for start, end in find_times(words))
    try:
        when = parse_when(words, NOW, leaning)
    except ValueError as error:
        assert str(error).count("“")  # noqa: PT017 - either outcome is allowed
        return
    start, end = when.span(NOW.tzinfo)
    assert end - start >= timedelta()
    assert when.describe(NOW)
    if when.rrule:
        first = start.replace(tzinfo=None)
        assert next(iter(rrulestr(when.rrule, dtstart=first))) == first


@pytest.mark.parametrize(
    ("place", "words", "start"),
    [
        ("en_US", "mothers day", "2027-05-09"),
        ("en_GB", "mothers day", "2028-03-26"),
        ("en_AU", "fathers day", "2027-09-05"),
        ("en_CA", "thanksgiving", "2027-10-11"),
        ("en_GB", "thanksgiving", "2027-11-25"),
        ("el_GR", "easter", "2027-05-02"),
        ("en_NZ", "winter", "2027-06-01"),
        ("C", "winter", "2027-12-01"),
    ],
)
def test_the_locales_country_places_holidays_and_seasons(monkeypatch, place, words, start):
    monkeypatch.setenv("LC_TIME", f"{place}.UTF-8")
    assert str(parse_when(words, NOW).start) == start


def test_a_holiday_whose_date_is_unknown_for_the_country_is_refused(monkeypatch):
    monkeypatch.setenv("LC_TIME", "en_AU.UTF-8")
    assert find_times("a picnic on labour day")
    with pytest.raises(ValueError, match="Give the date"):
        parse_when("the day after labour day", NOW)


def test_only_a_series_that_would_drift_is_kept_abroad():
    assert parse_when("every friday at 9am pacific time until april", NOW).abroad == (
        "America/Los_Angeles",
        datetime(2027, 3, 12, 9),
        "FREQ=WEEKLY;BYDAY=FR;UNTIL=20270331T235959",
    )
    assert parse_when("every friday at 9am india time", NOW).abroad is None


@pytest.mark.parametrize(
    ("words", "first", "last"),
    [
        ("2024", "2024-01-01", "2024-12-31"),
        ("from 2024", "2024-01-01", "2024-12-31"),
        ("between 2020 and 2022", "2020-01-01", "2022-12-31"),
        ("since 2024", "2024-01-01", "2027-03-10"),
        ("before 2024", "1970-01-02", "2023-12-31"),
    ],
)
def test_looking_back_four_digits_are_a_year(words, first, last):
    when = parse_when(words, NOW, Leaning.PAST)
    assert (str(when.start), str(when.end), when.text) == (first, last, words)
