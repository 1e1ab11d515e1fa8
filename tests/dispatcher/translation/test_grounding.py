import pytest
from hypothesis import given
from hypothesis import strategies as st

from dispatcher.translation.grammar import arguments
from dispatcher.translation.grounding import grounded
from dispatcher.translation.notation import as_code, read_arguments
from tests.support.translation import SPECS, desk


@pytest.mark.parametrize(
    ("action", "request_text", "words", "kept"),
    [
        ("note", "note tea at 5", {"items": "tea", "title": "tea at 5", "when": "at 5"}, {"items", "when"}),
        ("note", "make a note", {"title": "a note"}, set()),
        ("dim", "darker", {"direction": "down", "all": True}, {"direction"}),
        ("dim", "dim all by ten", {"amount": 10, "all": True}, {"amount", "all"}),
    ],
)
def test_values_that_the_request_never_gave_are_dropped(action, request_text, words, kept):
    assert grounded(SPECS[f"desk.{action}"], words, request_text, []).keys() == kept


def test_a_time_cannot_be_written_unless_the_request_has_one():
    assert "when=" not in arguments(SPECS["desk.note"], "note the eggs")
    assert arguments(SPECS["desk.timer"], "start a timer") is None


@given(st.text())
def test_any_text_survives_the_notation(title):
    assert read_arguments(as_code([desk("note", title=title)], SPECS)) == {"title": title}
