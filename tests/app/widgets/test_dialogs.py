import asyncio

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLineEdit, QTextBrowser, QWidget
from shiboken6 import isValid

from app.widgets.dialogs import Dialog, confirm, fill
from app.widgets.text import paragraph
from dispatcher.sdk import Form, FormField
from tests.support.qt import click, dialog, named

FORM = Form(
    title="Account",
    fields=[
        FormField(name="kind", label="Kind", choices=["Home", "Work"], default="Work"),
        FormField(name="user", label="User"),
        FormField(name="password", label="Password", kind="secret"),
        FormField(name="folder", label="Folder", kind="folder", optional=True),
    ],
)


async def test_a_form_needs_its_fields_and_masks_its_secrets(show):
    filling = asyncio.ensure_future(fill(await show(QWidget()), FORM))
    form = await dialog()
    QTest.keyClicks(named(form, "User"), " ana ")
    assert not named(form, "Continue").isEnabled()
    QTest.keyClicks(named(form, "Password"), " two words ")
    assert named(form, "Password").echoMode() == QLineEdit.EchoMode.Password
    QTest.keyClick(named(form, "Password"), Qt.Key.Key_Return)
    assert await filling == {"kind": "Work", "user": "ana", "password": " two words ", "folder": ""}


async def test_backing_out_of_a_form_gives_nothing(show):
    filling = asyncio.ensure_future(fill(await show(QWidget()), FORM))
    await click(await dialog(), "Cancel")
    assert await filling is None


async def test_cancelling_the_request_takes_its_form_away(show):
    filling = asyncio.ensure_future(fill(await show(QWidget()), FORM))
    form = await dialog()
    filling.cancel()
    await asyncio.wait([filling])
    assert not isValid(form) or not form.isVisible()


async def test_enter_does_not_agree_to_a_confirmation(show):
    asking = asyncio.ensure_future(confirm(await show(QWidget()), "Delete it?", "For good.", "Delete"))
    QTest.keyClick(await dialog(), Qt.Key.Key_Return)
    assert await asking is False


async def test_a_message_with_a_long_address_is_shown_whole(show):
    text = f"I can't reach https://example.org/{'models/' * 30} just now. " * 2
    message = (await show(Dialog(None, "Rote", paragraph(text)))).findChild(QTextBrowser)
    assert message.height() >= message.document().size().height()
