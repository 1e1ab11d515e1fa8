"""How soon the popup has the keyboard, beside a bare PySide6 window: `python -m tests.benchmarks.popup`."""

import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time

import psutil
from Xlib import XK, X
from Xlib.display import Display
from Xlib.ext.xtest import fake_input

from app import link
from dispatcher.profile import Profile
from tests.support.cli import ROTE
from tests.support.desktop import Desktop, wait
from tests.support.display import virtual_display

RUNS = 15
IDLE_SECONDS = 10

# Shows a text box for a moment on SIGUSR1. Openbox refuses it the keyboard, so showing counts.
BARE = """
import signal, socket
from PySide6.QtCore import QSocketNotifier, Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialog, QPlainTextEdit
app = QApplication([], quitOnLastWindowClosed=False)
box = QDialog(None, Qt.FramelessWindowHint)
QPlainTextEdit(box)
ours, theirs = socket.socketpair()
theirs.setblocking(False)
signal.set_wakeup_fd(theirs.fileno())
signal.signal(signal.SIGUSR1, lambda *_: None)
notifier = QSocketNotifier(ours.fileno(), QSocketNotifier.Read)
notifier.activated.connect(lambda: (ours.recv(1), box.show(), QTimer.singleShot(200, box.hide)))
print(flush=True)
app.exec()
"""


def keys(display, *names):
    codes = [display.keysym_to_keycode(XK.string_to_keysym(name)) for name in names]
    for kind in (X.KeyPress, X.KeyRelease):
        for code in codes:
            fake_input(display, kind, code)
    display.sync()


def until_active(display, summon, keyboard):
    """Milliseconds from each summons until the window manager gives a window the keyboard."""
    root, clients = display.screen().root, display.intern_atom("_NET_CLIENT_LIST")
    others, times = set(root.get_full_property(clients, X.AnyPropertyType).value), []

    def any_active():
        shown = set(root.get_full_property(clients, X.AnyPropertyType).value) - others
        return getattr(display.get_input_focus().focus, "id", None) in shown if keyboard else bool(shown)

    for _ in range(RUNS):
        start = time.perf_counter()
        summon()
        while not any_active():
            assert time.perf_counter() - start < 20, "Nothing came up."
            time.sleep(0.001)
        times.append((time.perf_counter() - start) * 1000)
        time.sleep(0.3)
        keys(display, "Escape")
        wait(lambda: not any_active())
        time.sleep(0.2)
    return times


def measure(desktop, display):
    desktop.start_tray()
    bare = desktop.start(sys.executable, "-c", BARE, stdout=subprocess.PIPE)
    bare.stdout.readline()
    rote = psutil.Process(desktop.launch_ready("tray").pid)
    wait(lambda: rote.cpu_percent(1) < 2, 90)
    ways = {
        "bare PySide6 window, only shown": lambda: bare.send_signal(signal.SIGUSR1),
        "hotkey": lambda: keys(display, "Control_L", "Alt_L", "space"),
        "rote quick, with Python's start": lambda: desktop.start(*ROTE, "quick"),
    }
    print(f"{'ms until it has the keyboard':34}{'first':>8}{'median':>8}{'worst':>8}")
    for name, summon in ways.items():
        times = until_active(display, summon, keyboard="bare" not in name)
        print(f"{name:34}{times[0]:8.0f}{statistics.median(times):8.0f}{max(times):8.0f}")

    time.sleep(1)
    before = sum(rote.cpu_times()[:2])
    time.sleep(IDLE_SECONDS)
    used = (sum(rote.cpu_times()[:2]) - before) * 1000
    print(
        f"idle in the tray: {used:.0f} ms of CPU in {IDLE_SECONDS} s, {rote.memory_info().rss / 1e6:.0f} MB"
    )
    profile, start = Profile.named(), time.perf_counter()
    for _ in range(20):
        link.window_running(profile)
    print(f"asking whether the window runs: {(time.perf_counter() - start) * 50:.2f} ms")


def main():
    with tempfile.TemporaryDirectory() as home, virtual_display() as variables, Desktop(variables) as desktop:
        os.environ.update(
            ROTE_HOME=home,
            PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring",
            DBUS_SESSION_BUS_ADDRESS=f"unix:path={home}/no-bus",
        )
        measure(desktop, Display(variables["DISPLAY"]))


if __name__ == "__main__":
    main()
