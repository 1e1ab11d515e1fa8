"""Real Rote processes on a desktop with a tray and speakers, worked with real keys and clicks."""

import time

import pytest

from app import link
from dispatcher.profile import Profile
from dispatcher.turns import Status
from tests.support.cli import ROTE
from tests.support.desktop import Desktop, make_tone, wait
from tests.support.display import virtual_display
from tests.support.programs import require

HOTKEY = "ctrl+alt+space"


@pytest.fixture
def desktop():
    with virtual_display() as variables, Desktop(variables) as desktop:
        yield desktop
        assert desktop.errors.read_text() == ""


def last_turn(desktop, status):
    return wait(lambda: (turns := desktop.turns()) and turns[-1].status is status and turns[-1])


def press_hotkey(desktop):
    """It is grabbed a moment after the start."""
    if not desktop.window("Quick ask"):
        desktop.xdotool("key", HOTKEY)
        time.sleep(1.5)
    return desktop.window("Quick ask")


def close_window(desktop):
    wait(lambda: desktop.focused("Rote"))
    desktop.xdotool("key", "ctrl+w")
    wait(lambda: not desktop.window("Rote"))


def test_the_hotkey_the_tray_and_a_second_launch_reach_a_closed_window(desktop):
    panel = desktop.start_tray()
    rote = desktop.launch_ready()
    close_window(desktop)

    wait(lambda: press_hotkey(desktop))
    wait(lambda: desktop.focused("Quick ask"))
    desktop.enter("add milk to the grocery list")
    assert last_turn(desktop, Status.PROPOSED).surface == "popup"
    time.sleep(0.8)
    desktop.xdotool("key", "Return")
    assert "milk" in last_turn(desktop, Status.DONE).text
    desktop.xdotool("key", "Escape")
    wait(lambda: not desktop.window("Quick ask"))
    assert not desktop.window("Rote")

    desktop.click("tint2", 20, 20)
    wait(lambda: desktop.focused("Quick ask"))
    desktop.xdotool("key", "ctrl+o")
    close_window(desktop)

    assert desktop.run(*ROTE, "quick").returncode == 0
    wait(lambda: desktop.focused("Quick ask"))
    assert desktop.run(*ROTE).returncode == 0
    wait(lambda: not desktop.window("Quick ask"))
    close_window(desktop)

    panel.kill()
    wait(lambda: "Iconic" in desktop.run(require("xprop"), "-name", "Rote", "WM_STATE").stdout)
    desktop.run(*ROTE)
    close_window(desktop)
    assert rote.wait(30) == 0  # With no tray to close to.


def test_one_of_two_launches_takes_over_from_a_crash_and_quits_from_the_tray(desktop):
    desktop.start_tray()
    crashed = desktop.launch_ready("tray")
    assert not desktop.window("Rote")
    crashed.kill()
    crashed.wait()
    assert not link.window_running(Profile.named())

    both = [desktop.launch("quick"), desktop.launch("quick")]
    wait(lambda: [rote.poll() for rote in both].count(0) == 1)
    wait(lambda: desktop.focused("Quick ask"))
    desktop.enter("set a timer for 10 minutes")
    assert last_turn(desktop, Status.DONE).surface == "popup"
    desktop.click("tint2", 20, 20, button=3)
    time.sleep(0.5)
    desktop.xdotool("key", "Up", "Return")
    assert [rote.wait(30) for rote in both] == [0, 0]


def test_music_sounds_and_a_timer_rings_once_and_snoozes(desktop, tmp_path):
    desktop.start_sound()
    make_tone(tmp_path / "music" / "air.mp3", 120, title="Air", artist="Johann Sebastian Bach")
    desktop.ask(f"@player folder {tmp_path / 'music'}")
    assert "window is not running" in desktop.ask("play some music by Bach for me please.")

    rote = desktop.launch_ready()
    wait(lambda: desktop.focused("Rote"))
    assert desktop.loudness() == 0
    desktop.enter("play some music by Bach for me please.")
    assert "Air" in last_turn(desktop, Status.DONE).text
    wait(lambda: desktop.loudness() > 0.05)
    assert "Paused" in desktop.ask("pause the music")
    wait(lambda: desktop.loudness() == 0)

    assert "not running" not in desktop.ask("set a timer for 3 seconds")
    wait(lambda: desktop.loudness() > 0.05)
    assert desktop.focused("Rote")
    desktop.click("Notifications", 130, 28)
    wait(lambda: "Snoozed" in desktop.turns()[-1].text)
    wait(lambda: desktop.loudness() == 0)
    assert not desktop.window("Notifications")
    assert sum("Time is up" in turn.text for turn in desktop.turns()) == 1

    desktop.xdotool("type", "an unsent draft")
    time.sleep(0.3)
    rote.terminate()
    assert rote.wait(30) == 0
    folder = Profile.named().folder
    assert "an unsent draft" in (folder / "window.ini").read_text()
    assert not {"rote.db-wal", "window.lock", "window.sock"} & {file.name for file in folder.iterdir()}
