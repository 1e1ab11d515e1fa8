"""Matching constructions, beside hassil on the same templates and requests."""

import random
import statistics
import time
from itertools import product

from hassil import Intents, recognize

from dispatcher.cache.example import Example, Span, Verdict
from dispatcher.cache.index import Index
from dispatcher.sdk import Call
from dispatcher.sdk.schema import ActionSpec, Kind, Parameter

SIZES = (10_000, 100_000)
REQUESTS = 2000
REQUESTS_FOR_HASSIL = 60
ACTIONS = 200
SYLLABLES = ["ba", "ko", "ru", "zi", "fe", "lu", "ga", "vo", "ni", "pe", "xa", "du"]
WORDS = ["".join(parts) for parts in product(SYLLABLES, repeat=3)]
VERBS, NOUNS, VALUES = WORDS[:150], WORDS[150:900], WORDS[900:]
LINKS = ["to", "on", "from", "with", "in"]
SHAPES = ["V {first} L {second} N", "V N {first}", "V N L {first}", "V {first} N", "V N N", "{first} V L N"]
PARAMETERS = {name: Parameter(name, Kind.TEXT) for name in ("first", "second")}
SPECS = {f"agent.action{n}": ActionSpec(f"agent.action{n}", parameters=PARAMETERS) for n in range(ACTIONS)}


def templates(count, chance):
    made = {}
    pools = {"V": VERBS, "N": NOUNS, "L": LINKS}
    while len(made) < count:
        parts = (chance.choice(pools[p]) if p in pools else p for p in chance.choice(SHAPES).split())
        made.setdefault(" ".join(parts), f"agent.action{chance.randrange(ACTIONS)}")
    return list(made.items())


def example(template, action, chance):
    request, values, spans = "", {}, []
    for part in template.split():
        if part.startswith("{"):
            name = part.strip("{}")
            part = values[name] = " ".join(chance.sample(VALUES, chance.randint(1, 3)))
            spans.append(Span(name, len(request), len(request) + len(part)))
        request += part + " "
    return Example(request.strip(), (Call(action=action, parameters=values),), Verdict.PHRASE, tuple(spans))


def requests(made, chance):
    """Half fit a template, with new values. The others have a word in front that fits only a leading slot."""
    examples = [example(*chance.choice(made), chance) for _ in range(REQUESTS)]
    return [
        (f"quux {e.request}", None) if n % 2 else (e.request, e.calls[0].action)
        for n, e in enumerate(examples)
    ]


def rote_matcher(made, chance):
    index = Index(SPECS)
    for template, action in made:
        index.add(example(template, action, chance))
    return lambda request: next((found.calls[0].action for found in index.match(request)), None)


def hassil_matcher(made):
    sentences = {}
    for template, action in made:
        sentences.setdefault(action, []).append(template)
    intents = Intents.from_dict(
        {
            "language": "en",
            "intents": {action: {"data": [{"sentences": own}]} for action, own in sentences.items()},
            "lists": {name: {"wildcard": True} for name in PARAMETERS},
        }
    )
    recognize("quux", intents)  # It parses and compiles its templates on first use.
    return lambda request: (found := recognize(request, intents)) and found.intent.name


def measure(name, size, match, asked):
    times, right = [], 0
    for request, action in asked:
        started = time.perf_counter()
        found = match(request)
        times.append((time.perf_counter() - started) * 1000)
        right += bool(action) and found == action
    median, p99 = statistics.median(times), sorted(times)[len(times) * 99 // 100]
    share = right / sum(bool(action) for _, action in asked)
    print(f"{name:8}{size:>10,}{median:>11.3f}{statistics.mean(times):>10.3f}{p99:>10.3f}{share:>8.0%}")
    return median


def main():
    print(f"{'':8}{'templates':>10}{'median ms':>11}{'mean ms':>10}{'p99 ms':>10}{'right':>8}")
    chance, ours = random.Random(0), []
    for size in SIZES:
        made = templates(size, chance)
        asked = requests(made, chance)
        ours.append(measure("rote", size, rote_matcher(made, chance), asked))
        if size == SIZES[0]:
            theirs = measure("hassil", size, hassil_matcher(made), asked[:REQUESTS_FOR_HASSIL])
    print(f"{theirs / ours[0]:,.0f}x faster than hassil; {ours[1] / ours[0]:.2f}x the time at {SIZES[1]:,}")


if __name__ == "__main__":
    main()
