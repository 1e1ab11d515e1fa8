import asyncio
import gc
import os
from concurrent.futures import ThreadPoolExecutor

import keyring
import keyring.backend
import keyring.errors
import pytest
from hypothesis import settings
from platformdirs import user_cache_path

pytest_plugins = ["tests.support.qt", "tests.support.window"]

os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(50_000)  # Loading a store is slow under the default.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class MemoryKeyring(keyring.backend.KeyringBackend):
    priority = 1

    def __init__(self):
        self.secrets = {}

    def get_password(self, service, username):
        return self.secrets.get((service, username))

    def set_password(self, service, username, password):
        self.secrets[service, username] = password

    def delete_password(self, service, username):
        if self.secrets.pop((service, username), None) is None:
            raise keyring.errors.PasswordDeleteError(username)


@pytest.fixture(scope="session", autouse=True)
def test_cache():
    """A cache that lasts between runs. It has the embedding model, and never the user's language model."""
    from dispatcher.models.install import embedding_folder

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(user_cache_path("rote-tests")))
        if embedding_folder() is None:
            from dispatcher.models.install import install_embedding

            with ThreadPoolExecutor() as pool:
                pool.submit(asyncio.run, install_embedding(lambda *_: None)).result()
        yield


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """No test sees the user's profile, keyring, players or speakers, here or in a child process."""
    monkeypatch.setenv("ROTE_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("XDG_PICTURES_DIR", str(tmp_path / "pictures"))
    monkeypatch.setenv("ROTE_BROWSER", str(tmp_path / "no-browser"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", f"unix:path={tmp_path}/no-bus")
    monkeypatch.setenv("PULSE_SERVER", f"unix:{tmp_path}/no-pulse")
    monkeypatch.delenv("ROTE_API_KEY", raising=False)
    keyring.set_keyring(MemoryKeyring())


@pytest.fixture
async def rote():
    from tests.support.harness import Harness

    harness = Harness()
    await harness.start()
    yield harness
    await harness.dispatcher.close()
    harness.dispatcher = None
    gc.collect()  # Or else the stores of hundreds of tests pile up, and one test pays for them all.


@pytest.fixture
def model_server():
    from tests.support.model_server import ScriptedServer

    with ScriptedServer() as server:
        yield server
