"""Installing models. The work is done by `fetch` in a child process, so cancelling is immediate."""

import asyncio
import logging
from pathlib import Path

from dispatcher.models.catalogue import embedding_path, listing, model_file
from dispatcher.models.child import Child
from dispatcher.models.errors import ModelError
from dispatcher.sdk.context import Progress

FIRST_RETRY_SECONDS = 30.0
LAST_RETRY_SECONDS = 3600.0

log = logging.getLogger("rote.models")


def embedding_folder() -> Path | None:
    """The folder with model.onnx and tokenizer.json; None until it is fetched."""
    return folder if (folder := embedding_path()).is_dir() else None


def is_installed(name: str) -> bool:
    return model_file(name).is_file()


async def install_embedding(progress: Progress) -> None:
    if not embedding_folder():
        await _fetch("embedding", "the embedding model", progress)


async def install_embedding_when_online(progress: Progress) -> None:
    """Rote works without it meanwhile. Each wait is twice the last."""
    wait = FIRST_RETRY_SECONDS
    while True:
        try:
            return await install_embedding(progress)
        except ModelError as problem:
            log.debug("%s", problem)
        await asyncio.sleep(wait)
        wait = min(2 * wait, LAST_RETRY_SECONDS)


async def install_language_model(name: str, progress: Progress) -> None:
    if Path(name).is_absolute() and not is_installed(name):
        raise ModelError(f"The model file {name} is gone.")
    if not is_installed(name):
        await _fetch("language", name, progress)


async def download_size(name: str) -> int:
    """The bytes that installing would download. Only a model outside the catalogue needs the hub."""
    if is_installed(name):
        return 0
    return int(listing(name).get("download") or await _fetch("size", name, lambda label, done, total: None))


async def _fetch(job: str, name: str, progress: Progress) -> int:
    """Run one of `fetch`'s jobs, and return the last total that it reported."""
    child = Child("dispatcher.models.fetch", {"job": job, "name": name}, HF_HUB_DISABLE_TELEMETRY="1")
    label, done, total = "", 0, 0
    try:
        async for report in child.reports(f"I couldn't install {name}"):
            if report["label"] != label and done < total:
                progress(label, total, total)
            label, done, total = report["label"], report["done"], report["total"]
            progress(label, done, total)
    finally:
        if done < total:
            progress(label, total, total)  # Takes the bar down.
        await child.stop()
    return total
