"""What a language model adds to an example: other ways to say its parts."""

from pydantic import JsonValue

from dispatcher.sdk.results import Frozen


class SubPhrase(Frozen):
    """Words of the request that are not a copied value."""

    text: str
    synonyms: tuple[str, ...] = ()
    optional: bool = False


class Alternative(Frozen):
    """With `words` in place of `text`, the parameter would be `value`."""

    parameter: str
    text: str
    words: str
    value: JsonValue
    call: int = 0


class Explanation(Frozen):
    explainer: str
    phrases: tuple[SubPhrase, ...] = ()
    alternatives: tuple[Alternative, ...] = ()
