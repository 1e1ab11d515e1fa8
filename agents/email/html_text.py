"""Turns HTML mail into plain text. Nothing is loaded, and a link shows where it really goes."""

import re
from html.parser import HTMLParser

_SILENT = {"script", "style", "title", "template"}
_PARAGRAPHS = {"p", "h1", "h2", "h3", "h4", "h5", "h6", "blockquote", "table", "ul", "ol", "pre", "hr"}
_LINES = {"div", "tr", "li", "dt", "dd", "section", "article"}
# Newsletters pad their previews with these.
_PADDING = re.compile("[\u034f\u200b\u00ad\ufeff]|(?<=\\s)\u200c")


class _Reader(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.lines: list[list[str]] = [[]]
        """Each as its pieces, since a line that grew piece by piece would be copied every time."""
        self._silenced = self._preformatted = False
        self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._mark(tag, opening=True)
        if tag == "a":
            self._link = dict(attrs).get("href") or ""
        elif tag == "br":
            self.lines.append([])
        else:
            self._add({"li": "• ", "td": " ", "th": " "}.get(tag, ""))

    def handle_endtag(self, tag: str) -> None:
        if tag == "a":
            link, self._link = self._link, ""
            if link.startswith(("http:", "https:")) and not self._ends_with(link):
                self._add(f" <{link}>")
        self._mark(tag, opening=False)

    def handle_data(self, data: str) -> None:
        if not self._silenced:
            first, *rest = data.split("\n") if self._preformatted else [data]
            self._add(first)
            self.lines += [[line] for line in rest]

    def _ends_with(self, text: str) -> bool:
        return "".join(self.lines[-1][-20:]).rstrip().endswith(text)

    def _add(self, piece: str) -> None:
        if piece and (self.lines[-1] or not piece.isspace()):
            self.lines[-1].append(piece)

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Skip "<![if …]>", on which the base class can fail an assertion."""
        return self.parse_bogus_comment(i)

    def _mark(self, tag: str, *, opening: bool) -> None:
        if tag in _SILENT:
            self._silenced = opening
        if tag == "pre":
            self._preformatted = opening
        if tag in _PARAGRAPHS:
            self.lines += [[], []]
        elif tag in _LINES and self.lines[-1]:
            self.lines.append([])


def html_to_text(html: str) -> str:
    reader = _Reader()
    # The last tag flushes the text. `close` would search to the end again from every unclosed tag.
    reader.feed(f"{html}<br>")
    text = "\n".join(" ".join(_PADDING.sub("", "".join(line)).split()) for line in reader.lines)
    return re.sub(r"\n{3,}", "\n\n", text).strip()
