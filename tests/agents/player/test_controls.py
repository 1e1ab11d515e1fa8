"""Against real mpv on a private bus, and a private PulseAudio with no sound card."""

import asyncio
import os
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import pytest

from agents.player.outputs.choosing import other_players
from dispatcher.sdk import AudioOrder
from dispatcher.turns import Status
from tests.support.programs import require

BUS = """<busconfig><listen>unix:path={}</listen><policy context="default">
<allow own="*"/><allow send_destination="*"/><allow receive_sender="*"/></policy></busconfig>"""


@pytest.fixture
def run():
    """A short folder, as socket paths are limited, and a way to start programs that end with the test."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))

        def start(name, *arguments, creates=None):
            home = os.environ | dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "XDG_CONFIG_HOME"), str(folder))
            quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            process = stack.enter_context(subprocess.Popen([require(name), *arguments], env=home, **quiet))
            stack.callback(process.kill)
            while creates and not creates.exists():
                assert process.poll() is None, f"{name} did not start"
                time.sleep(0.02)
            return process

        start.folder = folder
        yield start


@pytest.fixture
async def mpv(run, generated, monkeypatch):
    socket, config = run.folder / "bus", run.folder / "bus.conf"
    config.write_text(BUS.format(socket))
    run("dbus-daemon", f"--config-file={config}", creates=socket)
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={socket}")
    process = run("mpv", "--ao=null", "--no-video", generated / "abba.mp3", generated / "stand.mp3")
    async with asyncio.timeout(30):
        while not any(player.song and player.song.artist.reveal() for player in await other_players()):  # noqa: ASYNC110
            await asyncio.sleep(0.05)
    return process


@pytest.fixture
def pactl(run, monkeypatch):
    socket = run.folder / "sound"
    modules = [
        "-L",
        "module-null-sink",
        "-L",
        f"module-native-protocol-unix auth-anonymous=1 socket={socket}",
    ]
    run("pulseaudio", "-n", "--exit-idle-time=-1", "--disable-shm", *modules, creates=socket)
    monkeypatch.setenv("PULSE_SERVER", f"unix:{socket}")
    monkeypatch.setenv("PULSE_COOKIE", str(run.folder / "cookie"))
    monkeypatch.setenv("LC_ALL", "C")
    return lambda verb: subprocess.check_output([require("pactl"), verb, "@DEFAULT_SINK@"], text=True)


async def of_mpv(setting):
    [player] = await other_players()
    return getattr(player, setting)


async def test_transport_drives_mpv(rote, mpv):
    rote.host.running = False
    assert (await rote.do("player.status")).text.startswith("Playing in mpv.\n  Dancing Queen  ABBA")
    assert "Stand by Me" in (await rote.do("player.next")).text
    assert "Dancing Queen" in (await rote.do("player.previous")).text
    assert (await rote.do("player.pause")).text.startswith("Paused in mpv")
    assert await of_mpv("state") == "paused"
    await rote.do("player.resume")
    await rote.do("player.repeat", on=True)
    await rote.do("player.shuffle", on=True)
    assert [await of_mpv(setting) for setting in ("state", "repeat", "shuffle")] == ["playing", True, True]


async def test_volume_is_mpvs_while_it_plays_and_the_systems_when_not(rote, mpv, pactl):
    await rote.do("player.setVolume", level=40)
    assert (await rote.do("player.changeVolume", direction="down")).text == "The volume in mpv is 30%."
    await rote.do("player.mute")
    assert await of_mpv("volume") == 0
    await rote.do("player.pause")
    await rote.do("player.unmute")
    assert "100%" in pactl("get-sink-volume")

    await rote.do("player.changeVolume", direction="down", amount=25)
    await rote.do("player.mute")
    assert "75%" in pactl("get-sink-volume")
    assert "yes" in pactl("get-sink-mute")
    await rote.do("player.unmute")
    assert "no" in pactl("get-sink-mute")
    assert await of_mpv("volume") == 30


async def test_the_audible_player_is_the_one_driven(rote, music, mpv):
    await rote.do("player.play", artist="Bach")
    assert await of_mpv("state") == "paused"
    await rote.do("player.pause")
    await rote.do("player.resume")
    assert (rote.host.playback.state, await of_mpv("state")) == ("playing", "paused")

    await rote.do("player.pause")
    [other] = await other_players()
    await other.change(AudioOrder(transport="resume"))
    assert "Playing in mpv" in (await rote.do("player.status")).text
    await rote.do("player.pause")
    await rote.do("player.resume")
    assert (rote.host.playback.state, await of_mpv("state")) == ("paused", "playing")


async def test_a_frozen_player_does_not_hold_up_rotes_own(rote, music, mpv):
    mpv.send_signal(signal.SIGSTOP)
    assert (await rote.do("player.play", artist="abba")).status is Status.DONE
    assert rote.host.playback.state == "playing"


async def test_with_nothing_to_drive_it_says_so(rote):
    assert (await rote.do("player.next")).text == "Nothing is playing."
    turn = await rote.do("player.setVolume", level=5)
    assert turn.status is Status.FAILED
    assert "system's volume" in turn.text
