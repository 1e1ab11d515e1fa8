"""The devices that a terminal has."""

import asyncio
import sys
import webbrowser
from collections.abc import Sequence

from app.terminal.output import printable
from dispatcher.profile import Profile
from dispatcher.sdk import AudioOrder, Button, Form, Playback, Problem


class TerminalHost:
    def __init__(self, profile: Profile) -> None:
        self._profile = profile

    async def window_running(self) -> bool:
        return False

    async def tell_window(self) -> None:
        """Let a running window know that the profile has changed."""

    async def audio(self, order: AudioOrder) -> Playback:
        raise Problem("Rote's window is not running, so there is nothing to play music. Start it with: rote")

    async def notify(
        self, title: str, text: str, *, sound: bool = False, buttons: Sequence[Button] = ()
    ) -> None:
        print(printable(f"{title}: {text}"), file=sys.stderr)

    async def open_link(self, url: str) -> None:
        if not await asyncio.to_thread(webbrowser.open, url):
            raise Problem(f"No program here opens {url}")

    async def copy(self, text: str) -> None:
        raise Problem("Rote's window is not running, so there is no clipboard. Start it with: rote")

    async def fill(self, form: Form) -> dict[str, str] | None:
        if not sys.stdin.isatty():
            raise Problem(f"“{form.title}” asks questions, so it needs a terminal or the window.")
        from app.terminal.prompt import fill

        return await fill(form)
