"""The camera, behind a preview and a click. QtMultimedia is slow to load, so import this late."""

import asyncio
from collections.abc import Callable
from contextlib import suppress

from PySide6.QtCore import QCameraPermission, QLoggingCategory, QRect, Qt, QTimer
from PySide6.QtGui import QImage, QPainter, QPaintEvent
from PySide6.QtMultimedia import QCamera, QMediaCaptureSession, QMediaDevices, QVideoSink
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QWidget

from app import link
from app.widgets.dialogs import Dialog, answered
from dispatcher.sdk import Problem

_STALLED_SECONDS = 10


class Preview(QLabel):
    """Frames are converted only as they are painted, so a slow machine drops them."""

    def __init__(self) -> None:
        super().__init__("Starting the camera…")
        self.setProperty("role", "picture")
        self.setAccessibleName("Camera preview")
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.setMinimumSize(560, 315)
        self.sink = QVideoSink(self)

    def image(self) -> QImage:
        return self.sink.videoFrame().toImage()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not (image := self.image()).isNull():
            area = QRect(self.rect())
            area.setSize(image.size().scaled(self.size(), Qt.AspectRatioMode.KeepAspectRatio))
            area.moveCenter(self.rect().center())
            with QPainter(self) as painter:
                painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
                painter.drawImage(area, image)


class Viewfinder(Dialog):
    """Shows whatever is sent to `preview.sink`, and gives the frame that was there at the click."""

    def __init__(self, parent: QWidget | None, *controls: QWidget) -> None:
        self.preview, self._fault, self._photo = Preview(), "", QImage()
        super().__init__(parent, "Camera", self.preview, *controls, agree="Take photo")
        self.setFixedSize(self.sizeHint())
        self.agree.setEnabled(False)
        self.cancel.setDefault(True)  # The Enter that opened the dialog must not take the photo.
        self.cancel.setFocus()
        self._watchdog = QTimer(self, singleShot=True, interval=_STALLED_SECONDS * 1000)
        self._watchdog.timeout.connect(lambda: self.fail("It sends no picture"))
        self.preview.sink.videoFrameChanged.connect(self._on_frame)

    def accept(self) -> None:
        self._photo = self.preview.image()
        if not self._photo.isNull():
            super().accept()

    def fail(self, reason: str) -> None:
        self._fault = reason.rstrip(".") or "It gave no reason"
        QTimer.singleShot(0, self, self.reject)  # The dialog may not be open yet.

    async def photo(self) -> QImage | None:
        """None if the user backs out, or walks away."""
        self._watchdog.start()
        with suppress(TimeoutError):
            async with asyncio.timeout(link.CAPTURE_SECONDS):
                if await answered(self):
                    return self._photo
        if self._fault:
            raise Problem(f"The camera does not work. {self._fault}. Is another program using it?")
        return None

    def _on_frame(self) -> None:
        if self.preview.sink.videoFrame().isValid():
            self._watchdog.start()
            self.agree.setEnabled(True)
            self.preview.setText("")
            self.preview.update()


async def take_photo(parent: Callable[[], QWidget]) -> QImage | None:
    """`parent` may bring the window forward, so it is called only if there is a camera."""
    QLoggingCategory.setFilterRules("qt.multimedia.*=false")
    if not (devices := QMediaDevices.videoInputs()):
        raise Problem("There is no camera. Is one connected, and switched on?")
    await _require_permission()
    chooser = QComboBox()
    chooser.setAccessibleName("Camera")
    chooser.addItems([device.description() for device in devices])
    chooser.setCurrentIndex(next((n for n, device in enumerate(devices) if device.isDefault()), 0))
    finder = Viewfinder(parent(), *[chooser] * (len(devices) > 1))
    camera, session = QCamera(devices[chooser.currentIndex()], finder), QMediaCaptureSession(finder)
    chooser.currentIndexChanged.connect(lambda number: camera.setCameraDevice(devices[number]))
    camera.errorOccurred.connect(lambda _, reason: finder.fail(reason))
    session.setCamera(camera)
    session.setVideoSink(finder.preview.sink)
    camera.start()
    try:
        return await finder.photo()
    finally:
        camera.stop()


async def _require_permission() -> None:
    app, permission, decided = QApplication.instance(), QCameraPermission(), asyncio.Event()
    assert app
    if app.checkPermission(permission) == Qt.PermissionStatus.Undetermined:
        app.requestPermission(permission, app, lambda _: decided.set())
        await decided.wait()
    if app.checkPermission(permission) != Qt.PermissionStatus.Granted:
        raise Problem("Rote may not use the camera. Allow it in the system's privacy settings.")
