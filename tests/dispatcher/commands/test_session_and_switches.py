import json
from pathlib import Path

import pytest

from dispatcher.commands.help import reference
from dispatcher.turns import Status


async def names(rote):
    return sorted(session.name for session in await rote.dispatcher.sessions.all())


async def test_sessions_are_named_for_the_day_and_keep_their_settings(rote):
    await rote.say("@config bot off")
    await rote.say("@session new")
    await rote.say("@session new")
    assert await names(rote) == ["20270310", "20270310_1", "20270310_2"]
    assert rote.dispatcher.session.settings.bot
    await rote.say("@session open 20270310")
    await rote.restart()
    assert (rote.dispatcher.session.name, rote.dispatcher.session.settings.bot) == ("20270310", False)
    await rote.say("@session reset")
    assert rote.dispatcher.session.settings.bot


async def test_deleting_is_confirmed_keeps_the_users_things_and_leaves_no_trace(rote):
    await rote.say("add milk to the grocery list")
    await rote.say("@help zanzibar")
    assert len(await rote.dispatcher.transcript.search("zanzi")) == 1
    old = rote.dispatcher.session.id
    turn = await rote.dispatcher.submit("@session delete -a")
    assert turn.status is Status.PROPOSED
    assert (await rote.dispatcher.accept(turn.id)).status is Status.DONE
    assert rote.dispatcher.session.id != old
    assert await rote.dispatcher.transcript.search("zanzibar") == []
    assert "milk" in (await rote.do("list.getList", list="grocery")).text
    await rote.restart()
    assert b"zanzibar" not in rote.dispatcher.profile.database.read_bytes()


async def test_clear_says_what_the_shared_store_still_holds(rote):
    await rote.say("add milk to the grocery list")
    assert "still holds 1 learned request" in (await rote.say("@session clear")).text
    assert await rote.dispatcher.transcript.search("milk") == []
    assert (await rote.say("@session clear -s")).text == "Cleared."
    assert await rote.dispatcher.learner.count() == 0


async def test_export(rote, tmp_path):
    await rote.say("add milk to the grocery list")
    for name in ("s.json", "s.md"):
        await rote.say(f"@session export {tmp_path / name}")
    assert (
        json.loads((tmp_path / "s.json").read_text())["turns"][0]["request"] == "add milk to the grocery list"
    )
    assert "    add milk to the grocery list" in (tmp_path / "s.md").read_text()
    assert (await rote.dispatcher.submit(f"@session export {tmp_path / 's.md'}")).status is Status.PROPOSED


@pytest.mark.parametrize("words", ['"', "a AND", "NEAR(", "*", "text:milk"])
async def test_search_words_are_never_query_syntax(rote, words):
    assert await rote.dispatcher.transcript.search(words) == []


async def test_translators_and_actions_switch_independently(rote):
    request = "add milk to the grocery list"
    await rote.say("@config action -li*")
    turn = await rote.dispatcher.submit(request)
    assert (turn.calls[0].action, turn.status) == ("list.addItems", Status.FAILED)
    await rote.say("@config action @")
    await rote.say("@config translator -* system")
    assert {s.name for s in rote.dispatcher.agents.states() if s.translates} == {
        "system.config",
        "system.session",
    }
    assert (await rote.dispatcher.translate(request, use_model=False)).status is Status.UNKNOWN


async def test_with_learning_off_nothing_is_learned(rote):
    await rote.say("@config explanation off")
    await rote.say("add milk to the grocery list")
    assert await rote.dispatcher.learner.count() == 0


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("@sesion list", "@session list"),
        ("@config bot maybe", "Usage: @config bot on|off"),
        ("@session", "@session new"),
        ("@", "@help"),
    ],
)
async def test_a_mistyped_command_gets_usage(rote, line, hint):
    turn = await rote.say(line)
    assert turn.status is Status.FAILED
    assert hint in turn.text


async def test_completion(rote):
    assert await rote.dispatcher.complete("@session li") == ["@session list"]
    assert await rote.dispatcher.complete("@config bot of") == ["@config bot off"]
    assert await rote.dispatcher.complete("@config action -cal") == ["@config action -calendar"]


async def test_a_mistyped_family_gets_all_its_usages(rote):
    assert "The nearest is @session:" in (await rote.say("@sesion")).text


async def test_trace(rote, capsys):
    await rote.say("@trace turns")
    await rote.say("@trace")
    assert "rote.turns turn" in capsys.readouterr().err


async def test_the_reference_is_current(rote):
    page = Path(__file__).parents[3] / "docs" / "commands.md"
    assert reference(rote.dispatcher.commands) in page.read_text(), (
        "run: uv run python packaging/reference.py"
    )


async def test_clear_spares_a_store_that_another_session_has_used(rote):
    await rote.say("@const new")
    await rote.say("add milk to the grocery list")
    first = rote.dispatcher.session
    for line in ("@session new", f"@const use {first.settings.store}", "@session clear"):
        await rote.say(line)
    assert await rote.dispatcher.learner.count() == 1
    await rote.say(f"@session delete {first.name}")
    await rote.say("@session clear")
    assert await rote.dispatcher.learner.count() == 0
