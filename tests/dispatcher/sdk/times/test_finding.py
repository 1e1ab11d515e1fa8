import pytest
from hypothesis import given
from hypothesis import strategies as st

from dispatcher.sdk.times import find_times, looks_back
from dispatcher.sdk.times.chart import MAX_TOKENS, grammar
from dispatcher.sdk.times.words import tokenize


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("tomorrow remind me at 5 to call Ana", ["tomorrow", "at 5"]),
        ("start a 12-minute timer", ["12-minute"]),
        ("wake me for 6", ["for 6"]),
        ("dinner friday at 7 with Sam", ["friday at 7"]),
        ("call April at 5", ["at 5"]),
        ("tomorrow 5 people are coming", ["tomorrow"]),
        ("meet at 221 Baker Street at noon", ["at noon"]),
        ("show my June agenda", ["June"]),
        ("may I add 2 eggs", []),
        ("play 80s music", []),
        ("play here comes the sun", []),
        ("delete the second one", []),
    ],
)
def test_times_are_told_from_other_words(text, expected):
    assert [text[start:end] for start, end in find_times(text)] == expected


def test_a_request_about_the_past_looks_back():
    assert looks_back("What did I have on Monday?")
    assert not looks_back("What do I have on Monday?")


@given(st.text())
def test_spans_are_in_order_in_any_text(text):
    edges = [edge for span in find_times(text) for edge in span]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)


@pytest.mark.parametrize("unit", ["5 ", "1 to ", "monday ", "march of ", "about ", "1st - "])
def test_work_grows_no_faster_than_the_text(unit):
    def readings(count):
        return sum(len(edges) for cell in grammar.parse(tokenize(unit * count)) for edges in cell.values())

    one, two, three = (readings(MAX_TOKENS * n) for n in (1, 2, 3))
    assert three - two == two - one
