"""A whole local answer, judge included, beside the embedded model's answer to the same requests.

Needs `rote model install`. Give a file of JSON Lines with a "request" in each to time those instead.
"""

import asyncio
import json
import os
import statistics
import sys
import tempfile
from itertools import product
from pathlib import Path

from dispatcher.turns import Turn
from tests.support.harness import Harness

REQUESTS_FOR_THE_MODEL = 12

# Model-written. Every request differs, and has a value that only the judge can vouch for.
OPENINGS = ["", "please ", "could you ", "hey, "]
NAMES = ["Ilse", "Tariq", "Bronwen", "Mateo", "Odile", "Kwame", "Sunniva", "Piet"]
PHRASINGS = [
    "stick a card for {} on the errands list",
    "remind me on Thursday at 6 to ring {} about the boiler",
    "put dinner with {} in my calendar for next Friday evening",
    "email {} and say the ladder is back in the shed",
    "play something by {} and the Swifts",
    "check whether {} has emailed me since Monday",
    "cancel the reminder to pay {} for the tickets",
    "tell me where the name {} comes from",
]


def requests():
    if len(sys.argv) > 1:
        return [json.loads(line)["request"] for line in Path(sys.argv[1]).read_text("utf-8").splitlines()]
    return [
        opening + phrasing.format(name) for opening, name, phrasing in product(OPENINGS, NAMES, PHRASINGS)
    ]


async def timed(dispatcher, texts, *, local):
    turns = [Turn(at=dispatcher.clock(), request=text) for text in ["warm up, and then wait", *texts]]
    for turn in turns:
        await dispatcher.router.translate(turn, local=local, model=not local, history=False)
    return turns[1:]


def report(name, turns):
    times = sorted(turn.ms for turn in turns)
    answered = f"{sum(bool(turn.steps) for turn in turns)}/{len(turns)}"
    print(f"{name:<16}{statistics.median(times):>11.1f}{times[len(times) * 99 // 100]:>10.1f}{answered:>10}")
    return statistics.median(times)


async def main():
    rote, texts = Harness(), requests()
    await rote.start()
    try:
        await rote.dispatcher.learner.prepare()
        print(f"{'':<16}{'median ms':>11}{'p99 ms':>10}{'answered':>10}")
        local = report("local", await timed(rote.dispatcher, texts, local=True))
        model = report(
            "embedded model", await timed(rote.dispatcher, texts[:REQUESTS_FOR_THE_MODEL], local=False)
        )
        print(f"speed-up {model / local:.0f}x")
    finally:
        await rote.dispatcher.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ROTE_HOME"]:
        asyncio.run(main())
