"""What a turn says when it stops short."""

import logging
from collections.abc import Coroutine
from typing import Any

from dispatcher.models.errors import NoModel
from dispatcher.runner import Asking, Stale
from dispatcher.sdk import Effect, Problem, Result
from dispatcher.turns import Status, Turn

log = logging.getLogger("rote.turns")


async def explaining(turn: Turn, work: Coroutine[Any, Any, None]) -> bool:
    """Do the work. If it stops short, say why on the turn and return False."""
    try:
        await work
    except Asking as asking:
        turn.status, turn.question = Status.QUESTION, asking.asked
    except NoModel as problem:
        turn.status, turn.needs_model, turn.notice = Status.UNKNOWN, True, Result(text=problem.text)
    except Problem as problem:
        failed(turn, problem)
    except Stale:
        failed(turn, Problem("Something changed while I was at it, so I stopped. Please ask again."))
    except Exception as error:
        log.debug("turn %d failed", turn.id, exc_info=True)
        who = f"The {turn.calls[0].agent} agent" if len(turn.calls) == 1 else "Rote"
        failed(turn, Problem(f"{who} failed: {type(error).__name__}: {error}"))
    else:
        return True
    return False


def failed(turn: Turn, problem: Problem) -> Turn:
    """What is done stays done, though learning from it may fail afterwards."""
    turn.status = Status.DONE if turn.status is Status.DONE else Status.FAILED
    turn.notice = Result(text=problem.text, buttons=problem.buttons)
    return turn


def stopped(turn: Turn, cause: str) -> Turn:
    doubt = " It may have gone through, so check before you ask again."
    unsure = turn.status is Status.RUNNING and turn.effect is Effect.FINAL
    turn.status, turn.notice = Status.CANCELLED, Result(text=cause + doubt * unsure)
    return turn
