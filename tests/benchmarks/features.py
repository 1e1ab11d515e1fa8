"""Every feature, in plain words, through the SDK, the window, the popup and `rote ask`, small and large.

A time runs from the input to its drawn result or card, and is the median of several. `rote ask` is one
whole process for each request.
"""

import asyncio
import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import keyring
import qasync
from PySide6.QtWidgets import QApplication

from app import gui
from app.desktop.popup import Popup
from tests.benchmarks._profiles import LARGE, SMALL, Populated
from tests.benchmarks.window import when
from tests.conftest import MemoryKeyring
from tests.support.cli import lines
from tests.support.display import virtual_display
from tests.support.harness import Harness
from tests.support.qt import dispose
from tests.support.window import Desk

RUNS = 5
INTERFACES = ("first", "SDK", "window", "popup", "rote ask")


def requests(profile):
    return {
        "list, show": "show my stock list",
        "list, add": "add cardamom to the stock list",
        "calendar, day": "what's on my calendar tomorrow",
        "calendar, add": "schedule a review on Friday at 3pm",
        "calendar, free": "find me a free hour next week",
        "clock, reminders": "show my reminders",
        "clock, add": "remind me to water the ferns tomorrow at 8am",
        "email, search": "show my unread emails",
        "email, contact": f"what is {profile.contact}'s email address",
        "player": f"play music by {profile.artist}",
        "chat, a sum": "what is 17 times 23",
        "memory": "what do you know about me",
        "books": "unread books under 300 pages by Le Guin",
        "phrases": "search my snippets for refund",
        "photo": "find my harbour pictures",
        "desktop": "what windows are open",
        "browser, fetch": f"read {profile.site.origin}/bird",
        "mcp": "what hour is it over in Asia/Tokyo",
        "learned phrasing": "stow the lantern in crate seven",
        "@session list": "@session list",
        "@const list": "@const list crate",
    }


async def milliseconds(work, runs=RUNS):
    times = []
    for _ in range(runs):
        await asyncio.sleep(0.05)
        start = time.perf_counter()
        turn = await work()
        times.append((time.perf_counter() - start) * 1000)
        assert turn.status in ("done", "proposed"), (turn.request, turn.text)
    return statistics.median(times)


def typing(surface, latest, text):
    async def work():
        before = latest() and latest().turn.id
        surface.composer.submitted.emit(text, "")
        await when(lambda: latest() and latest().turn.id != before and not latest().busy)
        surface.repaint()
        return latest().turn

    return work


def in_a_process(text, now):
    start = time.perf_counter()
    (line,) = lines("ask", "--now", now.replace(tzinfo=None).isoformat(), text)
    # With no window process to play it, music is found and then refused.
    assert line["status"] in ("done", "proposed") or line["actions"][0]["action"] == "player.play", line
    return (time.perf_counter() - start) * 1000


async def measure(size, folder, stack):
    rote = Harness()
    await rote.start()
    await rote.dispatcher.configure(bot=False)
    profile = Populated(rote, size, folder, stack)
    await profile.fill()
    await rote.restart()
    await (desk := Desk(rote)).open()
    await rote.dispatcher.learner.prepare()
    popup, views = Popup(), lambda: desk.transcript.views[-1] if desk.transcript.views else None
    popup.attach(rote.dispatcher)
    print(f"\n{size}\n{'ms':20}" + "".join(f"{name:>10}" for name in INTERFACES))
    for name, text in requests(profile).items():
        desk.window.hide()
        times = [await milliseconds(lambda t=text: rote.dispatcher.submit(t), runs) for runs in (1, RUNS)]
        desk.window.present()
        times.append(await milliseconds(typing(desk.window, views, text)))
        popup.present()
        times.append(await milliseconds(typing(popup, lambda: popup.view, text)))
        popup.hide()
        times.append(await asyncio.to_thread(in_a_process, text, rote.clock.now))
        print(f"{name:20}" + "".join(f"{ms:10.0f}" for ms in times), flush=True)
    await dispose(popup)
    await dispose(desk.window)
    await rote.dispatcher.close()


def main():
    keyring.set_keyring(MemoryKeyring())
    with virtual_display() as display:
        os.environ.update(display, TZ="UTC", PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring")
        app = QApplication(["rote"])
        app.setQuitOnLastWindowClosed(False)
        gui.tune_interpreter()
        with qasync.QEventLoop(app) as loop:
            for size in (SMALL, LARGE):
                with ExitStack() as stack:
                    folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
                    os.environ.update(
                        ROTE_HOME=f"{folder}/home", DBUS_SESSION_BUS_ADDRESS=f"unix:path={folder}/no"
                    )
                    loop.run_until_complete(measure(size, folder, stack))
        app.shutdown()


if __name__ == "__main__":
    main()
