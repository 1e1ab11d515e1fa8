"""Mail searches on a real dovecot with 20,000 messages, and look-ups among 5,000 contacts.

Each time is a whole turn through the dispatcher, translation aside. The baseline for mail is the same turn
on a new connection.
"""

import asyncio
import os
import random
import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import keyring

from agents.email.servers import imap
from dispatcher.turns import Status
from tests.conftest import MemoryKeyring
from tests.support.harness import Harness
from tests.support.mail_servers import MailServers

MESSAGES, CONTACTS = 20_000, 5_000
SYLLABLES = ["ka", "lo", "mi", "ne", "ru", "sa", "ti", "vo", "be", "da", "fu", "gi"]


def word(rng):
    return "".join(rng.choices(SYLLABLES, k=3))


def fill(account, people, rng, now, count=MESSAGES):
    for number in range(count):
        name, address = rng.choice(people[:400])
        body = " ".join(word(rng) for _ in range(150)) + (" zeppelin" if number == 5 else "")
        text = f"From: {name} <{address}>\nSubject: {word(rng)} {word(rng)}\n\n{body}\n"
        at = now - timedelta(minutes=30 * (count - number))
        account.receive(text.encode(), at=at, seen=bool(number % 50))


async def median_ms(work, repeats, before=lambda: None):
    times = []
    for _ in range(repeats + 1):
        before()
        start = time.perf_counter()
        turn = await work()
        times.append(1000 * (time.perf_counter() - start))
        assert turn.status is not Status.FAILED, turn.text
    return statistics.median(times[1:])


async def measure(rote, servers, folder):
    rng = random.Random(1)
    people = [(f"{word(rng)} {word(rng)}".title(), f"p{n}@example.org") for n in range(CONTACTS)]
    name = people[0][0]
    file = folder / "contacts.csv"
    file.write_text("Name,Email\n" + "".join(f"{name},{address}\n" for name, address in people))
    start = time.perf_counter()
    print((await rote.say(f"@email import {file}")).text, f"({time.perf_counter() - start:.2f} s)")
    account = servers.account()
    fill(account, people, rng, rote.clock.now)
    await account.set_up(rote)

    print(f"{'median ms':<34}{'Rote':>8}{'new connection':>16}")
    searches = {
        "newest mail": {},
        "unread": {"unread": True},
        "from a contact": {"sender": name},
        "yesterday": {"when": "yesterday"},
        "a word in 8% of bodies": {"about": "kalomi"},
        "a word in one body (full scan)": {"about": "zeppelin"},
    }
    for label, words in searches.items():

        def search(words=words):
            return rote.do("email.findEmails", **words)

        repeats = 2 if "scan" in label else 7
        kept, fresh = await median_ms(search, repeats), await median_ms(search, repeats, imap.disconnect)
        print(f"{label:<34}{kept:>8.1f}{fresh:>16.1f}")
    lookups = {
        "contact by name": lambda: rote.do("email.findContact", name=name),
        "contacts by prefix": lambda: rote.do("email.findContact", name="ka"),
        "all contacts": lambda: rote.do("email.findContact"),
        "card for an email to a contact": lambda: rote.propose("email.sendEmail", to=[name], body="Hi"),
    }
    for label, work in lookups.items():
        print(f"{label:<34}{await median_ms(work, 7):>8.1f}")


async def main():
    keyring.set_keyring(MemoryKeyring())
    with tempfile.TemporaryDirectory() as folder, MailServers() as servers:
        os.environ.update(ROTE_HOME=folder, SSL_CERT_FILE=str(servers.authority))
        rote = Harness()
        await rote.start()
        try:
            await measure(rote, servers, Path(folder))
        finally:
            imap.disconnect()
            await rote.dispatcher.close()


if __name__ == "__main__":
    asyncio.run(main())
