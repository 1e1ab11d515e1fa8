"""A pytest plugin: real windows on a display of the tests' own, and asyncio on Qt's event loop."""

import asyncio
import contextlib
import functools
import os
import sys
import time

import pytest
import qasync
from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLabel, QTextEdit, QWidget

from tests.support.display import virtual_display

_cleanup = contextlib.ExitStack()


@functools.cache
def application():
    if sys.platform == "linux":
        os.environ.update(_cleanup.enter_context(virtual_display()))
    app = QApplication(["rote"])
    app.setQuitOnLastWindowClosed(False)
    _cleanup.callback(app.shutdown)  # Qt ends the process if its display goes first.
    return app


def pytest_unconfigure():
    _cleanup.close()


class _Loop(qasync.QEventLoop):
    """pytest-qt pumps Qt's events between a test's phases. Tasks that run then must still find their loop."""

    def call_later(self, delay, callback, *args, context=None):
        def run():
            before = asyncio._get_running_loop()
            asyncio._set_running_loop(self)
            try:
                callback(*args)
            finally:
                asyncio._set_running_loop(before)

        return super().call_later(delay, run, context=context)


def _qt_loop():
    loop = _Loop(application())
    _cleanup.callback(loop.close)  # Keeps it from being collected on a worker thread, which crashes Qt.
    return loop


def pytest_asyncio_loop_factories(item):
    if "qapp" in item.fixturenames:
        return {"qt": _qt_loop}
    return {"asyncio": asyncio.new_event_loop}


@pytest.fixture(scope="session")
def qapp():
    return application()


@pytest.fixture
async def show(qtbot):
    """`await show(widget)` puts it on the screen with the keyboard, until the test ends."""
    shown = []

    async def show(widget):
        shown.append(widget)
        widget.show()
        widget.activateWindow()
        await until(widget.isActiveWindow)
        return widget

    yield show
    for widget in shown:
        await dispose(widget)


async def dispose(widget):
    widget.close()
    widget.deleteLater()
    QApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    await asyncio.sleep(0)


async def until(condition, seconds=25):
    """The condition's first true value. `qtbot.waitUntil` would stop the tasks that it waits for."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        await asyncio.sleep(0.01)
    return value


def visible(parent, kind=QWidget):
    return [widget for widget in parent.findChildren(kind) if widget.isVisible()]


def named(parent, name, kind=QWidget):
    """The last visible widget that a screen reader would call this, or None."""

    def name_of(widget):
        return widget.accessibleName() or (isinstance(widget, QAbstractButton) and widget.text())

    return next((widget for widget in reversed(visible(parent, kind)) if name_of(widget) == name), None)


async def click(parent, name):
    button = await until(
        lambda: (found := named(parent, name, QAbstractButton)) and found.isEnabled() and found
    )
    QTest.mouseClick(button, Qt.MouseButton.LeftButton)


def text_of(parent):
    """All that can be read in a widget."""
    labels = [label.text() for label in visible(parent, QLabel)]
    return "\n".join([*labels, *(text.toPlainText() for text in visible(parent, QTextEdit))])


async def reads(parent, text):
    try:
        await until(lambda: text in text_of(parent))
    except AssertionError:
        pytest.fail(f"{text!r} is not in:\n{text_of(parent)}")


async def dialog():
    return await until(lambda: isinstance(found := QApplication.activeModalWidget(), QDialog) and found)
