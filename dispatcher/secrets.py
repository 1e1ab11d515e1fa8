"""Keys and passwords: in the system keyring, never in the database."""

import asyncio
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from dispatcher.profile import Profile


def variable_for(name: str) -> str:
    return "ROTE_SECRET_" + re.sub(r"\W+", "_", name).upper()


def _with_keyring(use: Callable[[Any], str | None]) -> str | None:
    """None where there is no keyring, or it stays locked."""
    import keyring.errors

    with suppress(keyring.errors.KeyringError):
        return use(keyring)
    return None


class Keyring:
    def __init__(self, profile: Profile) -> None:
        self._service = f"Rote ({profile.folder})"
        self._for_this_run: dict[str, str] = {}

    async def get(self, name: str) -> str | None:
        return (
            self._for_this_run.get(name)
            or await asyncio.to_thread(_with_keyring, lambda ring: ring.get_password(self._service, name))
            or os.environ.get(variable_for(name))
        )

    async def set(self, name: str, secret: str) -> str:
        self._for_this_run.pop(name, None)
        if await asyncio.to_thread(
            _with_keyring, lambda ring: ring.set_password(self._service, name, secret) or name
        ):
            return ""
        self._for_this_run[name] = secret
        return f"With no system keyring, it is kept until Rote closes. To keep it, set {variable_for(name)}."

    async def delete(self, name: str) -> None:
        self._for_this_run.pop(name, None)
        await asyncio.to_thread(_with_keyring, lambda ring: ring.delete_password(self._service, name))
