"""The real window on a real dispatcher, worked as a user would."""

import asyncio

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from app.widgets.composer import DOUBLED_SECONDS
from app.widgets.dialogs import fill
from dispatcher.sdk import Call, Card, Result
from dispatcher.storage.transcript import save
from dispatcher.turns import Status, Step, Turn
from tests.support.qt import dispose, until


def press(key, modifier=Qt.KeyboardModifier.NoModifier):
    QTest.keyClick(QApplication.focusWidget(), key, modifier)


def type_text(text):
    QTest.keyClicks(QApplication.focusWidget(), text)


async def pause():
    """Long enough that the next Enter is a deliberate one."""
    await asyncio.sleep(DOUBLED_SECONDS + 0.05)


def in_sight(transcript):
    return [view for view in transcript.views if not view.visibleRegion().isEmpty()]


async def fill_session(dispatcher, count, special=None):
    """Store finished turns, "request 0" and so on, without telling the window."""

    def store(db):
        for n in range(count):
            call = Call(action="list.addItems", parameters={"items": [f"thing {n}"]})
            step = Step(call=call, card=Card(text=f"Add thing {n}"), result=Result(text=f"Added thing {n}."))
            request = (special or {}).get(n, f"request {n}")
            when, session = dispatcher.clock(), dispatcher.session.id
            save(
                db,
                Turn(
                    session=session,
                    at=when,
                    request=request,
                    status=Status.DONE,
                    source="cache",
                    steps=[step],
                ),
            )

    await dispatcher.database.write(store)


class Desk:
    def __init__(self, rote):
        self.rote = rote
        rote.host.fill = lambda form: fill(self.window, form)

    @property
    def dispatcher(self):
        return self.rote.dispatcher

    @property
    def transcript(self):
        return self.window.workspace.transcript

    async def open(self):
        from app.window.main_window import MainWindow

        self.window = MainWindow(self.dispatcher.profile.folder)
        self.window.attach(self.dispatcher)
        self.window.present()
        await until(lambda: self.window.isActiveWindow() and self.transcript.loaded)

    async def restart(self):
        await dispose(self.window)
        await self.rote.restart()
        await self.open()

    async def send(self, text):
        """Type a request, and return its view as soon as there is one."""
        last = self.transcript.views[-1].turn.id if self.transcript.views else 0
        await self.enter(text)
        return await until(lambda: next((v for v in self.transcript.views if v.turn.id > last), None))

    async def enter(self, text):
        self.window.present()
        await until(self.window.composer.input.hasFocus)
        type_text(text)
        press(Qt.Key.Key_Return)

    async def ask(self, text):
        view = await self.send(text)
        await until(lambda: not view.busy)
        return view

    async def view_of(self, turn):
        views = self.transcript.views
        return await until(lambda: next((v for v in views if v.turn.id == turn.id and not v.busy), None))

    async def items(self, name):
        turn = await self.rote.do("list.getList", list=name)
        return [row.title for step in turn.steps if step.result for row in step.result.rows]


@pytest.fixture
async def desk(qtbot, rote, model_server):
    await rote.dispatcher.models.use_server(model_server.url, "scripted")
    desk = Desk(rote)
    await desk.open()
    yield desk
    await dispose(desk.window)
