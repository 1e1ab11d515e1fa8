"""A real dispatcher on a temporary profile, with devices and a clock that tests control."""

from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from dispatcher.core import Dispatcher
from dispatcher.profile import Profile
from dispatcher.sdk import Call, Playback
from dispatcher.turns import Status


@dataclass
class Clock:
    now: datetime = field(default_factory=lambda: datetime(2027, 3, 10, 9, 15, tzinfo=ZoneInfo("UTC")))

    def __call__(self):
        return self.now


@dataclass
class FakeHost:
    """Records what is asked of it. `form_answers` is a queue; a field left out takes its default."""

    running: bool = True
    playback: Playback = field(default_factory=Playback)
    orders: list = field(default_factory=list)
    notifications: list = field(default_factory=list)
    links: list = field(default_factory=list)
    clipboard: str = ""
    forms: list = field(default_factory=list)
    form_answers: list = field(default_factory=list)

    async def window_running(self):
        return self.running

    async def audio(self, order):
        self.orders.append(order)
        changes = order.model_dump(include={"volume", "muted", "shuffle", "repeat"}, exclude_none=True)
        if order.play:
            changes |= {"state": "playing", "path": order.play[0], "upcoming": order.play[1:]}
        if order.enqueue:
            changes["upcoming"] = [*self.playback.upcoming, *order.enqueue]
        if order.transport in ("pause", "resume", "stop") and self.playback.path:
            changes["state"] = {"pause": "paused", "resume": "playing", "stop": "stopped"}[order.transport]
        self.playback = self.playback.model_copy(update=changes)
        return self.playback

    async def notify(self, title, text, *, sound=False, buttons=()):
        self.notifications.append({"title": title, "text": text, "sound": sound, "buttons": buttons})

    async def open_link(self, url):
        self.links.append(url)

    async def copy(self, text):
        self.clipboard = text

    async def fill(self, form):
        self.forms.append(form)
        answers = self.form_answers.pop(0) if self.form_answers else None
        return answers and {item.name: item.default for item in form.fields} | answers


class Harness:
    def __init__(self, agents=()):
        self.host, self.clock, self.agents = FakeHost(), Clock(), agents
        self.dispatcher = None

    async def start(self):
        self.dispatcher = await Dispatcher.open(Profile.named(), self.host, self.clock, agents=self.agents)

    async def restart(self):
        await self.dispatcher.close()
        await self.start()

    def start_services(self):
        self.dispatcher.start_services()

    async def propose(self, action, /, **words):
        return await self.dispatcher.propose([Call(action=action, parameters=words)])

    async def do(self, action, /, **words):
        return await self.accepted(await self.propose(action, **words))

    async def say(self, text):
        return await self.accepted(await self.dispatcher.submit(text))

    async def accepted(self, turn):
        return await self.dispatcher.accept(turn.id) if turn.status is Status.PROPOSED else turn
