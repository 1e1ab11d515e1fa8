from random import Random

import pytest

from dispatcher.cache.replay import replay
from dispatcher.sdk import Problem

THINGS = ["ferns", "roses", "mint", "lawn", "apple tree", "tulips", "hedge", "pond", "moss", "vines"]


def corpus(count):
    random = Random(0)
    for _ in range(count):
        first, second = random.sample(THINGS, 2)
        number, wrap = random.randrange(2, 90), random.choice(["{}", "please {}", "{} now", "go on and {}"])
        request, action, parameters = random.choice(
            [
                (f"water the {first} for {number} pails", "water", {"plant": first, "pails": number}),
                (f"prune the {first} and the {second}", "prune", {"plants": [first, second]}),
                (f"prune the {first}", "prune", {"plants": [first]}),
                (f"drain {number} pails", "water", {"pails": -number}),
                (f"shade the {first}", "cover", {"plant": first, "on": True, "with": "net"}),
                (f"who discovered {first} in {number}", None, {}),
            ]
        )
        yield {"request": wrap.format(request), "action": action, "parameters": parameters}


def answers(rows):
    return [(answer["action"], answer["parameters"]) for answer in replay(rows)]


def test_spans_lists_numbers_flags_and_constants_are_learned():
    rows = list(corpus(200))
    given = answers(rows)
    assert given[0] == (None, {})
    assert given[-50:] == [(row["action"], row["parameters"]) for row in rows[-50:]]


def test_a_row_is_answered_before_it_is_learned_and_a_replay_repeats():
    rows = list(corpus(40))
    relabelled = [*rows[:-1], {**rows[-1], "action": "other", "parameters": {}}]
    assert answers(relabelled) == answers(rows)


def test_the_second_row_of_a_phrasing_is_answered():
    rows = [
        {"request": f"mulch the {t} bed", "action": "mulch", "parameters": {"bed": t}} for t in THINGS[:5]
    ]
    assert answers(rows)[1:] == [("mulch", {"bed": thing}) for thing in THINGS[1:5]]


def test_odd_rows_are_answered_and_a_malformed_one_is_named():
    odd = [{"request": "", "action": None}, {"request": "?" * 900, "action": "a", "parameters": {"x": [{}]}}]
    assert len(answers(odd * 2)) == 4
    with pytest.raises(Problem, match=r"Row 3 .*request"):
        answers([*odd, {"action": "a"}])
