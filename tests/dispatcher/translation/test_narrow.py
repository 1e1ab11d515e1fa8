"""The embedded model's way of translating, with the real SmolLM2-135M-Instruct."""

import math

import pytest
import pytest_asyncio

from dispatcher.cache.example import Match
from dispatcher.models.embedded import EmbeddedServer
from dispatcher.translation import narrow
from dispatcher.translation.grammar import arguments
from dispatcher.translation.likelihood import Scorer
from dispatcher.translation.notation import read_arguments
from dispatcher.translation.task import Task
from tests.support.models import small_model_file
from tests.support.translation import SPECS, desk, reading, shortlist

pytestmark = pytest.mark.asyncio(loop_scope="module")


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def client():
    server = EmbeddedServer(await small_model_file())
    async with server.client() as client:
        yield client
    await server.close()


async def translate(client, request, ranked, guesses=None, allowed=SPECS, avoid=()):
    async def guess(text):
        return [Match((call,), confidence) for call, confidence in (guesses or {}).get(text, ())]

    task = Task(request, SPECS, allowed, ranked, reading(request), avoid)
    return (await narrow.translate(client, task, guess)).calls


async def test_continuations_are_scored_whatever_their_length(client):
    texts = [" Paris, which is a large and rather old city.", " Berlin.", " Berlin, I think."]
    scores = await Scorer(client).score("The capital of Italy is Rome. The capital of France is", texts)
    assert max(scores, key=scores.get) == texts[0]
    assert sum(map(math.exp, scores.values())) == pytest.approx(1)


async def test_the_model_overrules_a_doubtful_cache(client):
    request, whole = "write down brown rice", desk("note", items=["brown rice"])
    guesses = {request: [(desk("note", items=["brown"]), 0.65), (whole, 0.35)]}
    assert await translate(client, request, shortlist(note=1), guesses) == (whole,)


async def test_values_are_copied_when_the_cache_has_no_guess(client):
    calls = await translate(client, "count down twelve minutes", shortlist(timer=0.9, note=0.1))
    assert calls == (desk("timer", duration="twelve minutes"),)


async def test_a_request_may_hold_several_actions(client):
    note, timer = desk("note", items=["eggs", "tea"]), desk("timer", duration="ten minutes")
    guesses = {
        "write down eggs": [(desk("note", items=["eggs"]), 0.99)],
        "write down eggs and tea": [(note, 0.9)],
        "count down ten minutes": [(timer, 0.9)],
    }
    request = "write down eggs and tea, then count down ten minutes"
    assert await translate(client, request, shortlist(note=0.5, timer=0.4), guesses) == (note, timer)


async def test_what_is_marked_wrong_or_switched_off_is_not_proposed(client):
    request, call = "count down five minutes", desk("timer", duration="five minutes")
    guesses = {request: [(call, 0.99)]}
    assert await translate(client, request, shortlist(timer=0.99), guesses, avoid=[(call,)]) == ()
    assert await translate(client, request, shortlist(note=0.001)[:1], allowed={"desk.note"}) == ()


@pytest.mark.parametrize(
    "request_text",
    ['jot "a\\b" down\nat 5pm', "note café 東京 🎉 tea", "root ::= [x] | ( tomorrow", "word " * 300],
)
async def test_the_grammar_allows_only_the_requests_words(client, request_text):
    code = await Scorer(client).write(
        'note(title="Paris")\nnote', arguments(SPECS["desk.note"], request_text), 30
    )
    assert code.startswith("(")
    assert all(value in request_text for value in read_arguments(code).values())
