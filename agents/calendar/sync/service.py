"""When to sync: on a schedule, soon after a change, and again until a server is back."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial

from sqlalchemy import Connection, update

from agents.calendar import store
from agents.calendar.agent import agent, sources
from agents.calendar.store import Source
from agents.calendar.sync import feeds, web
from agents.calendar.sync.caldav import CalDav
from agents.calendar.sync.report import Report
from agents.calendar.sync.two_way import TwoWaySync
from dispatcher.sdk import Context, Problem, Result

ACCOUNT_SECONDS = 5 * 60.0
LINK_SECONDS = 30 * 60.0
FIRST_RETRY_SECONDS = 2.0
LONGEST_RETRY_SECONDS = 60.0
_WAKE_SECONDS = 30.0
"""Timers stop while the computer sleeps, so the wall clock is checked this often."""


@asynccontextmanager
async def exclusive(ctx: Context, source: int) -> AsyncIterator[None]:
    """One sync of a calendar at a time, in any process: an older listing would undo a newer one's work."""
    from filelock import AsyncFileLock, Timeout

    ctx.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        async with AsyncFileLock(
            ctx.folder / f"sync-{source}.lock", timeout=web.TOTAL_SECONDS, run_in_executor=False
        ):
            yield
    except Timeout:
        raise web.Unreachable("Another sync of that calendar is still running.") from None


async def sync(ctx: Context, source: Source, feed: feeds.Feed | None = None) -> Report:
    """A subscription's `feed` can be given, if it has just been downloaded."""
    report, outcome = Report(source.name), {}
    try:
        async with exclusive(ctx, source.id):
            if current := (await ctx.store.read(store.all_sources)).get(source.id):
                tag = await _exchange(ctx, current, feed, report)
                outcome = {"tag": tag, "synced_at": ctx.now.timestamp(), "error": ""}
    except Problem as problem:
        report.failure, outcome = problem, {"error": problem.text}
    if outcome:
        await ctx.store.write(
            lambda db: db.execute(update(sources).where(sources.c.id == source.id).values(outcome))
        )
    report.waiting = len(await ctx.store.read(partial(store.unsent, source=source)))
    return report


async def _exchange(ctx: Context, source: Source, feed: feeds.Feed | None, report: Report) -> str:
    secret = await ctx.secrets.get(source.secret)
    if secret is None:
        what, command = ("password", "connect") if source.url else ("link", "subscribe")
        raise Problem(f"Its {what} is not in the keyring. Give it again with @calendar {command}.")
    if source.url:
        async with web.connect(source.url, (source.user, secret)) as server:
            return await TwoWaySync(ctx, source, CalDav(server), report).run()
    if not (feed := feed or await feeds.download(secret, source.tag)):
        return source.tag
    await feeds.mirror(ctx, source.id, feed, report)
    return feed.etag


@dataclass
class _Schedule:
    due: float = 0.0
    retry: float = 0.0
    tried: dict[str, str | None] = field(default_factory=dict)
    """The changes that were waiting at the last attempt. Only others are a reason to try early."""
    told: set[str] = field(default_factory=set)
    running: asyncio.Task[None] | None = None


@agent.service
async def keep_in_sync(ctx: Context) -> None:
    schedules: dict[int, _Schedule] = {}
    # Each calendar has a task of its own, so a slow server holds up no other.
    async with asyncio.TaskGroup() as tasks:
        while True:
            wait = _WAKE_SECONDS
            for source, unsent in await ctx.store.read(_states):
                schedule = schedules.setdefault(source.id, _Schedule())
                if schedule.running and not schedule.running.done():
                    wait = min(wait, FIRST_RETRY_SECONDS)
                elif time.time() >= schedule.due or unsent.items() - schedule.tried.items():
                    schedule.tried = unsent
                    schedule.running = tasks.create_task(_run(ctx, source, schedule))
                    wait = min(wait, FIRST_RETRY_SECONDS)
                else:
                    schedule.tried = unsent
                    wait = min(wait, schedule.due - time.time())
            await ctx.store.changed(within=max(wait, 0.01))


def _states(db: Connection) -> list[tuple[Source, dict[str, str | None]]]:
    return [(source, store.unsent(db, source)) for source in store.all_sources(db).values()]


async def _run(ctx: Context, source: Source, schedule: _Schedule) -> None:
    report = await sync(ctx, source)
    concerns = report.concerns
    if isinstance(report.failure, web.Unreachable):
        # Being offline is no news: answers say that they may be out of date.
        schedule.retry = min(schedule.retry * 2 or FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS)
        pause = max(schedule.retry, report.failure.wait)
    else:
        schedule.retry, pause = 0.0, ACCOUNT_SECONDS if source.url and not report.failure else LINK_SECONDS
        concerns += [report.failure.text] if report.failure else []
    schedule.due = time.time() + pause
    if not report.waiting:
        schedule.tried = {}
    news = [*report.conflicts, *(concern for concern in concerns if concern not in schedule.told)]
    schedule.told.update(concerns)
    if news:
        await ctx.announce(Result(text="\n".join([f"Calendar {source.name}:", *news])))
