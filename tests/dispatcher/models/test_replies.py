import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dispatcher.models.replies import Reply, without_thinking

WRAPPINGS = [
    "%s",
    "```json\n%s\n```",
    "Sure [see below]: %s Anything else?",
    '<think>{"draft": 1}</think>\n%s',
    'Maybe {"draft": 1}.\n</think>\n\n%s',
    "%s</think>",
]


@given(st.dictionaries(st.text(), st.text() | st.lists(st.integers())), st.sampled_from(WRAPPINGS))
def test_json_is_found_however_it_is_wrapped(value, wrapping):
    assert Reply(wrapping % json.dumps(value)).json() == value


@pytest.mark.parametrize(
    "text", ["", '{"actions": [{"action": "a"}, {"act', '<think>{"draft": 1}', "[" * 50_000]
)
def test_part_of_an_answer_is_no_answer(text):
    with pytest.raises(ValueError, match="no valid JSON"):
        Reply(text).json()


@pytest.mark.parametrize("size", [1, 3, 100])
@pytest.mark.parametrize(
    ("sent", "shown"),
    [
        ("<think>a\nb</think>\n\nHi  there", "Hi  there"),
        ("</think> Hi", "Hi"),
        ("1 < 2, and <b", "1 < 2, and <b"),
        ("<think>never ends", ""),
    ],
)
async def test_thinking_is_hidden_wherever_the_stream_splits(sent, shown, size):
    async def pieces():
        for start in range(0, len(sent), size):
            yield sent[start : start + size]

    assert "".join([piece async for piece in without_thinking(pieces())]) == shown
