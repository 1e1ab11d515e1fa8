"""One sound at a time on the default output. QtMultimedia is slow to load, so import this late."""

import asyncio
import os
import sys
import threading

from PySide6.QtCore import (
    QLoggingCategory,
    QMessageLogContext,
    QObject,
    QTimer,
    QtMsgType,
    QUrl,
    Signal,
    qFormatLogMessage,
    qInstallMessageHandler,
)
from PySide6.QtMultimedia import QAudioOutput, QMediaDevices, QMediaPlayer, QtAudio

from dispatcher.sdk import Problem

_LOADING_SECONDS = 10
_STALLED_SECONDS = 4
"""When the sound server goes, Qt goes on "playing", and only the position stands still."""
_DEAD_OUTPUT = "The sound output does not respond. If it was restarted, restart Rote too."
_Status, _State = QMediaPlayer.MediaStatus, QMediaPlayer.PlaybackState
_server_lost = threading.Event()


def _overhear(kind: QtMsgType, context: QMessageLogContext, message: str) -> None:
    """Only its log tells that Qt has lost PulseAudio for good. Playing then is silent, or aborts."""
    if "pa_context_connect() failed" in message:
        _server_lost.set()
    print(qFormatLogMessage(kind, context, message), file=sys.stderr)


class Speaker(QObject):
    ended = Signal()
    broke = Signal()
    """A file that had started cannot go on."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        os.environ.setdefault("QT_FFMPEG_DECODING_HW_DEVICE_TYPES", ",")  # No probing of video decoders.
        QLoggingCategory.setFilterRules("qt.multimedia.*=false")  # It would print every file's tags.
        qInstallMessageHandler(_overhear)
        self._devices = QMediaDevices(self)
        self._output = QAudioOutput(self)
        self._media = QMediaPlayer(self)
        self._media.setAudioOutput(self._output)
        self._loaded: asyncio.Event | None = None
        self._moved = asyncio.Event()
        self._watchdog = QTimer(self, singleShot=True, interval=_STALLED_SECONDS * 1000)
        self._watchdog.timeout.connect(self.pause)
        self._media.positionChanged.connect(self._on_position)
        self._devices.audioOutputsChanged.connect(self._follow_default)
        self._media.mediaStatusChanged.connect(self._on_status)
        self._media.errorOccurred.connect(self._on_error)

    @property
    def playing(self) -> bool:
        return self._media.playbackState() == _State.PlayingState

    @property
    def paused(self) -> bool:
        return self._media.playbackState() == _State.PausedState

    @property
    def spent(self) -> bool:
        """The file has ended or broken, and nothing has been done about it."""
        return (
            self._media.mediaStatus() == _Status.EndOfMedia
            or self._media.error() != QMediaPlayer.Error.NoError
        )

    def _require_device(self) -> None:
        if QMediaDevices.defaultAudioOutput().isNull():
            raise Problem("There is no sound output. Are speakers or headphones connected?")
        if _server_lost.is_set():
            raise Problem(_DEAD_OUTPUT)

    async def play(self, path: str) -> bool:
        """False if the file holds no sound that can be played."""
        self._require_device()
        self.stop()
        loaded = self._loaded = asyncio.Event()
        try:
            self._media.setSource(QUrl.fromLocalFile(path))
            await asyncio.wait_for(loaded.wait(), _LOADING_SECONDS)
        except TimeoutError:
            raise Problem("That file is taking too long to open. Is the drive connected?") from None
        finally:
            self._loaded = None
        if self._media.mediaStatus() == _Status.LoadedMedia and self._media.hasAudio():
            await self.resume()
        return self.playing or self._media.mediaStatus() == _Status.EndOfMedia

    def pause(self) -> None:
        self._watchdog.stop()
        if self.playing:
            self._media.pause()

    async def resume(self) -> None:
        """Returns once sound is really going out, or the file is spent."""
        self._require_device()
        self._media.play()
        self._moved.clear()
        try:
            await asyncio.wait_for(self._moved.wait(), _STALLED_SECONDS)
        except TimeoutError:
            self.pause()
            raise Problem(_DEAD_OUTPUT) from None

    def stop(self) -> None:
        self._watchdog.stop()
        self._media.setSource(QUrl())  # Also lets go of the file and the device.

    def set_volume(self, percent: int, muted: bool) -> None:
        scale = QtAudio.VolumeScale
        self._output.setVolume(
            QtAudio.convertVolume(percent / 100, scale.CubicVolumeScale, scale.LinearVolumeScale)
        )
        self._output.setMuted(muted)

    def _follow_default(self) -> None:
        if (device := QMediaDevices.defaultAudioOutput()).isNull():
            self.pause()
        else:
            self._output.setDevice(device)

    def _on_position(self, position: int) -> None:
        if position and self.playing:
            self._moved.set()
            self._watchdog.start()

    def _on_status(self, status: QMediaPlayer.MediaStatus) -> None:
        if self._loaded and status in (_Status.LoadedMedia, _Status.InvalidMedia):
            self._loaded.set()
        elif status == _Status.EndOfMedia:
            self._moved.set()
            self.ended.emit()

    def _on_error(self) -> None:
        if self._loaded:
            self._loaded.set()
        else:
            self._moved.set()
            self.broke.emit()
