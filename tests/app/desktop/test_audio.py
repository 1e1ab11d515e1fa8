"""The player in the real window, on a sound server of its own. Qt picks its server once a process."""

import pytest

from app import link
from dispatcher.profile import Profile
from tests.support.desktop import Desktop, make_tone, wait


@pytest.fixture
def desktop():
    with Desktop({"QT_QPA_PLATFORM": "offscreen"}) as desktop:
        yield desktop


def order(**fields):
    return link.send(Profile.named(), "audio", order=fields)


def now(**fields):
    playback = order(**fields)
    return playback["state"], playback["path"]


def test_the_queue_skips_bad_files_and_reports_what_really_sounds(desktop, tmp_path):
    server = desktop.start_sound()
    short, first, second = (
        make_tone(tmp_path / name, seconds)
        for name, seconds in (("short.flac", 2), ("é #1?.mp3", 100), ("second.opus", 100))
    )
    bad, gone = str(tmp_path / "bad.mp3"), str(tmp_path / "gone.mp3")
    (tmp_path / "bad.mp3").write_text("not music")
    desktop.launch_ready()
    assert now(transport="resume") == ("stopped", None)

    assert now(play=[gone, short, bad, first, second]) == ("playing", short)
    wait(lambda: now() == ("playing", first))
    wait(lambda: desktop.loudness() > 0.08)  # The tone peaks at 0.125, spread over two channels.
    order(volume=50)
    wait(lambda: 0 < desktop.loudness() < 0.03)
    order(volume=100, muted=True)
    wait(lambda: desktop.loudness() == 0)
    assert now(transport="pause", muted=False) == ("paused", first)
    assert now(transport="resume") == ("playing", first)
    assert now(transport="next") == ("playing", second)
    assert now(transport="previous") == ("playing", first)
    assert now(transport="stop") == ("stopped", None)
    assert now(enqueue=[second]) == ("playing", second)
    assert now(transport="next", repeat=True) == ("playing", second)
    with pytest.raises(link.LinkError, match="could not be played"):
        order(play=[bad, gone])
    assert now() == ("stopped", None)
    with pytest.raises(link.LinkError, match="does not understand"):
        order(transport="rewind")

    assert now(play=[first]) == ("playing", first)
    server.terminate()
    wait(lambda: now()[0] != "playing", 10)
    with pytest.raises(link.LinkError, match="sound output"):
        order(play=[second])
    assert now()[0] != "playing"


def test_with_no_sound_output_it_says_so(desktop, tmp_path):
    desktop.launch_ready()
    with pytest.raises(link.LinkError, match="no sound output"):
        order(play=[make_tone(tmp_path / "song.mp3", 5)])
    assert now() == ("stopped", None)
