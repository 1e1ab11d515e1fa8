"""What the user's verdicts teach the cache."""

from typing import TYPE_CHECKING

from dispatcher import amend, confirmation
from dispatcher.cache.example import Example, Verdict
from dispatcher.sdk import Call
from dispatcher.turns import Turn

if TYPE_CHECKING:
    from dispatcher.core import Dispatcher


def is_translation(turn: Turn) -> bool:
    return turn.source in ("cache", "model") and bool(turn.request and turn.calls)


async def accepted(dispatcher: "Dispatcher", turn: Turn) -> None:
    if not dispatcher.session.settings.explanation:
        return
    calls = _learnable(dispatcher, turn)
    if turn.amends:
        original = await dispatcher.transcript.get(turn.amends)
        if is_translation(original) and not original.amends and (lesson := amend.lesson(original, calls)):
            await dispatcher.learner.learn(lesson)
            # The user has not said these words and accepted them, so they do not run unasked.
            await dispatcher.database.write(lambda db: confirmation.withdraw(db, lesson.request))
    elif is_translation(turn):
        example = Example(turn.request, calls, Verdict.EDITED if turn.edited else Verdict.ACCEPTED)
        await dispatcher.learner.learn(example, explain=turn.edited or turn.source == "model")
        if turn.source == "cache":
            await dispatcher.learner.record(turn.confidence, not turn.edited)


async def disowned(dispatcher: "Dispatcher", turn: Turn) -> None:
    if not turn.amends:
        await dispatcher.learner.learn(
            Example(turn.request, _learnable(dispatcher, turn), Verdict.DISOWNED), explain=False
        )
        if turn.source == "cache":
            await dispatcher.learner.record(turn.confidence, False)


def _learnable(dispatcher: "Dispatcher", turn: Turn) -> tuple[Call, ...]:
    def visible(call: Call) -> Call:
        names = {parameter.name for parameter in dispatcher.specs[call.action].visible}
        return Call(action=call.action, parameters={k: v for k, v in call.parameters.items() if k in names})

    return tuple(map(visible, turn.calls))
