"""The parts of a turn that are only read: the request, what a card says, and the line below it."""

from datetime import datetime

from PySide6.QtWidgets import QLayout, QWidget

from app.widgets.composer import describe_attachment
from app.widgets.controls import column, frame, row
from app.widgets.text import Line, label, paragraph, shorten, tooltip
from dispatcher.sdk import Effect, describe_moment
from dispatcher.turns import Status, Turn

DROPPED = {Status.REJECTED: "Rejected", Status.CANCELLED: "Cancelled", Status.UNDONE: "Undone"}
BUSY = (Status.WORKING, Status.RUNNING)

_ATTACHMENT_WIDTH = 320


def request_bubble(turn: Turn, now: datetime) -> QLayout:
    layout = column(paragraph(turn.request), spacing=2, margins=(12, 7, 12, 7))
    bubble = frame(layout, "bubble")
    widest = max(map(bubble.fontMetrics().horizontalAdvance, turn.request.split("\n")))
    if turn.attachment:
        layout.addWidget(Line(describe_attachment(turn.attachment), "small"))
        widest = max(widest, _ATTACHMENT_WIDTH)
    bubble.setMaximumWidth(widest + 26)
    bubble.setToolTip(tooltip(describe_moment(turn.at.astimezone(now.tzinfo), now)))
    line = row(None, margins=(48, 0, 0, 0))
    line.addWidget(bubble, 1000)
    return line


def proposal(turn: Turn, *, typed: bool) -> list[QLayout]:
    """What each step that has yet to run would do."""
    shows_source = turn.script is not None and len(turn.steps) == 1
    steps: list[QLayout] = []
    for step in turn.pending:
        if card := step.card:
            lines = [paragraph(card.text, "strong")]
            if card.details:
                lines.append(paragraph("\n".join(card.details), "code" if shows_source else ""))
            lines += [paragraph(warning, "warning") for warning in card.warnings]
            if step.call and typed:
                lines.append(paragraph(shorten(step.typed, 600), "typed"))
            steps.append(column(*lines, margins=(0, 0, 0, 4)))
    return steps


def caption(turn: Turn, hint: str = "") -> QWidget:
    """What became of the turn, and where its translation came from."""
    if turn.status in BUSY:
        acting = turn.request.startswith("@") or (turn.steps and turn.effect is not Effect.TALKS)
        return label("Working…" if acting else "Thinking…", "small")
    acted = [step for step in turn.steps if step.call and step.effect is not Effect.TALKS]
    names = dict.fromkeys(step.call.action for step in acted if step.call)
    took = f"{turn.ms / 1000:.1f} s" if turn.ms >= 1000 else f"{max(turn.ms, 1):.0f} ms"
    # Of a turn that only talks, the source and the time are not those of the words that it shows.
    translated = turn.source in ("cache", "model") and (acted or not turn.calls)
    words = (
        not turn.notice and DROPPED.get(turn.status),
        turn.status is not Status.PROPOSED and ", ".join(names),
        turn.disowned and "Marked wrong",
        turn.edited and "Edited",
        translated and f"From the {turn.source} in {took}",
        turn.status is Status.PROPOSED and turn.effect is Effect.FINAL and "No undo",
        hint,
    )
    line = label(" · ".join(word for word in words if word), "small", wrap=True)
    line.setToolTip(tooltip("\n".join(step.typed for step in acted if step.card)))
    return line
