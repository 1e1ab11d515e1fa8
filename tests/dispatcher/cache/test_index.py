import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dispatcher.cache.example import Example, Verdict
from dispatcher.cache.explanation import Alternative, Explanation, SubPhrase
from dispatcher.cache.index import Index
from dispatcher.cache.markup import parse_phrases
from dispatcher.cache.recall import Recall
from dispatcher.sdk import Call
from tests.support.actions import SPECS, call

NAMES = {"shelf": {"top", "cellar", "the attic"}}
STOCK = ("put tea on the top shelf", call("stock", items=["tea"], shelf="top"))
NUDGE = ("nudge me to stretch", call("nudge", text="stretch"))
BOIL = ("boil for 2 minutes", call("boil", duration="2 minutes"))


def taught(*lessons):
    index = Index(SPECS)
    for request, *calls in lessons:
        index.add(Example(request, tuple(calls)))
    return index


def answer(index, request):
    found = index.match(request, None, NAMES)
    return list(found[0].calls) if found and not found[0].doubt else None


@pytest.mark.parametrize(
    ("lesson", "request_", "expected"),
    [
        (STOCK, "Put Rye Bread on the low shelf.", call("stock", items=["Rye Bread"], shelf="low")),
        (
            STOCK,
            "hey, could you please put jam on my low shelf for me",
            call("stock", items=["jam"], shelf="low"),
        ),
        (
            STOCK,
            "put jam, figs and some oats on low shelf",
            call("stock", items=["jam", "figs", "some oats"], shelf="low"),
        ),
        (
            STOCK,
            'put "mac and cheese" on the top shelf',
            call("stock", items=["mac and cheese"], shelf="top"),
        ),
        (STOCK, "put vitamin A on the attic shelf", call("stock", items=["vitamin A"], shelf="the attic")),
        (STOCK, "put jam (plum) on the top shelf", call("stock", items=["jam (plum)"], shelf="top")),
        (NUDGE, "nudge me to feed Miso, thanks", call("nudge", text="feed Miso")),
        (NUDGE, "nudge me to feed Miso please", call("nudge", text="feed Miso")),
        (
            STOCK,
            "put The Other Half on my New Year shelf",
            call("stock", items=["The Other Half"], shelf="New Year"),
        ),
        (BOIL, "boil for half an hour", call("boil", duration="half an hour")),
        (
            ("what's on my top shelf", call("show", shelf="top")),
            "what is on the low shelf",
            call("show", shelf="low"),
        ),
        (
            ("what is on the top", call("show", shelf="top")),
            "what is on the cellar",
            call("show", shelf="cellar"),
        ),
        (
            ("cool it by 10", call("heat", direction="down", amount=10)),
            "cool it by six",
            call("heat", direction="down", amount=6),
        ),
        (("lower it by 10", call("heat", amount=-10)), "lower it by 3", call("heat", amount=-3)),
        (("crank it up", call("heat", direction="up")), "crank it down", call("heat", direction="down")),
        (("flip the heating on", call("heat", on=True)), "flip the heating off", call("heat", on=False)),
        (
            ("tomorrow nudge me at 5 to run", call("nudge", text="run", when="tomorrow at 5")),
            "next friday nudge me at 7:30pm to swim",
            call("nudge", text="swim", when="next friday at 7:30pm"),
        ),
        (
            ("nudge me to run at 5pm", call("nudge", text="run", when="5pm")),
            "nudge me to buy figs tomorrow at noon",
            call("nudge", text="buy figs", when="tomorrow at noon"),
        ),
        (
            ("book 2 nights in Oslo", call("travel", stops=[{"city": "Oslo", "nights": 2}])),
            "book five nights in La Paz",
            call("travel", stops=[{"city": "La Paz", "nights": 5}]),
        ),
    ],
)
def test_one_example_teaches_its_phrasing(lesson, request_, expected):
    assert answer(taught(lesson), request_) == [expected]


@pytest.mark.parametrize(
    ("lesson", "request_"),
    [
        (STOCK, "don't put jam on the top shelf"),
        (STOCK, "put everything except jam on the top shelf"),
        (STOCK, "put jam not tea on the top shelf"),
        (STOCK, "put cellar on the tea shelf"),
        (STOCK, "put jam on the top shelf on friday"),
        (STOCK, "put jam tomorrow on the top shelf"),
        (STOCK, "put jam on the top shelf and figs on the low shelf"),
        (NUDGE, "nudge me to swim on friday"),
        (NUDGE, "nudge me to tell Ana thank you"),
        (BOIL, "boil for Ana"),
        (("crank it up", call("heat", direction="up")), "crank it sideways"),
        (("open top", call("show", shelf="top")), "open cellar when I get home"),
        (("open top", call("show", shelf="top")), "open cellar slowly"),
        (("what is on the top", call("show", shelf="top")), "what is on the moon"),
        (("what is my top shelf", call("show", shelf="top")), "what is a continental shelf"),
        (("tea is needed", call("stock", items=["tea"])), "no jam is needed"),
    ],
)
def test_near_misses_abstain(lesson, request_):
    assert answer(taught(lesson), request_) is None


@pytest.mark.parametrize("request_", ["tea", "please, the tea", "can you tea"])
def test_no_rule_is_made_without_a_literal_anchor(request_):
    assert not taught((request_, call("stock", items=["tea"]))).records


def test_one_rule_can_give_several_actions_that_share_a_value():
    def both(item, shelf):
        return [call("stock", items=[item], shelf=shelf), call("show", shelf=shelf)]

    index = taught(("stash tea, then show the top shelf", *both("tea", "top")))
    assert answer(index, "stash figs then show the low shelf") == both("figs", "low")


def test_several_rules_answer_several_requests_in_one():
    index = taught(STOCK, BOIL, NUDGE)
    assert answer(index, f"{STOCK[0]} and then {BOIL[0]}") == [STOCK[1], BOIL[1]]
    assert answer(index, f"{NUDGE[0]} and {BOIL[0]}") is None
    request = f"{BOIL[0]} then {STOCK[0]} and nudge me to swim"
    assert answer(index, request) == [BOIL[1], STOCK[1], call("nudge", text="swim")]
    spans = [(span.call, request[span.start : span.end]) for span in index.match(request)[0].spans]
    assert spans == [(0, "2 minutes"), (1, "tea"), (1, "top"), (2, "swim")]


def test_roles_that_share_their_values_are_not_taken_for_swapped():
    def trip(start, end):
        return f"ride from {start} to {end}", Call(action="ride", parameters={"start": start, "end": end})

    request, expected = trip("lima", "oslo")
    assert answer(taught(trip("oslo", "bern")), request) is None
    assert answer(taught(trip("oslo", "bern"), trip("bern", "riga")), request) == [expected]


@given(st.lists(st.text("a1.%2E", min_size=1, max_size=4), min_size=2, max_size=2))
def test_any_keys_keep_their_shape(keys):
    def tag(place):
        return Call(action="tag", parameters={keys[0]: {keys[1]: place}})

    assert answer(taught(("label oslo", tag("oslo"))), "label lima") == [tag("lima")]


def test_merged_sets_cover_new_combinations_until_a_source_goes():
    index = taught(STOCK, ("stash tea on the top shelf", STOCK[1]), ("put tea onto the top shelf", STOCK[1]))
    request = "stash figs onto the low shelf"
    assert answer(index, request) == [call("stock", items=["figs"], shelf="low")]
    index.merge = False
    assert answer(index, request) is None
    index.merge = True
    index.deletions.add(index.match("stash tea on the top shelf")[0].construction)
    assert answer(index, request) is None


def test_without_wildcards_only_known_values_match():
    index = taught(STOCK)
    index.wildcard = False
    assert answer(index, "put tea on the cellar shelf") == [call("stock", items=["tea"], shelf="cellar")]
    assert answer(index, "put tea on the low shelf") is None


def test_an_action_that_is_not_allowed_does_not_match():
    assert not taught(STOCK).match(STOCK[0], {"house.show"})


def test_rival_rules_abstain_unless_a_known_name_decides():
    index = Index(SPECS)
    for phrase in parse_phrases("house", "[show]\nfetch [top](shelf)\n[stock]\nfetch [tea](items)", SPECS):
        index.add(phrase)
    assert answer(index, "fetch figs") is None
    assert answer(index, "fetch cellar") == [call("show", shelf="cellar")]


def test_the_newest_correction_wins():
    wrong, right = ("fetch tea", call("show", shelf="tea")), ("fetch tea", call("stock", items=["tea"]))
    assert answer(taught(wrong, right), "fetch figs") == [call("stock", items=["figs"])]
    assert answer(taught(wrong, right, wrong), "fetch figs") == [call("show", shelf="figs")]


def test_disowning_discredits_a_rule_only_if_it_has_little_support():
    index = taught(NUDGE)
    index.add(Example("nudge me to tears", (call("nudge", text="tears"),), Verdict.DISOWNED))
    assert answer(index, "nudge me to swim") is None
    index.add(Example("nudge me to run", (call("nudge", text="run"),)))
    assert answer(index, "nudge me to swim") == [call("nudge", text="swim")]


def test_an_explanation_adds_synonyms_optional_parts_and_other_values():
    explanation = Explanation(
        explainer="v5",
        phrases=(
            SubPhrase(text="cool", synonyms=("chill",)),
            SubPhrase(text="a bit", synonyms=("slightly",), optional=True),
        ),
        alternatives=(Alternative(parameter="direction", text="cool", words="warm", value="up"),),
    )
    index = Index(SPECS)
    index.add(Example("cool the house a bit", (call("heat", direction="down"),), explanation=explanation))
    assert answer(index, "chill the house") == [call("heat", direction="down")]
    assert answer(index, "warm the house slightly") == [call("heat", direction="up")]
    assert answer(index, "chill the house slightly") == [call("heat", direction="down")]


WORD = st.text("bcdfgkpvxzé", min_size=5, max_size=8)


@given(st.lists(WORD, min_size=7, max_size=7, unique=True))
def test_any_phrasing_gives_its_own_example_and_takes_other_values(said):
    verb, link, *values = said
    index = taught(
        (f"{verb} {values[0]} {link} {values[1]}", call("stock", items=values[:1], shelf=values[1]))
    )
    for items, shelf in ((values[:1], values[1]), (values[2:4], values[4])):
        assert answer(index, f"{verb} {' and '.join(items)} {link} {shelf}") == [
            call("stock", items=items, shelf=shelf)
        ]


@given(st.lists(st.tuples(st.sampled_from(["go", "Go!", "stop", "?"]), st.integers(0, 2), st.booleans())))
def test_the_newest_verdict_on_a_request_stands(history):
    recall = Recall()
    for request, amount, disowned in history:
        calls = (call("heat", amount=amount),)
        recall.add(example := Example(request, calls, Verdict.DISOWNED if disowned else Verdict.ACCEPTED))
        assert recall.refuses(request, calls) == disowned
        known = recall.get(request)
        assert (known is None or known.calls != calls) if disowned else known is example


@pytest.fixture(scope="module")
def treacherous():
    """Rules whose slots could divide a request in very many ways."""
    index = taught(STOCK, NUDGE, BOIL)
    stops = " ".join(f"[x{n}](stops.{n}.city)" for n in range(8))
    phrases = f"[travel]\ngo {stops} go\n{stops} go\n[nudge]\n[noon](when) [x](text) [today](when) go"
    for phrase in parse_phrases("house", phrases + "\ngo [x](text) [noon](when) [today](when) go", SPECS):
        index.add(phrase)
    return index


PIECES = st.sampled_from(
    ["go", "put", "on", "the", "and", "shelf", "5", "monday", "at", "to", "please", '"', "("]
)


@given(st.lists(PIECES | st.text(max_size=5), min_size=1, max_size=6), st.integers(1, 120))
def test_no_request_makes_matching_slow(treacherous, pieces, times):
    started = time.thread_time()
    treacherous.match(" ".join(["go", *pieces * times, "go"]), None, NAMES)
    treacherous.match(" and ".join([BOIL[0]] * min(times, 20) + pieces), None, NAMES)
    assert time.thread_time() - started < 0.5
