"""Wayland: the desktop holds the key, through the XDG GlobalShortcuts portal, and may ask the user first."""

import asyncio
import secrets
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any

from dbus_fast import (
    AuthError,
    DBusError,
    InvalidAddressError,
    Message,
    MessageType,
    Variant,
    unpack_variants,
)
from dbus_fast.aio import MessageBus

from app.desktop import launcher
from app.desktop.hotkeys.chord import Chord, Pressed
from dispatcher.sdk import Problem

_PORTAL = ("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop")
_BUS = ("org.freedesktop.DBus", "/org/freedesktop/DBus")
_SHORTCUTS = "org.freedesktop.portal.GlobalShortcuts"
_MODIFIERS = {"Ctrl": "CTRL", "Alt": "ALT", "Shift": "SHIFT", "Meta": "LOGO"}
_REPLY_SECONDS = 25
_UNAVAILABLE = (DBusError, AuthError, InvalidAddressError, OSError, EOFError)


@asynccontextmanager
async def grab(chord: Chord, pressed: Pressed) -> AsyncIterator[AsyncIterator[str]]:
    session = _Session(pressed)
    try:
        async with aclosing(session.hold(chord)) as names:
            yield names
    except _UNAVAILABLE:
        raise Problem("This desktop gives programs no global hotkeys.") from None
    finally:
        session.close()


class _Session:
    def __init__(self, pressed: Pressed) -> None:
        self._pressed = pressed
        self._bus: MessageBus | None = None
        self._handle = self._owner = ""
        self._responses: asyncio.Queue[Message] = asyncio.Queue()
        self._news: asyncio.Queue[Message] = asyncio.Queue()

    async def hold(self, chord: Chord) -> AsyncGenerator[str]:
        """The key's name, and again whenever the user changes it or the portal restarts."""
        self._bus = await asyncio.wait_for(MessageBus().connect(), _REPLY_SECONDS)
        self._bus.add_message_handler(self._on_message)
        for rule in (f"sender='{_PORTAL[0]}'", f"member='NameOwnerChanged',arg0='{_PORTAL[0]}'"):
            await self._call(_BUS, _BUS[0], "AddMatch", "s", f"type='signal',{rule}")
        with suppress(OSError):
            await asyncio.to_thread(launcher.install_menu_entry)
        yield await self._bind(chord)
        while True:
            news = await self._news.get()
            if news.member == "NameOwnerChanged" and news.body[2] not in ("", self._owner):
                yield await self._bind(chord)
            elif news.member == "ShortcutsChanged" and news.body[0] == self._handle:
                yield _name(unpack_variants(news.body[1]))
            elif news.member == "Closed" and news.path == self._handle:
                raise Problem("The desktop took the hotkey back.")

    async def _bind(self, chord: Chord) -> str:
        with suppress(DBusError):  # Older portals have no registry, and need none.
            registry = "org.freedesktop.host.portal.Registry"
            await self._call(_PORTAL, registry, "Register", "sa{sv}", launcher.APP_ID, {})
        created = await self._request("CreateSession", "a{sv}", session_handle_token=_token())
        self._handle = created["session_handle"]

        trigger = "+".join([*(_MODIFIERS[modifier] for modifier in chord.modifiers), chord.keysym])
        wish = {"description": Variant("s", "Quick ask"), "preferred_trigger": Variant("s", trigger)}
        # A desktop remembers each id's key and ignores later wishes, so another key needs another id.
        shortcuts = [[f"quick-ask-{trigger.lower().replace('+', '-')}", wish]]
        bound = await self._request("BindShortcuts", "oa(sa{sv})sa{sv}", self._handle, shortcuts, "")
        if not bound.get("shortcuts"):
            raise Problem("The desktop did not allow the hotkey.")
        return _name(bound["shortcuts"])

    def close(self) -> None:
        if self._bus:
            self._bus.disconnect()  # Which ends the session.

    async def _call(
        self, at: tuple[str, str], interface: str, member: str, signature: str, *body: Any
    ) -> Message:
        assert self._bus
        message = Message(*at, interface, member, signature=signature, body=list(body))
        reply = await asyncio.wait_for(self._bus.call(message), _REPLY_SECONDS)
        if reply.message_type is MessageType.ERROR:
            raise DBusError(reply.error_name or "", str(reply.body))
        return reply

    async def _request(self, member: str, signature: str, *body: Any, **options: Variant) -> dict[str, Any]:
        """The outcome comes as a signal: perhaps before the reply, perhaps after a dialog."""
        reply = await self._call(
            _PORTAL, _SHORTCUTS, member, signature, *body, options | {"handle_token": _token()}
        )
        self._owner = reply.sender or ""
        while (response := await self._responses.get()).path != reply.body[0]:
            pass
        code, results = response.body
        if code:
            raise Problem("The desktop did not allow the hotkey.")
        return dict(unpack_variants(results))

    def _on_message(self, message: Message) -> None:
        if message.message_type is not MessageType.SIGNAL:
            return
        match message.interface, message.member:
            case "org.freedesktop.portal.Request", "Response":
                self._responses.put_nowait(message)
            case interface, "Activated" if interface == _SHORTCUTS and message.body[0] == self._handle:
                self._pressed(unpack_variants(message.body[3]).get("activation_token", ""))
            case _, "NameOwnerChanged" | "ShortcutsChanged" | "Closed":
                self._news.put_nowait(message)


def _name(shortcuts: list[tuple[str, dict[str, Any]]]) -> str:
    names = (details.get("trigger_description") for _, details in shortcuts)
    return str(next(filter(None, names), "a key from its own settings"))


def _token() -> Variant:
    return Variant("s", f"rote{secrets.token_hex(8)}")
