"""Reads a column of a user's file as the kind of value that it should hold."""

import re
from collections.abc import Callable, Sequence
from datetime import date, datetime
from typing import Literal

Kind = Literal["text", "code", "whole", "decimal", "day"]
Value = str | int | float | date | None
Reader = Callable[[str], Value]
"""Raises `ValueError`, whose message says what the cell should be."""

_BLANK = {"", "-", "–", "—", "n/a", "na", "#n/a", "null", "none", "nan", "unknown"}
_WHOLE = re.compile(r"([-+]?(?:\d{1,9}|\d{1,3}(?:[,.'\s]\d{3}){1,2}))(?:[.,]0{1,2})?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:[ T].*)?")
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?: .*)?")
_WRITE_A_DAY = "a date. Write it as 2024/03/25"


def reader(kind: Kind, column: Sequence[str]) -> Reader:
    """The whole column decides whether 03/04/2024 is in March or April."""
    if kind == "text":
        return lambda cell: cell.replace("\r\n", "\n")
    readers: dict[Kind, Reader] = {"code": _code, "whole": _whole, "decimal": _decimal}
    read = readers.get(kind) or _days(column)
    return lambda cell: None if cell.casefold() in _BLANK else read(cell)


def _code(cell: str) -> str | None:
    """Goodreads writes ="0123", so that a spreadsheet keeps the zero."""
    return re.sub(r"""[-="'\s]|\.0$""", "", cell).upper() or None


def _whole(cell: str) -> int:
    if not (found := _WHOLE.fullmatch(cell.lstrip("'").replace("−", "-"))):
        raise ValueError("a whole number")
    return int(re.sub(r"[,.'\s]", "", found[1]))


def _decimal(cell: str) -> float:
    if not re.fullmatch(r"\+?\d{1,9}(?:[.,]\d+)?", cell := cell.lstrip("'")):
        raise ValueError("a number")
    return float(cell.replace(",", "."))


def _days(column: Sequence[str]) -> Reader:
    matches = [found for cell in set(column) if (found := _YEAR_LAST.fullmatch(cell))]
    day_first = any(int(found[1]) > 12 or found[2] == "." for found in matches)
    month_first = any(int(found[3]) > 12 for found in matches)

    def read(cell: str) -> date:
        from dateutil.parser import parse

        found = _YEAR_LAST.fullmatch(cell)
        if found and day_first == month_first and int(found[1]) != int(found[3]):
            raise ValueError("a date that shows which number is the month. Write it as 2024/03/25")
        try:
            if plain := _YEAR_FIRST.fullmatch(cell):
                return date(*map(int, plain.groups()))
            # The parser fills in what is missing, so two defaults show whether anything was.
            defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))
            [day] = {parse(cell, dayfirst=day_first, default=each, ignoretz=True).date() for each in defaults}
        except (ValueError, OverflowError):
            raise ValueError(_WRITE_A_DAY) from None
        return day

    return read
