"""Other programs' players, such as Spotify and mpv, over MPRIS on the D-Bus session bus."""

import asyncio
import math
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from pathlib import PurePath
from typing import Any

from dbus_fast import AuthError, DBusError, Message, MessageFlag, MessageType, Variant, unpack_variants
from dbus_fast.aio import MessageBus

from agents.player.library import Song
from agents.player.m3u import local_path
from agents.player.outputs.output import Output, State
from dispatcher.sdk import AudioOrder, Problem, Untrusted

Properties = dict[str, Any]

ANSWER_SECONDS = 1.0
SETTLE_SECONDS = 1.0

_PREFIX = "org.mpris.MediaPlayer2."
_PLAYER = "org.mpris.MediaPlayer2.Player"
_PROPERTIES = "org.freedesktop.DBus.Properties"
_MOVES = {
    "pause": ("Pause", "CanPause", "pause"),
    "resume": ("Play", "CanPlay", "play"),
    "next": ("Next", "CanGoNext", "go to a next song"),
    "previous": ("Previous", "CanGoPrevious", "go to a previous song"),
    "stop": ("Stop", "CanControl", "stop"),
}
_TYPES: dict[str, type] = {
    "PlaybackStatus": str,
    "Metadata": dict,
    "Volume": float,
    "Shuffle": bool,
    "LoopStatus": str,
    **{ability: bool for _, ability, _ in _MOVES.values()},
}
_STATES: dict[object, State] = {"Playing": "playing", "Paused": "paused"}
# dbus-fast reports a missing bus as a ValueError, and a dropped one as an EOFError.
_FAILURES = (OSError, ValueError, EOFError, DBusError, AuthError)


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
            before = await _properties(bus, name)
            if order.transport:
                method, ability, doing = _MOVES[order.transport]
                # A player that can't is to ignore the call, so no error would tell.
                if False in (before.get("CanControl"), before.get(ability)):
                    raise Problem(f"{_program(name)} can't {doing} now.")
                await _call(bus, name, _PLAYER, method)
            for setting, value in settings.items():
                if value is not None:
                    await _call(bus, name, _PROPERTIES, "Set", "ssv", _PLAYER, setting, value)
            return await _settled(bus, name, order, before)
    except _FAILURES as error:
        why = "has closed" if _is_gone(error) else "would not do that, or did not answer"
        raise Problem(f"{_program(name)} {why}.") from error


async def _settled(bus: MessageBus, name: str, order: AudioOrder, before: Properties) -> Output:
    """A player answers first and acts afterwards."""
    deadline = asyncio.get_running_loop().time() + SETTLE_SECONDS
    while True:
        try:
            after = await _properties(bus, name)
        except DBusError as error:
            if _is_gone(error) and order.transport in ("next", "previous", "stop"):
                return _output(name, {})  # Some quit when they run out of songs.
            raise
        player = _output(name, after)
        if _obeyed(order, player, _track(before) != _track(after)):
            return player
        if asyncio.get_running_loop().time() > deadline:
            # Previous may only have started the song again, and callers check the settings.
            if order.transport in ("pause", "resume", "stop"):
                raise Problem(f"{_program(name)} did not {order.transport}.")
            return player
        await asyncio.sleep(0.03)


def _obeyed(order: AudioOrder, after: Output, moved: bool) -> bool:
    if order.transport in ("next", "previous"):
        # mpv gives the file's name as the title until it has read the tags.
        song = after.song
        untagged = song is None or (song.path or "").endswith(song.title.reveal())
        return moved and not untagged
    if order.transport:
        return (after.state == "playing") == (order.transport == "resume")
    asked = order.model_dump(include={"volume", "shuffle", "repeat"}, exclude_none=True)
    return all(getattr(after, setting) == value for setting, value in asked.items())


async def _read(bus: MessageBus, name: str) -> Output:
    return _output(name, await _properties(bus, name))


async def _properties(bus: MessageBus, name: str) -> Properties:
    """Those of the right type. Any may be missing."""
    try:
        [found] = await _call(bus, name, _PROPERTIES, "GetAll", "s", _PLAYER)
    except DBusError:
        # With some players, one optional property that they lack fails them all.
        found = {}
        for key in _TYPES:
            try:
                [found[key]] = await _call(bus, name, _PROPERTIES, "Get", "ss", _PLAYER, key)
            except DBusError:
                if key == "PlaybackStatus":
                    raise
    if not isinstance(found, dict):
        raise ValueError("These are no properties.")
    return {key: found[key] for key, kind in _TYPES.items() if isinstance(found.get(key), kind)}


def _output(name: str, properties: Properties) -> Output:
    tags = properties.get("Metadata", {})
    path = local_path(str(tags.get("xesam:url")))
    title, artist, album = (_text(tags.get(f"xesam:{tag}")) for tag in ("title", "artist", "album"))
    if path and not title.reveal():  # A track need have nothing but an id.
        title = Untrusted(PurePath(path).name)
    settings = properties if properties.get("CanControl", True) else {}  # Or else they are read-only.
    volume = settings.get("Volume", math.nan) * 100
    return Output(
        key=name,
        name=_program(name),
        change=partial(_change, name),
        state=_STATES.get(properties.get("PlaybackStatus"), "stopped"),
        song=Song(title, artist, album, path) if title.reveal() else None,
        volume=max(round(volume), 0) if math.isfinite(volume) else None,
        shuffle=settings.get("Shuffle"),
        repeat=settings["LoopStatus"] != "None" if "LoopStatus" in settings else None,
    )


def _track(properties: Properties) -> list[object]:
    """The id tells one song queued twice apart, but browsers keep one id for everything."""
    return [properties.get("Metadata", {}).get(tag) for tag in ("mpris:trackid", "xesam:url", "xesam:title")]


def _is_gone(error: Exception) -> bool:
    return isinstance(error, DBusError) and error.type.endswith(
        ("ServiceUnknown", "NameHasNoOwner", "NoReply")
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
    message = Message(
        name, "/org/mpris/MediaPlayer2", interface, member, signature=signature, body=list(body)
    )
    message.flags = MessageFlag.NO_AUTOSTART  # Or the bus would start a player that has just closed.
    return await _send(bus, message)


async def _send(bus: MessageBus, message: Message) -> Any:
    reply = await asyncio.wait_for(bus.call(message), ANSWER_SECONDS)
    if reply.message_type is MessageType.ERROR:
        raise DBusError(reply.error_name or "", "refused")
    return unpack_variants(reply.body)
