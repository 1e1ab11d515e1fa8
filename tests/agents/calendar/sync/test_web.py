import asyncio
import logging
import ssl
import threading

import keyring
import pytest
import trustme

from agents.calendar.sync import web
from dispatcher.sdk import Problem
from tests.support.calendars import Site, agenda, load, vcalendar, vevent

TOKEN = "private-5f1c9e"
MATCH, TRAINING = vevent("a", "Match", "20270311T100000Z"), vevent("b", "Training", "20270312T100000Z")


def serving(*events):
    return lambda request: (200, {}, vcalendar("X-WR-CALNAME:Club", *events))


async def subscribe(rote, site):
    rote.host.form_answers.append({"link": f"{site.url}/{TOKEN}.ics"})
    return await rote.say("@calendar subscribe")


async def connect(rote, site):
    rote.host.form_answers.append({"server": site.url, "user": "ana", "password": "secret"})
    return await rote.say("@calendar connect")


async def test_a_subscription_follows_its_link_and_is_read_only(rote):
    with Site(serving(MATCH, TRAINING)) as site:
        assert "Subscribed to Club" in (await subscribe(rote, site)).text
        assert "read-only" in (await rote.do("calendar.moveEvent", title="match", to="4")).text
        assert "read-only" in (await rote.do("calendar.removeEvent", all=True)).text
        site.respond = serving(MATCH.replace("T10", "T11"))
        await rote.say("@calendar sync")
    assert await agenda(rote) == ["Tomorrow, 11:00 AM: Match"]
    await rote.say("@calendar disconnect club")
    assert await agenda(rote) == []


async def test_an_event_that_was_also_imported_shows_once(rote, tmp_path):
    await load(rote, tmp_path, MATCH)
    with Site(serving(MATCH)) as site:
        await subscribe(rote, site)
    assert await agenda(rote) == await agenda(rote, title="match") == ["Tomorrow, 10:00 AM: Match"]


async def test_the_link_is_only_ever_in_the_keyring(rote, tmp_path, caplog):
    caplog.set_level(logging.DEBUG)
    with Site(serving(MATCH)) as site:
        await subscribe(rote, site)
    await rote.say("@calendar sync")
    await rote.say("@calendar accounts")
    assert rote.host.forms[0].fields[0].kind == "secret"
    assert any(TOKEN in secret for secret in keyring.get_keyring().secrets.values())
    assert TOKEN not in caplog.text
    assert not [
        path for path in tmp_path.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()
    ]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((404, {}, ""), "HTTP 404"),
        ((503, {}, ""), "not available"),
        ((200, {}, "<html>Sign in</html>"), "not a calendar"),
        ((200, {}, vcalendar(TRAINING)[:-15]), "cut off"),
        ((200, {}, "x" * (2**20 + 1)), "limit of 1 MB"),
        ((302, {"Location": "/again"}, ""), "redirects without end"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
async def test_a_bad_answer_is_named_and_erases_nothing(rote, monkeypatch, answer, message):
    monkeypatch.setattr(web, "MAX_BYTES", 2**20)
    with Site(serving(MATCH)) as site:
        await subscribe(rote, site)
        site.respond = lambda request: answer
        assert message in (await rote.say("@calendar sync")).text
    assert await agenda(rote) == ["Tomorrow, 10:00 AM: Match"]


async def test_a_slow_server_times_out_and_blocks_nothing(rote, monkeypatch):
    asked, released = threading.Event(), threading.Event()

    def stall(request):
        asked.set()
        released.wait(30)
        return 200, {}, ""

    with Site(serving(MATCH)) as site:
        await subscribe(rote, site)
        monkeypatch.setattr(web, "TOTAL_SECONDS", 2)
        site.respond = stall
        syncing = asyncio.create_task(rote.say("@calendar sync"))
        await asyncio.to_thread(asked.wait, 30)
        assert (await rote.do("calendar.addEvent", title="Call", when="friday")).status == "done"
        assert not syncing.done()
        assert "took too long" in (await syncing).text
        released.set()


async def test_a_password_does_not_follow_a_redirect_to_another_server(rote):
    with Site(serving()) as other, Site(lambda request: (301, {"Location": other.url}, "")) as site:
        assert "another server" in (await connect(rote, site)).text
    assert other.requests == []


async def test_a_password_goes_only_to_a_server_with_a_trusted_certificate(rote):
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with Site(serving(), tls) as site:
        site.url = site.url.replace("http", "https")
        assert "can't be trusted" in (await connect(rote, site)).text
    assert site.requests == []


async def test_discovery_tries_the_well_known_address(rote):
    with Site(lambda request: (404, {}, "")) as site:
        assert "no CalDAV calendar" in (await connect(rote, site)).text
    assert [request.path for request in site.requests] == ["/", "/.well-known/caldav"]


@pytest.mark.parametrize(
    "typed", ["webcal://calendar.invalid/a", "calendar.invalid/a", " https://calendar.invalid/a\n"]
)
def test_addresses_default_to_https(typed):
    assert web.checked_address(typed) == "https://calendar.invalid/a"


@pytest.mark.parametrize(
    "typed", ["http://calendar.invalid", "file:///calendar.ics", "", "https://[", "my calendar"]
)
def test_unencrypted_and_malformed_addresses_are_refused(typed):
    with pytest.raises(Problem, match="https://"):
        web.checked_address(typed)


async def test_a_server_that_asks_for_digest_authentication_gets_it():
    def respond(request):
        signed = request.headers.get("Authorization", "").startswith('Digest username="ana"')
        return (200, {}, "") if signed else (401, {"WWW-Authenticate": 'Digest realm="a", nonce="b"'}, "")

    with Site(respond) as site:
        async with web.connect(site.url, ("ana", "secret")) as server:
            assert (await server.send("GET", site.url)).status == 200
        async with web.connect(site.url, ("bo", "secret")) as server:
            with pytest.raises(Problem, match="refused the user name"):
                await server.send("GET", site.url)


@pytest.mark.parametrize(("asked", "wait"), [("120", 120), ("Fri, 01 Jan 2100 00:00:00 GMT", 3600), ("", 0)])
async def test_a_busy_server_says_how_long_to_wait(asked, wait):
    with Site(lambda request: (429, {"Retry-After": asked}, "")) as site:
        async with web.connect(site.url) as server:
            with pytest.raises(web.Unreachable) as busy:
                await server.send("GET", site.url)
    assert busy.value.wait == wait


def test_icloud_may_point_to_its_numbered_hosts_alone():
    server = web.Web(None, "https://caldav.icloud.com/", ("ana", "secret"))
    assert server._allowed("https://p37-caldav.icloud.com:443/1/calendars/")
    for host in ("p37-caldav.icloud.com.invalid", "ap37-caldav.icloud.com", "p37-caldav.icloud.com:8443"):
        with pytest.raises(Problem, match="another server"):
            server._allowed(f"https://{host}/")
