"""Works out which events a request means, and asks when it could mean several."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import islice
from typing import Literal

from sqlalchemy import Connection

from agents.calendar import search, wording
from agents.calendar.actions import Change
from agents.calendar.events import Event
from agents.calendar.ical.recurrence import Rule
from agents.calendar.search import FAR, Query
from dispatcher.sdk import Choice, Context, Problem, Question, When, fold

Position = Literal["first", "next", "last"] | None

MAX_CHOICES = 8
MAX_AT_ONCE = 500
_MAX_SCANNED = 5000

_NOUNS = ("meeting", "appointment", "events", "meetings", "appointments")
_PLURAL = re.compile(r"(all )?(of )?(them|(those|these)( (events|meetings|appointments))?)( all)?")
_END = re.compile(r"((the|my) )?(?P<end>first|last)( (one|event|meeting|appointment|thing))?")
_ALL = re.compile(r"(all|every|both|(the )?(whole|entire|series))\b.*")
_ONE = re.compile(r"(just|only|this|that|one|once|(the )?(next|one))\b.*")


@dataclass(frozen=True)
class Target:
    event: Event
    whole: bool
    """The event with all its occurrences, as opposed to this one of a series."""

    @property
    def slot(self) -> datetime | None:
        return None if self.whole else self.event.slot

    @property
    def series(self) -> bool:
        return self.whole and self.event.slot is not None


def referred(db: Connection, ctx: Context, parameter: str, words: str | None) -> Event | None:
    key = ctx.refer(wording.KIND, parameter, words, _NOUNS)
    return _existing(db, ctx, key) if key else None


def _existing(db: Connection, ctx: Context, key: str) -> Event:
    if event := search.by_key(db, key, ctx.now.tzinfo or UTC):
        return event
    raise Problem("That event is no longer on the calendar.")


def during(db: Connection, now: datetime, query: Query, when: When) -> Iterator[Event]:
    start, end = when.span(now.tzinfo)
    if not when.rrule:
        return search.between(db, start, end, query)
    # "What do I have on Mondays": the next few of them.
    wall = start.replace(tzinfo=None)
    try:
        starts = islice(Rule.parse(when.rrule, wall).between(wall, wall + timedelta(days=366)), 4)
    except ValueError as error:
        raise Problem(f"I can't look for that: {error}.") from error
    spans = (at.replace(tzinfo=now.tzinfo) for at in starts)
    return (event for at in spans for event in search.between(db, at, at + (end - start), query))


def end_of_period(title: str | None, when: When | None) -> Position:
    """In "my first meeting tomorrow" the count is within that day, and not within the last result."""
    found = _END.fullmatch(fold(title or "")) if when else None
    return None if not found else "first" if found["end"] == "first" else "last"


def at_position(
    db: Connection, now: datetime, query: Query, when: When | None, which: Position
) -> list[Event]:
    if which == "last":
        since, before = when.span(now.tzinfo) if when else (now - FAR, now)
        return [event] if (event := search.latest(db, since, before, query)) else []
    events = during(db, now, query, when) if when else search.between(db, now, now + FAR, query)
    return list(islice((event for event in events if which == "first" or event.start >= now), 1))


def one(action: Change, ctx: Context, db: Connection) -> Target:
    return choose(action, ctx, db, several=False)[0]


def choose(
    action: Change,
    ctx: Context,
    db: Connection,
    *,
    several: bool,
    people: Sequence[str] = (),
    which: Position = None,
) -> list[Target]:
    """What to change. Only with `several` can that be more than one event, and only when the user says so."""
    answer = fold(action.event or "")
    everything = several and (bool(_ALL.fullmatch(answer)) or (action.all and not answer))
    if (
        several
        and not answer
        and _PLURAL.fullmatch(fold(action.title or ""))
        and (shown := ctx.latest(wording.KIND))
    ):
        events = (_existing(db, ctx, thing.key) for thing in shown)
        return [Target(event, whole=not event.slot) for event in events]
    answered = bool(answer) and not everything
    words = action.event if answered else action.title
    if not answered and (end := end_of_period(words, action.when)):
        words, which = None, end
    if meant := referred(db, ctx, "event", words):
        if meant.slot and action.when and action.when.has_date and not answered:
            meant = _occurrence_of(meant, action.when, ctx.now, db)
        return [_scoped(meant, action, ctx.now)]

    query = Query.of(words, people)
    found = _candidates(db, ctx.now, query.strict, action.when, which, everything) if query.kinds else []
    found = found or _candidates(db, ctx.now, query, action.when, which, everything)
    if not found:
        what = f" matching “{', '.join(filter(None, (words, *people)))}”" if query.words else ""
        period = f" {action.when.describe(ctx.now)}" if action.when else " coming up"
        raise Problem("\n".join([f"I found no event{what}{period}.", *wording.old_data(db, ctx.now)]))
    if everything:
        if len(found) > MAX_AT_ONCE:
            raise Problem(f"That is over the limit of {MAX_AT_ONCE} events at once. Name a shorter period.")
        return [Target(event, whole=not event.slot or not _names_days(action)) for event in found]
    if len(found) == 1 and (query.strict.words or action.when or which):
        return [_scoped(found[0], action, ctx.now, named=bool(which))]
    things = [wording.thing(event, ctx.now) for event in found[:MAX_CHOICES]]
    choices = [Choice(label=thing.label, value=thing.handle) for thing in things]
    if several and len(found) > 1 and (query.words or action.when):
        choices.append(Choice(label="All of them", value="all"))
    raise Question("event", "Which event do you mean?", choices)


def _occurrence_of(series: Event, when: When, now: datetime, db: Connection) -> Event:
    """In "cancel it on Friday", "it" is the series and not the occurrence that was shown."""
    for event in islice(during(db, now, search.EVERYTHING, when), _MAX_SCANNED):
        if event.entry == series.entry:
            return event
    raise Problem(f"“{wording.title(series)}” does not take place {when.describe(now)}.")


def _names_days(action: Change) -> bool:
    """Whether the request picks single occurrences, as "on Friday" does and "on Fridays" does not."""
    return bool(action.when and not action.when.rrule)


def _candidates(
    db: Connection, now: datetime, query: Query, when: When | None, which: Position, everything: bool
) -> list[Event]:
    limit = MAX_AT_ONCE + 1 if everything else MAX_CHOICES + 1
    if which:
        return at_position(db, now, query, when, which)
    if when:
        found = list(islice(during(db, now, query, when), limit))
        if when.rrule:
            return _series_within(db, found, query)
        if isinstance(when.start, datetime) and not when.end:
            # "The 3 o'clock" is what starts then, not the conference that is also going on.
            exact = [event for event in found if event.start.replace(tzinfo=None) == when.start]
            if not exact and when.either_half:
                other = when.start.replace(hour=(when.start.hour + 12) % 24)
                then = during(db, now, query, When(text=when.text, start=other))
                exact = [event for event in islice(then, limit) if event.start.replace(tzinfo=None) == other]
            return exact or [event for event in found if query.words or not event.all_day]
        return found
    since = now - FAR if everything and not query.words else now
    found = list(islice(search.between(db, since, now + FAR, query, once=True), limit))
    if found or not query.words:
        return found
    # A meeting that was missed this morning can still be moved.
    return at_position(db, now, query, None, "last")


def _series_within(db: Connection, found: Sequence[Event], query: Query) -> list[Event]:
    """The series that have no other occurrences: "on Tuesdays" is not the one that meets every day."""
    series = list({event.entry: event for event in reversed(found) if event.slot}.values())[::-1]
    if not series:
        return []
    keys, around = {event.key for event in found}, search.between(db, found[0].start, found[-1].end, query)
    wider = {event.entry for event in islice(around, _MAX_SCANNED) if event.key not in keys}
    if within := [event for event in series if event.entry not in wider]:
        return within
    raise Problem(
        f"“{wording.title(series[0])}” also takes place at other times. Name one day, or give it a new "
        "pattern, as in “move it to every Monday and Friday”."
    )


def _scoped(event: Event, action: Change, now: datetime, *, named: bool = False) -> Target:
    answer = fold(action.scope or "")
    if not event.slot or _ALL.fullmatch(answer) or (action.all and not answer):
        return Target(event, whole=True)
    if _ONE.fullmatch(answer) or named:
        return Target(event, whole=False)
    if action.when and action.when.has_date:
        return Target(event, whole=not _names_days(action))
    choices = [
        Choice(label=f"Only {wording.when(event, now)}", value="one"),
        Choice(label="Every occurrence", value="all"),
    ]
    raise Question("scope", f"“{wording.title(event)}” repeats. Only this one, or every occurrence?", choices)
