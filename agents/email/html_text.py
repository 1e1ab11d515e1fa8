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
        self.lines = [""]
        self._silenced = self._preformatted = False
        self._link = ""

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._mark(tag, opening=True)
        if tag == "a":
            self._link = dict(attrs).get("href") or ""
        elif tag == "br":
            self.lines.append("")
        else:
            self.lines[-1] += {"li": "• ", "td": " ", "th": " "}.get(tag, "")

    def handle_endtag(self, tag: str) -> None:
        if tag == "a":
            link, self._link = self._link, ""
            if link.startswith(("http:", "https:")) and not self.lines[-1].rstrip().endswith(link):
                self.lines[-1] += f" <{link}>"
        self._mark(tag, opening=False)

    def handle_data(self, data: str) -> None:
        if not self._silenced:
            first, *rest = data.split("\n") if self._preformatted else [data]
            self.lines[-1] += first
            self.lines += rest

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        """Skip "<![if …]>", on which the base class can fail an assertion."""
        return self.parse_bogus_comment(i)

    def _mark(self, tag: str, *, opening: bool) -> None:
        if tag in _SILENT:
            self._silenced = opening
        if tag == "pre":
            self._preformatted = opening
        if tag in _PARAGRAPHS:
            self.lines += ["", ""]
        elif tag in _LINES and self.lines[-1].strip():
            self.lines.append("")


def html_to_text(html: str) -> str:
    reader = _Reader()
    reader.feed(html)
    reader.close()
    text = "\n".join(" ".join(_PADDING.sub("", line).split()) for line in reader.lines)
    return re.sub(r"\n{3,}", "\n\n", text).strip()
