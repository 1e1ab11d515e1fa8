"""Markdown that can be streamed, and that is safe whoever wrote it: no raw HTML, and no image is loaded."""

import html
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token
from PySide6.QtCore import Qt, QTimer, QUrl
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QApplication, QFrame, QToolTip, QWidget

from app.widgets.controls import column, discard, icon_button, row
from app.widgets.links import address, is_openable, offer_link
from app.widgets.tasks import spawn
from app.widgets.text import Document, label, tooltip
from app.widgets.theme import monospace

_BLOCK_SIZE = 1500
"""Prose is cut into blocks of about this many characters, so that streaming redraws only the last one."""
_REDRAW_MS = 50
_CSS = """
p, ul, ol, table { margin-top: 0; margin-bottom: 8px; }
h1, h2, h3, h4, h5, h6 { margin-top: 8px; margin-bottom: 4px; font-weight: 600; }
code { background-color: rgba(128, 128, 128, 0.16); font-family: "$mono"; }
pre { white-space: pre-wrap; }
blockquote { margin: 0 16px 8px 16px; font-style: italic; }
table { border-collapse: collapse; }
td, th { border-bottom: 1px solid #999; padding: 3px 8px; text-align: left; }
"""


@dataclass(frozen=True)
class Block:
    line: int
    content: str
    """HTML, or the plain text of code."""
    language: str | None = None
    """None for prose."""


def _image(_renderer: Any, tokens: Sequence[Token], index: int, *_: Any) -> str:
    return html.escape(f"[image: {tokens[index].content}]" if tokens[index].content else "[image]")


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "breaks": True}).enable(["table", "strikethrough"])
    parser.validateLink = is_openable  # type: ignore[method-assign, assignment]
    parser.add_render_rule("image", _image)
    return parser


def blocks(markdown: str) -> list[Block]:
    """Split into code and runs of prose. Each starts on a line from which the rest can be parsed afresh."""
    parser, found = _parser(), list[Block]()
    tokens = parser.parse(markdown)
    for token in tokens:
        if token.type in ("heading_open", "heading_close"):
            token.tag = "h3" if token.tag in ("h1", "h2") else "h4"  # A reply is no poster.
    starts = [n for n, token in enumerate(tokens) if token.level == 0 and token.nesting >= 0]
    for start, end in zip(starts, [*starts[1:], len(tokens)], strict=False):
        first = tokens[start]
        line = first.map[0] if first.map else 0
        if first.type in ("fence", "code_block"):
            found.append(Block(line, first.content.rstrip("\n"), first.info.strip()))
            continue
        prose = parser.renderer.render(tokens[start:end], parser.options, {})
        if found and found[-1].language is None and len(found[-1].content) < _BLOCK_SIZE:
            found[-1] = Block(found[-1].line, found[-1].content + prose)
        else:
            found.append(Block(line, prose))
    return found


class Prose(Document):
    def __init__(self) -> None:
        super().__init__()
        self.document().setDefaultStyleSheet(_CSS.replace("$mono", monospace()))
        self.document().setIndentWidth(22)
        self.setAccessibleName("Reply")
        self.anchorClicked.connect(self._open)
        self.highlighted.connect(self._preview)

    def draw(self, block: Block) -> None:
        self.setHtml(block.content)
        if "<a href" in block.content:
            self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)

    def _open(self, link: QUrl) -> None:
        spawn(offer_link(self, link.url()))

    def _preview(self, link: QUrl) -> None:
        QToolTip.showText(QCursor.pos(), tooltip(address(link.url())), self)


class Code(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setProperty("role", "sunken")
        self._language, self._text, self._code = label(role="small"), Document("code"), ""
        copy = icon_button("copy", "Copy code", lambda: QApplication.clipboard().setText(self._code))
        self.setLayout(column(row(self._language, None, copy), self._text, spacing=0, margins=(12, 4, 6, 10)))

    def draw(self, block: Block) -> None:
        self._code = block.content
        self._language.setText((block.language or "")[:20])
        self._text.setPlainText(block.content)


class MarkdownView(QWidget):
    def __init__(self, markdown: str = "") -> None:
        super().__init__()
        self.markdown = markdown
        self._drawn: list[tuple[Block, Prose | Code]] = []
        self._layout = column(spacing=8)
        self.setLayout(self._layout)
        self._redraw = QTimer(self, singleShot=True, interval=_REDRAW_MS)
        self._redraw.timeout.connect(self._draw_tail)
        self._draw_tail()

    def append(self, more: str) -> None:
        self.markdown += more
        if not self._redraw.isActive():
            self._redraw.start()

    def _draw_tail(self) -> None:
        # The last block's first line may be unfinished, and may yet join the block before it.
        kept = max(len(self._drawn) - 2, 0)
        line = self._drawn[kept][0].line if kept else 0
        lines = self.markdown.replace("\r\n", "\n").replace("\r", "\n").split("\n", line)
        old, self._drawn = self._drawn[kept:], self._drawn[:kept]
        for parsed in blocks(lines[-1]):
            block = Block(line + parsed.line, parsed.content, parsed.language)
            kind = Prose if block.language is None else Code
            if old and isinstance(old[0][1], kind):
                before, widget = old.pop(0)
            else:
                before, widget = None, kind()
                self._layout.insertWidget(len(self._drawn), widget)
            if block != before:
                widget.draw(block)
            self._drawn.append((block, widget))
        for _, widget in old:
            self._layout.removeWidget(widget)
            discard(widget)
