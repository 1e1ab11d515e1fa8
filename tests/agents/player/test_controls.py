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
from dbus_fast import Message, Variant
from dbus_fast.aio import MessageBus

from agents.player.outputs.choosing import other_players
from dispatcher.sdk import AudioOrder, Problem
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
def bus(run, monkeypatch):
    socket, config = run.folder / "bus", run.folder / "bus.conf"
    config.write_text(BUS.format(socket))
    run("dbus-daemon", f"--config-file={config}", creates=socket)
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={socket}")


@pytest.fixture
async def mpv(run, bus, generated):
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


class StandIn:
    """A player that does only what MPRIS allows it to get away with. `on` holds what each method does."""

    def __init__(self, bus, properties):
        self.bus, self.properties, self.on, self.calls, self.lists = bus, properties, {}, [], True

    def handle(self, message):
        if message.path != "/org/mpris/MediaPlayer2":
            return None
        if message.member == "GetAll" and self.lists:
            return Message.new_method_return(message, "a{sv}", [self.properties])
        if message.member == "Get" and message.body[1] in self.properties:
            return Message.new_method_return(message, "v", [self.properties[message.body[1]]])
        if message.member in ("Get", "GetAll"):
            return Message.new_error(message, "org.freedesktop.DBus.Error.NotSupported", "No.")
        self.calls.append(message.member)
        self.on.get(message.member, lambda: None)()
        return Message.new_method_return(message)


@pytest.fixture
async def radio(bus):
    connection = await MessageBus().connect()
    player = StandIn(connection, {"PlaybackStatus": Variant("s", "Playing")})
    connection.add_message_handler(player.handle)
    await connection.request_name("org.mpris.MediaPlayer2.aradio.instance7")
    yield player
    connection.disconnect()
    await connection.wait_for_disconnect()


async def test_what_a_player_cannot_do_is_not_called_done(rote, radio, mpv, pactl):
    assert (await rote.do("player.pause")).text == "aradio did not pause."
    assert [player.state for player in await other_players()] == ["playing", "paused"]

    radio.properties |= {"CanGoNext": Variant("b", False), "CanPause": Variant("b", False)}
    assert (await rote.do("player.next")).text == "aradio can't go to a next song now."
    assert (await rote.do("player.pause")).text == "aradio can't pause now."
    assert (await rote.do("player.repeat")).text == "I can't turn repeat on in aradio."

    radio.properties |= {"CanControl": Variant("b", False), "Volume": Variant("d", 1.0)}
    assert (await rote.do("player.setVolume", level=20)).text == "The volume in the system is 20%."
    assert radio.calls == ["Pause"]


async def test_a_player_with_odd_properties_or_that_quits(rote, radio):
    radio.properties |= {"Metadata": Variant("s", "?"), "Volume": Variant("d", float("nan"))}
    assert (await rote.do("player.status")).text == "Playing in aradio."

    radio.lists = False
    radio.properties["Metadata"] = Variant("a{sv}", {"xesam:url": Variant("s", "file:///music/a%20b.ogg")})
    assert "a b.ogg" in (await rote.do("player.status")).text

    [found] = await other_players()
    radio.on["Next"] = lambda: asyncio.get_running_loop().call_later(0.05, radio.bus.disconnect)
    assert (await rote.do("player.next")).text == "Stopped in aradio."
    with pytest.raises(Problem, match="aradio has closed"):
        await found.change(AudioOrder(transport="resume"))
