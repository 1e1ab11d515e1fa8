import shutil

import pytest

from tests.support.music import make_library


@pytest.fixture(scope="session")
def generated(tmp_path_factory):
    return make_library(tmp_path_factory.mktemp("songs"), seconds=30)


@pytest.fixture
async def music(rote, generated, tmp_path):
    folder = shutil.copytree(generated, tmp_path / "My Music")
    assert "7 songs" in (await rote.say(f"@player folder {folder}")).text
    return folder
