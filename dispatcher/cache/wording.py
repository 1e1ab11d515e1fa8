"""The little English that constructions know: which words may be left out, and which change a meaning."""

from collections.abc import Sequence

from dispatcher.cache.tokens import words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _phrases(text: str) -> frozenset[tuple[str, ...]]:
    return frozenset(tuple(phrase.split()) for phrase in text.split(","))


ARTICLES = _set("a an the my our some")
FILLERS = _set("please pls plz kindly just um uh umm er")
JOINERS = _set("and plus & then also")
NEGATIONS = _set(
    "no not never dont doesnt didnt cant cannot wont shouldnt isnt nothing none neither nor "
    "except excluding but without unless instead"
)
CONNECTIVES = JOINERS | _set(
    "at on in into onto to from off by with for about after before until till during "
    "or if when whenever while because so than"
)
POINTERS = _set(
    "i me you your he him she her it its we us they them this that these those there here "
    "all every each any another other everything anything something everyone "
    "what whats which who whos where why how"
)
ADVERBS = _set(
    "quietly softly gently loudly louder quieter softer slowly slower quickly faster randomly repeatedly "
    "backwards immediately asap now later soon afterwards again twice too only"
)
"""After a name, they say how or when to act, and are no part of it."""
_VERBS = _set("is are am was were be do does did have has can could will would should 's")
FUNCTION_WORDS = ARTICLES | FILLERS | NEGATIONS | CONNECTIVES | POINTERS | _VERBS | {"of"}

_OPENERS = _phrases(
    "hey, hi, hello, ok, okay, alright, oh, ah, well, rote, can you, could you, would you, will you, can u,"
    "go ahead and, i want you to, i need you to, id like you to, i would like you to"
) | {(word,) for word in FILLERS}
_PLEASE = _phrases("please, pls, plz")
_CLOSERS = _PLEASE | _phrases("thanks, thank you, thx, for me, rote, will you, would you, if you can")
_LONGEST_COURTESY = max(map(len, _OPENERS | _CLOSERS))

_SPELLED_OUT = {
    "'s": "is",
    "an": "a",
    "whats": "what is",
    "whens": "when is",
    "wheres": "where is",
    "whos": "who is",
    "hows": "how is",
    "im": "i am",
    "ive": "i have",
    "id": "i would",
    "dont": "do not",
    "u": "you",
    "&": "and",
}


def symbols(said: Sequence[str]) -> list[str]:
    """Each word as constructions spell it, or "" for one that may be left out."""
    spelled = [_SPELLED_OUT.get(word, word) for word in said]
    for position, word in enumerate(said):
        if word in FILLERS or (word in ARTICLES and _is_plain_article(spelled, position)):
            spelled[position] = ""
    return spelled


def _is_plain_article(spelled: Sequence[str], position: int) -> bool:
    """Not so in "vitamin A to go", nor in "what is a timer", which asks something else than "my timer"."""
    if position + 1 == len(spelled) or spelled[position + 1] in CONNECTIVES:
        return False
    return not (spelled[position] == "a" and position and spelled[position - 1].split()[-1:] == ["is"])


def spelling(phrase: str) -> str:
    """A phrase's symbols, as they would be inside a sentence."""
    return " ".join(filter(None, symbols([*(token.text for token in words(phrase)), ""])))


def after_openers(said: Sequence[str]) -> int:
    """Where the request proper starts, after "hey, could you please"."""
    start = 0
    while size := next((n for n in range(_LONGEST_COURTESY, 0, -1) if _opens(said, start, n)), 0):
        start += size
    return start


def _opens(said: Sequence[str], start: int, size: int) -> bool:
    return start + size < len(said) and tuple(said[start : start + size]) in _OPENERS


def before_closers(said: Sequence[str], *, only_please: bool = False) -> int:
    """Where the request proper ends, before "for me, thanks"."""
    closers, end = _PLEASE if only_please else _CLOSERS, len(said)
    while size := next(
        (n for n in range(1, min(end, _LONGEST_COURTESY)) if tuple(said[end - n : end]) in closers), 0
    ):
        end -= size
    return end
