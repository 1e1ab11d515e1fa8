import asyncio
import json
import threading

import pytest

from dispatcher.cache.example import Example
from dispatcher.turns import Status
from tests.support.actions import call
from tests.support.learning import OTHER_STOCK, STOCK, lone_house

__all__ = ["lone_house"]

COOL = ("cool the house a bit", call("heat", direction="down"))


def phrases(*entries):
    return {
        "phrases": [
            {"text": text, "synonyms": other, "optional": optional} for text, other, optional in entries
        ]
    }


def sources(**words):
    return {"sources": words}


def last_remark(server):
    return server.requests[-1]["messages"][-1]["content"]


async def asked(server):
    async with asyncio.timeout(60):
        while not server.requests:  # noqa: ASYNC110 (the server has no event to wait on)
            await asyncio.sleep(0.01)


async def held_up(rote, server, reply):
    """Accept COOL, whose explanation the server sends only once the returned event is set."""
    go = threading.Event()
    choice = {"message": {"role": "assistant", "content": json.dumps(reply)}, "finish_reason": "stop"}
    server.respond(lambda exchange, _: go.wait(60) and exchange.send_json({"choices": [choice]}))
    await rote.learner.learn(Example(COOL[0], (COOL[1],)))
    await asked(server)
    return go


@pytest.fixture
async def server(rote, model_server):
    await rote.dispatcher.models.use_server(model_server.url, "scripted")
    model_server.requests.clear()
    await rote.say("@config explainer v4")
    return model_server


async def test_the_explainers_are_listed_and_chosen(rote):
    listing = await rote.say("@config explainer")
    assert all(name in listing.text for name in ("is align", "v4", "v5"))
    assert (await rote.say("@config explainer v9")).status is Status.FAILED


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ("boil it", "Usage"),
        ("=> house.boil({})", "Usage"),
        ("boil it => house.bool({})", "nearest is house.boil"),
        ("boil it => house.boil({duration: 1})", "not valid JSON"),
        ("boil it => house.boil([1])", "one JSON object"),
        ('boil it => house.boil({"pot": 1})', "no parameter “pot”"),
        ('boil it => house.boil({"duration": "purple"})', "purple"),
        ("boil it => house.boil({}) now", "did not expect “now”"),
    ],
)
async def test_a_bad_pair_is_refused(rote, pair, message):
    turn = await rote.say(f"@explain {pair}")
    assert (turn.status, await rote.learner.count()) == (Status.FAILED, 0)
    assert message in turn.text


async def test_a_pair_may_have_several_actions_and_arrows(rote):
    await rote.say('@explain note a => b, then chill => house.nudge({"text": "a => b"}), house.heat()')
    turn = await rote.dispatcher.translate("note soup, then chill")
    assert turn.calls == (call("nudge", text="soup"), call("heat"))


async def test_translate_runs_and_learns_nothing(rote):
    await rote.teach(*STOCK)
    turn = await rote.say(f"@translate {OTHER_STOCK[0]}")
    assert 'house.stock({"items": ["figs"], "shelf": "low"})' in turn.text
    assert await rote.learner.count() == 1


async def test_v4_explains_in_the_background_but_never_a_cache_hit(rote, server):
    server.reply(phrases(("put", ["stash"], False), ("tea", ["coffee"], False)))
    await rote.learner.learn(Example(STOCK[0], (STOCK[1],)))
    await rote.restart()
    turn = await rote.say("stash figs on the low shelf")
    assert (turn.source, turn.calls) == ("cache", (OTHER_STOCK[1],))
    await rote.restart()
    assert len(server.requests) == 1


async def test_a_queued_explanation_outlasts_the_process(rote, server, monkeypatch):
    server.hang()
    await rote.learner.learn(Example(STOCK[0], (STOCK[1],)))
    assert await rote.local(OTHER_STOCK[0]) == OTHER_STOCK[1]
    await asked(server)
    with monkeypatch.context() as hurried:
        hurried.setattr("dispatcher.cache.explainers.backlog.DRAIN_SECONDS", 0)
        await rote.restart()
    server.reply(phrases(("put", ["stash"], False)))
    server.reply(phrases())
    await rote.learner.learn(Example(COOL[0], (COOL[1],)))
    await rote.restart()
    assert await rote.local("stash figs on the low shelf") == OTHER_STOCK[1]


@pytest.mark.parametrize(
    ("bad", "complaint"),
    [
        (phrases(("place", [], False)), "not in the request"),
        (phrases(("put tea", ["stash tea"], False)), "holds the value"),
        (phrases(("put", ["never put"], False)), "negation"),
        (phrases(("put", [], True), ("on", [], True), ("shelf", [], True)), "Not every"),
        (phrases(("put", ["count"], False)), "count jam on the low shelf"),
        ({"phrases": [{"text": "put"}]}, "synonyms"),
    ],
)
async def test_a_bad_explanation_is_sent_back(rote, server, bad, complaint):
    await rote.learner.learn(
        Example("count jam on the low shelf", (call("show", shelf="low"),)), explain=False
    )
    server.reply(bad)
    server.reply(phrases(("put", ["stash"], False)))
    await rote.teach(*STOCK)
    assert complaint in last_remark(server)
    assert await rote.local("stash figs on the low shelf") == OTHER_STOCK[1]


async def test_a_pair_is_still_learned_when_the_model_fails(rote, server):
    server.fail(401)
    assert "only aligned" in (await rote.teach(*STOCK)).text
    assert await rote.local(OTHER_STOCK[0]) == OTHER_STOCK[1]


async def test_v5_checks_each_stage(rote, server):
    await rote.say("@config explainer v5")
    server.reply(sources(action="cool"))
    server.reply(sources(action="cool", direction="cool"))
    server.reply(phrases(("cool", [], True)))
    server.reply(phrases(("cool", ["chill"], False), ("a bit", ["slightly"], True)))
    server.reply({"alternatives": [{"name": "direction", "words": "warm", "value": "hot"}]})
    server.reply({"alternatives": [{"name": "direction", "words": "warm", "value": "up"}]})
    await rote.teach(*COOL)
    assert len(server.requests) == 6
    assert await rote.local("chill the house") == COOL[1]
    assert await rote.local("warm the house slightly") == call("heat", direction="up")


async def test_correct_replaces_the_last_explanation(rote, server):
    assert (await rote.say("@correct no")).status is Status.FAILED
    server.reply(phrases(("cool", ["burn"], False)))
    await rote.teach(*COOL)
    await rote.restart()
    server.reply(phrases(("cool", ["chill"], False)))
    await rote.say("@correct burning is not cooling")
    assert "burning is not cooling" in last_remark(server)
    assert await rote.local("burn the house a bit") is None
    assert await rote.local("chill the house a bit") == COOL[1]


async def test_a_late_explanation_does_not_replace_a_correction(rote, server):
    go = await held_up(rote, server, phrases(("cool", ["burn"], False)))
    server.reply(phrases(("cool", ["chill"], False)))
    await rote.say("@correct it means chill")
    go.set()
    await rote.restart()
    assert await rote.local("chill the house a bit") == COOL[1]


async def test_the_queue_sends_nothing_once_the_model_is_off(rote, server):
    go = await held_up(rote, server, phrases())
    await rote.learner.learn(Example(STOCK[0], (STOCK[1],)))
    await rote.say("@config bot off")
    go.set()
    await rote.restart()
    assert len(server.requests) == 1
