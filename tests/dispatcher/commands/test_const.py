import asyncio
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dispatcher.cache.example import Example, Verdict
from dispatcher.turns import Status
from tests.support.actions import call
from tests.support.learning import OTHER_STOCK, STOCK, isolate, lone_house, pupil

__all__ = ["lone_house"]


def requests_in(file):
    return [example["request"] for example in json.loads(file.read_bytes())["examples"]]


async def test_new_and_off_destroy_no_store(rote):
    await rote.teach(*STOCK)
    for command in ("@const new", "@const off"):
        await rote.say(command)
        assert await rote.local(STOCK[0]) is None
        await rote.say("@const load")
        assert await rote.local(STOCK[0]) == STOCK[1]
    await rote.say("@const use store")
    assert "shared (1 example)" in (await rote.say("@const info")).text


@pytest.mark.parametrize("command", ["@const save x", "@const list", "@const auto", "@const delete 1"])
async def test_commands_say_when_constructions_are_off(rote, command):
    await rote.say("@const off")
    assert "Constructions are off" in (await rote.say(command)).text


async def test_the_last_file_is_remembered(rote, tmp_path):
    file = tmp_path / "my store.json"
    assert (await rote.say("@const save")).status is Status.FAILED
    await rote.say(f"@const save {file}")
    await rote.restart()
    await rote.teach(*STOCK)
    assert requests_in(file) == []
    await rote.say("@const save")
    assert requests_in(file) == [STOCK[0]]


async def test_another_file_is_never_replaced_unasked(rote, tmp_path):
    (file := tmp_path / "notes.txt").write_text("mine")
    assert (await rote.say(f"@const new {file}")).status is Status.FAILED
    assert (await rote.dispatcher.submit(f"@const save {file}")).status is Status.PROPOSED
    assert file.read_text() == "mine"


async def test_auto_names_a_file_and_mirrors_each_change(rote):
    await rote.say("@const auto on")
    (file,) = rote.dispatcher.profile.folder.glob("*.json")
    await rote.teach(*STOCK)
    assert requests_in(file) == [STOCK[0]]
    await rote.say("@const auto off")
    await rote.teach(*OTHER_STOCK)
    assert requests_in(file) == [STOCK[0]]


async def test_a_mirror_that_fails_loses_no_lesson(rote, tmp_path):
    (folder := tmp_path / "stick").mkdir()
    await rote.say(f"@const new {folder / 'a.json'}")
    await rote.say("@const auto")
    folder.rename(tmp_path / "unplugged")
    await rote.teach(*STOCK)
    assert await rote.local(STOCK[0]) == STOCK[1]
    assert "can't write" in (await rote.say("@const info")).text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{", "not valid JSON"),
        ("[]", "not a store"),
        ('{"format": "rote-constructions", "version": 9}', "version 9"),
        ('{"format": "rote-constructions", "version": 1, "examples": [{}]}', "examples.0.request"),
    ],
)
async def test_a_bad_file_is_refused_and_changes_nothing(rote, tmp_path, text, message):
    (file := tmp_path / "bad.json").write_text(text)
    turn = await rote.say(f"@const load {file}")
    assert (turn.status, rote.dispatcher.session.settings.store) == (Status.FAILED, "shared")
    assert message in turn.text


async def test_list_and_delete(rote):
    await rote.teach(*STOCK)
    await rote.teach("boil for 2 minutes", call("boil", duration="2 minutes"))
    (rule,) = await rote.learner.constructions("shelf")
    assert "2 constructions" in (await rote.say("@const list house")).text
    listed = (await rote.say(f"@const list -v {rule.id}")).text
    assert "put <items…> on the <shelf> shelf" in listed
    assert STOCK[0] in listed
    assert "boil" not in listed
    await rote.say(f"@const delete {rule.id}")
    assert (await rote.say(f"@const delete {rule.id}")).status is Status.FAILED
    await rote.learner.learn(Example(STOCK[0], (STOCK[1],)))
    assert (await rote.local(STOCK[0]), await rote.local(OTHER_STOCK[0])) == (STOCK[1], None)
    await rote.teach(*STOCK)
    assert await rote.local(OTHER_STOCK[0]) == OTHER_STOCK[1]


async def test_wildcard_and_merge_switch_at_once(rote):
    for request in (STOCK[0], "stash tea on the top shelf", "put tea onto the top shelf"):
        await rote.teach(request, STOCK[1])
    for switch, request in (("wildcard", OTHER_STOCK[0]), ("merge", "stash figs onto the low shelf")):
        await rote.say(f"@const {switch} off")
        assert await rote.local(request) is None
        await rote.say(f"@const {switch} on")
        assert await rote.local(request) == OTHER_STOCK[1]


async def test_import_counts_what_it_skips_and_uses_synonyms(rote, tmp_path):
    def entry(name, **parameters):
        return {
            "request": "reveal the top shelf",
            "action": {"fullActionName": name, "parameters": parameters},
        }

    explanation = {"subPhrases": [{"text": "reveal", "synonyms": ["unveil"]}, {"text": "top"}]}
    entries = [
        entry("house.show", shelf="top") | {"explanation": explanation},
        entry("garden.water"),
        entry("garden.water"),
        entry("house.show", rack="top"),
        {"request": "no action"},
    ]
    entries.append(entries[0])
    (file := tmp_path / "theirs.json").write_text(json.dumps({"version": 2, "entries": entries}), "utf-16")
    text = (await rote.say(f"@const import {file}")).text
    for part in (
        "Imported 1 of 6",
        "2  There is no action garden.water",
        "no parameter “rack”",
        "no valid action",
    ):
        assert part in text
    assert await rote.local("unveil the low shelf") == call("show", shelf="low")
    assert "2  Already in this store" in (await rote.say("@const import")).text


VALUES = st.sampled_from(["tea", "figs", "Zoë", "rye bread"])
LESSONS = st.builds(
    lambda verb, value, stocks, verdict: Example(
        f"{verb} {value}", (call("stock", items=[value]) if stocks else call("show", shelf=value),), verdict
    ),
    st.sampled_from(["fetch", "grab"]),
    VALUES,
    st.booleans(),
    st.sampled_from([Verdict.ACCEPTED, Verdict.EDITED, Verdict.DISOWNED]),
)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(LESSONS, min_size=1, max_size=8), st.booleans())
def test_what_is_taught_is_recalled_and_a_saved_store_answers_the_same(
    monkeypatch, tmp_path, lessons, deletes
):
    isolate(monkeypatch, tmp_path)
    requests = [lesson.request for lesson in lessons] + ["fetch oats", "grab oats"]

    async def scenario():
        async with pupil() as rote:
            await rote.say("@const new")
            for lesson in lessons:
                await rote.learner.learn(lesson)
                recalled = await rote.local(lesson.request) == lesson.calls[0]
                assert recalled == (lesson.verdict is not Verdict.DISOWNED)
            for rule in (await rote.learner.constructions())[:deletes]:
                await rote.learner.delete(rule.id)
            before = [await rote.local(request) for request in requests]
            await rote.say(f"@const save {tmp_path / 'saved.json'}")
            copy = (tmp_path / "saved.json").replace(tmp_path / "copy.json")
            assert (await rote.say(f"@const load {copy}")).status is Status.DONE
            assert [await rote.local(request) for request in requests] == before

    asyncio.run(scenario())


async def test_implied_values_are_listed_whole_and_a_missing_switch_is_named(rote):
    await rote.teach("the usual", call("stock", items=["café"]))
    assert '"items": ["café"]' in (await rote.say("@const list")).text
    assert "on|off is missing" in (await rote.say("@const merge")).text
