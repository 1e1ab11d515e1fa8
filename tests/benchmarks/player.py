"""Indexing and searching 50,000 generated tracks, beside a fuzzy scan of every track in memory."""

import asyncio
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

from rapidfuzz import fuzz, process, utils

from tests.support.harness import Harness
from tests.support.music import write_wav

TRACKS = 50_000
REPEATS = 7


def generate(folder, count=TRACKS):
    chance = random.Random(0)
    syllables = [start + vowel for start in "bdfgklmnprstvz" for vowel in "aeiou"]
    words = ["".join(chance.choices(syllables, k=chance.randint(2, 4))) for _ in range(15_000)]

    def name(length):
        return " ".join(chance.choices(words, k=length)).title()

    artists, genres, songs = [name(2) for _ in range(2000)], [name(1) for _ in range(25)], []
    for album in range(count // 10):
        tags = {"artist": chance.choice(artists), "album": name(2), "genre": chance.choice(genres)}
        for number in range(10):
            songs.append(tags | {"title": name(3)})
            write_wav(folder / str(album) / f"{number}.wav", **songs[-1])
    return songs


async def timed(work):
    start = time.perf_counter()
    result = await work
    return (time.perf_counter() - start) * 1000, result


async def measure(folder):
    songs = generate(folder)
    lines = [utils.default_process(" ".join(song.values())) for song in songs]
    song = songs[TRACKS // 2]
    misspelt = song["title"][1] + song["title"][0] + song["title"][2:]
    queries = {
        "artist": {"artist": song["artist"]},
        "surname": {"artist": song["artist"].split()[1]},
        "title": {"track": song["title"]},
        "title, misspelt": {"track": misspelt},
        "title and artist": {"track": misspelt, "artist": song["artist"]},
        "album": {"album": song["album"]},
        "genre": {"genre": song["genre"]},
        "everything": {},
        "no match": {"track": "wholly unheard"},
    }
    rote = Harness()
    rote.host.running = False
    await rote.start()
    for label, command in (("first scan", f"@player folder {folder}"), ("rescan", "@player rescan")):
        print(f"{label:<18}{(await timed(rote.say(command)))[0] / 1000:>8.1f} s")
    print(f"{'loading names':<18}{(await timed(rote.dispatcher.agents.names()))[0]:>8.0f} ms, once")
    print(f"\n{'play, to its card':<18}{'ms':>8}{'fuzzy scan':>12}  card")
    for label, words in queries.items():
        runs = [await timed(rote.propose("player.play", **words)) for _ in range(REPEATS)]
        query = " ".join(words.values()).lower()
        scan, _ = await timed(asyncio.to_thread(process.extract, query, lines, scorer=fuzz.WRatio))
        median = statistics.median(ms for ms, _ in runs)
        print(f"{label:<18}{median:>8.1f}{scan:>12.1f}  {runs[0][1].text.splitlines()[0][:50]}")
    await rote.dispatcher.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(ROTE_HOME=f"{scratch}/home", DBUS_SESSION_BUS_ADDRESS=f"unix:path={scratch}/no-bus")
        asyncio.run(measure(Path(scratch, "music")))
