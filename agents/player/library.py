"""Queries on the index of the music folder."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, or_, select

from agents.player.agent import agent, tracks
from agents.player.matching import MATCHERS, Matcher, closest, containing, key_of, same
from dispatcher.sdk import Untrusted

MOST_SONGS = 1000

Filter = ColumnElement[bool]

# In the order of narrowing: a title is looked for among the artist's songs.
_COLUMNS = {
    "artist": (tracks.c.artist_key, tracks.c.album_artist_key, tracks.c.composer_key),
    "genre": (tracks.c.genre_key,),
    "album": (tracks.c.album_key,),
    "track": (tracks.c.title_key,),
}
_DECADE = re.compile(r"(19|20)?(\d)0 ?s")
_DECADE_WORDS = ("twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties", "nineties")


@dataclass(frozen=True)
class Song:
    title: Untrusted
    artist: Untrusted
    album: Untrusted
    path: str | None = None
    id: int | None = None
    """Its row, if it is in the library."""

    @property
    def label(self) -> str:
        """For showing only."""
        artist = self.artist.reveal()
        return f"“{self.title.reveal()}”" + (f" by {artist}" if artist else "")


@dataclass(frozen=True)
class Found:
    songs: Sequence[Song] = ()
    total: int = 0
    """Can be more than are in `songs`."""


def find(db: Connection, wanted: Mapping[str, str], limit: int = MOST_SONGS, mixed: bool = False) -> Found:
    """The songs that fit words by field (track, artist, album, genre), in album order unless `mixed`."""
    filters = _filters(db, {field: key_of(words) for field, words in wanted.items()})
    if filters is None:
        return Found()
    total = db.execute(select(func.count()).select_from(tracks).where(*filters)).scalar_one()
    order = (func.random(),) if mixed else (tracks.c.album_key, tracks.c.position, tracks.c.path)
    chosen = select(tracks.c.id).where(*filters).order_by(*order).limit(limit)
    return Found(_songs(db, tracks.c.id.in_(chosen), *order), total)


def with_id(db: Connection, key: str) -> list[Song]:
    return _songs(db, tracks.c.id == key)


def at_paths(db: Connection, paths: Sequence[str]) -> list[Song]:
    """A song for each path. One that is not in the library goes by its file's name."""
    known = {song.path: song for song in _songs(db, tracks.c.path.in_(_values(paths)))}
    blank = Untrusted("")
    return [known.get(path) or Song(Untrusted(Path(path).stem), blank, blank, path) for path in paths]


def _songs(db: Connection, where: Filter, *order: ColumnElement[Any]) -> list[Song]:
    query = select(*tracks.c["title", "artist", "album", "path", "id"]).where(where).order_by(*order)
    return [
        Song(Untrusted(title), Untrusted(artist), Untrusted(album), path, row)
        for title, artist, album, path, row in db.execute(query)
    ]


def _filters(db: Connection, keys: Mapping[str, str]) -> list[Filter] | None:
    if len(keys) == 1:
        [(field, key)] = keys.items()
        return _any_field(db, field, key)
    filters: list[Filter] = []
    for field in filter(keys.__contains__, _COLUMNS):
        narrowed = _narrow(field, keys[field], _keys(db, field, filters), closest)
        if narrowed is None:
            # "Stand by Me" reads like a song and its artist.
            whole = f"{keys.get('track')} by {keys.get('artist')}"
            titles = same(whole, _keys(db, "track")) if keys.keys() == {"track", "artist"} else []
            return [tracks.c.title_key.in_(titles)] if titles else None
        filters.append(narrowed)
    return filters


def _any_field(db: Connection, field: str, key: str) -> list[Filter] | None:
    """The field is a first guess: "play Thriller" does not say what Thriller is."""
    names: dict[str, list[str]] = {}
    for matcher in MATCHERS:
        # Loosely, a name can only turn out to be an artist's: "Queen" must not find "Dancing Queen".
        others = _COLUMNS if matcher is same else ("artist",) if field != "genre" else ()
        for tried in dict.fromkeys((field, *others)):
            if tried not in names:
                names[tried] = _keys(db, tried)
            if (narrowed := _narrow(tried, key, names[tried], matcher)) is not None:
                return [narrowed]
    return None


def _narrow(field: str, key: str, names: Sequence[str], matcher: Matcher) -> Filter | None:
    if field == "genre" and (first := _decade(key)):
        return tracks.c.year.between(first, first + 9) | tracks.c.genre_key.in_(containing(key, names))
    matches = matcher(key, names)
    if not matches:
        return None
    if field in ("artist", "genre"):
        # Even if some files say just "Bach" or "Rock", J. S. Bach and classic rock belong with them.
        matches += [name for name in names if name.endswith(f" {key}")]
    return or_(*(column.in_(_values(matches)) for column in _COLUMNS[field]))


def _decade(key: str) -> int | None:
    if key in _DECADE_WORDS:
        return 1920 + 10 * _DECADE_WORDS.index(key)
    found = _DECADE.fullmatch(key)
    return int(f"{found[1] or (20 if found[2] <= '2' else 19)}{found[2]}0") if found else None


def _keys(db: Connection, field: str, filters: Iterable[Filter] = ()) -> list[str]:
    """One string from SQLite is several times quicker than a row for each name."""
    keys: list[str] = []
    for column in _COLUMNS[field]:
        distinct = select(column).where(column != "", *filters).distinct().subquery()
        if joined := db.scalar(select(func.group_concat(distinct.c[0], "\n"))):
            keys += joined.split("\n")
    return keys


def _values(texts: Sequence[str]) -> Select[Any]:
    """For IN, without SQLite's limit on the number of parameters."""
    return select(func.json_each(json.dumps(list(texts))).table_valued("value").c.value)


@agent.names("artist")
def _artists(db: Connection) -> Iterator[str]:
    for key in _keys(db, "artist"):
        yield from (key, key.rpartition(" ")[2])
    yield from db.scalars(select(tracks.c.artist).distinct())


def _as_tagged(column: ColumnElement[str], db: Connection) -> Iterable[str]:
    return db.scalars(select(column).where(column != "").distinct())


agent.names("track")(partial(_as_tagged, tracks.c.title))
agent.names("album")(partial(_as_tagged, tracks.c.album))
agent.names("genre")(partial(_as_tagged, tracks.c.genre_key))
