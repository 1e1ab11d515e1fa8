import pytest
from hypothesis import given
from hypothesis import strategies as st

from dispatcher.sdk.times import describe_duration, is_duration, is_number, parse_duration, parse_number


@pytest.mark.parametrize(
    ("words", "seconds"),
    [
        ("half an hour", 1800),
        ("for twenty-five minutes", 1500),
        ("10-minute", 600),
        ("an hour and a half", 5400),
        ("two and a half hours", 9000),
        ("three quarters of an hour", 2700),
        ("1h30", 5400),
        ("1h 5m 10s", 3910),
        ("30s", 30),
        ("1.5 mins", 90),
        ("another 5 mintues", 300),
        ("thirty second", 30),
        ("0:02:30", 150),
    ],
)
def test_a_duration_is_read(words, seconds):
    assert parse_duration(words).seconds == seconds


@pytest.mark.parametrize("words", ["", "10", "1:30", "5 minutes of pasta", "-5 minutes", "5 minutes 2 hours"])
def test_a_doubtful_duration_is_refused(words):
    assert not is_duration(words)
    with pytest.raises(ValueError, match="length of time"):
        parse_duration(words)


@given(st.integers(1, 10**7))
def test_a_described_duration_reads_back(seconds):
    assert parse_duration(describe_duration(seconds)).seconds == seconds


@pytest.mark.parametrize(
    ("words", "number"),
    [("seventy-five", 75), ("a hundred", 100), ("40%", 40), ("1,200", 1200), ("2.5", 2.5), ("minus 3", -3)],
)
def test_a_number_is_read(words, number):
    assert parse_number(words) == number


@pytest.mark.parametrize("words", ["", "loud", "5 apples", "nan", "²", "9" * 5000])
def test_other_words_are_no_number(words):
    assert not is_number(words)
