import subprocess

import psutil
import pytest
from filelock import FileLock

from agents.browser.chromium import channel
from dispatcher.profile import Profile
from tests.support.display import virtual_display
from tests.support.programs import require
from tests.support.web import Site

# No name resolves, so the browser can reach nothing but the tests' own servers.
FLAGS = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update "
    "--disable-dev-shm-usage --disable-field-trial-config --password-store=basic "
    "--disable-sync '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'"
)


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture(scope="module")
def display():
    with virtual_display() as variables:
        yield variables


class Chromium:
    def __init__(self):
        self.folder = Profile.named().folder / "browser" / "chromium"

    def processes(self):
        """The keeper of this test's profile, and all that it has started."""
        ours = ["agents.browser.chromium.keeper", str(self.folder)]
        keepers = [
            each for each in psutil.process_iter(["cmdline"]) if (each.info["cmdline"] or [])[-2:] == ours
        ]
        return [each for keeper in keepers for each in (keeper, *keeper.children(recursive=True))]

    def press(self, keys):
        """As the user would, in the browser's window."""
        subprocess.run([require("xdotool"), "key", keys], check=True)

    def wait_until_gone(self):
        if self.folder.exists():
            with FileLock(self.folder / "rote-keeper.lock", timeout=60):
                pass


@pytest.fixture
def chromium(display, tmp_path, monkeypatch, private_home):
    """Real Chromium, in a window. Rote starts it when a test first opens a page."""
    program = tmp_path / "chromium"
    program.write_text(f'#!/bin/sh\nHOME="{tmp_path}" exec {require("chromium")} {FLAGS} "$@"\n')
    program.chmod(0o700)
    monkeypatch.setenv("ROTE_BROWSER", str(program))
    monkeypatch.setenv("DISPLAY", display["DISPLAY"])
    monkeypatch.delenv("WAYLAND_DISPLAY", raising=False)
    browser = Chromium()
    yield browser
    channel.send(browser.folder, "quit", {})
    browser.wait_until_gone()


@pytest.fixture
def no_chromium(monkeypatch, tmp_path):
    monkeypatch.setenv("ROTE_BROWSER", str(tmp_path / "absent"))
