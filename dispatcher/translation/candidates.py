"""The answers that the embedded model chooses among, each with the cache's probability for it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from dispatcher.sdk.actions import Call
from dispatcher.sdk.schema import InvalidCall
from dispatcher.translation.task import Guess, Task

Actions = tuple[str, ...]

MAX_CLAUSES = 6
MAX_CHOICES = 4
NEGLIGIBLE = 0.03
"""Of the best one's probability. Below that, the model's opinion would not be enough."""
UNREAD = 0.3
"""What is left of an action's probability when the cache can't fill it in."""

_JOINT = re.compile(r"(?:[,;.]?\s+(?:and|then|also|plus)\b)+,?\s+|[,;.]\s+", re.IGNORECASE)


@dataclass(frozen=True)
class Candidate:
    calls: tuple[Call, ...]
    probability: float


@dataclass(frozen=True)
class Choice:
    """Some actions, or none, and the cache's ways to fill them in, best first."""

    actions: Actions
    probability: float
    candidates: Sequence[Candidate]


async def choices(task: Task, guess: Guess | None) -> list[Choice]:
    """Best first. Choosing no action is always among them."""
    found = await _candidates(task, guess, task.request) if guess else []
    if guess and (chain := await _clause_by_clause(task, guess)):
        # "Milk and eggs" also reads as two clauses, so each must be sure where the whole is not.
        unexplained = 1 - max((c.probability for c in found if c.calls), default=0)
        found.append(Candidate(chain.calls, chain.probability**2 * unexplained))
    by_actions: dict[Actions, list[Candidate]] = defaultdict(list)
    for candidate in sorted(found, key=lambda candidate: -candidate.probability):
        if candidate.calls not in task.avoid:
            by_actions[tuple(call.action for call in candidate.calls)].append(candidate)
    weights = {actions: sum(c.probability for c in some) for actions, some in by_actions.items()}
    for name, probability, examples in task.shortlist:
        if task.offers(name):
            # With no example of an action, the cache's failure to fill it in says nothing against it.
            weights[name,] = max(weights.get((name,), 0), probability * (UNREAD if examples else 1))
        elif Call(action=name) in task.fallback:
            weights[()] = probability
    # What the shortlist leaves out may belong to an agent that is switched off, which no other should take.
    weights[()] = weights.get((), 0) + UNREAD * max(0, 1 - sum(share for _, share, _ in task.shortlist))
    least = max(NEGLIGIBLE * max(weights.values(), default=0), 1e-6)
    nothing = Choice((), max(weights.pop((), 0), least), [Candidate((), 1)])
    likely = [
        Choice(actions, weight, by_actions[actions]) for actions, weight in weights.items() if weight >= least
    ]
    likely.sort(key=lambda choice: -choice.probability)
    return sorted([*likely[:MAX_CHOICES], nothing], key=lambda choice: -choice.probability)


async def _candidates(task: Task, guess: Guess, text: str) -> list[Candidate]:
    found = []
    for match in await guess(text):
        with suppress(InvalidCall):
            calls = [
                task.call(call.action, call.parameters) for call in match.calls if task.offers(call.action)
            ]
            found.append(Candidate(tuple(calls), match.confidence))
    return found


async def _clause_by_clause(task: Task, guess: Guess) -> Candidate | None:
    """The likeliest way to cut the request into several, each of which is an action."""
    joints = list(_JOINT.finditer(task.request))[: MAX_CLAUSES - 1]
    starts, ends = [0, *(joint.end() for joint in joints)], [*(joint.start() for joint in joints), None]
    best = {0: Candidate((), 1)}
    """By how many clauses it covers."""
    for last, end in enumerate(ends):
        for first, start in enumerate(starts[: last + 1]):
            if first not in best or (first == 0 and end is None):
                continue
            for top in (await _candidates(task, guess, task.request[start:end]))[:1]:
                longer = Candidate(best[first].calls + top.calls, best[first].probability * top.probability)
                if top.calls and longer.probability > best.get(last + 1, Candidate((), 0)).probability:
                    best[last + 1] = longer
    return best.get(len(ends))
