"""Alarms and reminders, which differ in little but their words."""

from dataclasses import replace

from sqlalchemy import Connection

from agents.clock.actions import (
    CancelAlarm,
    CancelReminder,
    ChangeAlarm,
    ChangeReminder,
    GetAlarms,
    GetReminders,
    RewordReminder,
    SetAlarm,
    SetReminder,
)
from agents.clock.cancelling import cancel, single_occurrences
from agents.clock.finding import Search, rings
from agents.clock.scheduling import rescheduled, scheduled
from agents.clock.showing import about, agenda, described, schedule, title
from agents.clock.store import Entry, agent, load, save, unheard
from dispatcher.sdk import Card, Context, Effect, Outcome, When, describe_moment, in_zone, shift_of

_MOVE, _CANCEL = "(?:move|reschedule|change|push|make)", "(?:cancel|delete|remove|turn off)"
agent.follow_up("alarm", _MOVE + " (?P<name>{it}) (?:back |up |forward )?(?P<to>.+?)", ChangeAlarm)
agent.follow_up("alarm", _CANCEL + " (?P<name>{it})", CancelAlarm)
agent.follow_up("reminder", _MOVE + " (?P<text>{it}) (?:back |up |forward )?(?P<to>.+?)", ChangeReminder)
agent.follow_up("reminder", _CANCEL + " (?P<text>{it})", CancelReminder)


@agent.local(Effect.UNDOABLE)
def set_alarm(action: SetAlarm, ctx: Context, db: Connection) -> Outcome:
    return _add(scheduled(Entry("alarm", action.name or ""), action.when, action.time, ctx.now), ctx, db)


@agent.local(Effect.UNDOABLE)
def set_reminder(action: SetReminder, ctx: Context, db: Connection) -> Outcome:
    return _add(scheduled(Entry("reminder", action.text), action.when, action.time, ctx.now), ctx, db)


@agent.local(Effect.READS)
def get_alarms(action: GetAlarms, ctx: Context, db: Connection) -> Outcome:
    return _show(Search("alarm", None, action.when, action.which), ctx, db)


@agent.local(Effect.READS)
def get_reminders(action: GetReminders, ctx: Context, db: Connection) -> Outcome:
    return _show(Search("reminder", action.text, action.when, action.which), ctx, db)


@agent.local(Effect.UNDOABLE)
def change_alarm(action: ChangeAlarm, ctx: Context, db: Connection) -> Outcome:
    return _move(Search("alarm", action.name, action.when, chosen=action.chosen), action.to, ctx, db)


@agent.local(Effect.UNDOABLE)
def change_reminder(action: ChangeReminder, ctx: Context, db: Connection) -> Outcome:
    return _move(Search("reminder", action.text, action.when, chosen=action.chosen), action.to, ctx, db)


@agent.local(Effect.UNDOABLE)
def reword_reminder(action: RewordReminder, ctx: Context, db: Connection) -> Outcome:
    [old] = Search("reminder", action.text, action.when, chosen=action.chosen).pick(ctx, db)
    new = save(db, replace(old, label=action.to))
    card = Card(text=f"Change {described(old, ctx.now)} to say “{new.label}”", target=str(old.id))
    return Outcome(card, about(f"The reminder now says “{new.label}”.", [new], ctx.now))


@agent.local(Effect.DELETES)
def cancel_alarm(action: CancelAlarm, ctx: Context, db: Connection) -> Outcome:
    return cancel(Search("alarm", action.name, action.when, action.which, action.chosen), action.all, ctx, db)


@agent.local(Effect.DELETES)
def cancel_reminder(action: CancelReminder, ctx: Context, db: Connection) -> Outcome:
    search = Search("reminder", action.text, action.when, action.which, action.chosen)
    return cancel(search, action.all, ctx, db)


def _add(entry: Entry, ctx: Context, db: Connection) -> Outcome:
    warnings = []
    if entry in (replace(other, id=0, skipped=entry.skipped) for other in load(db, ctx.now, entry.kind)):
        warnings.append(f"The same {entry.kind} is already set.")
    if entry.start and entry.start.day > 28 and "MONTHLY" in (rule := entry.rrule or ""):
        warnings += ["Months without that day are skipped."] * ("BYDAY" not in rule and "=-1" not in rule)
    named = f" “{entry.label}”" if entry.label else ""
    what = f"{'an alarm' if entry.kind == 'alarm' else 'a reminder'}{named} for {schedule(entry, ctx.now)}"
    result = about(f"Set {what}.{unheard(ctx)}", [save(db, entry)], ctx.now)
    return Outcome(Card(text=f"Set {what}", warnings=warnings), result)


def _show(search: Search, ctx: Context, db: Connection) -> Outcome:
    now, found = ctx.now, []
    for entry in search.find(ctx, db):
        asked = rings(entry, search.when, now) if search.when else []
        if ring := in_zone(asked[0], now.tzinfo) if asked else entry.next_ring(now.tzinfo):
            found.append((entry, ring))
    found.sort(key=lambda pair: pair[1])
    card = f"Show your {search.kind}s" + (f" for {search.when.describe(now)}" if search.when else "")
    return Outcome(card, agenda(found, now) if found else search.nothing(now))


def _move(search: Search, to: When, ctx: Context, db: Connection) -> Outcome:
    now = ctx.now
    [entry] = search.pick(ctx, db)
    shift = shift_of(to, ctx.request)
    what, single = described(entry, now), single_occurrences(entry, search.when, now)
    if len(single) == 1 and not to.rrule:
        save(db, entry.skipping(single))
        moved = rescheduled(Entry(entry.kind, entry.label), single[0], to, shift, now)
        what = f"{title(entry)} for {describe_moment(single[0], now)} only"
    else:
        local = next(entry.local_times(), None) or entry.next_ring(now.tzinfo) or now
        moved = rescheduled(entry, local.replace(tzinfo=None), to, shift, now)
    change = f"{what} to {schedule(moved, now)}"
    card = Card(text=f"Move {change}", target=str(entry.id))
    return Outcome(card, about(f"Moved {change}.{unheard(ctx)}", [save(db, moved)], now))
