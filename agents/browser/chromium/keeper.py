"""The one process that holds a profile's browser, for the window and `rote ask` alike.

It drives the browser through a pipe, so there is no debugging port, and ends with the browser's last tab.
"""

import asyncio
import json
import os
import secrets
import sys
import threading
from contextlib import suppress
from multiprocessing import AuthenticationError
from multiprocessing.connection import Connection, Listener
from pathlib import Path

from filelock import FileLock
from playwright.async_api import BrowserContext, Error, Playwright, async_playwright

from agents.browser.chromium import channel, installed
from agents.browser.chromium.driver import BLANK, Driver, reason
from dispatcher.sdk import Problem

# In place of Playwright's defaults, which suit tests: they turn off HTTPS upgrades, storage partitioning,
# the pop-up blocker and the lists of unsafe sites. These are only what driving takes.
_FLAGS = [
    "--remote-debugging-pipe",
    "--no-first-run",
    "--no-default-browser-check",
    "--disable-sync",
    "--disable-back-forward-cache",  # Playwright sees no load when a page comes back from it.
    "--disable-backgrounding-occluded-windows",  # A screenshot needs the page drawn, even under Rote.
    "--enable-features=CDPScreenshotNewSurface",
    "--edge-skip-compat-layer-relaunch",  # Edge would start again, without the pipe.
]


def _report(failure: str = "") -> None:
    print(json.dumps(failure), flush=True)


async def _launch(playwright: Playwright, folder: Path) -> BrowserContext:
    root = hasattr(os, "geteuid") and os.geteuid() == 0  # Its sandbox won't start as root.
    context = await playwright.chromium.launch_persistent_context(
        folder,
        executable_path=installed.program(),
        headless=False,
        no_viewport=True,
        color_scheme="null",
        reduced_motion="null",
        forced_colors="null",
        contrast="null",
        args=[*_FLAGS, *["--no-sandbox"] * root, f"--user-data-dir={folder}", BLANK],
        ignore_default_args=True,
        timeout=channel.PATIENCE_SECONDS * 1000,
    )
    if not context.pages:
        await context.wait_for_event("page")
    return context


def _listen(listener: Listener, driver: Driver, loop: asyncio.AbstractEventLoop) -> None:
    def answer(connection: Connection) -> None:
        with connection, suppress(OSError, EOFError):
            verb, arguments = json.loads(connection.recv_bytes())
            reply = asyncio.run_coroutine_threadsafe(driver.obey(verb, arguments), loop)
            connection.send_bytes(json.dumps(reply.result(channel.PATIENCE_SECONDS)).encode())

    while True:
        with suppress(AuthenticationError, EOFError, ConnectionError):
            # No daemon, so that the order which closes the last tab still gets its reply.
            threading.Thread(target=answer, args=[listener.accept()], daemon=False).start()


async def _keep(folder: Path) -> None:
    async with async_playwright() as playwright:
        try:
            driver = await Driver.of(await _launch(playwright, folder))
        except Error as error:
            unseen = "XServer" in error.message or "$DISPLAY" in error.message
            _report("It needs a display." if unseen else reason(error))
            return
        key = secrets.token_bytes(32)
        listener = Listener(authkey=key, backlog=16)
        serving = [listener, driver, asyncio.get_running_loop()]
        threading.Thread(target=_listen, args=serving, daemon=True).start()
        channel.publish(folder, str(listener.address), key)
        try:
            _report()
            await driver.ended.wait()
        finally:
            channel.withdraw(folder)
        await driver.shut()


def main(folder: Path) -> None:
    """Another keeper may hold the lock because it is starting, and will serve, or because it is ending."""
    lock = FileLock(folder / "rote-keeper.lock")
    for _ in range(channel.PATIENCE_SECONDS * 2):
        with suppress(TimeoutError):
            lock.acquire(0.5)
        if lock.is_locked:
            return asyncio.run(_keep(folder))
        try:
            if channel.send(folder, "tabs", {}):
                return _report()
        except Problem:
            break
    return _report("An earlier one is still running, and does not answer.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
