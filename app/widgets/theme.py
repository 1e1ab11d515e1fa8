"""Light and dark looks, following the system unless the user picks one."""

import tomllib
from pathlib import Path
from string import Template

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QColor, QFontDatabase, QIcon, QPalette
from PySide6.QtWidgets import QApplication

import resources

THEMES = ("system", "light", "dark")

_RESOURCES = Path(resources.__file__).parent
_SCHEMES = {"light": Qt.ColorScheme.Light, "dark": Qt.ColorScheme.Dark}
_Role = QPalette.ColorRole
_PALETTE = {
    "chrome": (_Role.Window,),
    "page": (_Role.Base,),
    "card": (_Role.Button, _Role.ToolTipBase),
    "hover": (_Role.AlternateBase,),
    "line": (_Role.Mid,),
    "tint": (_Role.Midlight,),
    "text": (_Role.Text, _Role.WindowText, _Role.ButtonText, _Role.ToolTipText),
    "muted": (_Role.PlaceholderText,),
    "accent": (_Role.Highlight, _Role.Accent),
    "link": (_Role.Link, _Role.LinkVisited),
}


def icon(name: str) -> QIcon:
    return QIcon(str(_RESOURCES / "icons" / f"{name}.svg"))


def monospace() -> str:
    return QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont).family()


class Theme(QObject):
    """Styles the whole application, for as long as its parent lives."""

    def __init__(self, choice: str, parent: QObject) -> None:
        super().__init__(parent)
        self.choose(choice)
        QApplication.styleHints().colorSchemeChanged.connect(self._apply)

    def choose(self, choice: str) -> None:
        self.choice = choice if choice in THEMES else "system"
        # The platform draws the title bar and file dialogs, so it has to be told too.
        QApplication.styleHints().setColorScheme(_SCHEMES.get(choice, Qt.ColorScheme.Unknown))
        self._apply()

    def _apply(self) -> None:
        app = QApplication.instance()
        assert isinstance(app, QApplication)
        dark = _SCHEMES.get(self.choice, app.styleHints().colorScheme()) == Qt.ColorScheme.Dark
        colors = tomllib.loads(_style("colors.toml"))["dark" if dark else "light"]
        size = max(app.font().pointSizeF(), 10)
        sheet = Template(_style("rote.qss")).substitute(
            colors,
            icons=(_RESOURCES / "icons").as_posix(),
            mono=monospace(),
            small=size - 1,
            figure=size + 4,
            large=size + 7,
        )
        if sheet == app.styleSheet():
            return
        if not app.styleSheet():
            app.setStyle("Fusion")  # The one style that takes a palette on every platform.
            font = app.font()
            font.setPointSizeF(size)
            app.setFont(font)
        app.setPalette(_palette(colors))
        app.setStyleSheet(sheet)


def _style(name: str) -> str:
    return (_RESOURCES / "styles" / name).read_text(encoding="utf-8")


def _palette(colors: dict[str, str]) -> QPalette:
    palette = QPalette(QColor(colors["chrome"]))
    for name, roles in _PALETTE.items():
        for role in roles:
            palette.setColor(role, QColor(colors[name]))
    for role in _PALETTE["text"]:
        palette.setColor(QPalette.ColorGroup.Disabled, role, QColor(colors["muted"]))
    palette.setColor(_Role.HighlightedText, QColor("white"))
    return palette
