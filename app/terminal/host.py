"""The devices that a terminal has, and those that it borrows from a running window."""

import asyncio
import shlex
import sys
import webbrowser
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from app import link
from app.terminal.output import printable
from dispatcher.profile import Profile
from dispatcher.sdk import AudioOrder, Button, Form, Playback, Problem


class TerminalHost:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    async def window_running(self) -> bool:
        return link.window_running(self._profile)

    async def tell_window(self) -> None:
        """Let a running window know that the profile has changed."""
        if link.window_running(self._profile):
            await self._mention("changed")

    async def audio(self, order: AudioOrder) -> Playback:
        answer = await self._hand_over("nothing to play music", "audio", order=order.model_dump())
        return Playback.model_validate(answer)

    async def notify(
        self, title: str, text: str, *, sound: bool = False, buttons: Sequence[Button] = ()
    ) -> None:
        print(printable(f"{title}: {text}"), file=sys.stderr)

    async def open_link(self, url: str) -> None:
        if not url.lower().startswith(("http://", "https://", "mailto:")):
            raise Problem("Rote opens only web and mail links.")
        if not await asyncio.to_thread(webbrowser.open, url):
            raise Problem(f"No program here opens {url}")

    async def copy(self, text: str) -> None:
        await self._hand_over("no clipboard", "copy", text=text)

    async def capture(self, source: str, path: Path) -> bool:
        lacking = "nothing to take a " + ("photo" if source == "camera" else "screenshot")
        patience = link.CAPTURE_SECONDS + link.PATIENCE_SECONDS
        try:
            return bool(
                await self._hand_over(lacking, "capture", patience=patience, source=source, path=str(path))
            )
        except asyncio.CancelledError:
            await self._mention("stop capture")  # Or the camera would stay on, and this process wait for it.
            raise

    async def fill(self, form: Form) -> dict[str, str] | None:
        if not sys.stdin.isatty():
            raise Problem(f"“{form.title}” asks questions, so it needs a terminal or the window.")
        from app.terminal.prompt import fill

        return await fill(form)

    async def _mention(self, verb: str) -> None:
        with suppress(link.NoWindow, link.LinkError):  # A busy window reads the message later.
            await asyncio.to_thread(link.send, self._profile, verb, patience=0.2)

    async def _hand_over(self, lacking: str, verb: str, **arguments: Any) -> Any:
        try:
            return await asyncio.to_thread(link.send, self._profile, verb, **arguments)
        except link.NoWindow:
            start = shlex.join(["rote", *link.profile_option(self._profile)])
            text = f"Rote's window is not running, so there is {lacking}. Start it with: {start}"
            raise Problem(text) from None
        except link.LinkError as error:
            raise Problem(str(error)) from None
