"""Prompt templates: files in `resources/prompts`, in which `{{$name}}` stands for a value."""

import re
from functools import cache
from importlib.resources import files

_PLACEHOLDER = re.compile(r"\{\{\$(\w+)\}\}")


@cache
def _template(name: str) -> str:
    return (files("resources") / "prompts" / f"{name}.md").read_text(encoding="utf-8").strip()


def render(prompt: str, /, **values: str) -> str:
    """Fill a template in one pass, so that inserted text is never expanded again."""
    return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), _template(prompt))
