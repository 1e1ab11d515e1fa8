"""Rote's own music player."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject

from app.desktop.play_queue import PlayQueue
from app.widgets.tasks import spawn
from dispatcher.sdk import AudioOrder, Playback, Problem

if TYPE_CHECKING:
    from app.desktop.speaker import Speaker

_UPCOMING = 25


async def load_speaker(parent: QObject) -> "Speaker":
    await asyncio.to_thread(import_module, "app.desktop.speaker")
    from app.desktop.speaker import Speaker

    return Speaker(parent)


class Player:
    """What it reports is read from the output, never remembered."""

    def __init__(self, parent: QObject) -> None:
        self._parent = parent
        self._queue = PlayQueue()
        self._speaker: Speaker | None = None
        self._volume, self._muted = 100, False
        self._changing = asyncio.Lock()

    async def apply(self, order: AudioOrder) -> Playback:
        async with self._changing:
            self._adjust(order)
            if order.play is not None:
                self._queue.replace(order.play)
                await self._play_asked()
            if order.enqueue and self._report().state == "stopped":
                self._queue.replace(order.enqueue)
                await self._play_asked()
            elif order.enqueue:
                self._queue.extend(order.enqueue)
            if order.transport and self._speaker:
                await self._transport(order.transport, self._speaker)
            return self._report()

    def close(self) -> None:
        self._queue.replace([])
        if self._speaker:
            self._speaker.stop()

    def _adjust(self, order: AudioOrder) -> None:
        if order.volume is not None:
            self._volume = min(max(order.volume, 0), 100)
        if order.muted is not None:
            self._muted = order.muted
        if order.shuffle is not None:
            self._queue.set_shuffle(order.shuffle)
        if order.repeat is not None:
            self._queue.repeat = order.repeat
        if self._speaker:
            self._speaker.set_volume(self._volume, self._muted)

    async def _transport(self, verb: str, speaker: "Speaker") -> None:
        match verb:
            case "pause":
                speaker.pause()
            case "stop":
                speaker.stop()
            case "resume" if speaker.paused:
                await speaker.resume()
            case "resume" if not speaker.playing:
                if self._queue.current is None:
                    self._queue.rewind()
                await self._play()
            case "next":
                self._queue.advance()
                await self._play()
            case "previous":
                self._queue.back()
                await self._play()

    async def _play_asked(self) -> None:
        if self._speaker is None:
            speaker = self._speaker = await load_speaker(self._parent)
            speaker.set_volume(self._volume, self._muted)
            speaker.ended.connect(lambda: spawn(self._go_on(self._queue.advance)))
            speaker.broke.connect(lambda: spawn(self._go_on(self._queue.drop)))
        asked = self._queue.current is not None
        if not await self._play() and asked:
            raise Problem("That music could not be played: it is damaged, or in a format that Rote lacks.")

    async def _play(self) -> bool:
        """Play the current file, or the first good one after it."""
        assert self._speaker
        while (path := self._queue.current) is not None:
            if await self._speaker.play(path):
                return True
            self._queue.drop()
        self._speaker.stop()
        return False

    async def _go_on(self, step: Callable[[], None]) -> None:
        async with self._changing:
            if self._speaker and self._speaker.spent:  # Otherwise an order came first.
                step()
                with suppress(Problem):  # With no output, the music stops.
                    await self._play()

    def _report(self) -> Playback:
        speaker, queue = self._speaker, self._queue
        shared = Playback(volume=self._volume, muted=self._muted, shuffle=queue.shuffle, repeat=queue.repeat)
        if speaker is None or not (speaker.playing or speaker.paused):
            return shared
        state = "playing" if speaker.playing else "paused"
        return shared.model_copy(
            update={"state": state, "path": queue.current, "upcoming": queue.upcoming(_UPCOMING)}
        )
