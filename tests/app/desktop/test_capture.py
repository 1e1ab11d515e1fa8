import asyncio
import subprocess

import pytest
from dbus_fast import Message, MessageType, Variant
from dbus_fast.aio import MessageBus
from PySide6.QtCore import QLoggingCategory, Qt, QUrl
from PySide6.QtGui import QImage
from PySide6.QtMultimedia import QCameraDevice, QMediaDevices, QMediaPlayer
from PySide6.QtTest import QTest
from shiboken6 import isValid

from app.desktop import camera, capture
from app.desktop.host import QtHost
from app.desktop.listener import Listener
from app.desktop.popup import Popup
from app.desktop.screenshot_portal import screenshot_file
from app.terminal.host import TerminalHost
from dispatcher.profile import Profile
from dispatcher.sdk import Problem
from tests.support.desktop import Desktop
from tests.support.programs import require
from tests.support.qt import click, dialog, dispose, until


@pytest.fixture
async def host(desk, tmp_path, monkeypatch):
    """Its camera is a red film, played by Qt into the real dialog."""
    film, source = tmp_path / "film.avi", ["-f", "lavfi", "-i", "color=red:s=320x240:r=5:d=60"]
    await asyncio.to_thread(subprocess.run, [require("ffmpeg"), "-v", "error", *source, film], check=True)
    monkeypatch.setenv("QT_FFMPEG_DECODING_HW_DEVICE_TYPES", ",")
    QLoggingCategory.setFilterRules("qt.multimedia.*=false")

    async def take_photo(parent):
        finder = camera.Viewfinder(parent())
        player = QMediaPlayer(finder)
        player.setVideoSink(finder.preview.sink)
        player.setSource(QUrl.fromLocalFile(film))
        player.play()
        try:
            return await finder.photo()
        finally:
            player.stop()

    monkeypatch.setattr(camera, "take_photo", take_photo)
    host = QtHost(desk.window)
    listener = Listener(Profile.named(), host.serve, desk.window)
    yield host
    listener.close()
    await dispose(host.notices)


async def test_only_a_click_takes_the_photo(host, tmp_path):
    path = tmp_path / "Camera/photo.jpg"
    terminal = TerminalHost(Profile.named())

    async def preview():
        asked, finder = asyncio.ensure_future(terminal.capture("camera", path)), await dialog()
        await until(finder.agree.isEnabled)
        return asked, finder

    asked, finder = await preview()
    with pytest.raises(Problem, match="Another picture"):
        await terminal.capture("screen", path)
    QTest.keyClick(finder, Qt.Key.Key_Return)
    assert not await asked

    asked, finder = await preview()
    asked.cancel()  # Ctrl+C in the terminal.
    await until(lambda: not isValid(finder))
    assert not path.exists()

    asked, finder = await preview()
    await click(finder, "Take photo")
    assert await asked
    photo = QImage(str(path))
    color = photo.pixelColor(100, 100)
    assert (photo.width(), photo.height(), color.red() > 200, color.green() < 50) == (320, 240, True, True)


async def test_a_camera_that_sends_nothing_is_an_error(qapp, monkeypatch):
    QLoggingCategory.setFilterRules("qt.multimedia.*=false")
    if QMediaDevices.videoInputs():
        pytest.skip("Qt would open this machine's real camera.")
    monkeypatch.setattr(camera, "_STALLED_SECONDS", 0)
    monkeypatch.setattr(QMediaDevices, "videoInputs", lambda: [QCameraDevice(), QCameraDevice()])
    with pytest.raises(Problem, match="The camera does not work"):
        await camera.take_photo(lambda: None)


async def test_the_popup_is_not_in_a_screenshot(show):
    popup = await show(Popup())
    middle = popup.mapToGlobal(popup.rect().center())

    def on_screen():
        return popup.screen().grabWindow(0).toImage().pixelColor(middle)

    await until(lambda: on_screen().lightness() > 200)
    assert (await capture.screenshot()).pixelColor(middle).lightness() < 200
    await until(popup.isActiveWindow)


async def test_wayland_asks_the_portal(monkeypatch):
    """The portal is a stand-in, on a real bus."""
    outcomes = [[0, {"uri": Variant("s", "file:///shots/a%20b.png")}], [1, {}], [2, {}]]

    def answer(call):
        if (call.interface, call.member, call.signature) != (
            "org.freedesktop.portal.Screenshot",
            "Screenshot",
            "sa{sv}",
        ):
            return None
        request = f"{call.path}/request/x/{call.body[1]['handle_token'].value}"
        address = (call.sender, request, "org.freedesktop.portal.Request", "Response", MessageType.SIGNAL)
        bus.send(Message(*address, signature="ua{sv}", body=outcomes.pop(0)))
        return Message.new_method_return(call, "o", [request])

    with Desktop({}) as desktop:
        desktop.start_bus()
        monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", desktop.variables["DBUS_SESSION_BUS_ADDRESS"])
        with pytest.raises(Problem, match="needs xdg-desktop-portal"):
            await screenshot_file()
        bus = await MessageBus().connect()
        bus.add_message_handler(answer)
        await bus.request_name("org.freedesktop.portal.Desktop")
        assert [await screenshot_file(), await screenshot_file()] == ["/shots/a b.png", None]
        with pytest.raises(Problem, match="did not allow"):
            await screenshot_file()
        bus.disconnect()
        await bus.wait_for_disconnect()
