"""Countdown timers."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from agents.clock.actions import (
    CancelTimer,
    ExtendTimer,
    GetTimers,
    PauseTimer,
    RestartTimer,
    ResumeTimer,
    SetTimer,
    ShortenTimer,
)
from agents.clock.cancelling import cancel
from agents.clock.finding import Search
from agents.clock.showing import about, seconds_left, sentence, title
from agents.clock.store import Entry, agent, save, unheard
from dispatcher.sdk import Card, Context, Effect, Outcome, Problem, counted, describe_duration, listed

MAX_DAYS = 30

agent.follow_up("timer", "pause (?P<name>{it})", PauseTimer)
agent.follow_up("timer", "(?:resume|unpause) (?P<name>{it})", ResumeTimer)
agent.follow_up("timer", "(?:restart|reset) (?P<name>{it})", RestartTimer)
agent.follow_up("timer", "(?:cancel|delete|remove|stop) (?P<name>{it})", CancelTimer)
agent.follow_up("timer", "add (?P<duration>.+) to (?P<name>{it})", ExtendTimer)


def ending(seconds: float, now: datetime) -> float:
    """When a countdown of this length runs out."""
    if seconds <= 0:
        raise Problem("That leaves no time to count down.")
    if seconds > MAX_DAYS * 86400:
        raise Problem(f"A countdown runs for at most {MAX_DAYS} days. Set a reminder instead.")
    return now.timestamp() + seconds


@agent.local(Effect.PASSING)
def set_timer(action: SetTimer, ctx: Context, db: Connection) -> Outcome:
    seconds = action.duration.seconds
    timer = save(db, Entry("timer", action.name or "", ending(seconds, ctx.now), seconds))
    what = f"{title(timer) if timer.label else 'a timer'} for {describe_duration(seconds)}"
    return Outcome(f"Start {what}", about(f"Started {what}.{unheard(ctx)}", [timer], ctx.now))


@agent.local(Effect.READS)
def get_timers(action: GetTimers, ctx: Context, db: Connection) -> Outcome:
    search = Search("timer", action.name)
    found = search.find(ctx, db)
    text = f"You have {counted(len(found), 'timer')}." if found else search.nothing(ctx.now)
    return Outcome("Show your timers", about(text, found, ctx.now))


@agent.local(Effect.PASSING)
def pause_timer(action: PauseTimer, ctx: Context, db: Connection) -> Outcome:
    timers = _in_state(action, ctx, db, running=True)
    paused = [replace(timer, due=None, left=seconds_left(timer, ctx.now)) for timer in timers]
    return _changed("Pause", "Paused", paused, ctx, db)


@agent.local(Effect.PASSING)
def resume_timer(action: ResumeTimer, ctx: Context, db: Connection) -> Outcome:
    timers = _in_state(action, ctx, db, running=False)
    resumed = [replace(timer, due=ctx.now.timestamp() + (timer.left or 0), left=None) for timer in timers]
    return _changed("Resume", "Resumed", resumed, ctx, db)


@agent.local(Effect.PASSING)
def extend_timer(action: ExtendTimer, ctx: Context, db: Connection) -> Outcome:
    amount = describe_duration(action.duration.seconds)
    timer = _adjusted(action, action.duration.seconds, ctx, db)
    return _changed(f"Add {amount} to", f"Added {amount} to", [timer], ctx, db)


@agent.local(Effect.PASSING)
def shorten_timer(action: ShortenTimer, ctx: Context, db: Connection) -> Outcome:
    amount = describe_duration(action.duration.seconds)
    timer = _adjusted(action, -action.duration.seconds, ctx, db)
    return _changed(f"Take {amount} off", f"Took {amount} off", [timer], ctx, db)


@agent.local(Effect.PASSING)
def restart_timer(action: RestartTimer, ctx: Context, db: Connection) -> Outcome:
    [timer] = Search("timer", action.name, chosen=action.chosen).pick(ctx, db)
    restarted = replace(timer, due=ending(timer.length, ctx.now), left=None)
    return _changed("Restart", "Restarted", [restarted], ctx, db)


@agent.local(Effect.UNDOABLE)
def cancel_timer(action: CancelTimer, ctx: Context, db: Connection) -> Outcome:
    return cancel(Search("timer", action.name, None, action.which, action.chosen), action.all, ctx, db)


def _in_state(action: PauseTimer | ResumeTimer, ctx: Context, db: Connection, running: bool) -> list[Entry]:
    search = Search("timer", action.name, chosen=action.chosen)
    found = search.find(ctx, db)
    fitting = [timer for timer in found if (timer.due is not None) == running]
    if found and not fitting:
        subject = f"{sentence(title(found[0]))} is" if len(found) == 1 else "Your timers are"
        raise Problem(f"{subject} already {'paused' if running else 'running'}.")
    return search.narrow(fitting, ctx, action.all)


def _adjusted(action: ExtendTimer | ShortenTimer, seconds: int, ctx: Context, db: Connection) -> Entry:
    [timer] = Search("timer", action.name, chosen=action.chosen).pick(ctx, db)
    left = seconds_left(timer, ctx.now) + seconds
    due = ending(left, ctx.now)
    return replace(timer, left=left) if timer.due is None else replace(timer, due=due)


def _changed(do: str, done: str, timers: Sequence[Entry], ctx: Context, db: Connection) -> Outcome:
    for timer in timers:
        save(db, timer)
    names = listed([title(timer) for timer in timers])
    card = Card(text=f"{do} {names}", target=str([timer.id for timer in timers]))
    return Outcome(card, about(f"{done} {names}.", timers, ctx.now))
