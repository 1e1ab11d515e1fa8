"""The template language: `{{$name}}` reads a value, and `{{name}}` calls a function."""

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files

from dispatcher.sdk.memory import Value
from dispatcher.sdk.untrusted import Untrusted, shown

_PLACEHOLDER = re.compile(r"\{\{ *(\$?\w+(?:\.\w+)?) *\}\}")


def placeholders(template: str) -> list[str]:
    return _PLACEHOLDER.findall(template)


def fill(template: str, values: Iterable[Value]) -> Value:
    """One value for each placeholder, in one pass, so that inserted text is never expanded again."""
    given = list(values)
    texts = map(shown, given)
    text = _PLACEHOLDER.sub(lambda _: next(texts), template)
    return Untrusted(text) if any(isinstance(value, Untrusted) for value in given) else text


@cache
def built_in(name: str) -> str:
    return (files("resources") / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()


def render(prompt: str, /, **values: str) -> str:
    """Fill one of Rote's own prompts, for a call that may produce actions: outside text is refused."""
    template = built_in(prompt)
    return str(fill(template, (values[name[1:]] for name in placeholders(template))))
