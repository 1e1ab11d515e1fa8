"""What a model is told of earlier turns. This is the only way from the transcript into a prompt.

It reads the user's own words and each result's `brief`, and never the text that was shown.
"""

from collections.abc import Sequence

from dispatcher.turns import Status, Turn

MAX_TURNS = 6
MAX_CHARACTERS = 1600


def messages(turns: Sequence[Turn]) -> list[dict[str, str]]:
    kept: list[dict[str, str]] = []
    room = MAX_CHARACTERS
    spoken = [
        t for t in turns if t.status is Status.DONE and t.source in ("cache", "model", "trigger") and t.calls
    ]
    for turn in reversed(spoken[-MAX_TURNS:]):
        reply = " ".join(
            step.result.brief or f"(Done: {step.call.action})"
            for step in turn.steps
            if step.call and step.result
        )[: MAX_CHARACTERS // 2]
        room -= len(turn.request) + len(reply)
        if room < 0:
            break
        kept[:0] = [{"role": "user", "content": turn.request}, {"role": "assistant", "content": reply}]
    return kept
