from datetime import datetime, timedelta

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.calendar.ical.recurrence import Rule

PATTERNS = [
    "FREQ=DAILY",
    "FREQ=DAILY;BYDAY=MO,TU,WE,TH,FR",
    "FREQ=DAILY;BYHOUR=9,17;BYMINUTE=0,30",
    "FREQ=HOURLY;BYDAY=TU;BYMINUTE=5,35",
    "FREQ=WEEKLY",
    "FREQ=WEEKLY;BYDAY=TU,SU",
    "FREQ=WEEKLY;BYDAY=TU,SU;WKST=SU",
    "FREQ=WEEKLY;BYDAY=FR;BYMONTH=1,6,7",
    "FREQ=MONTHLY",
    "FREQ=MONTHLY;BYMONTHDAY=1,-1,30",
    "FREQ=MONTHLY;BYDAY=2TU,-1FR",
    "FREQ=MONTHLY;BYDAY=FR;BYMONTHDAY=13",
    "FREQ=MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=-1,2",
    "FREQ=YEARLY",
    "FREQ=YEARLY;BYMONTH=3,11",
    "FREQ=YEARLY;BYMONTH=11;BYDAY=4TH",
    "FREQ=YEARLY;BYDAY=20MO,-2SU",
    "FREQ=YEARLY;BYYEARDAY=1,100,-1",
    "FREQ=YEARLY;BYWEEKNO=1,20,-1;BYDAY=TH",
    "FREQ=YEARLY;BYMONTH=10;BYDAY=SU;BYSETPOS=-1",
]
moments = st.datetimes(datetime(2019, 1, 1), datetime(2029, 1, 1)).map(lambda m: m.replace(microsecond=0))


@pytest.mark.parametrize("pattern", PATTERNS)
@settings(max_examples=15)
@given(start=moments, interval=st.integers(1, 5), skip=st.integers(-5, 800))
def test_agrees_with_dateutil(pattern, start, interval, skip):
    text, first = f"{pattern};INTERVAL={interval}", start + timedelta(days=skip)
    last = first + timedelta(days=800)
    expected = rrulestr(text, dtstart=start).between(first, last, inc=True)
    assert list(Rule.parse(text, start).between(first, last)) == expected


def test_a_day_that_never_comes_ends_the_search():
    start = datetime(2027, 1, 1)
    rule = Rule.parse("FREQ=HOURLY;BYMONTH=2;BYMONTHDAY=30", start)
    assert list(rule.between(start, datetime(2127, 1, 1))) == []


@pytest.mark.parametrize(
    "text",
    [
        "FREQ=SECONDLY",
        "FREQ=MINUTELY",
        "FREQ=DAILY;INTERVAL=0",
        "FREQ=OFTEN",
        "FREQ=YEARLY;BYMONTH=13",
        "FREQ=WEEKLY;BYDAY=XX",
    ],
)
def test_refuses_rules_that_are_malformed_or_too_frequent(text):
    with pytest.raises(ValueError, match="repeat"):
        Rule.parse(text, datetime(2027, 1, 1))
