import asyncio
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from dispatcher.events import TurnChanged
from dispatcher.sdk import Action, Agent, Button, Call, Context, Effect, Plan
from dispatcher.turns import Status
from tests.support.harness import Harness

ODD = "chuck {} onto thy {} scroll forthwith"


async def items(rote, name="grocery"):
    turn = await rote.do("list.getList", list=name)
    return [row.title for row in turn.steps[0].result.rows] if turn.status is Status.DONE else None


@pytest.fixture
async def served(rote, model_server):
    await rote.say(f"@config model {model_server.url} scripted")
    return model_server


async def test_a_proposal_changes_nothing_until_accepted(rote):
    turn = await rote.dispatcher.submit("add milk to the grocery list")
    assert (turn.status, turn.source) == (Status.PROPOSED, "cache")
    assert turn.steps[0].values == {"list": "grocery", "items": ["milk"]}
    assert await items(rote) is None
    await rote.dispatcher.reject(turn.id)
    assert (await rote.dispatcher.accept(turn.id)).status is Status.REJECTED
    assert await items(rote) is None


async def test_a_doubled_accept_runs_once(rote):
    turn = await rote.propose("calendar.addEvent", title="dentist", when="friday at 3")
    await asyncio.gather(rote.dispatcher.accept(turn.id), rote.dispatcher.accept(turn.id))
    assert len((await rote.do("calendar.findEvents", when="friday")).steps[0].result.rows) == 1


async def test_reads_run_at_once_only_when_local(rote):
    await rote.do("list.createList", list="grocery")
    assert (await rote.dispatcher.submit("what is on my grocery list")).status is Status.DONE
    assert (await rote.propose("list.getList", list="grocery")).status is Status.PROPOSED


async def test_word_for_word_runs_unasked_until_it_is_undone(rote):
    request = "add milk to the grocery list"
    await rote.say(request)
    await rote.do("list.clearList", list="grocery")
    again = await rote.dispatcher.submit(request)
    assert (again.status, again.undoable) == (Status.DONE, True)
    await rote.dispatcher.undo(again.id)
    assert (await rote.dispatcher.submit(request)).status is Status.PROPOSED


async def test_always_allow_never_covers_deleting(rote):
    for request in ("add milk to the grocery list", "remove milk from the grocery list"):
        await rote.dispatcher.accept((await rote.dispatcher.submit(request)).id, always=True)
    assert (await rote.dispatcher.submit("add milk to the grocery list")).status is Status.DONE
    assert (await rote.dispatcher.submit("add tea to the grocery list")).status is Status.DONE
    assert (await rote.dispatcher.submit("remove milk from the grocery list")).status is Status.PROPOSED
    await rote.say("@config confirm *")
    assert (await rote.dispatcher.submit("add jam to the grocery list")).status is Status.PROPOSED


async def test_accept_asks_again_when_the_target_has_changed(rote):
    await rote.do("list.addItems", list="grocery", items=["milk"])
    clearing = await rote.propose("list.clearList", list="grocery")
    await rote.do("list.addItems", list="grocery", items=["tea"])
    again = await rote.dispatcher.accept(clearing.id)
    assert again.status is Status.PROPOSED
    assert list(again.steps[0].card.details) == ["milk", "tea"]
    assert await items(rote) == ["milk", "tea"]


async def test_accept_asks_again_when_tomorrow_has_moved(rote):
    turn = await rote.propose("calendar.addEvent", title="dentist", when="tomorrow at 3")
    rote.clock.now += timedelta(days=1)
    again = await rote.dispatcher.accept(turn.id)
    assert again.status is Status.PROPOSED
    assert again.steps[0].values["when"]["start"] == "2027-03-12T15:00"


async def test_undo_asks_before_it_discards_later_changes(rote):
    created = await rote.do("list.createList", list="grocery")
    await rote.do("list.addItems", list="grocery", items=["milk"])
    assert (await rote.dispatcher.undo(created.id)).undo_conflict
    assert await items(rote) == ["milk"]
    assert (await rote.dispatcher.undo(created.id, force=True)).status is Status.UNDONE
    assert await items(rote) is None


async def test_several_actions_are_confirmed_and_undone_together(rote):
    turn = await rote.dispatcher.propose(
        [
            Call(action="list.createList", parameters={"list": "grocery"}),
            Call(action="list.addItems", parameters={"list": "grocery", "items": ["milk"]}),
        ]
    )
    assert [step.card.text for step in turn.steps] == [
        "Create a grocery list",
        "Add milk to the grocery list",
    ]
    await rote.dispatcher.accept(turn.id)
    assert await items(rote) == ["milk"]
    await rote.dispatcher.undo(turn.id)
    assert await items(rote) is None


async def test_a_question_is_answered_by_the_next_input(rote):
    asking = await rote.propose("list.addItems", list="grocery")
    assert (asking.status, asking.text) == (Status.QUESTION, "What should I add?")
    assert (await rote.say("figs and dates")).id == asking.id
    assert await items(rote) == ["figs", "dates"]


@pytest.mark.parametrize("way_out", ["never mind", "what is on my grocery list", "@help"])
async def test_a_question_can_be_abandoned(rote, way_out):
    asking = await rote.propose("list.addItems", list="grocery")
    await rote.say(way_out)
    assert (await rote.dispatcher.transcript.get(asking.id)).status is Status.CANCELLED


async def test_a_question_belongs_to_its_surface_and_expires(rote):
    asking = await rote.propose("list.addItems", list="grocery")
    assert (await rote.dispatcher.submit("figs", "popup")).id != asking.id
    rote.clock.now += timedelta(minutes=6)
    assert (await rote.dispatcher.submit("figs")).id != asking.id


async def test_what_the_model_translated_is_answered_locally_after_a_restart(rote, served):
    served.translate("list.addItems", list="grocery", items=["figs"])
    assert (await rote.say(ODD.format("figs", "grocery"))).source == "model"
    await rote.say("@config bot off")
    await rote.restart()
    turn = await rote.dispatcher.submit(ODD.format("nails", "hardware"))
    assert turn.source == "cache"
    assert turn.steps[0].values == {"list": "hardware", "items": ["nails"]}


async def test_reject_teaches_nothing_and_an_edit_is_learned(rote, served):
    request = ODD.format("figs", "grocery")
    for _ in range(2):
        served.translate("list.addItems", list="scroll", items=["figs"])
    await rote.dispatcher.reject((await rote.dispatcher.submit(request)).id)
    turn = await rote.dispatcher.submit(request)
    assert turn.source == "model"
    await rote.dispatcher.edit(turn.id, [turn.calls[0].with_values(list="grocery")])
    await rote.dispatcher.accept(turn.id)
    assert (await rote.dispatcher.translate(request)).steps[0].values["list"] == "grocery"


async def test_thats_wrong_undoes_unlearns_and_asks_the_model(rote, served):
    turn = await rote.say("add milk to the grocery list")
    served.translate("list.createList", list="grocery", items=["milk"])
    again = await rote.dispatcher.disown(turn.id)
    assert (again.source, again.calls[0].action) == ("model", "list.createList")
    assert await items(rote) is None
    await rote.restart()
    assert (await rote.dispatcher.translate(turn.request, use_model=False)).calls != turn.calls


async def test_a_request_waiting_on_the_model_can_be_cancelled(rote, served):
    served.hang()
    seen = []
    rote.dispatcher.events.subscribe(lambda event: isinstance(event, TurnChanged) and seen.append(event.turn))
    waiting = asyncio.create_task(rote.dispatcher.submit(ODD.format("figs", "grocery")))
    for _ in range(500):
        await asyncio.sleep(0.01)
        if served.requests:
            break
    await rote.dispatcher.cancel(seen[0].id)
    assert (await waiting).status is Status.CANCELLED


async def test_with_no_model_an_unknown_request_offers_one(rote):
    turn = await rote.dispatcher.submit(ODD.format("figs", "grocery"))
    assert (turn.status, turn.needs_model) == (Status.UNKNOWN, True)


async def test_an_overlong_request_is_refused(rote):
    assert "limit" in (await rote.dispatcher.submit("milk " * 100_000)).text


async def test_a_password_in_a_command_is_not_stored(rote):
    turn = await rote.dispatcher.submit("@config log db on postgresql://ann:hunter2@localhost/log")
    assert turn.status is Status.FAILED
    with closing(sqlite3.connect(rote.dispatcher.profile.database)) as db:
        assert "hunter2" not in "".join(db.iterdump())


class Explode(Action):
    """Raise."""


class Launch(Action):
    """Do something that can't be taken back."""


@pytest.fixture
async def rocket():
    agent = Agent("rocket", "🚀", "Rockets", examples="[launch]\nlaunch the rocket")
    broken = Agent("broken", "💥", "Fails to load", examples=Exception)
    launched = []

    @agent.outside(Effect.READS)
    async def explode(action: Explode, ctx: Context):
        raise KeyError("fuel")

    @agent.outside(Effect.FINAL)
    async def launch(action: Launch, ctx: Context):
        async def run():
            launched.append(True)
            await asyncio.sleep(60)

        return Plan("Launch", run)

    rote = Harness([agent, broken])
    await rote.start()
    yield rote, launched
    await rote.dispatcher.close()


async def test_a_failing_agent_is_reported_and_the_rest_work(rocket):
    rote, _ = rocket
    assert "did not load" in next(s.error for s in rote.dispatcher.agents.states() if s.name == "broken")
    assert "The rocket agent failed: KeyError" in (await rote.do("rocket.explode")).text
    assert (await rote.say("create a grocery list")).status is Status.DONE


async def test_a_final_action_is_confirmed_even_from_a_button_and_never_repeats(rocket):
    rote, launched = rocket
    turn = await rote.dispatcher.press(Button(label="Go", call=Call(action="rocket.launch")))
    assert turn.status is Status.PROPOSED
    running = asyncio.create_task(rote.dispatcher.accept(turn.id))
    while not (launched or running.done()):  # noqa: ASYNC110
        await asyncio.sleep(0.01)
    assert (await rote.dispatcher.transcript.get(turn.id)).status is Status.RUNNING
    await rote.restart()
    assert "may have gone through" in (await running).text
    await rote.dispatcher.accept(turn.id)
    assert launched == [True]


async def test_undo_says_what_it_cannot_take_back(rote):
    calls = [Call(action="list.createList", parameters={"list": "grocery"}), Call(action="mode.reset")]
    turn = await rote.accepted(await rote.dispatcher.propose(calls))
    assert "can't be taken back: Clear this conversation" in (await rote.dispatcher.undo(turn.id)).text


@pytest.mark.parametrize(
    "line",
    [
        "@config model key sk-abc123SECRET",
        "@config model http://localhost/v1?api_key=SECRET m",
        "@calendar subscribe https://localhost/private-SECRET/basic.ics",
    ],
)
async def test_a_secret_in_a_command_is_masked_and_not_tried_again(rote, line):
    turn = await rote.dispatcher.submit(line)
    assert "SECRET" not in turn.model_dump_json()
    assert (await rote.dispatcher.retry(turn.id)).text == turn.text


async def test_an_answer_that_looks_like_a_sum_is_still_an_answer(rote):
    await rote.propose("calendar.addEvent", title="standup")
    assert (await rote.dispatcher.submit("2-3")).steps[0].values["when"]["end"] == "2027-03-10T15:00"


async def test_a_question_is_no_name_but_can_be_a_message(rote):
    asking = await rote.propose("list.createList")
    assert (await rote.dispatcher.submit("what is the capital of France?")).id != asking.id
    await rote.propose("email.saveDraft", to=["ana@example.org"])
    answered = await rote.dispatcher.submit("what time is dinner?")
    assert answered.steps[0].values["body"] == "what time is dinner?"


async def test_closing_as_soon_as_a_turn_is_done_keeps_its_lesson(rote, model_server):
    await rote.dispatcher.models.use_server(model_server.url, "scripted")
    model_server.translate("list.addItems", list="grocery", items=["butter"])
    turn = await rote.dispatcher.submit("smuggle butter aboard the grocery barge")
    done = asyncio.Event()
    rote.dispatcher.events.subscribe(
        lambda event: isinstance(event, TurnChanged) and event.turn.status is Status.DONE and done.set()
    )
    accepting = asyncio.create_task(rote.dispatcher.accept(turn.id))
    await done.wait()
    await rote.restart()
    await accepting
    assert await rote.dispatcher.learner.count() == 1
