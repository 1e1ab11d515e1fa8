import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.player import m3u
from tests.support.music import write_wav


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_reads_playlists_as_other_players_save_them(tmp_path, encoding, newline):
    song = write_wav(tmp_path / "Édith Piaf" / "La Foule.wav")
    entries = ["Édith Piaf/La Foule.wav", "Édith Piaf\\La Foule.wav ", str(song), song.as_uri()]
    lines = ["#EXTM3U", "#EXTINF:176,Édith Piaf - La Foule", "", *entries, "mix.m3u", "file://[bad"]
    playlist = tmp_path / "mix.m3u"
    playlist.write_bytes(newline.join(lines).encode(encoding))
    assert m3u.read(playlist) == m3u.Contents([str(song)] * 4, missing=2)


@settings(max_examples=40)
@given(st.lists(st.text("ab #%é中&'", min_size=1, max_size=6), max_size=4))
def test_what_is_appended_is_read_back(names):
    with tempfile.TemporaryDirectory() as folder:
        paths = [str(write_wav(Path(folder, f"{name}.wav"))) for name in names]
        playlist = Path(folder, "mix.m3u")
        m3u.append(playlist, paths[:2])
        m3u.append(playlist, paths[2:])
        assert m3u.read(playlist) == m3u.Contents(paths, missing=0)
