"""A `Models` service on its own, and the real small model."""

import asyncio
from contextlib import asynccontextmanager

from dispatcher.models.catalogue import full_name, model_file
from dispatcher.models.install import install_language_model
from dispatcher.models.service import Models
from dispatcher.profile import Profile
from dispatcher.secrets import Keyring
from dispatcher.storage.database import Database

SMALL_MODEL = full_name("SmolLM2-135M-Instruct")
HELLO = [{"role": "user", "content": "Say hello."}]


def no_progress(label, done, total):
    pass


@asynccontextmanager
async def open_models(url=None, key=None, progress=no_progress):
    profile = Profile.named()
    database = await Database.open(profile.database)
    models = Models(database, Keyring(profile), progress)
    try:
        await models.start()
        if url:
            await models.use_server(url, "scripted", key)
        yield models
    finally:
        await models.close()
        await database.close()


async def small_model_file():
    """Downloaded once, into the user's cache folder."""
    await install_language_model(SMALL_MODEL, no_progress)
    return model_file(SMALL_MODEL)


async def streamed(models, messages=HELLO):
    return "".join([piece async for piece in models.stream(messages, 20)])


async def eventually(holds, seconds=20):
    async with asyncio.timeout(seconds):
        while not holds():  # noqa: ASYNC110 - other processes send no event
            await asyncio.sleep(0.02)
