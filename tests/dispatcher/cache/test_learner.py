import asyncio

import pytest

from dispatcher.cache.builtin import BuiltIn
from dispatcher.cache.example import Example, Verdict
from dispatcher.profile import cache_folder
from dispatcher.sdk import Call
from dispatcher.sdk.schema import ActionSpec, Kind, Parameter
from tests.support.actions import SPECS, call
from tests.support.learning import OTHER_STOCK, STOCK, isolate, lone_house, pupil

__all__ = ["lone_house"]

PHRASES = """
[stock]
{put|place|stack} [tea](items) on the [top](shelf) shelf
<items> = jam | oats | rye bread
[boil]
{boil|simmer} for [2 minutes](duration)
run the kettle for [an hour](duration)
[none]
{hello|good morning|how are you}
"""


@pytest.fixture(scope="module")
def shared_folder(tmp_path_factory):
    """So that the judge of these phrases is trained once."""
    return tmp_path_factory.mktemp("judged")


async def test_an_accepted_translation_answers_other_values_after_a_restart(rote, model_server):
    await rote.say(f"@config model {model_server.url} scripted")
    await rote.learner.learn(Example(STOCK[0], (STOCK[1],)))
    await rote.restart()
    asked = len(model_server.requests)
    turn = await rote.dispatcher.submit(OTHER_STOCK[0])
    assert (turn.source, turn.calls, len(model_server.requests)) == ("cache", (OTHER_STOCK[1],), asked)


async def test_one_example_is_enough_for_a_judge_that_never_saw_it(monkeypatch, shared_folder):
    isolate(monkeypatch, shared_folder)
    async with pupil(PHRASES) as rote:
        await rote.learner.prepare()
        assert await rote.learner.inspect(lambda loaded: loaded.cache.judge)
        await rote.teach("badger me until I stretch", call("nudge", text="stretch"))
        assert await rote.local("badger me until I feed Miso") == call("nudge", text="feed Miso")


async def test_a_deleted_built_in_stays_deleted_for_the_judge_too(monkeypatch, shared_folder):
    isolate(monkeypatch, shared_folder)
    async with pupil(PHRASES) as rote:
        (rule,) = await rote.learner.constructions("simmer")
        assert rule.built_in
        assert await rote.local("simmer for 2 minutes")
        await rote.learner.delete(rule.id)
        await rote.restart()
        assert await rote.learner.constructions("simmer") == []
        assert await rote.local("simmer for 2 minutes") is None
        assert await rote.local("boil for 2 minutes")
        await rote.say("@const new")
        assert await rote.local("simmer for 2 minutes")


async def test_the_judge_is_retrained_in_the_background_and_kept(monkeypatch, shared_folder):
    isolate(monkeypatch, shared_folder)
    monkeypatch.setattr("dispatcher.cache.judging.QUIET_SECONDS", 0)
    async with pupil(PHRASES) as rote:
        await rote.teach("badger me until I stretch", call("nudge", text="stretch"))
        async with asyncio.timeout(200):
            while await rote.learner.inspect(lambda loaded: loaded.cache.stale):
                await asyncio.sleep(0.1)
                await rote.learner.refresh()
        await rote.restart()
        assert not await rote.learner.inspect(lambda loaded: loaded.cache.stale)
        await rote.learner.clear()
        assert not list(rote.dispatcher.profile.folder.glob("*.judge"))


async def test_actions_that_come_and_go_are_matched_and_shortlisted(monkeypatch, shared_folder):
    isolate(monkeypatch, shared_folder)
    async with pupil(PHRASES) as rote:
        specs, learner = rote.dispatcher.specs, rote.learner
        specs["garden.water"] = ActionSpec(
            "garden.water", "Water a bed.", {"bed": Parameter("bed", Kind.TEXT)}
        )
        specs["garden.mow"] = ActionSpec("garden.mow", "Cut the grass on the lawn.")
        await learner.extend({"garden": "[water]\nsprinkle the [rose](bed) bed"})
        match = await learner.lookup("sprinkle my herb bed", specs, {})
        assert match.calls == (Call(action="garden.water", parameters={"bed": "herb"}),)
        assert (await learner.shortlist("the lawn needs a cut", specs, {}, 3))[0][0] == "garden.mow"
        assert (await learner.shortlist("simmer for an hour", specs, {}, 3))[0][0] == "house.boil"
        shares = {name: share for name, share, _ in await learner.shortlist("cut the lawn", specs, {}, 99)}
        assert shares["garden.mow"] > 5 * shares["garden.water"]
        del specs["garden.water"]
        await learner.extend({})
        assert await learner.constructions("sprinkle") == []


async def test_the_newest_correction_survives_a_restart(rote):
    await rote.teach("fetch tea", call("show", shelf="tea"))
    await rote.learner.learn(Example("fetch tea", (call("stock", items=["tea"]),), Verdict.EDITED))
    await rote.restart()
    assert await rote.local("Fetch tea!") == call("stock", items=["tea"])
    assert await rote.local("fetch figs") == call("stock", items=["figs"])


async def test_a_disowned_pair_is_not_proposed_until_taken_back(rote):
    await rote.teach(*STOCK)
    for _ in range(2):
        await rote.learner.learn(Example(OTHER_STOCK[0], (OTHER_STOCK[1],), Verdict.DISOWNED))
    await rote.restart()
    assert await rote.local(OTHER_STOCK[0]) is None
    assert await rote.local(STOCK[0]) == STOCK[1]
    ((number, _),) = await rote.learner.disowned()
    await rote.learner.take_back(number)
    assert await rote.local(OTHER_STOCK[0]) == OTHER_STOCK[1]


async def test_two_dispatchers_share_what_they_learn_and_delete(rote):
    async with pupil() as other:
        assert await other.local(OTHER_STOCK[0]) is None
        await rote.teach(*STOCK)
        assert await other.local(OTHER_STOCK[0]) == OTHER_STOCK[1]
        await other.learner.delete((await other.learner.constructions())[0].id)
        assert await rote.local(STOCK[0]) is None


async def test_repeating_a_cached_request_stores_nothing_more(rote):
    for _ in range(3):
        await rote.learner.learn(Example(STOCK[0], (STOCK[1],)), explain=False)
    assert await rote.learner.count() == 1


async def test_an_example_that_no_longer_fits_is_kept_but_not_used(rote):
    await rote.learner.learn(Example("show the top rack", (call("show", rack="top"),)))
    assert (await rote.local("show the top rack"), await rote.learner.count()) == (None, 1)


async def test_completion_offers_names_and_earlier_requests(rote):
    await rote.teach(*STOCK)
    complete, names = rote.learner.complete, {"shelf": {"cellar", "top"}}
    assert await complete("Put t", SPECS, names) == ["Put tea on the top shelf"]
    assert await complete("put figs on my ce", SPECS, names) == ["put figs on my cellar"]
    assert await complete("put t", {"house.show"}, names) == []


def test_built_ins_are_built_once_and_again_if_damaged(monkeypatch, tmp_path):
    isolate(monkeypatch, tmp_path)
    built_in = BuiltIn(SPECS, {"house": PHRASES, "broken": "[nothing]"})
    ids = set(built_in.index(SPECS).records)
    (file,) = (cache_folder() / "phrases").glob("index-*")
    written = file.stat().st_mtime_ns
    assert (set(built_in.index(SPECS).records), file.stat().st_mtime_ns) == (ids, written)
    file.write_bytes(file.read_bytes()[:100])
    assert set(built_in.index(SPECS).records) == ids
    assert BuiltIn(SPECS, {"house": f"{PHRASES}\nbye"}).index(SPECS).match("bye")
