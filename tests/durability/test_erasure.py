"""What is deleted is in no file of the profile, even while another process has it open."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest

from dispatcher.cache.judge.files import Judges, erase
from dispatcher.cache.stores import SHARED, Store
from dispatcher.profile import Profile
from tests.support.actions import call
from tests.support.cli import lines
from tests.support.judged import EXAMPLES, SAMPLES, SPECS, example
from tests.support.models import eventually
from tests.support.programs import require

MARKER = "zqmarker"


def holders(folder=None):
    """Another process looks, since closing a file here would drop the locks that SQLite has on it."""
    command = [require("grep"), "-rla", MARKER, folder or Profile.named().folder]
    found = subprocess.run(command, capture_output=True, text=True)
    assert found.returncode in (0, 1), found.stderr
    return sorted(Path(line).name for line in found.stdout.splitlines())


async def elsewhere(*inputs):
    replies = await asyncio.to_thread(lines, "ask", "--yes", stdin="\n".join(inputs))
    assert [reply["status"] for reply in replies] == ["done"] * len(inputs), replies


async def teach(rote, request, action, **words):
    await rote.say(f"@explain {request} => {action}({json.dumps(words)})")
    return request


@pytest.fixture(autouse=True)
def no_training_meanwhile(monkeypatch):
    monkeypatch.setattr("dispatcher.cache.judging.QUIET_SECONDS", 3600)


async def test_a_deleted_or_cleared_session_leaves_nothing(rote):
    for deletion in ("@session delete", "@session clear"):
        for number in range(12):
            await rote.say(f"@memory set conversation.n{number} {MARKER} {'and so on ' * number * 40}")
        request = await teach(rote, f"begin a {MARKER} list", "list.createList", list=MARKER)
        assert (await rote.dispatcher.undo((await rote.say(request)).id)).status == "undone"
        await rote.dispatcher.learner.clear()
        await rote.dispatcher.database.migrate(
            lambda db: db.exec_driver_sql("UPDATE agent_state SET revision = revision + 1"), backup="test"
        )
        assert "rote-before-test.db" in holders()
        await elsewhere(deletion)
        assert await rote.dispatcher.transcript.search(MARKER) == []
        assert holders() == []


@pytest.mark.parametrize("deletion", ["@const delete {id}", "@session clear -s"])
async def test_a_deleted_construction_or_cleared_store_leaves_nothing(rote, deletion):
    await rote.say("@const auto on")
    await teach(rote, f"stash {MARKER} in the grocery list", "list.addItems", list="grocery", items=[MARKER])
    await rote.say("@session delete")  # The transcript is the session's, and goes with it.
    judge = Store(SHARED).judge_file(Profile.named().folder)
    judge.write_text(MARKER)
    assert {judge.name, "constructions-1.json", "rote.db"} <= set(holders())
    [learned] = await rote.dispatcher.learner.constructions(MARKER)
    await elsewhere(deletion.format(id=learned.id))
    assert await rote.dispatcher.learner.constructions(MARKER) == []
    assert holders() == []


@pytest.mark.parametrize("deletion", ["forget everything about me", "@memory forget user.name"])
async def test_a_forgotten_fact_leaves_nothing_and_takes_nothing_else(rote, deletion):
    kept = await rote.say("@memory set conversation.topic gardens")
    for name in (f"{MARKER}son", MARKER):
        fact = f"my name is {name}"
        told = await rote.say(await teach(rote, f"remember that {fact}", "memory.remember", fact=fact))
    await rote.say("what do you know about me")
    await rote.say("@memory")
    Store(SHARED).judge_file(Profile.named().folder).write_text(MARKER)
    await elsewhere(deletion)
    assert holders() == []
    assert not (await rote.dispatcher.transcript.get(told.id)).undoable
    assert [hit.turn_id for hit in await rote.dispatcher.transcript.search("gardens")] == [kept.id]


async def test_a_judge_that_is_in_training_when_its_lessons_are_deleted_is_never_written(
    tmp_path, monkeypatch
):
    monkeypatch.setattr("dispatcher.cache.judge.files.cache_folder", lambda: tmp_path / "cache")
    judges, own = Judges("key", SPECS, None), tmp_path / "profile" / "store.judge"
    built_in = await judges.train_built_in(EXAMPLES[::40], SAMPLES)
    taught = [example(f"stash {MARKER} away", call("stock", items=[MARKER]))]
    training = asyncio.create_task(judges.train_store(built_in, taught, own))
    await eventually(own.with_suffix(".lock").exists, 120)
    erase(own)
    await training
    assert holders(tmp_path) == []

    async def deleted_meanwhile():
        return False

    assert await judges.train_store(built_in, taught, own, deleted_meanwhile) is built_in
    assert holders(tmp_path) == []
