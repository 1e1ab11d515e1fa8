import plistlib
import sys

from app.desktop import launcher
from dispatcher.profile import Profile


def test_a_desktop_entry_keeps_each_word_whole():
    entry = launcher.desktop_entry(["/my apps/rote", "100%", '$a"\\', "x\nHidden=true", "tray"])
    assert r'Exec="/my apps/rote" "100%%" "\\$a\\"\\\\" "x\nHidden=true" tray' in entry.splitlines()


def test_each_profile_has_its_own_login_entry_which_the_desktop_can_switch_off(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    work = Profile.named("my work")
    launcher.set_start_at_login(work, True)
    assert launcher.starts_at_login(work)
    assert not launcher.starts_at_login(Profile.named())
    (entry,) = (tmp_path / "autostart").iterdir()
    assert '--profile "my work" tray' in entry.read_text()
    entry.write_text(entry.read_text() + "Hidden=true\n")
    assert not launcher.starts_at_login(work)


def test_macos_gets_a_launch_agent(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr(sys, "platform", "darwin")
    launcher.set_start_at_login(Profile.named(), True)
    job = plistlib.loads((tmp_path / "Library/LaunchAgents/org.rote.Rote.plist").read_bytes())
    assert job["RunAtLoad"]
    assert job["ProgramArguments"][-1] == "tray"
