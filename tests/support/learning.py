"""A dispatcher whose only agent is the house, so that all it knows is what a test teaches it."""

import json
from contextlib import asynccontextmanager

import pytest

from tests.support.actions import call, house
from tests.support.harness import Harness


class Pupil(Harness):
    @property
    def learner(self):
        return self.dispatcher.learner

    async def teach(self, request, call):
        return await self.say(f"@explain {request} => {call.action}({json.dumps(call.parameters)})")

    async def local(self, request):
        """The one call that the cache answers with, or None."""
        await self.learner.refresh()
        match = await self.dispatcher.router.cached(request)
        return match and match.calls[0]


def isolate(monkeypatch, folder):
    """No installed agent, and an empty cache folder."""
    monkeypatch.setattr("dispatcher.roster.entry_points", lambda group: [])
    monkeypatch.setattr("dispatcher.profile.user_cache_path", lambda *_, **__: folder / "cache")


@asynccontextmanager
async def pupil(phrases=""):
    harness = Pupil([house(phrases)])
    await harness.start()
    try:
        yield harness
    finally:
        await harness.dispatcher.close()


@pytest.fixture(name="rote")
async def lone_house(monkeypatch, tmp_path):
    """Import it to replace the usual `rote`."""
    isolate(monkeypatch, tmp_path)
    async with pupil() as harness:
        yield harness


STOCK = ("put tea on the top shelf", call("stock", items=["tea"], shelf="top"))
OTHER_STOCK = ("put figs on the low shelf", call("stock", items=["figs"], shelf="low"))
