"""Arithmetic in code, since a language model only guesses at it."""

import ast
import operator
import re
from collections.abc import Callable
from decimal import Decimal, DecimalException

from dispatcher.sdk import Problem, parse_number

_LEAD = (
    r"(?:(?:please|hey|so|can you|could you|tell me|what is|what's|whats|what’s|how much is|how do i"
    r"|calculate|compute|work out|the)\s+)*"
)
_SIGNS = {
    r"plus|added to": "+",
    r"minus|less|take away|−": "-",
    r"times|multiplied by|×|(?<=[\d)\s])x(?=[\d(\s])": "*",
    r"divided by|over|÷": "/",
    r"to the power of|\^": "**",
    r"squared": "**2",
    r"cubed": "**3",
    r"square root of|sqrt|√": "~",
    r"of": "*",
    r"modulo|mod": "%",
}
_VERBS = {
    r"(?:add|sum of) (.+) (?:and|to) (.+)": r"\1 + \2",
    r"subtract (.+) from (.+)": r"\2 - (\1)",
    r"(?:multiply|product of) (.+) (?:by|and) (.+)": r"(\1) * (\2)",
    r"divide (.+) by (.+)": r"(\1) / (\2)",
}
_OPERATORS: dict[type[ast.AST], Callable[..., Decimal]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: operator.pow,
    ast.Mod: lambda left, right: (left % right + right) % right,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: Decimal.sqrt,
}
_SCALES = {"thousand": 10**3, "million": 10**6, "billion": 10**9}
_SIGN = "|".join((r"[-+*/%]|per ?cent|(?:thousand|million|billion)(?=.*\d)", *_SIGNS))
_PERCENT = r"([\d.]+) ?(?:%|percent|per cent)"
MAX_LENGTH = 200

PATTERN = (
    rf"(?=.{{3,{MAX_LENGTH}}}$)(?!\d+(?:[-/]\d+){{2}}$){_LEAD}(?=.*\d.*(?:{_SIGN})|.*(?:root|sqrt|√))"
    rf"(?:[\d\s.,()]|{_SIGN})+[?=\s]*"
)
"""What is plainly a sum, and so needs no translating."""


def calculate(request: str) -> str | None:
    """The value of the sum that the request asks for, or None if it is not one."""
    if len(request) > MAX_LENGTH:
        return None
    text = re.sub(rf"^{_LEAD}|(?:\s+please)?[?=.!\s]*$", "", request.lower())
    for pattern, replacement in _VERBS.items():
        text = re.sub(f"^{pattern}$", replacement, text)
    text = re.sub(r"(?<=\d),(?=\d{3}\b)", "", text)
    for word, scale in _SCALES.items():
        text = re.sub(rf"([\d.]+) {word}\b", rf"(\1*{scale})", text)
    text = re.sub(rf"{_PERCENT} of ([\d.]+)", r"(\1/100*\2)", text)
    text = re.sub(rf"^([\d.]+) ?(\+|-|plus|minus) ?{_PERCENT}$", r"\1*(1 \2 \3/100)", text)
    text = re.sub(rf"{_PERCENT}(?= of|$)", r"(\1/100)", text)
    for pattern, sign in _SIGNS.items():
        text = re.sub(rf"(?<![a-z])(?:{pattern})(?![a-z])", f" {sign} ", text)
    text = re.sub(r"(?<![\d.])0+(?=\d)", "", text)
    try:
        text = re.sub(r"[a-z]+(?:[ -][a-z]+)*", lambda words: str(parse_number(words[0])), text).strip()
        tree = ast.parse(text, mode="eval").body
        return None if isinstance(tree, ast.Constant) else _written(_value(tree, text))
    except (ValueError, SyntaxError):
        return None
    except ZeroDivisionError:
        raise Problem("Nothing can be divided by zero.") from None
    except DecimalException:
        raise Problem("That has no value that I can write down.") from None


def _value(node: ast.AST, text: str) -> Decimal:
    match node:
        case ast.Constant(int() | float()):
            return Decimal(ast.get_source_segment(text, node) or "")
        case ast.BinOp(left, sign, right) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(left, text), _value(right, text))
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)](_value(operand, text))
    raise ValueError("not arithmetic")


def _written(value: Decimal) -> str:
    if not value.is_finite():
        raise ZeroDivisionError
    if value and not -7 < value.adjusted() < 28:
        return f"{value.normalize():.12g}"
    places = max(10 - max(value.adjusted(), 0), 4) - min(value.adjusted(), 0)
    return f"{value:,.{places}f}".rstrip("0").rstrip(".")
