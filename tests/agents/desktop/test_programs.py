import pytest

from agents.desktop import programs


@pytest.mark.parametrize(
    ("words", "names"),
    [
        ("firefox", ["Firefox ESR"]),
        ("the fierfox app", ["Firefox ESR"]),
        ("browser", ["Firefox ESR"]),
        ("calculator", ["KCalc"]),
        ("arithmetic", ["KCalc"]),
        ("calc", ["LibreOffice Calc"]),
        ("libre office calc", ["LibreOffice Calc"]),
        ("libreoffice", ["LibreOffice Calc", "LibreOffice Writer"]),
        ("a terminal", ["Konsole"]),
        ("files", ["Files"]),
        ("nautilus", ["Files"]),
        ("flatpak", []),
        ("garage", []),
        ("", []),
    ],
)
def test_names_are_forgiving(install, words, names):
    install("firefox-esr", "Firefox ESR", "/usr/lib/firefox-esr %u", "GenericName=Web Browser")
    install("org.kde.kcalc", "KCalc", "kcalc", "GenericName=Scientific Calculator", "Keywords=arithmetic;")
    install("calc", "LibreOffice Calc", "flatpak run calc")
    install("writer", "LibreOffice Writer")
    install("kde/konsole", "Konsole", "konsole", "Categories=System;TerminalEmulator;")
    install("files", "Files", "nautilus %U")
    assert [program.name for program in programs.find(words, programs.installed())] == names


def test_only_what_a_menu_would_show_is_installed(install, home, monkeypatch):
    monkeypatch.setenv("XDG_CURRENT_DESKTOP", "ubuntu:GNOME")
    monkeypatch.setenv("LC_ALL", "de_AT.UTF-8")
    install("removed", "Removed", under=".shared")
    install("removed", "Removed", "true", "Hidden=true")
    install("helper", "Helper", "true", "NoDisplay = true")
    install("kde", "KDE's", "true", "OnlyShowIn=KDE;")
    install("other", "Not GNOME's", "true", "NotShowIn=GNOME;")
    install("gone", "Gone", "true", "TryExec=no-such-program")
    install("gnome", r"GNOME's\sown", "true", "OnlyShowIn=GNOME;", "[Desktop Action new]", "Name=New")
    install("sums", "Sums", "true", "Name[fr]=Sommes", "Name[de]=Rechner", under=".shared")
    (home / ".data/applications/damaged.desktop").write_bytes(b"\xff\0[Desktop Entry]\nName")
    (home / ".data/applications/dangling.desktop").symlink_to("nowhere")
    installed = programs.installed()
    assert [program.name for program in installed] == ["GNOME's own", "Rechner"]
    assert programs.find("sums", installed) == installed[1:]


def test_the_start_menu_and_applications(tmp_path):
    for name in ("a/Skype/Skype.lnk", "a/Skype/Uninstall Skype.lnk", "b/Skype.lnk", "b/desktop.ini"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    [skype] = programs.shortcuts([tmp_path / "a", tmp_path / "b"])
    assert skype.path == tmp_path / "a/Skype/Skype.lnk"

    for name in ("Safari.app/Helper.app", "Utilities/Terminal.app"):
        (tmp_path / "mac" / name).mkdir(parents=True)
    assert {program.name for program in programs.bundles([tmp_path / "mac"])} == {"Safari", "Terminal"}
