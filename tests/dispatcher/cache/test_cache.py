import time

import pytest
from hypothesis import example as also
from hypothesis import given, settings
from hypothesis import strategies as st

from dispatcher.cache.construction import construction_id
from dispatcher.cache.example import Verdict
from dispatcher.cache.judge.training import train_further
from tests.support.actions import call
from tests.support.judged import EXAMPLES, SPECS, example, small_cache

NEW_PHRASING = "stack figs and honey on the garage shelf for me now"
ITS_CALL = call("stock", items=["figs", "honey"], shelf="garage")
UNMATCHED = "pile figs onto a shelf"


@pytest.fixture
def cache():
    return small_cache()


@pytest.fixture(scope="module")
def unchanging():
    return small_cache()


def answer(cache, request, allowed=None, names=None):
    match = cache.lookup(request, allowed, names or {})
    return match and match.calls


def retrain(cache):
    cache.judge = train_further(cache.judge, cache.examples, SPECS, cache.read)


@pytest.mark.parametrize("judged", [True, False])
def test_every_example_phrase_is_recalled(judged):
    cache = small_cache(judged)
    assert [p.request for p in EXAMPLES if not answer(cache, p.request)] == []


def test_the_judge_answers_a_phrasing_that_no_construction_has(cache):
    assert cache.index.match(UNMATCHED) == []
    match = cache.lookup(UNMATCHED, None, {})
    assert match.calls == (call("stock", items=["figs"]),)
    assert match.construction is None
    assert 0.5 < match.confidence < 1


def test_a_sure_question_goes_to_the_fallback(cache):
    assert answer(cache, "how do I learn chess") == (call("chat"),)


@pytest.mark.parametrize(
    "request_",
    [
        "don't put tea on the top shelf",
        "never boil the kettle for 5 minutes",
        "turn the heating up on Friday",
        "show the top shelf except the jam",
        "put tea on the top shelf tomorrow",
        "boil the kettle for ages",
    ],
)
def test_near_misses_are_not_taken_for_an_action(unchanging, request_):
    assert answer(unchanging, request_) in (None, (call("chat"),))


def test_two_requests_in_one_are_split_or_left_alone(unchanging):
    both = (call("heat", direction="up"), call("stock", items=["figs"]))
    assert answer(unchanging, f"crank the heating up and {UNMATCHED}") in (None, both)


def test_an_action_that_is_off_is_not_replaced_by_another(unchanging):
    others = set(SPECS) - {"house.stock"}
    assert answer(unchanging, UNMATCHED, others) is None
    assert {name for name, *_ in unchanging.shortlist(UNMATCHED, others, {}, 9)} == others - {"house.travel"}


@pytest.mark.parametrize("retrained", [False, True])
def test_one_example_teaches_its_phrasing(cache, retrained):
    cache.learn(example("squirrel away tea in the top cubby", call("stock", items=["tea"], shelf="top")))
    if retrained:
        retrain(cache)
    assert answer(cache, "squirrel away dried mango in the attic cubby") == (
        call("stock", items=["dried mango"], shelf="attic"),
    )


def test_a_correction_wins_over_a_judge_that_is_sure_of_something_else(cache):
    cache.learn(example(UNMATCHED, call("nudge", text="figs"), verdict=Verdict.EDITED))
    assert cache.lookup(UNMATCHED, None, {}).verbatim
    assert answer(cache, "pile plums onto a shelf") == (call("nudge", text="plums"),)


def test_a_disowned_answer_is_not_given_again_nor_once_retrained_its_like(cache):
    like = "pile the figs onto a shelf"
    assert answer(cache, like)
    cache.learn(example(UNMATCHED, *answer(cache, UNMATCHED), verdict=Verdict.DISOWNED))
    assert answer(cache, UNMATCHED) is None
    retrain(cache)
    assert answer(cache, like) is None
    assert answer(cache, "turn the heating up")


def test_the_judge_does_not_stand_in_for_a_deleted_construction(cache):
    cache.index.deletions = {construction_id(EXAMPLES[0], SPECS)}
    assert answer(cache, EXAMPLES[0].request) is None
    assert answer(cache, "put figs on the garage shelf") is None


def test_with_wildcards_off_the_judge_fills_no_text(cache):
    cache.index.wildcard = False
    assert answer(cache, UNMATCHED) is None


def test_wrong_verdicts_make_the_judge_abstain(cache):
    for _ in range(100):
        cache.record(0.9, right=False)
    assert answer(cache, UNMATCHED) is None
    assert answer(cache, "turn the heating up")


def test_a_known_name_is_kept_whole(unchanging):
    request = "could you inspect the odds and ends shelf"
    guess = unchanging.guesses(request, None, {"shelf": {"odds and ends"}})[0]
    assert guess.calls == (call("show", shelf="odds and ends"),)


def test_the_shortlist_has_the_nearest_examples(unchanging):
    action, probability, nearest = unchanging.shortlist("boil kettle for 2 minutes", None, {}, 3)[0]
    assert (action, probability > 0.5) == ("house.boil", True)
    assert "kettle" in nearest[0].request


def test_training_further_is_repeatable_and_leaves_the_earlier_judge_alone(cache):
    cache.learn(example(NEW_PHRASING, ITS_CALL))
    assert cache.stale
    before = cache.guesses(NEW_PHRASING, None, {})
    first, second = (train_further(cache.judge, cache.examples, SPECS, cache.read) for _ in range(2))
    assert cache.guesses(NEW_PHRASING, None, {}) == before
    assert all(
        (first.network.weights[name] == weights).all() for name, weights in second.network.weights.items()
    )
    cache.judge = first
    assert not cache.stale


@settings(max_examples=150)
@given(
    st.text(max_size=80)
    | st.lists(st.sampled_from(["put", "tea", "and", "at 5", "'", "shelf", ","])).map(" ".join)
)
@also("put " + "tea and " * 30 + "jam on the top shelf")
@also("x" * 100_000)
@also("\ud800 ...")
def test_no_text_fails_or_is_slow(unchanging, text):
    started = time.process_time()
    unchanging.lookup(text, None, {"shelf": {"top"}})
    unchanging.guesses(text, None, {})
    unchanging.shortlist(text, None, {}, 3)
    assert time.process_time() - started < 1
