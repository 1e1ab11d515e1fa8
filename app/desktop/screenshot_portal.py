"""Wayland: only the desktop sees the screen. The XDG Screenshot portal asks it, and it may ask the user."""

import asyncio
import secrets
from contextlib import suppress
from typing import Any

from dbus_fast import AuthError, DBusError, InvalidAddressError, Message, MessageType, Variant
from dbus_fast.aio import MessageBus
from PySide6.QtCore import QUrl

from app import link
from dispatcher.sdk import Problem

_PORTAL = ("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop")
_BUS = ("org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus")
_CANCELLED = 1


async def screenshot_file() -> str | None:
    """The path of the file that the desktop made. None if the user said no, or nothing."""
    with suppress(TimeoutError):
        async with asyncio.timeout(link.CAPTURE_SECONDS):
            try:
                code, results = await _request()
            except (DBusError, AuthError, InvalidAddressError, OSError, EOFError):
                raise Problem(
                    "On Wayland a screenshot needs xdg-desktop-portal, with your desktop's backend for it."
                ) from None
            if code != _CANCELLED and (code or "uri" not in results):
                raise Problem("The desktop did not allow a screenshot. See its privacy settings.")
            return None if code else QUrl(results["uri"].value).toLocalFile()
    return None


async def _request() -> list[Any]:
    bus, responses = await MessageBus().connect(), asyncio.Queue[Message]()

    def on_message(message: Message) -> None:
        if (message.interface, message.member) == ("org.freedesktop.portal.Request", "Response"):
            responses.put_nowait(message)

    try:
        bus.add_message_handler(on_message)
        await bus.call(
            Message(*_BUS, "AddMatch", signature="s", body=[f"type='signal',sender='{_PORTAL[0]}'"])
        )
        body = ["", {"handle_token": Variant("s", f"rote{secrets.token_hex(8)}")}]
        interface = "org.freedesktop.portal.Screenshot"
        reply = await bus.call(Message(*_PORTAL, interface, "Screenshot", signature="sa{sv}", body=body))
        if reply.message_type is MessageType.ERROR:
            raise DBusError(reply.error_name or "", str(reply.body))
        while (response := await responses.get()).path != reply.body[0]:
            pass
        return response.body
    finally:
        bus.disconnect()
