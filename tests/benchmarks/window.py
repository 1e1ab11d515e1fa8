"""The window's speed, beside a bare PySide6 window: `python -m tests.benchmarks.window`."""

import asyncio
import gc
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time

import psutil
import qasync
from PySide6.QtCore import Qt, QTimer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication
from sqlalchemy import text

from app import gui
from tests.support.display import virtual_display
from tests.support.harness import Harness
from tests.support.model_server import ScriptedServer
from tests.support.qt import dispose
from tests.support.window import Desk, fill_session

RUNS = 5

# Each program prints a line when a text box is first drawn, and Rote another when it has drawn an answer.
PAINTED = """
from PySide6.QtWidgets import QPlainTextEdit
def paint(box, event, draw=QPlainTextEdit.paintEvent):
    draw(box, event)
    if not hasattr(box, "seen"):
        box.seen = True
        print("ready", flush=True)
        first_paint(box)
"""
BARE = f"""{PAINTED}
from PySide6.QtWidgets import QApplication
first_paint = lambda box: None
app = QApplication([])
box = type("Box", (QPlainTextEdit,), {{"paintEvent": paint}})()
box.resize(860, 680)
box.show()
app.exec()
"""
ROTE = f"""{PAINTED}
from PySide6.QtCore import QTimer
from app import main
from app.widgets import composer
composer._Input.paintEvent = paint
def first_paint(box):
    window, timer = box.window(), QTimer(box)
    def check():
        views = window.workspace.transcript.views if window.workspace else ()
        if views and views[-1].turn.request == request and views[-1].turn.source == "cache":
            timer.stop()
            print("answered", flush=True)
    import os
    request = f"add item {{os.getpid()}} to the grocery list"
    window.composer.submitted.emit(request, "")
    timer.timeout.connect(check)
    timer.start(10)
main.main([])
"""


def launch(code, lines, rest=0):
    """Milliseconds to each line, then CPU milliseconds and memory over `rest` idle seconds."""
    start = time.perf_counter()
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as child:
        watchdog = threading.Timer(40, child.kill)
        watchdog.start()
        try:
            figures = [child.stdout.readline() and (time.perf_counter() - start) * 1000 for _ in range(lines)]
            assert all(figures), "The program did not get that far."
            if rest:
                time.sleep(rest + 3)
                process = psutil.Process(child.pid)
                before = sum(process.cpu_times()[:2])
                time.sleep(rest)
                figures += [(sum(process.cpu_times()[:2]) - before) * 1000, process.memory_info().rss / 1e6]
            return figures
        finally:
            watchdog.cancel()
            child.kill()


def start_up():
    bare, ours = zip(*((launch(BARE, 1), launch(ROTE, 2)) for _ in range(RUNS)), strict=True)
    base = statistics.median(run[0] for run in bare)
    print(f"{'':34}{'bare':>10}{'Rote':>10}{'ratio':>8}")
    for index, name in enumerate(("ready for typing, ms", "first local answer, ms")):
        compare(name, base, statistics.median(run[index] for run in ours))
    (*_, bare_cpu, bare_memory), (*_, cpu, memory) = launch(BARE, 1, 5), launch(ROTE, 2, 5)
    print(f"{'CPU in 5 idle seconds, ms':34}{bare_cpu:10.0f}{cpu:10.0f}")
    compare("memory, MB", bare_memory, memory)


def compare(name, base, figure):
    print(f"{name:34}{base:10.1f}{figure:10.1f}{figure / base:7.2f}x")


async def when(condition):
    while not condition():  # noqa: ASYNC110 - widgets have no event to await
        await asyncio.sleep(0.001)


async def timed(work, runs=RUNS):
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        await work()
        times.append((time.perf_counter() - start) * 1000)
    return statistics.median(times)


async def add_session(dispatcher, count):
    """Copies rows in SQL, since storing 100,000 turns one by one would take most of the run."""
    await dispatcher.sessions.new()
    await fill_session(dispatcher, 100)
    columns = "session_id, at, status, source, ms, tokens, request, text, body"
    copy = text(
        f"WITH RECURSIVE copies(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < :copies) "
        f"INSERT INTO turns ({columns}) SELECT {columns} FROM copies, turns "
        "WHERE session_id = :id AND n < :copies"
    )
    values = {"copies": count // 100, "id": dispatcher.session.id}
    await dispatcher.database.write(lambda db: db.execute(copy, values))
    return dispatcher.session.name


async def session_figures(desk, name):
    dispatcher, transcript, box = desk.dispatcher, desk.transcript, desk.window.composer.input

    async def open_it():
        await dispatcher.sessions.open(name)
        await when(lambda: transcript.views and not transcript._loading.running)
        desk.window.repaint()

    async def scroll():
        bar = transcript.verticalScrollBar()
        bar.setValue(bar.value() - 120)
        await when(lambda: not transcript._loading.running)
        await asyncio.sleep(0)
        transcript.repaint()

    async def scroll_far():
        for _ in range(50):
            await scroll()

    async def type_key():
        QTest.keyClick(box, Qt.Key.Key_X)
        await asyncio.sleep(0)
        box.repaint()

    await dispatcher.sessions.new()
    await when(lambda: not transcript.views)
    desk.window.composer.set_text("")
    return {
        "open, ms": await timed(open_it, 1),
        "scroll a step, ms": await timed(scroll_far, 1) / 50,
        "type a key, ms": await timed(type_key, 40),
        "search, ms": await timed(lambda: dispatcher.transcript.search("added thi", 100)),
    }


async def longest_stall(work):
    beats = [time.perf_counter()]
    timer = QTimer(interval=2, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(lambda: beats.append(time.perf_counter()))
    timer.start()
    await work
    await asyncio.sleep(0.3)
    timer.stop()
    return max(map(float.__sub__, beats[1:], beats)) * 1000


async def stalls(desk):
    dispatcher = desk.dispatcher
    paragraph = "A fox and a **hound** set out one morning, and *neither* knew the way home. " * 4

    def stream(exchange, _):
        exchange.start(200, {"Content-Type": "text/event-stream"})
        for word in (f"{paragraph}\n\n```py\nprint('fox')\n```\n\n" * 15).split(" "):
            exchange.send_event({"choices": [{"delta": {"content": f"{word} "}}]})
            time.sleep(0.003)
        exchange.send_event("[DONE]")

    async def learn():
        for n in range(10):
            call = f'list.addItems({{"list": "hold", "items": ["crate {n}"]}})'
            await desk.rote.say(f"@explain stow crate {n} in the hold, take {'x' * n} => {call}")
        await asyncio.sleep(8)  # The judge is trained again after a pause.

    async def reply():
        turn = await desk.rote.do("chat.reply")
        assert turn.status == "done", turn.text

    async def load_model():
        async with dispatcher.models.client():
            pass

    await dispatcher.sessions.new()
    print("\nlongest stall of the event loop, ms")
    if await dispatcher.models.ready():
        print(f"{'  the embedded model loads':44}{await longest_stall(load_model()):10.1f}")
    with ScriptedServer() as server:
        await dispatcher.models.use_server(server.url, "scripted")
        server.respond(stream)
        print(f"{'  a reply streams':44}{await longest_stall(reply()):10.1f}")
    print(f"{'  the cache learns':44}{await longest_stall(learn()):10.1f}")


async def prepare():
    rote = Harness()
    await rote.start()
    await rote.dispatcher.learner.prepare()
    await rote.dispatcher.close()


async def in_the_window():
    desk = Desk(rote := Harness())
    await rote.start()
    await desk.open()
    gui.tune_interpreter()
    await rote.dispatcher.learner.prepare()
    gc.freeze()
    names = [await add_session(rote.dispatcher, count) for count in (100, 100_000)]
    rounds = [[await session_figures(desk, name) for name in names] for _ in range(RUNS)]
    print(f"\n{'messages in the session':34}{100:10,}{100_000:10,}{'ratio':>8}")
    for measure in rounds[0][0]:
        compare(measure, *(statistics.median(both[side][measure] for both in rounds) for side in (0, 1)))
    await stalls(desk)
    await dispose(desk.window)
    await rote.dispatcher.close()


def main():
    with tempfile.TemporaryDirectory() as home, virtual_display() as display:
        os.environ.update(display, ROTE_HOME=home, PYTHON_KEYRING_BACKEND="keyring.backends.fail.Keyring")
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        asyncio.run(prepare())
        start_up()
        app = QApplication(["rote"])
        app.setQuitOnLastWindowClosed(False)
        with qasync.QEventLoop(app) as loop:
            loop.run_until_complete(in_the_window())
        app.shutdown()


if __name__ == "__main__":
    main()
