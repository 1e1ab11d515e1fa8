"""Other programs' players, such as Spotify and mpv, over MPRIS on the D-Bus session bus."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

from dbus_fast import DBusError, Message, MessageType, Variant, unpack_variants
from dbus_fast.aio import MessageBus

from agents.player.library import Song
from agents.player.m3u import local_path
from agents.player.outputs.output import Output, State
from dispatcher.sdk import AudioOrder, Problem, Untrusted

ANSWER_SECONDS = 1.0
SETTLE_SECONDS = 1.0

_PREFIX = "org.mpris.MediaPlayer2."
_PLAYER = "org.mpris.MediaPlayer2.Player"
_PROPERTIES = "org.freedesktop.DBus.Properties"
_METHODS = {"pause": "Pause", "resume": "Play", "next": "Next", "previous": "Previous", "stop": "Stop"}
_STATES: dict[object, State] = {"Playing": "playing", "Paused": "paused"}
# dbus-fast reports a missing bus as a ValueError, and a dropped one as an EOFError.
_FAILURES = (OSError, ValueError, EOFError, DBusError)


async def players() -> list[Output]:
    """Those that answer. With no session bus there are none."""
    with suppress(*_FAILURES):
        async with _session() as bus:
            listing = Message("org.freedesktop.DBus", "/org/freedesktop/DBus", member="ListNames")
            [names] = await _send(bus, listing)
            # playerctld only mirrors another player.
            names = [name for name in names if name.startswith(_PREFIX) and "playerctld" not in name]
            found = await asyncio.gather(
                *(_read(bus, name) for name in sorted(names)), return_exceptions=True
            )
            return [player for player in found if isinstance(player, Output)]
    return []


async def _change(name: str, order: AudioOrder) -> Output:
    settings = {
        "Volume": None if order.volume is None else Variant("d", order.volume / 100),
        "Shuffle": None if order.shuffle is None else Variant("b", order.shuffle),
        "LoopStatus": None if order.repeat is None else Variant("s", "Playlist" if order.repeat else "None"),
    }
    try:
        async with _session() as bus:
            before = await _read(bus, name)
            if order.transport:
                await _call(bus, name, _PLAYER, _METHODS[order.transport])
            for setting, value in settings.items():
                if value is not None:
                    await _call(bus, name, _PROPERTIES, "Set", "ssv", _PLAYER, setting, value)
            # A player answers first and acts afterwards.
            deadline = asyncio.get_running_loop().time() + SETTLE_SECONDS
            while True:
                after = await _read(bus, name)
                if _obeyed(order, before, after) or asyncio.get_running_loop().time() > deadline:
                    return after
                await asyncio.sleep(0.03)
    except _FAILURES as error:
        raise Problem(f"{_program(name)} would not do that, or did not answer.") from error


def _obeyed(order: AudioOrder, before: Output, after: Output) -> bool:
    if order.transport in ("next", "previous"):
        # mpv gives the file's name as the title until it has read the tags.
        song = after.song
        return (
            song is not None and song != before.song and not (song.path or "").endswith(song.title.reveal())
        )
    if order.transport:
        return (after.state == "playing") == (order.transport == "resume")
    asked = order.model_dump(include={"volume", "shuffle", "repeat"}, exclude_none=True)
    return all(getattr(after, setting) == value for setting, value in asked.items())


async def _read(bus: MessageBus, name: str) -> Output:
    [properties] = await _call(bus, name, _PROPERTIES, "GetAll", "s", _PLAYER)
    tags = properties.get("Metadata") or {}
    title, artist, album = (_text(tags.get(f"xesam:{tag}")) for tag in ("title", "artist", "album"))
    return Output(
        key=name,
        name=_program(name),
        change=partial(_change, name),
        state=_STATES.get(properties.get("PlaybackStatus"), "stopped"),
        song=Song(title, artist, album, local_path(str(tags.get("xesam:url")))) if title.reveal() else None,
        volume=round(properties["Volume"] * 100) if "Volume" in properties else None,
        shuffle=properties.get("Shuffle"),
        repeat=properties["LoopStatus"] != "None" if "LoopStatus" in properties else None,
    )


def _program(name: str) -> str:
    return name.removeprefix(_PREFIX).partition(".")[0]


def _text(tag: object) -> Untrusted:
    return Untrusted(", ".join(map(str, tag)) if isinstance(tag, list) else str(tag or ""))


@asynccontextmanager
async def _session() -> AsyncIterator[MessageBus]:
    bus = await asyncio.wait_for(MessageBus().connect(), ANSWER_SECONDS)
    try:
        yield bus
    finally:
        bus.disconnect()
        with suppress(*_FAILURES):
            await bus.wait_for_disconnect()  # type: ignore[no-untyped-call]


async def _call(
    bus: MessageBus, name: str, interface: str, member: str, signature: str = "", *body: Any
) -> Any:
    path = "/org/mpris/MediaPlayer2"
    return await _send(bus, Message(name, path, interface, member, signature=signature, body=list(body)))


async def _send(bus: MessageBus, message: Message) -> Any:
    reply = await asyncio.wait_for(bus.call(message), ANSWER_SECONDS)
    if reply.message_type is MessageType.ERROR:
        raise DBusError(reply.error_name or "", "refused")
    return unpack_variants(reply.body)
