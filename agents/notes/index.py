"""A full-text index of the user's notes, held in memory and kept in step with the folder."""

import re
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from dispatcher.sdk import Problem, Untrusted, fold, read_text

SUFFIXES = (".md", ".markdown", ".txt", ".org", ".rst")
MAX_NOTE_MEGABYTES = 2
MAX_MEGABYTES = 200
MAX_NOTES = 20_000
PASSAGE_CHARACTERS = 700
_COMMON = fold(
    """
    a about again an and any are as at be by can could did do does for from had has have how i in is it
    its many me much my note notes of on or our please said say says should so tell that the there this
    to was we were what whats when where which who why will with would write wrote you your
    """
).split()


@dataclass(frozen=True)
class Passage:
    file: Untrusted
    text: Untrusted


def telling_words(text: str) -> list[str]:
    return [word for word in dict.fromkeys(re.findall(r"\w+", fold(text))) if word not in _COMMON]


def _passages(text: str) -> Iterator[str]:
    """Neighbouring paragraphs, up to a heading or the size limit."""
    held = ""
    for paragraph in re.split(r"\n\s*\n", text.replace("\r\n", "\n")):
        if held and (paragraph.startswith("#") or len(held) + len(paragraph) > PASSAGE_CHARACTERS):
            yield held
            held = ""
        held = f"{held}\n{paragraph}".strip()
        while len(held) > 2 * PASSAGE_CHARACTERS:
            cut = held.rfind(" ", 1, PASSAGE_CHARACTERS) + 1 or PASSAGE_CHARACTERS
            yield held[:cut]
            held = held[cut:]
    yield held


class Index:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stamps: dict[Path, int] = {}
        self._image = b""
        self.unread: list[Untrusted] = []
        """Why each note that the last search left out could not be read."""

    def search(self, folder: Path, question: str, limit: int = 3) -> list[Passage]:
        """The best passages that hold at least half of the question's telling words. Blocking."""
        words = [f'"{word}"' for word in telling_words(question)[:20]]
        with self._lock, closing(sqlite3.connect(":memory:")) as db:
            self._catch_up(db, folder)
            query = "SELECT rowid, file, text FROM notes WHERE notes MATCH ? ORDER BY rank LIMIT 30"
            rows = db.execute(query, [" OR ".join(words)]).fetchall() if words else []
            has = "SELECT count(*) FROM notes WHERE notes MATCH ? AND rowid = ?"
            return [
                Passage(Untrusted(file), Untrusted(text))
                for row, file, text in rows
                if 2 * sum(db.execute(has, [word, row]).fetchone()[0] for word in words) >= len(words)
            ][:limit]

    def _catch_up(self, db: sqlite3.Connection, folder: Path) -> None:
        stamps, size = {}, 0
        for path in folder.rglob("*"):
            if path.suffix.lower() in SUFFIXES and not any(
                part.startswith(".") for part in path.relative_to(folder).parts
            ):
                with suppress(OSError):
                    if path.is_file():
                        stamps[path] = (stat := path.stat()).st_mtime_ns
                        size += min(stat.st_size, MAX_NOTE_MEGABYTES << 20)
            if len(stamps) > MAX_NOTES or size > MAX_MEGABYTES << 20:
                raise Problem(f"{folder} is over the limit of {MAX_NOTES:,} notes or {MAX_MEGABYTES} MB.")
        if self._image and stamps == self._stamps:
            db.deserialize(self._image)
            return
        db.execute("CREATE VIRTUAL TABLE notes USING fts5(file, text, tokenize='porter unicode61')")
        self.unread = []
        for path in stamps:
            try:
                passages = _passages(read_text(path, MAX_NOTE_MEGABYTES))
            except Problem as problem:
                self.unread.append(Untrusted(problem.text))
            else:
                name = path.relative_to(folder).as_posix()
                db.executemany("INSERT INTO notes VALUES (?, ?)", [(name, text) for text in passages])
        db.commit()
        self._stamps, self._image = stamps, db.serialize()
