"""Calendar requests with 20,000 events, beside a plain recurring-ical-events scan of the same file."""

import asyncio
import os
import random
import statistics
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

import icalendar
import recurring_ical_events

from tests.support.calendars import vcalendar, vevent
from tests.support.harness import Harness

EVENTS = 20_000
WORDS = ("budget", "design", "client", "hiring", "launch", "roadmap", "support", "sales", "legal", "retro")
REQUESTS = {
    "tomorrow": ("findEvents", {"when": "tomorrow"}),
    "next week": ("findEvents", {"when": "next week"}),
    "next event": ("findEvents", {"which": "next"}),
    "last event": ("findEvents", {"which": "last"}),
    "common title": ("findEvents", {"title": "budget"}),
    "absent title": ("findEvents", {"title": "dentist"}),
    "free time": ("findFreeTime", {"when": "next week", "duration": "30 minutes"}),
    "card with clashes": ("addEvent", {"title": "Call", "when": "tomorrow at 3"}),
    "card for a series": ("addEvent", {"title": "Call", "when": "every Monday at 3"}),
}
BASELINE_DAYS = {"tomorrow": (1, 2), "next week": (5, 12)}


def sample(count=EVENTS):
    """Ten years of meetings. One in twenty repeats, and 540 of those never end."""
    rng = random.Random(1)
    for number in range(count):
        start = datetime(2019, 1, 1, 8) + timedelta(days=rng.randrange(3650), minutes=30 * rng.randrange(20))
        title = " ".join(rng.sample(WORDS, 2))
        if number < count // 40:
            yield vevent(number, f"Birthday {number}", f";VALUE=DATE:{start:%Y%m%d}", "RRULE:FREQ=YEARLY")
            continue
        lines = ["DURATION:PT30M", f"ATTENDEE;CN=Person {number % 300}:mailto:p{number % 300}@example.org"]
        if number < count // 20:
            pattern = rng.choice(["FREQ=WEEKLY", "FREQ=WEEKLY;INTERVAL=2", "FREQ=MONTHLY;BYDAY=2TU"])
            lines += [f"RRULE:{pattern}{'' if number < count * 0.027 else ';COUNT=20'}"]
        yield vevent(number, title, f";TZID=Europe/Berlin:{start:%Y%m%dT%H%M%S}", *lines)


async def timed(work, repeats):
    times = []
    for _ in range(repeats):
        began = time.perf_counter()
        result = await work()
        times.append((time.perf_counter() - began) * 1000)
    return statistics.median(times), result


async def measure(path):
    rote = Harness()
    await rote.start()
    ms, turn = await timed(lambda: rote.say(f"@calendar import {path}"), 1)
    assert f"Imported {EVENTS:,}" in turn.text, turn.text
    ours = {"load the file": ms}
    for name, (action, words) in REQUESTS.items():
        # Reads are accepted too, so their time includes the card, the result and the transcript.
        run = rote.do if action.startswith("find") else rote.propose
        ours[name], turn = await timed(lambda r=run, a=action, w=words: r(f"calendar.{a}", **w), 7)
        assert turn.status in ("done", "proposed"), turn.text
    await rote.dispatcher.close()

    def load():
        return recurring_ical_events.of(icalendar.Calendar.from_ical(path.read_bytes()))

    theirs, midnight = {}, rote.clock.now.replace(hour=0, minute=0)
    theirs["load the file"], calendar = await timed(lambda: asyncio.to_thread(load), 1)
    for name, days in BASELINE_DAYS.items():
        span = [midnight + timedelta(days=day) for day in days]
        theirs[name], _ = await timed(lambda span=span: asyncio.to_thread(calendar.between, *span), 3)
    print(f"{f'{EVENTS:,} events, median ms':<28}{'Rote':>8}{'plain scan':>12}")
    for name, ms in ours.items():
        print(f"{name:<28}{ms:>8.0f}{f'{theirs[name]:.0f}' if name in theirs else '':>12}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["ROTE_HOME"] = folder
        file = Path(folder, "events.ics")
        file.write_bytes(vcalendar(*sample()).encode())
        asyncio.run(measure(file))
