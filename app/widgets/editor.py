"""A form made from an action's declaration, to change a proposal before it is accepted."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QLineEdit, QPlainTextEdit, QWidget

from app.widgets.controls import Flow, PushButton, column
from app.widgets.dialogs import form_layout
from app.widgets.text import label, tooltip
from dispatcher.sdk import Call, Duration, When, describe_duration
from dispatcher.sdk.schema import ActionSpec, InvalidCall, Kind, Parameter, Reading

_LONG_TEXT = 60
_EXAMPLES = {Kind.WHEN: "tomorrow at 3", Kind.DURATION: "10 minutes", Kind.TEXTS: "One on each line"}


@dataclass(frozen=True)
class _Field:
    widget: QWidget
    words: Callable[[], JsonValue]


def _field(parameter: Parameter, words: JsonValue, changed: Callable[[], None]) -> _Field:
    if parameter.kind in (Kind.FLAG, Kind.CHOICE):
        options: dict[str, JsonValue] = {"": None}
        options |= {str(choice): choice for choice in parameter.choices}
        options |= {"yes": True, "no": False} if parameter.kind is Kind.FLAG else {}
        menu = QComboBox()
        menu.addItems(list(options))
        menu.setCurrentText(next((name for name, value in options.items() if value == words), ""))
        return _Field(menu, lambda: options[menu.currentText()])

    if words is None or (isinstance(words, str) and parameter.kind is not Kind.NESTED):
        text = words or ""
    elif isinstance(words, list) and parameter.kind is Kind.TEXTS:
        text = "\n".join(map(str, words))
    else:
        text = json.dumps(words, ensure_ascii=False)
    hint = _EXAMPLES.get(parameter.kind, "")

    read: Callable[[], str]
    box: QPlainTextEdit | QLineEdit
    if parameter.kind in (Kind.TEXTS, Kind.NESTED) or "\n" in text or len(text) > _LONG_TEXT:
        box = QPlainTextEdit(text, placeholderText=hint, tabChangesFocus=True)
        box.setFixedHeight(box.fontMetrics().lineSpacing() * 3 + 22)
        box.document().setDocumentMargin(2)
        read = box.toPlainText
    else:
        box = QLineEdit(text, placeholderText=hint and f"For example: {hint}")
        read = box.text
    box.textChanged.connect(changed)
    return _Field(box, lambda: words if read() == text else _words(parameter, read().strip()))


def _words(parameter: Parameter, text: str) -> JsonValue:
    if parameter.kind is Kind.TEXTS:
        return [line.strip() for line in text.splitlines() if line.strip()]
    if parameter.kind is Kind.NESTED and text:
        try:
            parsed: JsonValue = json.loads(text)
        except ValueError:
            raise InvalidCall(f"{parameter.name} is not valid JSON.", parameter.name) from None
        return parsed
    return text


class CallEditor(QWidget):
    def __init__(self, call: Call, specs: Mapping[str, ActionSpec], reading: Reading) -> None:
        super().__init__()
        self._original, self._specs, self._reading = call, specs, reading
        self._fields: dict[str, _Field] = {}
        self._action = QComboBox()
        self._action.setAccessibleName("Action")
        self._action.addItems(sorted(specs))
        self._action.setCurrentText(call.action)
        self._action.currentTextChanged.connect(self._draw)
        self._action.setMinimumWidth(1)
        self._form = form_layout()
        self._form.addRow(label("Action", "muted"), self._action)
        self._note = label(role="small", wrap=True)
        self.setLayout(column(self._form, self._note))
        self._draw()

    def call(self) -> Call:
        """Raises `InvalidCall`."""
        action = self._action.currentText()
        words = dict(self._original.parameters) if action == self._original.action else {}
        words |= {name: field.words() for name, field in self._fields.items()}
        call = Call(action=action, parameters={k: v for k, v in words.items() if v not in (None, "", [])})
        self._specs[action].resolve(call, self._reading)
        return call

    def _draw(self) -> None:
        while self._form.rowCount() > 1:
            self._form.removeRow(1)
        self._fields = {}
        for parameter in self._specs[self._action.currentText()].visible:
            field = _field(parameter, self._original.parameters.get(parameter.name), self._preview)
            name = parameter.name.replace("_", " ").capitalize()
            field.widget.setAccessibleName(name)
            field.widget.setToolTip(tooltip(parameter.description))
            self._form.addRow(label(name, "muted"), field.widget)
            self._fields[parameter.name] = field
        self.setFocusProxy(next((field.widget for field in self._fields.values()), self._action))
        self._preview()

    def _preview(self) -> None:
        """Say what the words for a time come to, as they are typed."""
        try:
            call = self.call()
        except InvalidCall:
            values = {}
        else:
            values = self._specs[call.action].resolve(call, self._reading)
        readings = [
            f"{name.capitalize()}: {text}"
            for name, value in values.items()
            if (text := _describe(value, self._reading.now))
        ]
        self._note.setText(" · ".join(readings))
        self._note.setVisible(bool(readings))


def _describe(value: object, now: datetime) -> str:
    if isinstance(value, When):
        return value.describe(now)
    return describe_duration(value.seconds) if isinstance(value, Duration) else ""


class Editor(QWidget):
    edited = Signal(list)
    cancelled = Signal()

    def __init__(self, calls: Sequence[Call], specs: Mapping[str, ActionSpec], reading: Reading) -> None:
        super().__init__()
        self._editors = [CallEditor(call, specs, reading) for call in calls]
        self._error = label(role="error", wrap=True)
        self._error.hide()
        buttons = Flow(PushButton("Apply", self._apply, "primary"), PushButton("Cancel", self.cancelled.emit))
        self.setLayout(column(*self._editors, self._error, buttons, spacing=12))
        self.setFocusProxy(self._editors[0])

    def _apply(self) -> None:
        try:
            calls = [editor.call() for editor in self._editors]
        except InvalidCall as error:
            self._error.setText(str(error))
            self._error.show()
        else:
            self.edited.emit(calls)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Escape:
            self.cancelled.emit()
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._apply()
        else:
            super().keyPressEvent(event)
