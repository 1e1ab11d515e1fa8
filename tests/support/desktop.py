"""A desktop of the test's own (display, tray, sound server, bus), and real Rote processes on it."""

import array
import contextlib
import os
import sqlite3
import subprocess
import tempfile
import time
from pathlib import Path

from app import link
from dispatcher.profile import Profile
from tests.support.cli import ROTE
from tests.support.programs import require

BUS = """<busconfig><type>session</type><listen>unix:path={}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""
PANEL = (
    "panel_items = S\npanel_size = 40 40\npanel_position = bottom left horizontal\nsystray_icon_size = 32\n"
)


def wait(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.03)
    return value


class Desktop(contextlib.ExitStack):
    """`variables` name its display. Whatever it starts ends with it."""

    def __init__(self, variables):
        super().__init__()
        self.folder = Path(self.enter_context(tempfile.TemporaryDirectory()))  # Short enough for sockets.
        self.variables = variables | {
            "WAYLAND_DISPLAY": "",
            "XDG_CONFIG_HOME": str(self.folder / "config"),
            "XDG_DATA_HOME": str(self.folder / "data"),
            "XDG_RUNTIME_DIR": str(self.folder),
            "HF_HUB_OFFLINE": "1",
        }
        self.errors = self.folder / "errors"

    def start(self, *command, stderr=subprocess.DEVNULL, stdout=subprocess.DEVNULL):
        process = subprocess.Popen(command, env=os.environ | self.variables, stdout=stdout, stderr=stderr)
        self.enter_context(process)
        self.callback(process.kill)
        return process

    def run(self, *command):
        return subprocess.run(command, env=os.environ | self.variables, capture_output=True, text=True)

    def start_tray(self):
        (self.folder / "panel").write_text(PANEL)
        panel = self.start(require("tint2"), "-c", self.folder / "panel")
        wait(lambda: self.window("tint2"))
        return panel

    def start_bus(self):
        socket = self.folder / "bus"
        (self.folder / "bus.conf").write_text(BUS.format(socket))
        self.start(require("dbus-daemon"), f"--config-file={self.folder}/bus.conf")
        wait(socket.exists)
        self.variables["DBUS_SESSION_BUS_ADDRESS"] = f"unix:path={socket}"

    def start_sound(self):
        socket = self.folder / "sound"
        self.variables |= {"PULSE_SERVER": f"unix:{socket}", "PULSE_COOKIE": str(self.folder / "cookie")}
        modules = [
            "module-null-sink norewinds=1",
            f"module-native-protocol-unix auth-anonymous=1 socket={socket}",
        ]
        options = ["-n", "--exit-idle-time=-1", "--disable-shm", *(f"--load={module}" for module in modules)]
        server = self.start(require("pulseaudio"), *options)
        wait(socket.exists)
        return server

    def loudness(self):
        """The peak of what the speakers play in the next 0.2 seconds, from 0 to 1."""
        options = [
            "--device=null.monitor",
            "--format=s16ne",
            "--rate=8000",
            "--channels=1",
            "--latency-msec=30",
        ]
        recorder = self.start(require("parec"), *options, stdout=subprocess.PIPE)
        samples = array.array("h", recorder.stdout.read(3200))
        recorder.kill()
        return max(map(abs, samples)) / 32768

    def launch(self, *words):
        with self.errors.open("a") as errors:
            return self.start(*ROTE, *words, stderr=errors)

    def launch_ready(self, *words):
        process, profile = self.launch(*words), Profile.named()
        wait(lambda: link.window_running(profile))
        link.send(profile, "audio", patience=120, order={})  # Answered once the dispatcher is open.
        return process

    def ask(self, text):
        done = self.run(*ROTE, "ask", "--yes", text)
        return done.stdout + done.stderr

    def turns(self):
        from dispatcher.turns import Turn

        with contextlib.closing(sqlite3.connect(Profile.named().database)) as db:
            return [
                Turn.model_validate_json(body) for (body,) in db.execute("SELECT body FROM turns ORDER BY id")
            ]

    def xdotool(self, *words):
        return self.run(require("xdotool"), *map(str, words)).stdout.strip()

    def window(self, title):
        """The id of the window of this name, if it is on the screen."""
        return self.xdotool("search", "--onlyvisible", "--name", f"^{title}( — Rote)?$").partition("\n")[0]

    def focused(self, title):
        return self.xdotool("getwindowfocus") == self.window(title) != ""

    def enter(self, text):
        self.xdotool("type", "--delay", 2, text)
        self.xdotool("key", "Return")

    def click(self, title, right, bottom, button=1):
        """At this distance from the window's bottom right corner."""
        window = wait(lambda: self.window(title))
        size = dict(line.split("=") for line in self.xdotool("getwindowgeometry", "--shell", window).split())
        x, y = int(size["WIDTH"]) - right, int(size["HEIGHT"]) - bottom
        self.xdotool("mousemove", "--window", window, x, y, "click", button)


def make_tone(path, seconds, **tags):
    path.parent.mkdir(parents=True, exist_ok=True)
    metadata = [word for tag, value in tags.items() for word in ("-metadata", f"{tag}={value}")]
    tone = ["-f", "lavfi", "-i", f"sine=440:r=16000:d={seconds}"]
    subprocess.run([require("ffmpeg"), "-v", "error", *tone, *metadata, path], check=True)
    return str(path)
