import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PySide6.QtCore import QObject, QPoint, Qt, QUrl, Slot
from PySide6.QtGui import QDesktopServices, QTextDocument
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from app.widgets.controls import column, frame
from app.widgets.markdown import MarkdownView, Prose, blocks
from app.widgets.text import Document, paragraph, tooltip
from tests.support.qt import click, dialog, named, text_of, until

PIECES = [
    "<img src=a>",
    "![a](http://x.test/a)",
    "[a](file:///a)",
    "[a](https://x.test)",
    "<b>",
    "<",
    ">",
    "`",
]
PIECES += [
    "```",
    "\n",
    "\n\n",
    "- ",
    "# ",
    "| a |",
    "|-|",
    '"',
    "&lt;",
    "[a]: data:image/png;base64,AA",
    "![a]",
]
SAFE_TAGS = {
    "p",
    "a",
    "br",
    "hr",
    "em",
    "strong",
    "s",
    "code",
    "pre",
    "ul",
    "ol",
    "li",
    "blockquote",
    "h3",
    "h4",
}
SAFE_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_no_markdown_yields_an_image_raw_html_or_a_local_link(markdown):
    prose = "".join(block.content for block in blocks(markdown) if block.language is None)
    assert set(re.findall(r"<(\w+)", prose)) <= SAFE_TAGS
    assert all(link.startswith("http") for link in re.findall(r'href="([^"]*)', prose))


async def test_raw_html_and_images_are_shown_as_words(show):
    view = await show(MarkdownView("**Hi** <i>there</i> ![a cat](http://x.test/cat.png)"))
    assert text_of(view).strip() == "Hi <i>there</i> [image: a cat]"


async def test_a_streamed_reply_ends_up_like_one_drawn_whole(show):
    reply = (
        "Some *words* here.\n\n- one\n- two\n\n" * 40 + "```py\nprint(1)\n\nprint(2)\n```\n\n"
    ) * 3 + "End"
    whole, streamed = MarkdownView(reply), MarkdownView()
    await show(frame(column(whole, streamed)))
    for start in range(0, len(reply), 233):
        streamed.append(reply[start : start + 233])
        await until(lambda: not streamed._redraw.isActive())
    await until(lambda: text_of(streamed) == text_of(whole), seconds=2)


async def test_code_can_be_copied(show):
    view = await show(MarkdownView("Run:\n\n```sh\necho '<a>' && ls\n```"))
    await click(view, "Copy code")
    assert QApplication.clipboard().text() == "echo '<a>' && ls"


@pytest.fixture
def opened(qapp):
    class Browser(QObject):
        @Slot(QUrl)
        def open(self, url):
            links.append(url.toString())

    links, browser = [], Browser()
    QDesktopServices.setUrlHandler("https", browser, "open")
    yield links
    QDesktopServices.unsetUrlHandler("https")


async def test_a_link_shows_its_real_address_before_it_opens(show, opened):
    view = await show(MarkdownView("[your own bank](https://bank.test@elsewhere.test/pay)"))
    QTest.mouseClick(named(view, "Reply", Prose).viewport(), Qt.MouseButton.LeftButton, pos=QPoint(20, 8))
    question = await dialog()
    assert "https://elsewhere.test/pay" in text_of(question)
    assert opened == []
    await click(question, "Open")
    assert await until(lambda: opened) == ["https://elsewhere.test/pay"]


def test_a_tooltip_shows_markup_as_text(qapp):
    document = QTextDocument()
    document.setHtml(tooltip("<img src=a> & <b>b</b>"))
    assert document.toPlainText() == "<img src=a> & <b>b</b>"


async def test_a_long_address_wraps_instead_of_being_cut_off(show):
    text = paragraph("a" * 200 + "@example.test")
    holder = frame(column(text, None))
    holder.setFixedSize(300, 400)
    await show(holder)
    assert isinstance(text, Document)
    assert text.document().size().width() <= 300
    await until(lambda: text.height() >= text.document().size().height() > 3 * text.fontMetrics().height())
