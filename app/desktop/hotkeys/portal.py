"""Wayland: the desktop holds the key, through the XDG GlobalShortcuts portal, and may ask the user first."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any

from dbus_fast import DBusError, Message, Variant, unpack_variants

from app.desktop import launcher
from app.desktop.hotkeys.chord import Chord, Pressed
from app.desktop.portal import Portal, connected, token
from dispatcher.sdk import Problem

_SHORTCUTS = "org.freedesktop.portal.GlobalShortcuts"
_MODIFIERS = {"Ctrl": "CTRL", "Alt": "ALT", "Shift": "SHIFT", "Meta": "LOGO"}
_REFUSED = "The desktop did not allow the hotkey."


@asynccontextmanager
async def grab(chord: Chord, pressed: Pressed) -> AsyncIterator[AsyncIterator[str]]:
    session = _Session(chord, pressed)
    async with (
        connected("This desktop gives programs no global hotkeys.", session.on_signal) as portal,
        aclosing(session.hold(portal)) as names,
    ):
        yield names


class _Session:
    def __init__(self, chord: Chord, pressed: Pressed) -> None:
        self._chord, self._pressed = chord, pressed
        self._handle = ""
        self._news: asyncio.Queue[Message] = asyncio.Queue()

    async def hold(self, portal: Portal) -> AsyncGenerator[str]:
        """The key's name, and again whenever the user changes it or the portal restarts."""
        with suppress(OSError):
            await asyncio.to_thread(launcher.install_menu_entry)
        yield await self._bind(portal)
        while True:
            news = await self._news.get()
            if news.member == "NameOwnerChanged" and news.body[2] not in ("", portal.owner):
                yield await self._bind(portal)
            elif news.member == "ShortcutsChanged" and news.body[0] == self._handle:
                yield _name(unpack_variants(news.body[1]))
            elif news.member == "Closed" and news.path == self._handle:
                raise Problem("The desktop took the hotkey back.")

    def on_signal(self, message: Message) -> None:
        match message.interface, message.member:
            case interface, "Activated" if interface == _SHORTCUTS and message.body[0] == self._handle:
                self._pressed(unpack_variants(message.body[3]).get("activation_token", ""))
            case _, "NameOwnerChanged" | "ShortcutsChanged" | "Closed":
                self._news.put_nowait(message)

    async def _bind(self, portal: Portal) -> str:
        with suppress(DBusError):  # Older portals have no registry, and need none.
            await portal.call(
                "org.freedesktop.host.portal.Registry", "Register", "sa{sv}", launcher.APP_ID, {}
            )
        code, created = await portal.request(
            _SHORTCUTS, "CreateSession", "a{sv}", session_handle_token=token()
        )
        if code:
            raise Problem(_REFUSED)
        self._handle = created["session_handle"]

        trigger = "+".join([*(_MODIFIERS[key] for key in self._chord.modifiers), self._chord.keysym])
        wish = {"description": Variant("s", "Quick ask"), "preferred_trigger": Variant("s", trigger)}
        # A desktop remembers each id's key and ignores later wishes, so another key needs another id.
        shortcuts = [[f"quick-ask-{trigger.lower().replace('+', '-')}", wish]]
        code, bound = await portal.request(
            _SHORTCUTS, "BindShortcuts", "oa(sa{sv})sa{sv}", self._handle, shortcuts, ""
        )
        if code or not bound.get("shortcuts"):
            raise Problem(_REFUSED)
        return _name(bound["shortcuts"])


def _name(shortcuts: list[tuple[str, dict[str, Any]]]) -> str:
    names = (details.get("trigger_description") for _, details in shortcuts)
    return str(next(filter(None, names), "a key from its own settings"))
