"""A labelled progress bar."""

from PySide6.QtWidgets import QProgressBar, QWidget

from app.widgets.controls import row
from app.widgets.text import Line

_STEPS = 1000  # Qt's integers cannot hold the size of a model.


class Progress(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self._text = Line(role="small")
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMinimumWidth(60)
        self._bar.setMaximumWidth(160)
        self.setLayout(row(self._bar, self._text, None, spacing=8))

    def report(self, text: str, done: int, total: int) -> None:
        """With a total of 0, the bar only shows that something is going on."""
        self._text.setText(f"{text}, {done * 100 // total}%" if total else text)
        self._bar.setAccessibleName(text)
        self._bar.setRange(0, _STEPS if total else 0)
        self._bar.setValue(min(done * _STEPS // total, _STEPS) if total else 0)
