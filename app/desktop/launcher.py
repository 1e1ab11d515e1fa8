"""How the desktop starts this installation of Rote: by a command, from its menu, and at login."""

import os
import re
import sys
from pathlib import Path

from platformdirs import site_data_dir, user_config_path, user_data_path

import resources
from app.link import profile_option
from dispatcher.profile import Profile

APP_ID = "org.rote.Rote"
ICON = Path(resources.__file__).parent / "icons" / "rote.svg"
_RUN_KEY = r"Software\Microsoft\Windows\CurrentVersion\Run"


def program() -> list[str]:
    """With whole paths, as the desktop's PATH is not the shell's."""
    python = Path(sys.executable)
    if getattr(sys, "frozen", False):
        return [str(python.with_name("rotew.exe") if sys.platform == "win32" else python)]
    if (script := python.with_name("rote")).is_file():
        return [str(script)]
    windowless = python.with_name("pythonw.exe")
    return [str(windowless if windowless.exists() else python), "-P", "-m", "app"]


def command(profile: Profile, verb: str) -> list[str]:
    moved = os.environ.get("ROTE_HOME") and sys.platform != "win32"
    home = ["/usr/bin/env", f"ROTE_HOME={profile.folder.parent}"] if moved else []
    return [*home, *program(), *profile_option(profile), verb]


def command_line(profile: Profile, verb: str) -> str:
    import shlex
    import subprocess

    return (subprocess.list2cmdline if sys.platform == "win32" else shlex.join)(command(profile, verb))


def desktop_entry(words: list[str], icon: Path | str = ICON) -> str:
    def escaped(text: str) -> str:
        return text.replace("\\", "\\\\").replace("\n", "\\n")

    def quoted(word: str) -> str:
        inner = re.sub(r'["`$\\]', r"\\\g<0>", word).replace("%", "%%")
        return word if re.fullmatch(r"[\w./-]+", word) else f'"{inner}"'

    fields = {
        "Type": "Application",
        "Name": "Rote",
        "Comment": "An assistant that learns your requests by heart",
        "Categories": "Utility;",
        "Exec": " ".join(map(quoted, words)),
        "Icon": icon,
        "StartupWMClass": "Rote",
    }
    return "[Desktop Entry]\n" + "".join(f"{key}={escaped(str(value))}\n" for key, value in fields.items())


def install_menu_entry() -> Path:
    """The Wayland portal gives shortcuts only to a program that has one. A system's own is left to serve."""
    entry = Path("applications", f"{APP_ID}.desktop")
    for folder in map(Path, site_data_dir(multipath=True).split(os.pathsep)):
        if (folder / entry).exists():
            return folder / entry
    _write(user_data_path() / entry, desktop_entry(program()).encode())
    return user_data_path() / entry


def starts_at_login(profile: Profile) -> bool:
    if sys.platform == "win32":
        import winreg

        try:
            with winreg.OpenKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
                return bool(winreg.QueryValueEx(key, _login_name(profile)))
        except FileNotFoundError:
            return False
    file = _login_file(profile)
    # A desktop's own settings switch an entry off by marking it.
    off = rb"(?m)^(Hidden=true|X-GNOME-Autostart-enabled=false)"
    return file.is_file() and not re.search(off, file.read_bytes())


def set_start_at_login(profile: Profile, wanted: bool) -> None:
    if sys.platform == "win32":
        import winreg

        with winreg.CreateKey(winreg.HKEY_CURRENT_USER, _RUN_KEY) as key:
            if wanted:
                winreg.SetValueEx(key, _login_name(profile), 0, winreg.REG_SZ, command_line(profile, "tray"))
            elif starts_at_login(profile):
                winreg.DeleteValue(key, _login_name(profile))
    elif not wanted:
        _login_file(profile).unlink(missing_ok=True)
    elif sys.platform == "darwin":
        import plistlib

        job = {"Label": _login_name(profile), "ProgramArguments": command(profile, "tray"), "RunAtLoad": True}
        _write(_login_file(profile), plistlib.dumps(job | {"ProcessType": "Interactive"}))
    else:
        _write(_login_file(profile), desktop_entry(command(profile, "tray")).encode())


def _login_name(profile: Profile) -> str:
    return APP_ID if profile.name == "default" else f"{APP_ID}.{profile.name}"


def _login_file(profile: Profile) -> Path:
    if sys.platform == "darwin":
        return Path.home() / "Library" / "LaunchAgents" / f"{_login_name(profile)}.plist"
    return user_config_path() / "autostart" / f"{_login_name(profile)}.desktop"


def _write(file: Path, content: bytes) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content)
