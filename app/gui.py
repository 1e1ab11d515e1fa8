"""Starts the graphical front end: the window first, then everything that is slow to load."""

import asyncio
import gc
import logging
import signal
import sys
from contextlib import AsyncExitStack
from importlib import import_module

import qasync
from PySide6.QtWidgets import QApplication

from app.window.main_window import MainWindow
from dispatcher.profile import Profile

log = logging.getLogger("rote.window")

_SLOW_IMPORTS = ("dispatcher.core", "app.window.workspace", "app.desktop.host")


def run(profile: Profile, quick: bool) -> int:
    app = QApplication(["rote"])
    app.setApplicationName("Rote")
    app.setQuitOnLastWindowClosed(False)
    profile.create()
    window = MainWindow(profile.folder)
    window.present()
    app.processEvents()
    tune_interpreter()

    with qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        leaving = asyncio.Event()
        window.closed.connect(leaving.set)
        window.quit_requested.connect(leaving.set)
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would not see Ctrl+C while Qt waits.
        # One run of the loop: between two, qasync would step tasks with no loop running.
        started: bool = loop.run_until_complete(_live(profile, window, leaving))
    return 0 if started else 1


def tune_interpreter() -> None:
    # Qt gives up the interpreter at every call, and by default waits 5 ms to get it back from a busy thread.
    sys.setswitchinterval(0.0005)


async def _live(profile: Profile, window: MainWindow, leaving: asyncio.Event) -> bool:
    async with AsyncExitStack() as opened:
        started = await _start(profile, window, opened)
        await leaving.wait()
        window.save_state()
        window.hide()
    return started


async def _start(profile: Profile, window: MainWindow, opened: AsyncExitStack) -> bool:
    try:
        for module in _SLOW_IMPORTS:
            await asyncio.to_thread(import_module, module)
        from app.desktop.host import QtHost
        from dispatcher.core import Dispatcher

        dispatcher = await Dispatcher.open(profile, QtHost(window), resident=True)
    except Exception as error:
        log.debug("Could not start", exc_info=True)
        window.fail(str(error))
        return False
    opened.push_async_callback(dispatcher.close)
    window.attach(dispatcher)
    gc.freeze()  # A full collection would otherwise walk every loaded module, with the window waiting.
    return True
