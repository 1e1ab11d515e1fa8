"""The embedded server, with the real SmolLM2-135M-Instruct."""

import asyncio
import sys

import httpx
import psutil
import pytest

from dispatcher.models.embedded import EmbeddedServer
from dispatcher.models.errors import ModelError
from tests.support.models import HELLO, SMALL_MODEL, eventually, open_models, small_model_file, streamed

HOLD_A_SERVER = """
import asyncio, pathlib, sys
from dispatcher.models.embedded import EmbeddedServer
async def main():
    async with EmbeddedServer(pathlib.Path(sys.argv[1])).client():
        print(flush=True)
        await asyncio.sleep(300)
asyncio.run(main())
"""


def servers(parent=None):
    children = psutil.Process(parent).children()
    return [
        child for child in children if not is_gone(child) and "dispatcher.models.serve" in child.cmdline()
    ]


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_it_starts_on_demand_answers_only_rote_and_comes_back_after_a_crash():
    await small_model_file()
    async with open_models() as models:
        await models.use_embedded(SMALL_MODEL)
        assert await models.ready()
        assert servers() == []
        question = [{"role": "user", "content": "What is the capital of France?"}]
        assert "Paris" in await streamed(models, question)

        (server,) = servers()
        (address,) = [c.laddr for c in server.net_connections() if c.status == psutil.CONN_LISTEN]
        assert address.ip == "127.0.0.1"
        assert server.cmdline()[1:] == ["-P", "-m", "dispatcher.models.serve"]
        async with httpx.AsyncClient(base_url=f"http://127.0.0.1:{address.port}", trust_env=False) as keyless:
            assert (await keyless.post("/v1/chat/completions", json={"messages": HELLO})).status_code == 401
            assert (await keyless.get("/")).status_code in (401, 404)

        story = models.stream([{"role": "user", "content": "Tell a very long story."}], 2000)
        await anext(story)
        server.kill()
        with pytest.raises(ModelError, match="broke off"):
            [piece async for piece in story]
        schema = {"type": "object", "properties": {"ok": {"type": "boolean"}}, "required": ["ok"]}
        assert isinstance(await models.structured(HELLO, schema, lambda answer: answer["ok"]), bool)
    assert servers() == []


async def test_it_stops_when_idle_but_not_while_in_use():
    embedded = EmbeddedServer(await small_model_file(), idle_seconds=0.05)
    async with embedded.client() as client:
        async with embedded.client():
            pass
        await asyncio.sleep(0.2)
        assert (await client.complete(HELLO, 2)).text
        (server,) = servers()
    await eventually(lambda: is_gone(server))
    await embedded.close()


async def test_it_does_not_outlive_a_killed_parent():
    command = [sys.executable, "-c", HOLD_A_SERVER, await small_model_file()]
    parent = await asyncio.create_subprocess_exec(*command, stdout=asyncio.subprocess.PIPE)
    await parent.stdout.readline()
    (server,) = servers(parent.pid)
    parent.kill()
    await parent.communicate()
    await eventually(lambda: is_gone(server))


async def test_a_damaged_model_file_is_explained(tmp_path):
    (file := tmp_path / "half.gguf").write_bytes(b"GGUF" + bytes(100))
    async with open_models() as models:
        await models.use_embedded(str(file))
        with pytest.raises(ModelError, match=r"couldn't start the model half\.gguf: .+"):
            await streamed(models)
    assert servers() == []
