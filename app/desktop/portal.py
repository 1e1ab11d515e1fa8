"""The XDG desktop portal, through which a Wayland desktop lends its screen and its keys."""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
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

from dispatcher.sdk import Problem

_PORTAL = ("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop")
_BUS = ("org.freedesktop.DBus", "/org/freedesktop/DBus")
_REPLY_SECONDS = 25


class Portal:
    def __init__(self, bus: MessageBus, on_signal: Callable[[Message], None]) -> None:
        self._bus, self._on_signal = bus, on_signal
        self._responses: asyncio.Queue[Message] = asyncio.Queue()
        self.owner = ""
        """The bus name of the process that took the latest request."""
        bus.add_message_handler(self._on_message)

    async def call(
        self, interface: str, member: str, signature: str, *body: Any, at: tuple[str, str] = _PORTAL
    ) -> Message:
        message = Message(*at, interface, member, signature=signature, body=list(body))
        reply = await asyncio.wait_for(self._bus.call(message), _REPLY_SECONDS)
        if reply.message_type is MessageType.ERROR:
            raise DBusError(reply.error_name or "", str(reply.body))
        return reply

    async def request(
        self, interface: str, member: str, signature: str, *body: Any, **options: Variant
    ) -> tuple[int, dict[str, Any]]:
        """The response's code and results. They come as a signal: before the reply, or after a dialog."""
        reply = await self.call(interface, member, signature, *body, options | {"handle_token": token()})
        self.owner = reply.sender or ""
        while (response := await self._responses.get()).path != reply.body[0]:
            pass
        code, results = response.body
        return code, unpack_variants(results)

    def _on_message(self, message: Message) -> None:
        if (message.interface, message.member) == ("org.freedesktop.portal.Request", "Response"):
            self._responses.put_nowait(message)
        elif message.message_type is MessageType.SIGNAL:
            self._on_signal(message)


@asynccontextmanager
async def connected(
    lacking: str, on_signal: Callable[[Message], None] = lambda _: None
) -> AsyncIterator[Portal]:
    """Leaving ends its sessions. A bus or a portal that is missing or mute is the `Problem` `lacking`."""
    try:
        bus = await asyncio.wait_for(MessageBus().connect(), _REPLY_SECONDS)
        try:
            portal = Portal(bus, on_signal)
            for rule in (f"sender='{_PORTAL[0]}'", f"member='NameOwnerChanged',arg0='{_PORTAL[0]}'"):
                await portal.call(_BUS[0], "AddMatch", "s", f"type='signal',{rule}", at=_BUS)
            yield portal
        finally:
            bus.disconnect()
    except (DBusError, AuthError, InvalidAddressError, OSError, EOFError):
        raise Problem(lacking) from None


def token() -> Variant:
    return Variant("s", f"rote{secrets.token_hex(8)}")
