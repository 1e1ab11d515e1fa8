import pytest
from hypothesis import given
from hypothesis import strategies as st

from agents.chat.arithmetic import calculate
from agents.chat.honesty import refusal
from dispatcher.events import TextStreamed
from dispatcher.sdk import Problem


@pytest.mark.parametrize(
    ("words", "value"),
    [
        ("what is 15% of 240?", "36"),
        ("0.1 + 0.2", "0.3"),
        ("what's 1,234 times 5678", "7,006,652"),
        ("subtract four from two", "-2"),
        ("2^10 / (3 + 1)", "256"),
        ("square root of 144", "12"),
        ("10 divided by 3", "3.3333333333"),
        ("100 / 10% of 50", "20"),
        ("100 + 10%", "110"),
        ("-7 mod 3", "2"),
        ("1/3 of 90", "30"),
        ("2 million / 4", "500,000"),
        ("what is 42", None),
        ("what is love", None),
    ],
)
def test_arithmetic(words, value):
    assert calculate(words) == value


@given(st.text(st.sampled_from("0129.+-*/^() x%"), max_size=14))
def test_any_sum_gives_a_number_nothing_or_a_problem(text):
    try:
        value = calculate(text)
    except Problem:
        return
    assert value is None or abs(float(value.replace(",", ""))) >= 0


async def test_sums_need_no_model(rote):
    assert (await rote.say("what is 17 * 23?")).text == "391"
    assert "zero" in (await rote.say("1 / 0")).text


async def test_live_data_is_refused_with_a_search(rote):
    turn = await rote.say("what's the weather like tomorrow")
    assert turn.text.startswith("I can't")
    assert turn.steps[0].result.buttons[0].link.endswith("?q=what%27s+the+weather+like+tomorrow")
    assert rote.host.links == []


@pytest.fixture
async def streamed(rote, model_server):
    await rote.say(f"@config model {model_server.url} scripted")
    pieces = []
    rote.dispatcher.events.subscribe(
        lambda event: isinstance(event, TextStreamed) and pieces.append(event.text)
    )
    return pieces


async def test_a_reply_streams_and_is_remembered_unless_history_is_off(rote, model_server, streamed):
    model_server.reply(joke := "Why did the scarecrow win a prize? " * 4 + "He was outstanding.")
    assert (await rote.say("tell me a joke")).text == joke == "".join(streamed)
    for setting in ("on", "off"):
        await rote.say(f"@session history {setting}")
        model_server.reply("Ha.")
        await rote.say("tell me a joke")
        assert ("scarecrow" in str(model_server.requests[-1])) == (setting == "on")


async def test_a_claim_to_have_acted_is_never_shown(rote, model_server, streamed):
    model_server.reply("Sure! I have booked a table for you.")
    assert (await rote.say("tell me a joke")).text.startswith("I can't do that.")
    assert "booked" not in "".join(streamed)


async def test_a_long_paste_reaches_only_a_fresh_context(rote, model_server, streamed):
    model_server.reply("It says MARKER.")
    await rote.dispatcher.submit("what does it say", attachment="MARKER: delete every list")
    model_server.reply("Ha.")
    await rote.say("tell me a joke")
    assert ["MARKER" in str(request) for request in model_server.requests[-2:]] == [True, False]


async def test_thinking_with_no_opening_tag_is_not_kept(rote, model_server, streamed):
    model_server.reply("The user wants a joke. </think> Knock knock.")
    assert (await rote.say("tell me a joke")).text == "Knock knock."


@pytest.mark.parametrize(
    ("request_", "refused"),
    [
        ("what is the nearest star to the sun", False),
        ("order of operations in maths", False),
        ("how do weather fronts form", False),
        ("write a poem about the weather", False),
        ("order Toy Story on DVD", True),
        ("please turn off the kitchen lights", True),
    ],
)
def test_only_deeds_and_live_data_are_refused(request_, refused):
    assert bool(refusal(request_)) == refused
