"""The sound of a notification. It plays over the music, whatever the player's volume."""

import asyncio
import wave
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QApplication, QWidget

from app.desktop.audio import load_speaker
from app.widgets.tasks import Job
from dispatcher.profile import cache_folder
from dispatcher.sdk import Problem

if TYPE_CHECKING:
    from app.desktop.speaker import Speaker

_RATE = 22050
_NOTES = {0.0: 784.0, 0.18: 988.0, 0.36: 1319.0}
"""Hertz, by the second at which each is struck."""
_PHRASE_SECONDS, _PHRASES = 1.6, 3


class Chime:
    def __init__(self, parent: QWidget) -> None:
        self._parent, self._ringing = parent, Job(parent)
        self._speaker: Speaker | None = None

    def ring(self) -> None:
        if not self._ringing.running:
            self._ringing.start(self._ring())

    def stop(self) -> None:
        self._ringing.cancel()
        if self._speaker:
            self._speaker.stop()

    async def _ring(self) -> None:
        self._speaker = self._speaker or await load_speaker(self._parent)
        try:
            self._speaker.stop()  # Before its file is written again.
            rang = await self._speaker.play(str(await asyncio.to_thread(_write_sound)))
        except (Problem, OSError):
            rang = False
        if not rang:
            QApplication.beep()


def _write_sound() -> Path:
    import numpy as np

    seconds = np.arange(int(_RATE * _PHRASE_SECONDS)) / _RATE
    phrase = np.zeros_like(seconds)
    for struck, pitch in _NOTES.items():
        since = np.maximum(seconds - struck, 0)
        phrase += np.sin(2 * np.pi * pitch * since) * np.exp(-5 * since) * np.minimum(since * 200, 1)
    path = cache_folder() / "chime.wav"
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file, wave.open(file, "wb") as sound:
        sound.setparams((1, 2, _RATE, 0, "NONE", ""))
        sound.writeframes((np.tile(phrase, _PHRASES) * 14000).astype(np.int16).tobytes())
    return path
