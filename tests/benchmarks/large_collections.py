"""Times whole turns on 50,000 books, phrases and pictures: python -m tests.benchmarks.large_collections"""

import asyncio
import io
import os
import tempfile
import time
from pathlib import Path

from PIL import Image

from dispatcher.turns import Status
from tests.support.harness import Harness

SIZE = 50_000


def make(folder):
    books = (
        f"{n},Book {n},Writer {n % 5000},{n % 6},{50 + n % 900},"
        + (f"{2000 + n % 27}/05/06,read\n" if n % 2 else ",to-read\n")
        for n in range(SIZE)
    )
    header = "Book Id,Title,Author,My Rating,Number of Pages,Date Read,Exclusive Shelf\n"
    (folder / "books.csv").write_text(header + "".join(books))
    phrases = (f"Saying number {n} of many,topic {n % 40}\n" for n in range(SIZE))
    (folder / "phrases.csv").write_text("Phrase,Category\n" + "".join(phrases))
    exif, photo = Image.Exif(), io.BytesIO()
    exif.get_ifd(0x8769)[0x9003] = "2026:06:15 18:30:00"
    Image.new("RGB", (64, 48)).save(photo, "JPEG", exif=exif)
    (folder / "pictures").mkdir()
    for n in range(SIZE):
        (folder / f"pictures/IMG_{n}.jpg").write_bytes(photo.getvalue())
    os.utime(folder / "pictures", (1e9, 1e9))


async def timed(name, work):
    started, used = time.perf_counter(), time.process_time()
    turn = await work
    assert turn.status is Status.DONE, turn.text
    wall, cpu = (time.perf_counter() - started) * 1000, (time.process_time() - used) * 1000
    print(f"{name:28}{wall:9,.0f} ms{cpu:9,.0f} ms of CPU   {turn.text.splitlines()[0][:60]}")


async def measure(folder):
    rote = Harness()
    await rote.start()
    for agent in ("books", "phrases"):
        await timed(f"import {agent}", rote.say(f"@{agent} import {folder / agent}.csv"))
    await timed("read every picture's date", rote.say(f"@photo folder {folder / 'pictures'}"))
    await timed("filter books", rote.do("books.findBooks", shelf="unread", under=300, author="Writer 42"))
    await timed("sort books", rote.do("books.findBooks", sort="best"))
    await timed("count books", rote.do("books.countBooks", when="last year"))
    await timed("find phrases", rote.do("phrases.findPhrases", about="4242"))
    await timed("add a phrase", rote.do("phrases.addPhrase", text="One more"))
    await timed("find pictures by name", rote.do("photo.findPictures", name="4242"))
    await timed("find pictures by date", rote.do("photo.findPictures", when="last June"))
    (folder / "pictures/IMG_0.jpg").unlink()
    await timed("the same, after a change", rote.do("photo.findPictures", when="last June"))
    await rote.dispatcher.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["ROTE_HOME"] = f"{scratch}/home"
        make(Path(scratch))
        asyncio.run(measure(Path(scratch)))
