"""What is wrong with a profile or its installation, and how to mend it. Nothing here changes either."""

import asyncio
import os
import shutil
from collections.abc import AsyncGenerator, Awaitable, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from dispatcher.cache.embedding import load_encoder
from dispatcher.conversation.library import Library
from dispatcher.models.catalogue import model_file
from dispatcher.models.install import embedding_folder
from dispatcher.models.service import Models
from dispatcher.profile import Profile
from dispatcher.sdk import Problem, SignIn, counted
from dispatcher.secrets import Keyring, variable_for
from dispatcher.upkeep.snapshot import Damaged, Snapshot, opened

PATIENCE_SECONDS = 90
_LOW_DISK_BYTES = 100 * 2**20
_RESCUE = "`rote restore FILE` brings back a backup, or a rote-before-*.db from the profile's folder."


@dataclass(frozen=True)
class Finding:
    state: Literal["ok", "note", "fault"]
    """A note is about something that Rote works without."""
    topic: str
    text: str
    fix: str = ""


async def examine(profile: Profile) -> AsyncGenerator[Finding]:
    async with AsyncExitStack() as stack:
        try:
            stored = profile.database if profile.database.exists() else None
            snapshot, readable = await stack.enter_async_context(opened(profile, stored)), True
            yield _storage(profile)
        except (Problem, OSError) as error:
            yield Finding("fault", "database", str(error), _RESCUE if isinstance(error, Damaged) else "")
            snapshot, readable = await stack.enter_async_context(opened(profile, None)), False
        yield await tried("keyring", asyncio.to_thread(_keyring), "Unlock the keyring, or start its service.")
        yield await asyncio.to_thread(_embedding)
        if readable:
            for name in ("", *snapshot.models.servers):
                yield await _language_model(snapshot.models.named(name), name)
            accounts = [_account(each, snapshot.secrets) for each in await snapshot.sign_ins()]
            for finding in await asyncio.gather(*accounts) or [Finding("ok", "accounts", "None is set up.")]:
                yield finding
        else:
            yield Finding("note", "accounts", "They and the language model are named in the database.")
        for finding in _agents(profile, snapshot):
            yield finding


async def tried(topic: str, attempt: Awaitable[Finding], fix: str) -> Finding:
    """One check that breaks or hangs stops no other."""
    try:
        return await asyncio.wait_for(attempt, PATIENCE_SECONDS)
    except TimeoutError:
        return Finding("fault", topic, f"There was no answer in {PATIENCE_SECONDS} seconds.", fix)
    except Problem as problem:
        return Finding("fault", topic, problem.text, fix)
    except Exception as error:
        return Finding("fault", topic, f"{type(error).__name__}: {error}", fix)


def _storage(profile: Profile) -> Finding:
    file = profile.database
    folder = next(path for path in file.parents if path.exists())
    if not folder.is_dir():
        return Finding("fault", "database", f"{folder} is not a folder.", "Move it, or set ROTE_HOME.")
    for path in (folder, file):
        if path.exists() and not os.access(path, os.W_OK):
            return Finding(
                "fault", "database", f"{path} is read-only.", "Give yourself leave to write to it."
            )
    if (free := shutil.disk_usage(folder).free) < _LOW_DISK_BYTES:
        return Finding("fault", "database", f"The disk of {folder} has {free >> 20} MB left.", "Free some.")
    return Finding(
        "ok", "database", f"{file} {'is sound' if file.exists() else 'will be made on first use'}."
    )


def _keyring() -> Finding:
    import keyring

    ring = keyring.get_keyring()
    if ring.priority <= 0:
        return Finding(
            "note",
            "keyring",
            "There is none, so passwords and keys last only until Rote closes.",
            "Install and start one, such as gnome-keyring, KWallet or KeePassXC.",
        )
    ring.get_password("Rote", "doctor")
    return Finding("ok", "keyring", f"{ring.name} answers.")


def _embedding() -> Finding:
    if not (folder := embedding_folder()):
        text = "The embedding model is not installed, so fewer requests are answered locally."
        return Finding("note", "model", text, "Run `rote model install`.")
    if not load_encoder(folder):
        fix = f"Delete {folder}, then run `rote model install`."
        return Finding("fault", "model", "The embedding model does not load.", fix)
    return Finding("ok", "model", "The embedding model loads.")


async def _language_model(models: Models, name: str) -> Finding:
    async def greet() -> Finding:
        async with models.client() as client:
            await client.complete([{"role": "user", "content": "Say OK."}], 16)
        return Finding("ok", "model", f"{models.label} answers.")

    model, ready = models.chosen.model, await models.ready()
    if not models.is_small:
        fix = f"Start the server, or change it with @config {f'server {name}' if name else 'model'} URL NAME."
    elif Path(model).is_absolute():  # The user's own file.
        fix = "Choose another model with @config model embedded NAME."
        if not ready:
            return Finding("fault", "model", f"The model file {model} is gone.", fix)
    elif ready:
        fix = f"Delete {model_file(model)}, then run `rote model install`."
    else:
        text = f"{models.label} is not installed, so only requests that Rote knows are answered."
        return Finding("note", "model", text, "Run `rote model install`, or @config model URL NAME.")
    return await tried("model", greet(), fix)


async def _account(sign_in: SignIn, secrets: Keyring) -> Finding:
    async def attempt() -> Finding:
        if (secret := await secrets.get(sign_in.secret)) is None:
            fix = f"Give it with {sign_in.command}, or set {variable_for(sign_in.secret)}."
            return Finding("fault", "accounts", f"I don't have {sign_in.what}.", fix)
        if not sign_in.attempt:
            return Finding("ok", "accounts", f"I have {sign_in.what}.")
        await sign_in.attempt(secret)
        return Finding("ok", "accounts", f"I signed in with {sign_in.what}.")

    return await tried("accounts", attempt(), f"Check the network, or {sign_in.what}: {sign_in.command}")


def _agents(profile: Profile, snapshot: Snapshot) -> Iterator[Finding]:
    agents, library = snapshot.agents, Library(profile.folder)
    lacking = {name: needs for name, needs in agents.needs.items() if needs}
    yield Finding("ok", "agents", f"{counted(len(agents.loaded), 'agent')} loaded.")
    for error in agents.errors.values():
        yield Finding("fault", "agents", error, "Upgrade or reinstall the package that it came in.")
    for name, needs in lacking.items():
        yield Finding("note", "agents", f"{name} is off.", needs)
    library.refresh(agents.loaded.values())
    for fault in library.faults:
        yield Finding("fault", "files", fault, f"Mend or remove that file in {profile.folder}.")
