import asyncio

import pytest

from app.widgets.model_chooser import ModelChooser
from tests.support.qt import click, dispose, named, reads, until


@pytest.fixture
def downloads(rote, monkeypatch):
    """The tasks that have begun to install a model. None of them ends by itself."""
    begun = []

    async def install(name):
        begun.append(asyncio.current_task())
        await asyncio.Event().wait()

    monkeypatch.setattr(rote.dispatcher.models, "install", install)
    return begun


async def test_a_download_outlives_its_card_and_is_cancelled_from_another(show, rote, downloads):
    card = ModelChooser(rote.dispatcher, urgent=True)
    card.show()
    await click(card, "Download")
    [download] = await until(lambda: downloads)
    await dispose(card)
    other = await show(ModelChooser(rote.dispatcher))
    rote.dispatcher.progress("Downloading tiny", 1, 4)
    await reads(other, "Downloading tiny, 25%")
    assert not download.done()
    assert not named(other, "Download")
    await click(other, "Cancel")
    await until(lambda: download.cancelled() and named(other, "Download"))


async def test_an_old_offer_tries_again_once_there_is_a_model(show, rote, model_server):
    card, chosen = await show(ModelChooser(rote.dispatcher, urgent=True)), []
    card.chosen.connect(lambda: chosen.append(True))
    await reads(card, "It is a download of")
    await rote.say(f"@config model {model_server.url} scripted")
    await click(card, "Try again")
    assert chosen
    assert not named(card, "Download")
