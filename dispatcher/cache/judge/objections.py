"""Words that an answer would ignore or swallow, and that make it doubtful however likely it seems."""

from collections.abc import Mapping
from itertools import pairwise

from dispatcher.cache.judge.answers import LINKS
from dispatcher.cache.judge.memory import Memory
from dispatcher.cache.judge.sentence import Sentence
from dispatcher.cache.tokens import PUNCTUATION
from dispatcher.cache.values import Specs, declared
from dispatcher.cache.wording import CONNECTIVES, FUNCTION_WORDS, NEGATIONS
from dispatcher.sdk.schema import Kind


def objection(sentence: Sentence, action: str, slots: Mapping[int, str], memory: Memory, specs: Specs) -> str:
    """`slots` names the slot of each token that is in one. What examples do is fine: "don't forget"."""
    wording = memory.wording.get(action, ())
    timed = {at for time in sentence.times for at in time}
    qualifying = False
    for at, (word, following) in enumerate(pairwise([*sentence.words, ""])):
        is_time = at in timed and word not in LINKS and word not in PUNCTUATION
        if at in slots:
            qualifying, parameter = False, declared(specs, action, slots[at])
            is_text = parameter is not None and parameter.kind in (Kind.TEXT, Kind.TEXTS)
            if is_text and is_time and word.isalpha() and word not in memory.values.get(slots[at], ()):
                return "swallows a time"
        elif word in NEGATIONS and f"{word} {following}" not in wording:
            return "drops a negation"
        elif is_time and word not in wording:
            return "drops a time"
        elif word in FUNCTION_WORDS:
            qualifying = qualifying or (word in CONNECTIVES and at > 0)
        elif qualifying and word.isalpha() and word not in wording:
            return "drops a qualifier"
        else:
            qualifying = False
    return ""
