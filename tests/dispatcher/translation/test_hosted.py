import json

import pytest

from dispatcher.sdk import Action, Call
from dispatcher.sdk.schema import ActionSpec
from dispatcher.translation.translator import Translator
from tests.support.models import open_models
from tests.support.translation import SPECS, prompt_text, reading, shortlist

REQUEST = "note eggs and tea for tomorrow at 5"
NOTE = Call(action="desk.note", parameters={"items": ["eggs", "tea"], "when": "tomorrow at 5"})
REPLY = (Call(action="chat.reply"),)


@pytest.fixture
async def translate(model_server):
    async with open_models(model_server.url) as models:

        async def translate(request=REQUEST, specs=SPECS, allowed=SPECS, ranked=None, **more):
            ranked = shortlist(note=0.9, timer=0.05) if ranked is None else ranked
            return await Translator(models, specs).translate(
                request, ranked, allowed, reading(request), **more
            )

        yield translate


async def test_several_actions_come_back_in_the_users_words(translate, model_server):
    words = {"items": "eggs and tea", "when": "tomorrow at 5", "title": None}
    model_server.translate_all(("desk.note", words), ("desk.timer", {"duration": "ten minutes"}))
    found = await translate()
    assert found.calls == (NOTE, Call(action="desk.timer", parameters={"duration": "ten minutes"}))
    assert found.tokens > 0


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        ({"action": "desk.fly"}, "no action “desk.fly”"),
        ({"action": "desk.timer", "parameters": {"duration": "an hour"}}, "no action “desk.timer”"),
        ({"action": "desk.note", "parameters": {"handle": "7"}}, "no parameter “handle”"),
        ({"action": "desk.note", "parameters": {"when": {"start": "2027-03-11"}}}, "own words"),
        ({"action": "desk.note", "items": ["eggs"]}, 'only "action" and "parameters"'),
        ({"action": "desk.note"}, "marked that answer wrong"),
        ({"answer": 42}, "The JSON must be"),
    ],
)
async def test_a_wrong_answer_goes_back_with_the_reason(translate, model_server, answer, complaint):
    model_server.reply(answer)
    model_server.translate(NOTE.action, **NOTE.parameters)
    found = await translate(allowed={"desk.note"}, avoid=[(Call(action="desk.note"),)])
    assert found.calls == (NOTE,)
    assert complaint in model_server.requests[1]["messages"][-1]["content"]
    assert "desk.timer" not in json.dumps(model_server.requests[0])
    assert "handle" not in json.dumps(model_server.requests[0])


async def test_no_action_means_the_fallback_if_it_is_on(translate, model_server):
    model_server.translate_all()
    model_server.translate_all()
    assert (await translate()).calls == REPLY
    assert (await translate(allowed={"desk.note"})).calls == ()


async def test_the_prompt_stays_small_and_finds_a_tool_with_no_examples(translate, model_server):
    class Tool(Action):
        query: str

    tool = ActionSpec.of("", Tool)
    specs = SPECS | {
        f"tools.t{n}": ActionSpec(f"tools.t{n}", "Does a job. " * 99, tool.parameters) for n in range(500)
    }
    specs["tools.tides"] = ActionSpec("tools.tides", "The tide tables of a harbour.", tool.parameters)
    history = [{"role": role, "content": "some earlier talk " * 9} for role in ("user", "assistant") * 50]
    model_server.translate_all()
    await translate("when is high tide", specs, specs, history=history)
    sent = model_server.requests[0]
    assert "tools.tides(query)" in sent["messages"][0]["content"]
    assert [message["role"] for message in sent["messages"]] == ["system", "user", "assistant", "user"]
    assert len(prompt_text(sent)) < 3000  # Under 1,000 tokens; the benchmark counts them.
