"""Actions as Python functions: what a planner reads, and what its script is type-checked against."""

import keyword
import re
from collections.abc import Iterable

from dispatcher.sdk.schema import ActionSpec, Kind, Parameter

_SHARED = '''\
class Text:
    """Opaque. Print it, digest it, pass it to an action, or put it in an f-string."""
class Thing(TypedDict):
    kind: str
    handle: str  # Pass it where an action takes a title, name or sender, to mean just this thing.
    label: Text
class Result(TypedDict):
    text: Text  # All that the user was shown.
    brief: str
    times: list[tuple[datetime, datetime]]  # The start and end of each event or free slot.
    things: list[Thing]
Words = str | Text
When = str | date | datetime | tuple[datetime, datetime]  # A str is words: "tomorrow at 3pm".
def digest(instruction: str, text: Words) -> Text: """Have a language model work on a text."""
'''
_TYPES = {
    Kind.TEXT: "Words",
    Kind.TEXTS: "Sequence[Words]",
    Kind.NUMBER: "float | str",
    Kind.FLAG: "bool",
    Kind.WHEN: "When",
    Kind.DURATION: "str | timedelta",
    Kind.NESTED: "Any",
}
TIME_IMPORTS = "from datetime import date, datetime, timedelta"
IMPORTS = f"{TIME_IMPORTS}\nfrom typing import Any, Literal, Sequence, TypedDict\n"


def function_name(action: str) -> str:
    return re.sub(r"\W|^(?=\d)", "_", action, flags=re.ASCII)


def is_name(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


def _parameter(parameter: Parameter) -> str:
    kind = f"Literal{list(parameter.choices)}" if parameter.choices else _TYPES[parameter.kind]
    return f"{parameter.name}: {kind}{'' if parameter.required else ' = ...'}"


def _function(spec: ActionSpec) -> str:
    given = [parameter for parameter in spec.visible if is_name(parameter.name)]
    parameters = ", ".join(["*", *map(_parameter, given)]) if given else ""
    notes = [spec.description, *(f"{p.name}: {p.description}" for p in given if p.description)]
    return f"def {function_name(spec.name)}({parameters}) -> Result: {' '.join(notes)[:300]!r}"


def stubs(specs: Iterable[ActionSpec], inputs: Iterable[str] = ()) -> str:
    return _SHARED + "\n".join([*map(_function, specs), *(f"{name}: str" for name in inputs)])
