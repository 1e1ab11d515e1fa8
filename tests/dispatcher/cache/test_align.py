import pytest
from hypothesis import given
from hypothesis import strategies as st

from dispatcher.cache.align import align
from dispatcher.cache.tokens import request_key, tokenize
from dispatcher.cache.values import leaves, meaning, nest
from tests.support.actions import SPECS, call


@pytest.mark.parametrize(
    ("request_", "action", "expected"),
    [
        ("Stock TEA and jam", call("stock", items=["tea", "jam"]), [("items", "TEA"), ("items", "jam")]),
        ("stock tea", call("stock", items=["tea", "jam"], shelf="top"), []),
        ("show Zoë's shelf", call("show", shelf="zoe"), [("shelf", "Zoë")]),
        ("show the laptop shelf", call("show", shelf="top"), []),
        ("heat up by twenty five", call("heat", direction="up", amount=25), [("amount", "twenty five")]),
        ("heat up by twenty five", call("heat", amount=20), []),
        ("nudge: run!", call("nudge", text="run!"), [("text", "run!")]),
        (
            "tomorrow nudge me at 5 to call",
            call("nudge", when="at 5 tomorrow", text="call"),
            [("when", "tomorrow"), ("when", "at 5"), ("text", "call")],
        ),
        (
            "nudge me to book friday lunch friday",
            call("nudge", when="friday", text="book friday lunch"),
            [("text", "book friday lunch"), ("when", "friday")],
        ),
        (
            "2 nights in Oslo",
            call("travel", stops=[{"city": "Oslo", "nights": 2}]),
            [("stops.0.nights", "2"), ("stops.0.city", "Oslo")],
        ),
    ],
)
def test_values_are_found_where_they_were_said(request_, action, expected):
    spans = align(request_, [action], SPECS)
    assert [(span.parameter, request_[span.start : span.end]) for span in spans] == expected


def test_meaning_ignores_only_how_a_value_is_written():
    assert meaning([call("heat", amount="ten")]) == meaning([call("heat", amount=10)])
    assert meaning([call("show", shelf="the Top")]) == meaning([call("show", shelf="top")])
    assert meaning([call("heat", amount="-10")]) != meaning([call("heat", amount=10)])


def test_a_request_key_keeps_signs_and_decimals():
    assert request_key("Heat  to 5!") == request_key("heat to 5")
    assert len({request_key(f"heat to {n}") for n in ("5", "-5", ".5", "1.5", "15")}) == 5


@given(st.text())
def test_tokens_cover_the_text_in_order(text):
    assert "".join(text[token.start : token.end] for token in tokenize(text)) == "".join(text.split())


NAMES = st.sampled_from("abc")
VALUES = st.recursive(
    st.integers() | st.booleans() | NAMES,
    lambda inner: st.lists(inner, min_size=1, max_size=12) | st.dictionaries(NAMES, inner, min_size=1),
)


@given(st.dictionaries(NAMES, VALUES))
def test_parameters_come_back_from_their_leaves(parameters):
    assert nest(dict(leaves(parameters))) == parameters
