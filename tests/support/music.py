"""Generated audio files."""

import struct
import subprocess

from tests.support.programs import require

BACH = {"artist": "Johann Sebastian Bach", "album": "Cello Suites", "genre": "Classical"}
SONGS = {
    "bach/b.mp3": BACH | {"title": "Prélude", "track": "1"},
    "bach/a.flac": BACH | {"title": "Allemande", "track": "2"},
    "gould.ogg": {"title": "Aria", "artist": "Glenn Gould", "composer": "J. S. Bach", "album": "Variations"},
    "jóga.m4a": {"title": "Jóga", "artist": "Björk", "album": "Homogenic", "genre": "Pop", "date": "1997"},
    "surf.opus": {"title": "Surf's Up", "artist": "The Beach Boys", "genre": "Surf Rock", "date": "1971"},
    "stand.mp3": {"title": "Stand by Me", "artist": "Ben E. King", "genre": "Soul"},
    "abba.mp3": {"title": "Dancing Queen", "artist": "ABBA", "genre": "Pop", "date": "1976-08-16"},
}


def make_library(folder, songs=SONGS, seconds=0.2):
    """Silence in real codecs, tagged by ffmpeg."""
    command = [require("ffmpeg"), "-v", "error", "-f", "lavfi", "-i", "anullsrc=r=16000:cl=mono"]
    for name, tags in songs.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        metadata = [word for tag, value in tags.items() for word in ("-metadata", f"{tag}={value}")]
        command += ["-t", str(seconds), *metadata, str(folder / name)]
    subprocess.run(command, check=True)
    return folder


def write_wav(path, title="", artist="", album="", genre=""):
    """A tagged file with no encoder, for when thousands are needed."""

    def chunk(name, data):
        return name + struct.pack("<I", len(data)) + data + b"\0" * (len(data) % 2)

    tags = {b"INAM": title, b"IART": artist, b"IPRD": album, b"IGNR": genre}
    info = b"".join(chunk(name, text.encode() + b"\0") for name, text in tags.items() if text)
    sound = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 1, 8000, 16000, 2, 16)) + chunk(b"data", bytes(160))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(chunk(b"RIFF", b"WAVE" + sound + chunk(b"LIST", b"INFO" + info)))
    return path
