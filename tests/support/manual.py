"""Reads the examples out of the manual's pages."""

import re
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def blocks(page):
    """Each fenced block's language, the words after it, and its text."""
    return re.findall(
        r"^```(\w+) ?(\S*)\n(.*?)^```$", (DOCS / page).read_text("utf-8"), re.MULTILINE | re.DOTALL
    )


def write(rote, name, text):
    path = rote.dispatcher.profile.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, "utf-8")


def install_files(rote, page):
    for _, name, text in blocks(page):
        if "/" in name:
            write(rote, name, text)


def python(page, label):
    names = {"__name__": label}
    exec(next(text for _, name, text in blocks(page) if name == label), names)
    return names


async def converse(rote, page):
    exchanges = [
        pair
        for kind, _, text in blocks(page)
        if kind == "console"
        for pair in re.findall(r"> (.*)\n(.*)", text)
    ]
    assert exchanges
    for request, reply in exchanges:
        assert reply in (await rote.say(request)).text, request
