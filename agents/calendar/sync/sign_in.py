"""The accounts and links, for `rote doctor` and `rote backup`."""

from collections.abc import Iterator
from functools import partial

from sqlalchemy import Connection

from agents.calendar.agent import agent
from agents.calendar.store import Source, all_sources
from agents.calendar.sync import feeds, web
from agents.calendar.sync.caldav import CalDav
from dispatcher.sdk import SignIn


@agent.sign_ins
def connected_calendars(db: Connection) -> Iterator[SignIn]:
    # An account's calendars share one password.
    for secret, source in {source.secret: source for source in all_sources(db).values()}.items():
        if source.url:
            what = f"the calendar password of {source.account}"
            yield SignIn(what, secret, "@calendar connect", partial(_try, source))
        else:
            what = f"the link of the calendar {source.name}"
            yield SignIn(what, secret, "@calendar subscribe", partial(feeds.download, etag=source.tag))


async def _try(source: Source, password: str) -> None:
    async with web.connect(source.url, (source.user, password)) as server:
        await CalDav(server).tag(source.url)
