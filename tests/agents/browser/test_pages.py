import gzip
import json
import socket
import sys

import pytest

from agents.browser import fetching
from agents.browser.addresses import web_address
from dispatcher.sdk import Problem
from dispatcher.turns import Status
from tests.support.web import PROSE, page, redirect, sending


@pytest.mark.parametrize(
    ("words", "address"),
    [
        ("example.org.", "https://example.org"),
        ("<https://example.org/a?b=c#d>", "https://example.org/a?b=c#d"),
        ("localhost:8000/x", "http://localhost:8000/x"),
        ("127.0.0.1:81", "http://127.0.0.1:81"),
        ("bücher.example/ä", "https://bücher.example/ä"),
        ("the museum", None),
        ("note: buy milk", None),
    ],
)
def test_words_become_an_address(words, address):
    assert web_address(words) == address


@pytest.mark.parametrize(
    "words",
    [
        "file:///notes.txt",
        "javascript:go()",
        "chrome://settings",
        "http://",
        "http://[x",
        "http://a:99999",
        "http://a@b.example",
        "http://a\\.b.example",
        "http://a.example/\u202e",
    ],
)
def test_only_plain_web_addresses_are_taken(words):
    with pytest.raises(Problem):
        web_address(words)


async def test_the_default_browser_is_enough_to_open_search_and_summarise(
    no_chromium, rote, site, model_server
):
    await rote.say(f"open {site.origin}/bird")
    assert "%s" in (await rote.say(f"@browser search {site.origin}/find")).text
    await rote.say(f"@browser search {site.origin}/find?q=%s")
    await rote.do("browser.searchWeb", query="fish & chips #1")
    await rote.do("browser.openPage", address="the museum")
    paths = ["/bird", "/find?q=fish+%26+chips+%231", "/find?q=the+museum"]
    assert (rote.host.links, site.asked) == ([site.origin + path for path in paths], [])
    for action in ("browser.tabs.scroll", "browser.summarizePage", "browser.paleoBioDb.openMap"):
        assert "needs Chromium, Chrome or Edge" in (await rote.do(action)).text

    await rote.dispatcher.models.use_server(model_server.url, "scripted")
    model_server.reply("About a PELICAN.")
    assert (await rote.say(f"summarise {site.origin}/bird")).text == "Birds\n\nAbout a PELICAN."
    model_server.reply("Hello.")
    assert (await rote.do("chat.reply")).status is Status.DONE
    digest, chat = map(json.dumps, model_server.requests)
    assert "scoops up fish" in digest
    assert "Home" not in digest
    assert "PELICAN" not in chat
    assert "Birds" not in chat


async def test_fetching_follows_redirects_and_reads_any_encoding(site):
    old = f"<meta charset=windows-1251><title>Птицы</title><p>{PROSE}".encode("cp1251")
    site.pages |= {
        "/moved": redirect("/old"),
        "/old": sending(gzip.compress(old), Content_Type="text/html", Content_Encoding="gzip"),
        "/plain": sending("café <b>".encode("latin-1"), Content_Type="text/plain; charset=latin-1"),
    }
    assert (await fetching.fetch(f"{site.origin}/moved")).title.reveal() == "Птицы"
    assert (await fetching.fetch(f"{site.origin}/plain")).text.reveal() == "café <b>"


@pytest.mark.parametrize(
    ("served", "message"),
    [
        (None, "status 404"),
        (redirect("/x"), "redirects more than 5"),
        (redirect("ftp://127.0.0.1/x"), "not a web address"),
        (sending(b"a" * 3_100_000), "limit of 3 MB"),
        (sending(gzip.compress(b"a" * 9_000_000), Content_Encoding="gzip"), "limit of 3 MB"),
        (sending(b"not gzip", Content_Encoding="gzip"), "couldn't fetch"),
        (sending(b"%PDF", Content_Type="application/pdf"), "application/pdf"),
        (sending(b""), "no text"),
        (page("Empty"), "no text"),
    ],
    ids=range(9),
)
async def test_a_fetch_is_bounded_and_says_what_went_wrong(site, served, message):
    site.pages["/x"] = served
    with pytest.raises(Problem, match=message):
        await fetching.fetch(f"{site.origin}/x")


@pytest.mark.skipif(sys.platform != "linux", reason="It needs a second loopback address.")
async def test_a_public_address_can_not_redirect_to_a_private_one(site, monkeypatch):
    """127.0.0.1 plays the public host, and 127.0.0.2 the private one."""
    public, private = "127.0.0.1", "127.0.0.2"
    answers = {"printer.test": [private], "fickle.test": [public, private], public: [public] * 9}
    answers[private] = [private]
    resolve = socket.getaddrinfo

    def stub(host, *rest, **options):
        return resolve(answers[host if isinstance(host, str) else host.decode()].pop(0), *rest, **options)

    assert [*map(fetching._is_public, ["10.0.0.1", "::1", "::ffff:127.0.0.1", "100.64.0.1"])] == [False] * 4
    with socket.create_server((private, 0)) as printer:
        monkeypatch.setattr(socket, "getaddrinfo", stub)
        monkeypatch.setattr(fetching, "_is_public", public.__eq__)
        printer.setblocking(False)
        for host in (private, "printer.test", "fickle.test"):
            with pytest.raises(BlockingIOError):
                printer.accept()
            site.pages["/x"] = redirect(f"http://{host}:{printer.getsockname()[1]}/")
            with pytest.raises(Problem, match="private network"):
                await fetching.fetch(f"{site.origin}/x")
        with printer.accept()[0] as connection:
            assert connection.recv(100) == b""
    site.pages["/x"] = redirect("/bird")
    assert (await fetching.fetch(f"{site.origin}/x")).title.reveal() == "Birds"


async def test_a_page_that_trickles_runs_out_of_time(site, monkeypatch):
    def trickle(exchange):
        exchange.start()
        while not site.closing.wait(0.05):
            exchange.wfile.write(b"a")

    site.pages["/x"] = trickle
    monkeypatch.setattr(fetching, "SECONDS", 0.5)
    with pytest.raises(Problem, match="did not arrive"):
        await fetching.fetch(f"{site.origin}/x")
