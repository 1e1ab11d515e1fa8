import pytest
from hypothesis import given
from hypothesis import strategies as st

from dispatcher.conversation.prompts import fill, placeholders
from dispatcher.conversation.state import MAX_TURNS, Frame
from dispatcher.sdk import Flow, Problem, Untrusted, parse_declaration
from dispatcher.sdk.memory import Memory
from dispatcher.turns import Status
from tests.support.manual import install_files, write
from tests.support.model_server import ScriptedServer


@pytest.fixture
async def model(rote, model_server):
    await rote.say(f"@config model {model_server.url} scripted")
    return model_server


async def chat(rote, server, reply):
    server.reply(reply)
    assert (await rote.say("tell me a joke")).text == reply
    return str(server.requests[-1])


async def test_one_modes_history_never_reaches_another(rote, model):
    for name in ("one", "two"):
        write(rote, f"modes/{name}.toml", f'description = "Talk."\nprompt = "You are mode {name}."')
    await chat(rote, model, "HOME")
    await rote.say("@mode one")
    first = await chat(rote, model, "FIRST")
    assert ("You are mode one" in first, "HOME" in first) == (True, False)
    await rote.say("@mode two")
    assert "FIRST" not in await chat(rote, model, "SECOND")
    await rote.restart()
    await rote.say("leave")
    back = await chat(rote, model, "Ha.")
    assert ("FIRST" in back, "SECOND" in back) == (True, False)
    await rote.say("leave")
    home = await chat(rote, model, "Ha.")
    assert ("HOME" in home, "FIRST" in home) == (True, False)


async def test_a_mode_allows_only_its_actions_from_the_cache_too(rote):
    install_files(rote, "modes.md")
    await rote.say("@config bot off")
    await rote.say("set a timer for 5 minutes")
    earlier = await rote.dispatcher.submit("add dentist to my calendar tomorrow at 3pm")
    assert (await rote.say("@mode packing")).text == "Where are you going?"
    await rote.say("Oslo")
    refused = await rote.say("set a timer for 5 minutes")
    assert (refused.calls, refused.text) == (
        (),
        "clock.setTimer is not allowed in packing. Say “leave” first.",
    )
    assert "not allowed in packing" in (await rote.dispatcher.accept(earlier.id)).text
    assert (await rote.say("create a grocery list")).status is Status.DONE


async def test_the_model_enters_a_mode_with_parameters_and_it_has_its_own_server(rote, model):
    with ScriptedServer() as other:
        await rote.say(f"@config server big {other.url} scripted")
        write(
            rote,
            "modes/tutor.toml",
            'description = "Tutor the user."\nserver = "big"\n'
            'prompt = "Teach {{$subject}}."\nparameters.subject = {}',
        )
        model.translate("mode.tutor", subject="Latin")
        assert (await rote.say("be thou my tutor in Latin")).status is Status.DONE
        assert "Teach Latin." in await chat(rote, other, "Salve.")


async def test_reset_clears_the_conversation_but_not_the_user_or_a_timer(rote, model):
    await rote.say("@memory set user.name Priya")
    await rote.say("@memory set conversation.topic boats")
    await chat(rote, model, "EARLIER")
    assert (await rote.dispatcher.translate("reset the timer", use_model=False)).source != "trigger"
    assert (await rote.say("/reset")).source == "trigger"
    assert "boats" not in (await rote.say("@memory")).text
    asked = await chat(rote, model, "Ha.")
    assert ("Priya" in asked, "EARLIER" in asked) == (True, False)


async def test_conversation_memory_stays_in_its_session(rote):
    await rote.say("@memory set conversation.topic boats")
    await rote.say("@memory set user.name Priya")
    await rote.say("@session new")
    shown = (await rote.say("@memory")).text
    assert ("Priya" in shown, "boats" in shown) == (True, False)


async def test_a_reply_made_from_outside_text_enters_no_later_prompt(rote, model):
    memory = Memory(rote.dispatcher.session.id)
    await rote.dispatcher.database.write(lambda db: memory.set(db, "user.page", Untrusted("MARKER")))
    write(rote, "modes/reader.toml", 'description = "Read."\nprompt = "Discuss {{$user.page}}"')
    await rote.say("@mode reader")
    assert "MARKER" in await chat(rote, model, "ECHO")
    assert rote.dispatcher.session.conversation.top.history == []
    await rote.say("leave")
    assert "MARKER" not in await chat(rote, model, "Ha.")


async def test_prompts_in_a_circle_are_an_error(rote):
    write(rote, "prompts/a.md", "{{b}}")
    write(rote, "prompts/b.md", "{{a}}")
    assert "a → b → a" in (await rote.say("@prompt a")).text


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("modes/x.toml", 'description = "X"\nprompt = oops', "modes/x.toml, line 2: Invalid value"),
        ("modes/x.toml", 'description = "X"\n\ncolor = "red"', "line 3: color: no such setting"),
        ("modes/x.toml", 'description = "X"\nprompt = "{{nope}}"', "line 2: there is no prompt or function"),
        ("modes/x.toml", 'description = "X"\nexamples = ["go to [Rome](place)"]', "line 2: "),
        ("modes/x.toml", 'description = "X"\nparameters.model_config = {}', "line 2: "),
        ("prompts/x.md", "+++\ntemperature = 9\n+++\nHi", "prompts/x.md, line 2: temperature"),
        (
            "flows/x.toml",
            'description = "X"\n[steps.a]\nnext = ["b"]',
            "line 2: steps.a: there is no step “b”",
        ),
        ("flows/x.toml", 'description = "X"\n[steps.a]\nnext = ["a"]', "no path leads from here"),
        (
            "flows/x.toml",
            'description = "X"\n[steps.a]\nnext = ["end"]\n[steps.b]\nnext = ["a"]',
            "line 4: steps.b: no step leads",
        ),
        (
            "flows/x.toml",
            'description = "X"\n[steps.a]\nflow = "x"\nnext = ["end"]',
            "leads back into this one",
        ),
    ],
)
async def test_a_bad_file_is_named_with_its_line_and_the_rest_work(rote, name, text, message):
    write(rote, name, text)
    assert message in (await rote.say("@mode")).text
    assert (await rote.say("start my weekly review")).text == "What went well this week?"


async def test_a_step_stays_until_the_verdict_is_completed(rote, model):
    install_files(rote, "flows.md")
    await rote.say("@mode interview")
    await rote.say("a nurse")
    model.reply({"status": "completed", "data": {"hobbies": ["chess", "invented", "imagined"]}})
    model.reply("And another?")
    assert (await rote.say("chess")).text == "And another?"
    assert rote.dispatcher.modes.place.progress == (2, 3)
    model.reply({"status": "in_progress", "data": {"hobbies": ["chess"]}})
    model.reply("Chess is fun.")
    assert (await rote.say("just chess")).text == "Chess is fun. What else do you enjoy?"
    model.fail(401)
    assert (await rote.say("rowing and baking")).status is Status.FAILED
    assert rote.dispatcher.session.conversation.top.values == {"job": "a nurse", "hobbies": "chess"}


async def test_a_model_that_speaks_first_is_asked_for_what_the_step_wants(rote, model):
    step = '{ prompt = "Ask a riddle.", answers.no = "end", next = ["ask"] }'
    write(rote, "flows/quiz.toml", f'description = "Quiz."\nsteps.ask = {step}')
    for text, asked in (("@mode quiz", "Ask a riddle."), ("a harder one", "a harder one\n\nAsk a riddle.")):
        model.reply("What has keys?")
        assert (await rote.say(text)).text == "What has keys?"
        assert model.requests[-1]["messages"][-1] == {"role": "user", "content": asked}


async def test_a_flow_can_be_a_step_and_hands_back_its_data(rote):
    write(
        rote, "flows/inner.toml", 'description = "I"\n[steps.a]\nsay = "Name?"\ndata.who = {}\nnext = ["end"]'
    )
    outer = '[steps.a]\nflow = "inner"\nnext = ["b"]\n'
    outer += '[steps.b]\nsay = "Again, {{$who}}?"\nanswers = { yes = "a", no = "end" }'
    write(rote, "flows/outer.toml", f'description = "O"\n{outer}')
    said = [(await rote.say(text)).text for text in ("@mode outer", "Ana", "maybe", "Yes!")]
    assert said == ["Name?", "Again, Ana?", "Please answer yes or no.", "Name?"]
    await rote.say("leave")
    assert rote.dispatcher.modes.place is None


@given(st.lists(st.text(st.sampled_from("{}$a\\1 "), max_size=12), min_size=2, max_size=2), st.booleans())
def test_inserted_text_is_never_expanded_and_keeps_its_taint(texts, outside):
    template = "<{{$a}}|{{ b }}>"
    assert placeholders(template) == ["$a", "b"]
    whole = f"<{texts[0]}|{texts[1]}>"
    assert fill(template, [texts[0], Untrusted(texts[1]) if outside else texts[1]]) == (
        Untrusted(whole) if outside else whole
    )


@given(st.lists(st.tuples(st.integers(1, 3000), st.integers(1, 3000)), min_size=1, max_size=12))
def test_history_keeps_the_newest_within_its_budget(sizes):
    frame = Frame()
    for asked, answered in sizes:
        frame.note("q" * asked, "a" * answered)
    assert 1 <= len(frame.history) <= MAX_TURNS
    assert sum(len(message["content"]) for message in frame.messages) <= 1600


LINES = [
    'description = "X"',
    "[steps.a]",
    "[steps.b]",
    'next = ["b"]',
    'next = ["end"]',
    "next = 3",
    'until = "x"',
    "[",
    "steps = 1",
]


@given(st.lists(st.sampled_from(LINES), max_size=7))
def test_any_flow_file_loads_or_names_a_line(lines):
    try:
        outcome = parse_declaration(Flow, "x.toml", "\n".join(lines)).name
    except Problem as problem:
        outcome = problem.text
    assert outcome == "x" or outcome.startswith("x.toml, line ")
