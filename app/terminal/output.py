"""Draws turns and progress on a terminal, or as JSON."""

import json
import re
import sys

from dispatcher.events import Event, Progressed, TextStreamed
from dispatcher.turns import Status, Turn

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")
_PUBLIC_STATUS = {
    Status.REJECTED: Status.PROPOSED,
    Status.CANCELLED: Status.UNKNOWN,
    Status.UNDONE: Status.DONE,
}
_BAR_WIDTH = 24


def printable(text: str) -> str:
    """Outside text must not be able to steer the terminal."""
    return _CONTROL.sub("", text)


def as_json(request: str, turn: Turn, ms: float) -> str:
    return json.dumps(
        {
            "request": request,
            "status": _PUBLIC_STATUS.get(turn.status, turn.status),
            "source": turn.source,
            "actions": [
                {"action": step.call.action, "parameters": step.values} for step in turn.steps if step.call
            ],
            "text": turn.text,
            "ms": round(ms, 3),
        }
    )


def as_text(turn: Turn) -> str:
    lines = [turn.text]
    if turn.status is Status.PROPOSED and turn.calls:
        lines += [f"  {step.typed}" for step in turn.pending if step.call]
        lines.append(f"  from the {turn.source}, in {turn.ms:,.0f} ms" if turn.source else "")
    shown = [result for result in (*(step.result for step in turn.steps), turn.notice) if result]
    lines += [
        f"{b.label}: {b.input}"
        for result in shown
        for b in result.buttons
        if b.input and b.input not in turn.text
    ]
    fallback = {
        Status.REJECTED: "Marked wrong." if turn.disowned else "Rejected.",
        Status.CANCELLED: "Cancelled.",
        Status.UNKNOWN: "No action fits.",
    }
    return printable("\n".join(filter(None, lines)) or fallback.get(turn.status, "Done."))


def draw_progress(label: str, done: int, total: int) -> None:
    if sys.stderr.isatty():
        share = min(done / total, 1) if total else 1
        bar = f"{printable(label)[:44]} [{'#' * int(share * _BAR_WIDTH):-<{_BAR_WIDTH}}] {share:.0%}"
        print(f"\r\x1b[K{bar if done < total else ''}", end="", file=sys.stderr, flush=True)


class Screen:
    """Shows replies as they stream, and what is left of each turn when it settles."""

    def __init__(self, streams: bool) -> None:
        self._streams, self._streamed = streams, ""

    def on_event(self, event: Event) -> None:
        if isinstance(event, Progressed):
            draw_progress(event.label, event.done, event.total)
        elif isinstance(event, TextStreamed) and self._streams:
            self._streamed += printable(event.text)
            print(printable(event.text), end="", flush=True)

    def show(self, turn: Turn) -> None:
        text, streamed, self._streamed = as_text(turn), self._streamed.strip(), ""
        if streamed:
            text = text.removeprefix(streamed) if text.startswith(streamed) else f"\n{text}"
        print(text, file=sys.stderr if turn.status is Status.FAILED else sys.stdout, flush=True)
