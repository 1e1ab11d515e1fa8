"""The life of the window's process: something to type into first, then all that is slow to load."""

import asyncio
import ctypes
import gc
import logging
import signal
import sys
from collections.abc import Callable
from contextlib import AsyncExitStack
from importlib import import_module
from typing import TYPE_CHECKING

import qasync
from PySide6.QtCore import QEvent, Signal
from PySide6.QtWidgets import QApplication

from app import link
from app.desktop.launcher import APP_ID
from app.desktop.listener import Listener
from app.desktop.surfaces import Surfaces
from app.widgets.tasks import spawn
from app.window.main_window import MainWindow
from dispatcher.profile import Profile

if TYPE_CHECKING:
    from app.desktop.host import QtHost

log = logging.getLogger("rote.window")

_SLOW_IMPORTS = ("dispatcher.core", "app.window.workspace", "app.desktop.host")


class _Application(QApplication):
    asked_to_quit = Signal()

    def event(self, event: QEvent) -> bool:
        if event.type() != QEvent.Type.Quit:
            return super().event(event)
        self.asked_to_quit.emit()  # ⌘Q or a logout. Qt would stop the loop with the dispatcher open.
        return True


def run(profile: Profile, opening: str) -> int:
    app = _Application(["rote"])
    app.setApplicationName("Rote")
    app.setQuitOnLastWindowClosed(False)
    if app.platformName().startswith("wayland"):
        app.setDesktopFileName(APP_ID)
    window = MainWindow(profile.folder)
    if opening == "window":
        window.present()
        app.processEvents()
    with qasync.QEventLoop(app) as loop:
        asyncio.set_event_loop(loop)
        # One run of the loop: between two, qasync would step tasks with no loop running.
        started: bool = loop.run_until_complete(_Resident(app, profile, window).live(opening))
    return 0 if started else 1


class _Resident:
    def __init__(self, app: _Application, profile: Profile, window: MainWindow) -> None:
        self._profile, self._window = profile, window
        self._leaving, self._settled = asyncio.Event(), asyncio.Event()
        self._host: QtHost | None = None
        self._surfaces = Surfaces(window, profile, self._leaving.set)
        app.asked_to_quit.connect(self._leaving.set)
        app.commitDataRequest.connect(lambda _: window.save_state())

    async def live(self, opening: str) -> bool:
        _on_signals(self._leaving.set)
        listener = Listener(self._profile, self._handle, self._window)
        async with AsyncExitStack() as opened:
            if opening != "window":
                self._surfaces.open(opening)
            await self._start(opened)
            self._settled.set()
            await self._leaving.wait()
            listener.close()
            self._surfaces.close()
        return self._host is not None

    async def _start(self, opened: AsyncExitStack) -> None:
        try:
            for module in _SLOW_IMPORTS:
                await asyncio.to_thread(import_module, module)
            from app.desktop.host import QtHost
            from dispatcher.core import Dispatcher

            host = QtHost(self._window)
            dispatcher = await Dispatcher.open(self._profile, host, resident=True)
        except Exception as error:
            log.debug("Could not start", exc_info=True)
            self._surfaces.fail(str(error))
            return
        opened.callback(host.close)
        opened.push_async_callback(dispatcher.close)
        self._host = host
        host.attach(dispatcher)
        self._surfaces.attach(dispatcher, host.hotkey)
        gc.freeze()  # A full collection would otherwise walk every loaded module, with the window waiting.
        loading = spawn(dispatcher.learner.refresh())
        loading.add_done_callback(lambda _: _settle_memory())
        opened.callback(loading.cancel)

    async def _handle(self, message: link.Message) -> object:
        match message:
            case {"verb": "open", "what": str(what), "token": str(token)}:
                self._surfaces.open(what, token)
                return None
            case {"verb": "changed"}:  # The caller need not wait for this.
                spawn(self._catch_up())
                return None
        await self._settled.wait()
        if self._host is None:
            raise link.LinkError("Rote's window could not start.")
        return await self._host.serve(message)

    async def _catch_up(self) -> None:
        await self._settled.wait()
        if self._host and not self._leaving.is_set():
            await self._host.dispatcher.outside_change()


def _settle_memory() -> None:
    gc.freeze()
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)  # glibc would keep all that loading has freed.


def _on_signals(leave: Callable[[], None]) -> None:
    if sys.platform == "win32":
        signal.signal(signal.SIGINT, signal.SIG_DFL)  # Python would not see Ctrl+C while Qt waits.
        return
    loop = asyncio.get_running_loop()

    def stop(number: int) -> None:
        signal.signal(number, signal.SIG_DFL)  # A second one ends the process at once.
        leave()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # As under nohup.
            loop.add_signal_handler(number, stop, number)
