"""What is deleted is in no file of the profile, even while another process has it open."""

import asyncio
import json

import pytest

from dispatcher.cache.judge.files import Judges, erase
from dispatcher.cache.stores import SHARED, Store
from dispatcher.profile import Profile
from tests.support.actions import call
from tests.support.cli import lines
from tests.support.judged import EXAMPLES, SAMPLES, SPECS, example
from tests.support.models import eventually

MARKER = "zqmarker"


def holders(folder=None):
    files = (folder or Profile.named().folder).rglob("*")
    return sorted(file.name for file in files if file.is_file() and MARKER.encode() in file.read_bytes())


async def elsewhere(*inputs):
    replies = await asyncio.to_thread(lines, "ask", "--yes", stdin="\n".join(inputs))
    assert [reply["status"] for reply in replies] == ["done"] * len(inputs), replies


async def test_a_deleted_or_cleared_session_leaves_nothing(rote):
    for deletion in ("@session delete", "@session clear"):
        for number in range(30):
            await rote.say(f"@memory set conversation.n{number} {MARKER} {'and so on ' * number * 10}")
        await rote.dispatcher.undo((await rote.say(f"add {MARKER} to the grocery list")).id)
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
    words = json.dumps({"list": "grocery", "items": [MARKER]})
    await rote.say("@const auto on")
    await rote.say(f"@explain stash {MARKER} in the grocery list => list.addItems({words})")
    await rote.say("@session delete")  # The transcript is the session's, and goes with it.
    judge = Store(SHARED).judge_file(Profile.named().folder)
    judge.write_text(MARKER)
    assert holders() == sorted([judge.name, "constructions-1.json", "rote.db"])
    [learned] = await rote.dispatcher.learner.constructions(MARKER)
    await elsewhere(deletion.format(id=learned.id))
    assert await rote.dispatcher.learner.constructions(MARKER) == []
    assert holders() == []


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
