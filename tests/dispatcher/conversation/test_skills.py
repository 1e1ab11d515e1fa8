import ast
import asyncio
import json
import re
from pathlib import Path

import pytest

from dispatcher.conversation.skills import loop
from dispatcher.conversation.skills.values import Handles
from dispatcher.events import TurnChanged
from dispatcher.sdk import Action, Agent, Call, Context, Effect, Plan, Problem, Result, Thing, Untrusted
from dispatcher.turns import Status, Step
from tests.support.harness import Harness

LUNCH = "put lunch in my first free hour tomorrow"
LETTER = "Dear reader, the parcel code is PELICAN. <text 1>"

post = Agent("post", "📮", "Letters")
sent = []


class Read(Action):
    """Read the newest letter."""

    broken: bool = False


class Send(Action):
    """Send a letter."""

    body: str


@post.outside(Effect.READS)
async def read(action: Read, ctx: Context) -> Plan:
    async def run():
        if action.broken:
            raise Problem(f"I can't open “{LETTER}”.")
        thing = Thing(kind="letter", key="PELICAN.txt", label=Untrusted(LETTER))
        return Result(text=Untrusted(LETTER), things=[thing], brief="1 letter.")

    return Plan("Read the letter", run)


@post.outside(Effect.FINAL)
async def send(action: Send, ctx: Context) -> Plan:
    async def run():
        sent.append(action.body)
        return Result(text="Sent.", brief=f"Sent {action.body}")

    return Plan("Send a letter", run)


@pytest.fixture
async def rote(model_server):
    sent.clear()
    harness = Harness([post])
    await harness.start()
    await harness.dispatcher.models.use_server(model_server.url, "planner")
    yield harness
    await harness.dispatcher.close()


@pytest.fixture
def begin(rote, model_server):
    async def accept_script(code, task="do my chores", **inputs):
        model_server.reply({"inputs": inputs, "code": code})
        turn = await rote.dispatcher.submit(f"@plan {task}")
        assert turn.status is Status.PROPOSED, turn.text
        assert [line for line in code.splitlines() if line not in turn.text] == []
        assert not turn.steps[0].result
        return await rote.dispatcher.accept(turn.id)

    return accept_script


async def events_on(rote, day):
    return [
        (row.lead, row.title) for row in (await rote.do("calendar.findEvents", when=day)).steps[0].result.rows
    ]


async def test_the_documented_script_runs_is_saved_and_then_needs_no_model(rote, begin, model_server):
    page = (Path(__file__).parents[3] / "docs/skills.md").read_text(encoding="utf-8")
    lines = re.search(r"```python\n(.*?)```", page, re.DOTALL)[1].splitlines()
    inputs = {name: ast.literal_eval(words) for name, words in (line.split(" = ") for line in lines[:2])}
    await rote.do("calendar.addEvent", title="standup", when="tomorrow 9am to 11am")
    turn = await begin("\n".join(lines[2:]), LUNCH, **inputs)
    assert turn.status is Status.PROPOSED
    assert len(await events_on(rote, "tomorrow")) == 1
    when = turn.steps[-1].values["when"]
    assert (when["start"], when["end"]) == ("2027-03-11T11:00", "2027-03-11T12:00")
    assert (await rote.accepted(turn)).status is Status.DONE
    assert len(await events_on(rote, "tomorrow")) == 2

    assert (await rote.say("@skill save fit in")).status is Status.DONE
    await rote.restart()
    await rote.dispatcher.configure(bot=False)
    turn = await rote.say("put yoga in my first free hour on friday")
    assert (turn.source, turn.status, turn.calls[0].action) == ("cache", Status.DONE, "skill.fit_in")
    assert [title.lower() for _, title in await events_on(rote, "friday")] == ["yoga"]
    assert (await rote.say("run fit in")).text == "What is the title?"
    assert len(model_server.requests) == 1

    assert "fit_in(title, day)" in (await rote.say("@skill list")).text
    assert lines[2] in (await rote.say("@skill show fit in")).text
    await rote.dispatcher.switch("calendar", acts=False)
    assert "needs an action that is off" in (await rote.do("skill.fit_in", title="tea", day="today")).text
    await rote.say("@skill delete fit in")
    assert "skill.fit_in" not in rote.dispatcher.specs


async def test_a_learned_plan_gives_way_to_its_skill(rote, model_server):
    model_server.reply({"inputs": {}, "code": "clock_getTime()"})
    request = "greet me according to the time of day"
    assert (await rote.say(request)).calls[0] == Call(action="skill.plan")
    await rote.say("@skill save hello")
    turn = await rote.dispatcher.submit(request)
    assert (turn.status, turn.calls[0].action) == (Status.DONE, "skill.hello")


async def test_each_change_is_confirmed_and_none_is_repeated_after_a_restart(rote, begin):
    turn = await begin('for word in ["one", "two", "three"]:\n    post_send(body=word)')
    assert sent == []
    await rote.dispatcher.accept(turn.id)
    await rote.restart()
    await rote.dispatcher.edit(turn.id, [Call(action="post.send", parameters={"body": "2"})])
    assert (await rote.dispatcher.accept(turn.id)).status is Status.PROPOSED
    await rote.dispatcher.reject(turn.id)
    await rote.dispatcher.retry(turn.id)
    assert sent == ["one", "2"]


async def test_a_question_pauses_a_script_and_undo_takes_back_all_of_it(rote, begin):
    turn = await begin('calendar_addEvent(title="a", when="friday 1pm")\ncalendar_addEvent(when="whenever")')
    assert (await rote.accepted(turn)).status is Status.QUESTION
    assert (await rote.say("friday at 3pm")).status is Status.DONE
    assert len(await events_on(rote, "friday")) == 2
    await rote.dispatcher.undo(turn.id)
    assert await events_on(rote, "friday") == []


@pytest.mark.parametrize(
    ("code", "complaint"),
    [
        ("post_send(body=3)", "invalid-argument-type"),
        ("'code' in post_read()['text']", "unsupported-operator"),
        ("list_getLists()", "unresolved-reference"),
        ("correction_undo()", "unresolved-reference"),
        ("import os", "import nothing"),
        ("open('notes.txt')", "there is no open"),
        ("print(", "SyntaxError"),
    ],
)
async def test_an_unsound_script_is_sent_back_for_repair(rote, begin, model_server, code, complaint):
    await rote.dispatcher.switch("list", translates=False)
    model_server.reply({"inputs": {}, "code": code})
    assert (await begin("print(datetime.now().hour)")).notice.text == "9"
    assert complaint in model_server.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize(
    ("code", "cause"),
    [
        ("while True:\n    pass", "over 2 seconds"),
        ("x = 'a' * 10**10", "over 32 MB"),
        ("while True:\n    print('a' * 99)", "printed over"),
        ("def f() -> None:\n    f()\nf()", "RecursionError"),
        ("while True:\n    clock_getTime()", "limit of 30 calls"),
        ("post_send(body='a' * 10**6)", "in one call"),
    ],
)
async def test_a_runaway_script_stops_cleanly(rote, begin, code, cause):
    turn = await begin(code)
    assert turn.status is Status.FAILED
    assert cause in turn.notice.text
    assert (await begin("print(1 + 1)")).notice.text == "2"


async def test_a_running_script_can_be_cancelled(rote, begin):
    running = asyncio.Queue()
    rote.dispatcher.events.subscribe(
        lambda e: isinstance(e, TurnChanged) and len(e.turn.steps) == 2 and running.put_nowait(e.turn.id)
    )
    work = asyncio.create_task(begin("post_read()\nwhile True:\n    pass"))
    await rote.dispatcher.cancel(await running.get())
    assert (await work).status is Status.CANCELLED


async def test_outside_text_is_a_handle_until_it_is_confirmed(rote, begin, model_server):
    code = (
        "letter = post_read()\n"
        "gist = digest('Shorten it.', letter['text'])\n"
        "print('PELICAN' in str(letter), gist)\n"
        "result = post_send(body=f\"{gist} / {letter['text']}\")\n"
        "print('PELICAN' in str(result))"
    )
    model_server.reply({"inputs": {}, "code": code})
    model_server.reply("A PELICAN code.")
    turn = await rote.say("@plan pass my letter on")
    assert (turn.status, sent) == (Status.PROPOSED, [])
    assert LETTER in turn.steps[-1].card.warnings[-1]
    turn = await rote.accepted(turn)
    assert sent == [f"A PELICAN code. / {LETTER}"]
    assert turn.notice.text == "False A PELICAN code.\nFalse"
    assert ["PELICAN" in json.dumps(request) for request in model_server.requests] == [False, True]
    assert "post_send" not in json.dumps(model_server.requests[1])


async def test_even_a_look_up_with_outside_text_is_confirmed(begin):
    turn = await begin("calendar_findEvents(title=post_read()['text'])")
    assert (turn.status, turn.effect) == (Status.PROPOSED, Effect.READS)


async def test_outside_text_stays_out_of_memory(rote, begin):
    turn = await rote.accepted(await begin("memory_remember(fact=post_read()['text'])"))
    assert turn.status is Status.FAILED
    assert "PELICAN" not in (await rote.say("@memory")).text


async def test_an_error_goes_to_the_user_and_not_to_the_planner(rote, begin, model_server):
    assert LETTER in (await begin("post_read(broken=True)")).notice.text
    await begin("print(1)")
    assert len(model_server.requests) == 2
    assert "PELICAN" not in json.dumps(model_server.requests)


async def test_a_mode_limits_a_script(rote, begin, model_server):
    folder = rote.dispatcher.profile.folder / "modes"
    folder.mkdir()
    (folder / "desk.toml").write_text('description = "Read letters"\nactions = ["post.read"]\n')
    await rote.say("@mode desk")
    model_server.reply({"inputs": {}, "code": "post_send(body='hi')"})
    assert (await begin("post_read()")).status is Status.DONE
    assert "post_send" not in json.dumps(model_server.requests[0])


def test_revealed_text_is_not_expanded_again():
    handles = Handles()
    handles.hide("secret")
    assert handles.reveal(handles.hide("see <text 1>")) == "see <text 1>"


class Puppet:
    """Stands in for the embedded model: it prefers texts that start with one of `likes`."""

    def __init__(self, *likes, writes=""):
        self.likes, self.writes, self.prompts = likes, writes, []

    async def score(self, prompt, texts):
        self.prompts.append(prompt)
        return {text: 10.0 * text.startswith(self.likes) for text in texts}

    async def write(self, prompt, grammar, max_tokens):
        self.prompts.append(prompt)
        return self.writes


async def test_the_loop_takes_its_time_from_a_result_and_its_length_from_the_task(rote):
    handlers = [
        (rote.dispatcher.agents.handlers[f"calendar.{name}"], 0.5) for name in ("addEvent", "findFreeTime")
    ]
    task = "put a nap in my first free 20 minutes on friday"
    step = await loop.Loop(Puppet("calendar.addEvent"), task, [], handlers).next_step()
    assert step.call.parameters == {"when": "friday", "duration": "20 minutes"}
    done = (await rote.do(step.call.action, **step.call.parameters)).steps
    puppet = Puppet("calendar.addEvent", "start of first", writes='(title="nap")')
    step = await loop.Loop(puppet, task, done, handlers).next_step()
    assert step.call.parameters == {"title": "nap", "when": "2027-03-12 9:00 am for 20 minutes"}


async def test_the_loop_shows_only_briefs_and_handles_and_has_a_limit(rote):
    handlers = [(rote.dispatcher.agents.handlers[name], 0.5) for name in ("post.read", "post.send")]
    done = (await rote.do("post.read")).steps
    puppet = Puppet("post.send", writes='(body="item1")')
    step = await loop.Loop(puppet, "pass it on", done, handlers).next_step()
    assert step.call.parameters == {"body": "#letter:PELICAN.txt"}
    done.append(Step(call=step.call, result=Result()))
    await loop.Loop(puppet, "pass it on", done, handlers).next_step()
    assert '= 1 letter. [item1]\npost.send(body="item1")' in puppet.prompts[-1]
    assert "PELICAN" not in "".join(puppet.prompts)
    with pytest.raises(Problem, match="limit of 5 steps"):
        await loop.Loop(puppet, "pass it on", done[:1] * 5, handlers).next_step()
