"""A cache with a small judge, trained here and now, with no embedding model."""

from functools import cache, partial

from dispatcher.cache.align import aligned
from dispatcher.cache.cache import Cache
from dispatcher.cache.example import Example, Verdict
from dispatcher.cache.index import Index
from dispatcher.cache.judge.sentence import read_sentence
from dispatcher.cache.judge.training import train_on_phrases
from dispatcher.cache.markup import parse_phrases, sample_values
from dispatcher.sdk.schema import ActionSpec
from tests.support import actions

SPECS = actions.SPECS | {"house.chat": ActionSpec("house.chat", fallback=True)}


def section(action, *patterns):
    """Each expansion on a line of its own, since the judge's trials are by line."""
    lines = [
        pattern.replace("*", word)
        for words, pattern in (p.split(": ", 1) for p in patterns)
        for word in words.split("|")
    ]
    return "\n".join([f"[{action}]", *lines, ""])


VERBS = "put|place|stack|store|stock|keep|lay|pile|please put|now stack|can you store|could you place"
SHOW = "show|open|list|inspect|read out|display|describe|please show|can you open|let me see|go through"
NUDGE = "nudge me|remind me|prod me|ping me|tell me|please nudge me|can you remind me|could you ping me"
BOIL = "boil|run|heat|start|switch on|please boil|can you run|could you start|fire up"
PHRASES = (
    "<items> = tea | jam | rye bread | flour | oats | olive oil | salt | beans | honey | brown rice | figs\n"
    "<shelf> = top | bottom | spice | pantry | cellar | corner | middle | garage\n"
    "<text> = call Ana | feed the cat | pay the rent | water the ferns | lock the shed | buy stamps\n"
    "<when> = at 5 | tomorrow | on Friday | tonight | in an hour | at noon\n"
    "<duration> = 5 minutes | an hour | 30 seconds | ten minutes\n"
    + section(
        "stock",
        f"{VERBS}: * [tea](items) on the [top](shelf) shelf",
        f"{VERBS}: * [jam](items) and [oats](items) onto my [pantry](shelf) shelf",
        f"{VERBS}: on the [spice](shelf) shelf * [salt](items)",
        f"{VERBS}: * [flour](items) on a shelf",
    )
    + section(
        "show",
        f"{SHOW}: * the [top](shelf) shelf",
        f"{SHOW}: * what is on my [cellar](shelf) shelf",
        f"{SHOW}: * the contents of the [corner](shelf) shelf",
    )
    + section(
        "nudge",
        f"{NUDGE}: * to [call Ana](text) [at 5](when)",
        f"{NUDGE}: * [tomorrow](when) to [feed the cat](text)",
        f"{NUDGE}: * to [pay the rent](text)",
        f"{NUDGE}: [tomorrow](when) * [at 5](when) to [buy stamps](text)",
    )
    + section(
        "boil",
        f"{BOIL}: * the kettle for [5 minutes](duration)",
        f"{BOIL}: * some water for [an hour](duration)",
        f"{BOIL}: for [ten minutes](duration) * the kettle",
    )
    + section(
        "heat",
        "turn|crank|push|bring|move|put|please turn: * the heating up {direction=up}",
        "turn|crank|push|bring|move|put|please turn: * the heating down {direction=down}",
        "turn|crank|push|bring|move|put|please turn: * the radiator down by [3](amount) {direction=down}",
    )
    + section(
        "chat",
        "Peru|the moon|a quasar|jazz|chess|love|an atom|the Nile|gravity|a sonnet: what is *",
        "Peru|the moon|a quasar|jazz|chess|love|an atom|the Nile|gravity|a sonnet: tell me about *",
        "swim|knit|sing|relax|get rich|learn Greek|make soup|find Mars: how do I *",
    )
)
EXAMPLES = parse_phrases("house", PHRASES, SPECS)
SAMPLES = {"house": sample_values(PHRASES)}


@cache
def small_judge():
    return train_on_phrases(EXAMPLES, SAMPLES, SPECS, cache(partial(read_sentence, encoder=None)))


def small_cache(judged=True):
    index = Index(SPECS)
    for example in EXAMPLES:
        index.add(example)
    made = Cache(SPECS, index)
    made.judge = small_judge() if judged else None
    return made


def example(request, *calls, verdict=Verdict.ACCEPTED):
    return aligned(Example(request, calls, verdict), SPECS)
