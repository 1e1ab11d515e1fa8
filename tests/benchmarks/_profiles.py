"""Profiles full of generated data, loaded as a user would load them."""

import json
import os
import random
import sys
import time
from typing import NamedTuple

from PIL import Image

from dispatcher.cache.store_file import Saved
from dispatcher.sdk import Call
from dispatcher.secrets import variable_for
from tests.benchmarks import calendar, email, player
from tests.support.calendars import vcalendar
from tests.support.mail_servers import MailServers
from tests.support.web import Site


class Size(NamedTuple):
    events: int
    mails: int
    contacts: int
    tracks: int
    rows: int
    """Of books, of phrases, of a list's items, and of pictures."""
    reminders: int
    examples: int


SMALL = Size(200, 200, 50, 500, 100, 5, 20)
LARGE = Size(20_000, 20_000, 5_000, 50_000, 20_000, 300, 3_000)


class Populated:
    def __init__(self, rote, size, folder, stack):
        self.rote, self.size, self.folder, self.random = rote, size, folder, random.Random(7)
        self.site, self.servers = stack.enter_context(Site()), stack.enter_context(MailServers())

    async def fill(self):
        await self.tables()
        await self.mail()
        await self.media()
        await self.lessons()
        for number in range(self.size.reminders):
            await self.rote.do("clock.setReminder", text=self.words(3), when=f"in {number + 2} days at 9am")
        await self.say("remember that I'm vegetarian")

    def words(self, count):
        return " ".join(email.word(self.random) for _ in range(count))

    async def say(self, text):
        start = time.perf_counter()
        turn = await self.rote.say(text)
        assert turn.status == "done", turn.text
        if (seconds := time.perf_counter() - start) > 0.5:
            print(f"{' '.join(text.split()[:2]):20}{seconds:8.1f} s", flush=True)

    async def load(self, command, name, *lines):
        (self.folder / name).write_bytes("\n".join(lines).encode())
        await self.say(f"{command} {self.folder / name}")

    async def tables(self):
        rows, pick = range(self.size.rows), self.random.choice
        await self.load("@calendar import", "events.ics", vcalendar(*calendar.sample(self.size.events)))
        await self.load("@list import", "stock.txt", *(self.words(2) for _ in rows))
        authors = ["Ursula K. Le Guin", *(self.words(2).title() for _ in range(20))]
        books = (f"{self.words(3)},{pick(authors)},{n % 700 + 1},{pick(['read', 'to-read'])}" for n in rows)
        await self.load("@books import", "books.csv", "Title,Author,Pages,Shelf", *books)
        phrases = (f"{self.words(6)} {'refund' * (n % 50 == 0)},kind {n % 9}" for n in rows)
        await self.load("@phrases import", "phrases.csv", "Phrase,Category", *phrases)

    async def mail(self):
        people = [(self.words(2).title(), f"p{n}@example.org") for n in range(self.size.contacts)]
        self.contact, account = people[0][0], self.servers.account()
        await self.load("@email import", "contacts.csv", "Name,Email", *map(",".join, people))
        email.fill(account, people, self.random, self.rote.clock.now, self.size.mails)
        os.environ["SSL_CERT_FILE"] = str(self.servers.authority)
        os.environ[variable_for("email.password")] = account.password
        await account.set_up(self.rote)

    async def media(self):
        self.artist = player.generate(self.folder / "music", self.size.tracks)[0]["artist"]
        self.rote.host.running = False  # So that the scan is waited for.
        await self.say(f"@player folder {self.folder / 'music'}")
        self.rote.host.running = True
        Image.effect_noise((2000, 1500), 40).save(photo := self.folder / "photo.jpg")
        for number in range(self.size.rows):
            album = self.folder / "pictures" / f"{'harbour' if number < 50 else 'album'} {number // 50}"
            album.mkdir(parents=True, exist_ok=True)
            (album / f"{number}.jpg").hardlink_to(photo)
        await self.say(f"@photo folder {self.folder / 'pictures'}")

    async def lessons(self):
        server = {"command": sys.executable, "args": ["-m", "mcp_server_time"]}
        await self.load("@mcp add", "servers.json", json.dumps({"mcpServers": {"time": server}}))
        await self.say("@mcp approve time")
        await self.say("@mcp effect time get_current_time reads")
        call = 'mcp.time.get_current_time({"timezone": "Europe/Oslo"})'
        await self.say(f"@explain what hour is it over in Europe/Oslo => {call}")
        saved = [
            self.lesson(f"{self.words(1)} {{}} into {self.words(1)} {{}}") for _ in range(self.size.examples)
        ]
        saved.append(self.lesson("stow the {} in crate {}"))
        learner = self.rote.dispatcher.learner
        store = learner.require_store()
        await learner.change(store, lambda db: store.add(db, saved))

    def lesson(self, template):
        item, name = self.words(1), self.words(1)
        call = Call(action="list.addItems", parameters={"items": [item], "list": name})
        return Saved(request=template.format(item, name), calls=(call,))
