import shutil

import pytest

from tests.support.music import make_library


@pytest.fixture(autouse=True)
def no_real_desktop(tmp_path, monkeypatch):
    """No test reaches the user's own players or speakers."""
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/no-pulse")


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    return make_library(tmp_path_factory.mktemp("songs"), seconds=30)


@pytest.fixture
async def music(rote, generated, tmp_path):
    folder = shutil.copytree(generated, tmp_path / "My Music")
    assert "7 songs" in (await rote.say(f"@player folder {folder}")).text
    return folder
