"""How long the time grammar takes, beside dateutil's fuzzy parser on the same requests."""

import time
from contextlib import suppress
from datetime import UTC, datetime

from dateutil.parser import parse

from dispatcher.sdk.times import find_times, parse_when

REQUESTS = (
    "add oat milk and rye bread to the grocery list",
    "play something quiet by Satie",
    "tomorrow remind me at 5 to call Ana",
    "set up a meeting with Sam between 2-3PM on the last Friday of next month",
    "wake me every other Tuesday at half past six until June",
)
ROUNDS = 400


def fuzzy(request):
    with suppress(ValueError):
        parse(request, fuzzy=True)


def find_and_resolve(request):
    if spans := find_times(request):
        parse_when(" ".join(request[start:end] for start, end in spans), datetime.now(UTC))


def milliseconds(work, requests):
    work(requests[0])
    started = time.perf_counter()
    for request in requests:
        work(request)
    return (time.perf_counter() - started) * 1000 / len(requests)


def main():
    print(f"{'':32}{'ms a request':>14}")
    for name, work in (
        ("find_times", find_times),
        ("find and resolve", find_and_resolve),
        ("dateutil", fuzzy),
    ):
        print(f"{name:32}{milliseconds(work, REQUESTS * ROUNDS):14.3f}")
    for copies in (10, 100):
        text = " ".join(REQUESTS * copies)
        print(f"{f'find_times, {len(text):,} characters':32}{milliseconds(find_times, [text] * 3):14.3f}")


if __name__ == "__main__":
    main()
