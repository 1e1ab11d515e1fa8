import pytest


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """A home with no programs installed, and no way to the user's display."""
    home = tmp_path / "user"
    (home / ".data/applications").mkdir(parents=True)
    (home / ".config").mkdir()
    (home / ".shared").mkdir()
    for needed in ("mime", "themes"):  # By gio and by Openbox.
        (home / ".shared" / needed).symlink_to(f"/usr/share/{needed}")
    monkeypatch.setenv("HOME", str(home))
    for variable, folder in {"DATA_HOME": ".data", "DATA_DIRS": ".shared", "CONFIG_HOME": ".config"}.items():
        monkeypatch.setenv(f"XDG_{variable}", str(home / folder))
    for variable in ("DISPLAY", "WAYLAND_DISPLAY", "XDG_SESSION_TYPE", "XDG_CURRENT_DESKTOP"):
        monkeypatch.delenv(variable, raising=False)
    return home


@pytest.fixture
def install(home):
    def install(key, name, command="true", *lines, under=".data"):
        entry = ["[Desktop Entry]", "Type=Application", f"Name={name}", f"Exec={command}", *lines]
        path = home / under / "applications" / f"{key}.desktop"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("\n".join(entry) + "\n", "utf-8")

    return install
