"""Installing, from a hub on loopback."""

import asyncio
import hashlib
import sys

import pytest

from dispatcher.models import install
from dispatcher.models.catalogue import model_file
from dispatcher.models.errors import ModelError
from tests.support.model_server import LoopbackServer
from tests.support.models import eventually, no_progress

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="The cache folder can't be moved there.")

NAME = "someone/tiny-GGUF"
WEIGHTS = b"GGUF" + bytes(range(256)) * 2000


class Hub(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.files = {"tiny-Q8_0.gguf": b"GGUF", "tiny-Q4_K_M.gguf": WEIGHTS}
        self.fault, self.downloads = None, []

    def handle(self, exchange):
        if "/nobody/" in exchange.path:
            return exchange.send_json({}, 404)
        if "/tree/" in exchange.path:
            return exchange.send_json(
                [{"type": "file", "path": n, "size": 1, "oid": "0"} for n in self.files]
            )
        data = self.files[exchange.path.split("/", 5)[5]]
        if exchange.command == "HEAD":
            tag = hashlib.sha256(data).hexdigest()
            return exchange.start(200, {"Content-Length": len(data), "ETag": tag, "X-Repo-Commit": "a" * 40})
        start = int(exchange.headers.get("Range", "bytes=0-")[6:-1])
        self.downloads.append(start)
        exchange.start(206 if start else 200, {"Content-Length": len(data) - start})
        sent = {"damage": data[::-1], "drop": data[:100_000], "stall": data[:100_000]}.get(self.fault, data)
        exchange.wfile.write(sent[start:])
        return self.fault == "stall" and self.closing.wait()


@pytest.fixture
def hub(tmp_path, monkeypatch):
    with Hub() as hub:
        monkeypatch.setenv("HF_ENDPOINT", hub.origin)
        monkeypatch.setenv("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")
        monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
        monkeypatch.setenv("HOME", str(tmp_path))
        yield hub


async def test_two_installs_at_once_download_once(hub):
    assert await install.download_size(NAME) == len(WEIGHTS)
    shown = []
    await asyncio.gather(
        *(install.install_language_model(NAME, lambda *bar: shown.append(bar)) for _ in "12")
    )
    assert model_file(NAME).read_bytes() == WEIGHTS
    assert hub.downloads == [0]
    assert shown[-1] == ("Downloading tiny-GGUF", len(WEIGHTS), len(WEIGHTS))
    assert await install.download_size(NAME) == 0


async def test_a_cancelled_or_dropped_download_installs_nothing_and_resumes(hub):
    hub.fault, started = "stall", asyncio.Event()
    task = asyncio.create_task(install.install_language_model(NAME, lambda *_: started.set()))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    hub.fault = "drop"
    with pytest.raises(ModelError, match="a new try resumes"):
        await install.install_language_model(NAME, no_progress)
    assert not install.is_installed(NAME)

    hub.fault = None
    await install.install_language_model(NAME, no_progress)
    assert hub.downloads[-1] == 100_000
    assert model_file(NAME).read_bytes() == WEIGHTS
    assert list(model_file(NAME).parent.glob("*.partial")) == []


async def test_a_damaged_download_is_thrown_away(hub):
    hub.files = {"onnx/model_quantized.onnx": b"weights", "tokenizer.json": b"{}"}
    hub.fault = "damage"
    with pytest.raises(ModelError, match="arrived damaged"):
        await install.install_embedding(no_progress)
    assert install.embedding_folder() is None
    hub.fault = None
    await install.install_embedding(no_progress)
    assert (install.embedding_folder() / "model.onnx").read_bytes() == b"weights"


async def test_the_embedding_model_is_fetched_once_the_network_is_there(hub, monkeypatch):
    monkeypatch.setattr(install, "FIRST_RETRY_SECONDS", 0.01)
    hub.files, hub.fault = {"onnx/model_quantized.onnx": WEIGHTS, "tokenizer.json": b"{}"}, "drop"
    fetching = asyncio.create_task(install.install_embedding_when_online(no_progress))
    await eventually(lambda: len(hub.downloads) > 1, 120)
    hub.fault = None
    await fetching
    assert (install.embedding_folder() / "model.onnx").read_bytes() == WEIGHTS


async def test_an_unknown_model_is_named(hub):
    with pytest.raises(ModelError, match="nobody/nothing: the hub has no such model"):
        await install.install_language_model("nobody/nothing", no_progress)


async def test_a_model_that_cannot_be_converted_is_refused_before_its_weights_are_fetched(hub):
    descriptions = dict.fromkeys(["config.json", "tokenizer.json", "tokenizer_config.json"], b"{}")
    hub.files = descriptions | {"model.safetensors": WEIGHTS}
    with pytest.raises(ModelError, match="Name a GGUF edition"):
        await install.install_language_model(NAME, no_progress)
    assert len(hub.downloads) == len(descriptions)
