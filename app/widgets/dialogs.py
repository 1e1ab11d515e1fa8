"""Dialogs that are awaited. `exec()` would stop every other task until it returned."""

import asyncio
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QApplication,
    QComboBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QWidget,
)

from app.widgets.controls import PushButton, column, row
from app.widgets.text import label, literal, paragraph

if TYPE_CHECKING:
    from dispatcher.sdk import Form, FormField

_WIDTH = 440


async def answered(dialog: QDialog) -> bool:
    """Whether the dialog was accepted. It can be read until the next `await`."""
    outcome: asyncio.Future[int] = asyncio.get_running_loop().create_future()
    dialog.finished.connect(lambda code: None if outcome.done() else outcome.set_result(code))
    dialog.open()
    try:
        return await outcome == QDialog.DialogCode.Accepted
    finally:
        dialog.hide()
        dialog.deleteLater()


class Dialog(QDialog):
    """Some content above a button that agrees and, unless there is nothing to decide, Cancel."""

    def __init__(
        self, parent: QWidget | None, title: str, *parts: QWidget | QLayout, agree: str = ""
    ) -> None:
        super().__init__(parent.window() if parent else QApplication.activeWindow())
        self.setWindowTitle(title)
        buttons = QDialogButtonBox()
        self.agree = PushButton(agree or "OK", self.accept, "primary")
        self.cancel = PushButton("Cancel", self.reject)
        buttons.addButton(self.agree, QDialogButtonBox.ButtonRole.AcceptRole)
        if agree:
            buttons.addButton(self.cancel, QDialogButtonBox.ButtonRole.RejectRole)
        self.agree.setDefault(True)
        layout = column(*parts, None, buttons, spacing=12, margins=(20, 18, 20, 16))
        self.setLayout(layout)
        self.setMinimumWidth(_WIDTH)
        self.resize(_WIDTH, layout.totalHeightForWidth(_WIDTH))


def tell(parent: QWidget | None, text: str) -> None:
    dialog = Dialog(parent, "Rote", paragraph(text))
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.finished.connect(lambda: dialog.deleteLater())  # Also keeps a dialog with no parent alive.
    dialog.open()


async def confirm(parent: QWidget | None, question: str, detail: str, agree: str) -> bool:
    dialog = Dialog(parent, "Rote", paragraph(question, "strong"), paragraph(detail), agree=agree)
    dialog.cancel.setDefault(True)  # The Enter that opened the dialog must not answer it.
    dialog.cancel.setFocus()
    return await answered(dialog)


def form_layout() -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=12, verticalSpacing=8)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    return layout


class FormDialog(Dialog):
    def __init__(self, parent: QWidget | None, form: "Form") -> None:
        fields = form_layout()
        self._form = form
        self._inputs = {field.name: self._add(fields, field) for field in form.fields}
        note = [paragraph(form.note, "muted")] if form.note else []
        super().__init__(parent, form.title, paragraph(form.title, "strong"), *note, fields, agree="Continue")
        for widget in self._inputs.values():
            (widget.textChanged if isinstance(widget, QLineEdit) else widget.currentTextChanged).connect(
                self._check
            )
        self._check()
        if first := next(iter(self._inputs.values()), None):
            first.setFocus()

    def values(self) -> dict[str, str]:
        values = {}
        for field in self._form.fields:
            widget = self._inputs[field.name]
            text = widget.text() if isinstance(widget, QLineEdit) else widget.currentText()
            values[field.name] = text if field.kind == "secret" else text.strip()
        return values

    def _add(self, fields: QFormLayout, field: "FormField") -> QLineEdit | QComboBox:
        widget: QLineEdit | QComboBox
        if field.choices:
            widget = QComboBox()
            widget.addItems(list(field.choices))
            widget.setCurrentText(field.default)
        else:
            widget = QLineEdit(field.default, placeholderText="Optional" if field.optional else "")
            if field.kind == "secret":
                widget.setEchoMode(QLineEdit.EchoMode.Password)
        widget.setAccessibleName(field.label)
        line = row(widget)
        if field.kind == "folder" and isinstance(widget, QLineEdit):
            line.addWidget(PushButton("Browse…", lambda: _browse(widget)))
        name = label(literal(field.label))
        name.setBuddy(widget)
        fields.addRow(name, line)
        return widget

    def _check(self) -> None:
        values = self.values()
        self.agree.setEnabled(all(field.optional or values[field.name] for field in self._form.fields))


def _browse(path: QLineEdit) -> None:
    dialog = QFileDialog(path, "Choose a folder", path.text())
    dialog.setFileMode(QFileDialog.FileMode.Directory)
    dialog.setOption(QFileDialog.Option.ShowDirsOnly)
    dialog.fileSelected.connect(path.setText)
    dialog.finished.connect(dialog.deleteLater)
    dialog.open()


async def fill(parent: QWidget | None, form: "Form") -> dict[str, str] | None:
    dialog = FormDialog(parent, form)
    return dialog.values() if await answered(dialog) else None
