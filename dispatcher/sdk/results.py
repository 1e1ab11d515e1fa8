"""What a handler gives back. Text here is shown to the user and reaches no model, but for `Result.brief`."""

import unicodedata
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from dispatcher.sdk.actions import Call, Effect
from dispatcher.sdk.untrusted import Untrusted, shown

Shown = Annotated[str, BeforeValidator(shown)]

_WIDEST_PADDING = 40


class Frozen(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Card(Frozen):
    """What would happen. Accept asks again if this has changed, so leave countdowns out of it."""

    text: Shown
    details: Sequence[Shown] = ()
    """Everything that would be touched, a line each."""
    warnings: Sequence[Shown] = ()
    effect: Effect | None = None
    """Replaces the declared effect, where the resolved target changes it."""
    target: str = ""
    """Tells apart targets that read alike. Not shown."""


class Thing(Frozen):
    """Something that a later request can call "it" or "the second one"."""

    kind: str
    key: str
    label: Shown

    @property
    def handle(self) -> str:
        return f"#{self.kind}:{self.key}"


class Button(Frozen):
    """Runs a call, submits an input, or opens a link. A click is consent, unless it deletes or is final."""

    label: str
    call: Call | None = None
    input: str | None = None
    link: str | None = None


class Row(Frozen):
    title: Shown = ""
    detail: Shown = ""
    lead: Shown = ""
    """The short first column: a time, a sender, a track number."""
    group: Shown = ""
    """A heading shared with neighbouring rows, such as the day."""
    checked: bool | None = None
    strong: bool = False
    """Unread, or playing now."""
    ends_at: datetime | None = None
    """Drawn as a running countdown."""
    call: Call | None = None
    """What ticking or clicking the row runs."""
    cells: Sequence[Shown] = ()
    """In a table: one for each of the result's columns."""
    picture: Path | None = None
    """Among pictures: the absolute path of an image on this computer."""


class Result(Frozen):
    text: Shown = ""
    markdown: bool = False
    view: Literal["rows", "checklist", "agenda", "mail", "playing", "timers", "table", "pictures"] = "rows"
    columns: Sequence[Shown] = ()
    """The headings of a table."""
    rows: Sequence[Row] = ()
    buttons: Sequence[Button] = ()
    things: Sequence[Thing] = ()
    """In the order shown."""
    brief: str = ""
    """All that a model may later know of this result: counts, times, its own reply. Never outside text."""

    off_record: bool = False
    """Keeps the request, too, out of the model's history."""

    def plain(self) -> str:
        lines = [self.text, *(self._table() if self.view == "table" else self._listed())]
        lines += [f"{button.label}: {button.link}" for button in self.buttons if button.link]
        return "\n".join(filter(None, lines))

    def grid(self) -> list[list[str]]:
        """A table's headings and then its rows, all of one length."""
        grid = [self.columns, *(row.cells for row in self.rows)]
        width = max(map(len, grid))
        return [[*cells, *[""] * (width - len(cells))] for cells in grid]

    def _table(self) -> list[str]:
        grid = [[" ".join(cell.split()) for cell in cells] for cells in self.grid()] if self.rows else []
        widths = [min(max(map(_width, cells)), _WIDEST_PADDING) for cells in zip(*grid, strict=True)]
        return ["".join(map(_padded, cells, widths)).rstrip() for cells in grid]

    def _listed(self) -> list[str]:
        lines, group = [], ""
        for row in self.rows:
            if row.group != group:
                lines.append(group := row.group)
            box = {None: "", False: "[ ]", True: "[x]"}[row.checked]
            parts = (box, row.lead, row.title, row.detail, str(row.picture or ""))
            lines.append("  " + "  ".join(filter(None, parts)))
        return lines


def _width(text: str) -> int:
    """In a terminal's columns."""
    if text.isascii():
        return len(text)
    return sum(1 + (unicodedata.east_asian_width(c) in "WF") for c in text if not unicodedata.combining(c))


def _padded(cell: str, width: int) -> str:
    return f"  {cell}{' ' * (width - _width(cell))}"


Answer = Result | str | Untrusted


def as_result(answer: Answer) -> Result:
    return answer if isinstance(answer, Result) else Result(text=shown(answer))


def as_card(card: Card | str) -> Card:
    return card if isinstance(card, Card) else Card(text=card)


@dataclass(frozen=True)
class Outcome:
    """From a local handler: the card to show before its writes are kept, and the result to show after."""

    card: Card | str
    result: Answer


@dataclass(frozen=True)
class Plan:
    """From an outside handler or a command: the card, and the work to do once it is accepted."""

    card: Card | str
    run: Callable[[], Awaitable[Answer]]


@dataclass(frozen=True)
class UndoLast:
    """Asks the dispatcher to undo the session's last change."""


@dataclass(frozen=True)
class AmendLast:
    """Asks the dispatcher to redo the last action with these words in place of the ones that they fit."""

    words: str


@dataclass(frozen=True)
class RunCommand:
    """Asks the dispatcher to run an @command, given as its words, under this card."""

    card: Card | str
    words: Sequence[str]


Directive = UndoLast | AmendLast | RunCommand


class Choice(Frozen):
    label: Shown
    value: str


class Question(Exception):
    """Raise it to ask for a parameter. The handler runs again with the answer as that parameter's words."""

    def __init__(self, parameter: str, text: str, choices: Sequence[Choice] = ()) -> None:
        super().__init__(text)
        self.parameter, self.text, self.choices = parameter, text, choices

    @classmethod
    def among(cls, parameter: str, text: str, things: Sequence[Thing]) -> "Question":
        """Offer things to click. The answer is a handle, which `Context.refer` reads."""
        return cls(parameter, text, [Choice(label=thing.label, value=thing.handle) for thing in things])


class Problem(Exception):
    """Something that the user can understand and mend, as opposed to a bug."""

    def __init__(self, text: str, buttons: Sequence[Button] = ()) -> None:
        super().__init__(text)
        self.text, self.buttons = text, buttons
