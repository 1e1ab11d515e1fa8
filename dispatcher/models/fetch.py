"""The child process that downloads and prepares a model.

All is made in a work folder, under a lock, and renamed into place when whole. So a model that is there is
complete, whether an install was killed or two ran at once.
"""

import hashlib
import os
import re
import shutil
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import httpx
from filelock import FileLock
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_url, list_repo_files
from huggingface_hub.errors import HfHubHTTPError
from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

from dispatcher.models import convert
from dispatcher.models.catalogue import catalogue, embedding_path, listing, model_file
from dispatcher.models.child import receive_orders, report
from dispatcher.models.errors import ModelError

PREFERRED_QUANTISATIONS = ("q4_k_m", "q4_0", "q8_0")
REPORT_SECONDS = 0.1


@dataclass(frozen=True)
class Remote:
    name: str
    url: str
    size: int
    etag: str

    @classmethod
    def of(cls, repository: str, name: str) -> "Remote":
        found = get_hf_file_metadata(hf_hub_url(repository, name), timeout=constants.HF_HUB_DOWNLOAD_TIMEOUT)
        url = hf_hub_url(repository, name, revision=found.commit_hash)
        return cls(name, url, found.size or 0, found.etag or "")

    def is_intact(self, path: Path) -> bool:
        """The hub's tag for a large file is its SHA-256."""
        if self.size and path.stat().st_size != self.size:
            return False
        with path.open("rb") as file:
            return len(self.etag) != 64 or hashlib.file_digest(file, "sha256").hexdigest() == self.etag


class Bar:
    def __init__(self, label: str, total: int) -> None:
        self._label, self._total, self._done, self._shown = label, total, 0, 0.0
        self.advance(0)

    def advance(self, amount: int) -> None:
        self._done += amount
        if time.monotonic() - self._shown > REPORT_SECONDS:
            self._shown = time.monotonic()
            report(label=self._label, done=min(self._done, self._total), total=self._total)


def download(remote: Remote, path: Path, bar: Bar) -> None:
    """Fetch what `path` still lacks. The hub's own client would start an interrupted file again."""
    have = path.stat().st_size if path.exists() else 0
    if have < remote.size or not remote.size:
        headers = build_hf_headers() | ({"Range": f"bytes={have}-"} if have else {})
        wait = constants.HF_HUB_DOWNLOAD_TIMEOUT
        with httpx.stream("GET", remote.url, headers=headers, follow_redirects=True, timeout=wait) as reply:
            reply.raise_for_status()
            resumed = reply.status_code == httpx.codes.PARTIAL_CONTENT
            bar.advance(have if resumed else 0)
            with path.open("ab" if resumed else "wb") as file:
                for block in reply.iter_bytes():
                    bar.advance(file.write(block))
    else:
        bar.advance(have)
    if not remote.is_intact(path):
        path.unlink()
        raise ModelError(f"{remote.name} arrived damaged. Try again.")


def download_all(remotes: Sequence[Remote], work: Path, label: str) -> None:
    total = sum(remote.size for remote in remotes)
    # Half as much again is room for the converted model.
    needed = total * 3 // 2 - sum(path.stat().st_size for path in work.iterdir() if path.is_file())
    if (free := shutil.disk_usage(work).free) < needed:
        raise ModelError(f"it needs {needed / 1e9:.1f} GB in {work.parent}, and {free / 1e9:.1f} GB is free.")
    bar = Bar(f"Downloading {label}", total)
    for remote in remotes:
        download(remote, work / Path(remote.name).name, bar)


def sources(name: str) -> list[Remote]:
    """The files to download: one GGUF file if the repository has any, else what converts to one."""
    repository, _, tag = name.partition(":")
    names = sorted(list_repo_files(repository), key=len)
    ready = [n for n in names if n.endswith(".gguf") and not re.search(r"mmproj|-of-\d+", n)]
    if ready or tag:
        tags = [tag.lower()] if tag else [*PREFERRED_QUANTISATIONS, ""]
        chosen = next((n for wanted in tags for n in ready if wanted in n.lower()), None)
        if chosen is None:
            raise ModelError(f"{repository} has no single GGUF file with “{tag}” in its name.")
        return [Remote.of(repository, chosen)]
    weights = [n for n in names if re.fullmatch(r"model[\w-]*\.safetensors", n)]
    if not weights or not set(convert.DESCRIPTIONS) <= set(names):
        raise ModelError("it has neither a GGUF file nor a language model's safetensors.")
    return [Remote.of(repository, n) for n in (*convert.DESCRIPTIONS, *weights)]


def make_language_model(name: str, work: Path) -> Path:
    remotes, label = sources(name), name.partition("/")[2]
    if len(remotes) == 1:
        download_all(remotes, work, label)
        return work / Path(remotes[0].name).name
    # Find out that a model can't be converted before fetching its gigabytes.
    download_all(remotes[: len(convert.DESCRIPTIONS)], work, label)
    convert.check(work)
    download_all(remotes, work, label)
    bar = Bar(f"Preparing {label}", sum(remote.size for remote in remotes))
    convert.to_gguf(work, work / "model.gguf", listing(name).get("quantisation", "Q4_0"), bar.advance)
    return work / "model.gguf"


def make_embedding(work: Path) -> Path:
    entry = catalogue()["embedding"]
    remotes = {ours: Remote.of(entry["repository"], theirs) for ours, theirs in entry["files"].items()}
    download_all(list(remotes.values()), work, "the embedding model")
    (folder := work / "model").mkdir(exist_ok=True)
    for ours, remote in remotes.items():
        (work / Path(remote.name).name).replace(folder / ours)
    return folder


def install(target: Path, make: Callable[[Path], Path]) -> None:
    work = target.with_name(f"{target.name}.partial")
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(target.with_name(f"{target.name}.lock")):
        if not target.exists():
            work.mkdir(exist_ok=True)
            made = make(work)
            # Or a power cut could leave the name in place with half of the data.
            for path in made.iterdir() if made.is_dir() else [made]:
                with path.open("r+b") as file:
                    os.fsync(file.fileno())
            made.replace(target)
        shutil.rmtree(work, ignore_errors=True)


def cause(error: Exception) -> str:
    if isinstance(error, ModelError):
        return str(error)
    if isinstance(error, HfHubHTTPError | httpx.HTTPStatusError):
        if (status := error.response.status_code) in (401, 403, 404):
            return "the hub has no such model, or it needs a login (HF_TOKEN)."
        return f"the hub answered with error {status}. Try again later."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}."
    return f"{str(error).rstrip('.') or type(error).__name__}. Check the connection; a new try resumes."


def main() -> None:
    orders = receive_orders()
    name = orders["name"]
    try:
        match orders["job"]:
            case "embedding":
                install(embedding_path(), make_embedding)
            case "language":
                install(model_file(name), partial(make_language_model, name))
            case "size":
                Bar(name, sum(remote.size for remote in sources(name)))
    except Exception as error:
        report(error=cause(error))
        sys.exit(1)


if __name__ == "__main__":
    main()
