"""Retakes the pictures in docs/images from the real window: `uv run python packaging/screenshots.py`.

It needs Xvfb and openbox. QT_SCALE_FACTOR sets the scale, and an argument another folder to write to.
"""

import asyncio
import os
import sys
import tempfile
from datetime import timedelta
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT))

import qasync  # noqa: E402
from PySide6.QtGui import QPixmap  # noqa: E402
from PySide6.QtWidgets import QApplication  # noqa: E402

from app.desktop.popup import Popup  # noqa: E402
from tests.support.display import virtual_display  # noqa: E402
from tests.support.harness import Harness  # noqa: E402
from tests.support.qt import dispose, reads  # noqa: E402
from tests.support.window import Desk  # noqa: E402

EARLIER = [
    ("Trip to Lisbon", 12, ["create a packing list", "add socks and sunscreen to the packing list"]),
    ("Shopping", 3, ["create a grocery list", "add oat milk and lemons to the grocery list"]),
    (
        "Week ahead",
        1,
        ["schedule a design review on Thursday at 10am", "schedule a lunch with Maya on Thursday at noon"],
    ),
]
LESSONS = [
    'we ran out of lemons => list.addItems({"list": "grocery", "items": ["lemons"]})',
    'pencil in yoga for Friday at 6pm => calendar.addEvent({"title": "yoga", "when": "Friday at 6pm"})',
    'get me out of bed by 7am => clock.setAlarm({"when": "7am"})',
    'I bought the coffee => list.checkItems({"list": "grocery", "items": ["coffee"]})',
    'steep the tea for 4 minutes => clock.setTimer({"duration": "4 minutes", "name": "tea"})',
]


async def save(widget, path):
    await asyncio.sleep(0.6)
    picture = QPixmap(widget.size() * widget.devicePixelRatio())
    picture.setDevicePixelRatio(widget.devicePixelRatio())
    picture.fill("transparent")  # Which shows at the popup's corners.
    widget.render(picture)
    picture.save(str(path))


async def take(folder):
    rote = Harness()
    await rote.start()
    sessions = rote.dispatcher.sessions
    await rote.dispatcher.learner.prepare()
    today = rote.clock.now
    for lesson in LESSONS:
        turn = await rote.say(f"@explain {lesson}")
        assert turn.status == "done", turn.text
    for name, days_ago, requests in EARLIER:
        rote.clock.now = today - timedelta(days=days_ago, minutes=40)
        for request in requests:
            turn = await rote.say(request)
            assert turn.source == "cache", f"“{request}” is no longer answered locally."
        await sessions.rename(rote.dispatcher.session.name, name)
        rote.clock.now = today
        await sessions.new()
    desk = Desk(rote)
    await desk.open()
    window = desk.window
    window.set_theme("light")
    window.resize(820, 580)
    await desk.ask("what's on my calendar tomorrow")
    await desk.ask("add coffee and rye bread to the grocery list")
    await save(window, folder / "window.png")

    await rote.accepted(desk.transcript.current.turn)
    await desk.ask("show my grocery list")
    window.set_theme("dark")
    window.resize(1120, 700)
    window.sessions.show()
    window.learned.show()
    await reads(window.learned, "100%")
    await save(window, folder / "panels.png")

    popup = Popup()
    popup.attach(rote.dispatcher)
    popup.present()
    await rote.dispatcher.submit("remind me to call Ana tomorrow at 9am", "popup")
    await save(popup, folder / "popup.png")
    await dispose(popup)
    await dispose(window)
    await rote.dispatcher.close()


def main():
    folder = Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs" / "images"
    with tempfile.TemporaryDirectory() as home, virtual_display("2560x1600") as display:
        os.environ.update(display, ROTE_HOME=home, PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring")
        os.environ.setdefault("QT_SCALE_FACTOR", "2")
        app = QApplication(["rote"])
        app.setQuitOnLastWindowClosed(False)
        with qasync.QEventLoop(app) as loop:
            loop.run_until_complete(take(folder))
        app.shutdown()


if __name__ == "__main__":
    main()
