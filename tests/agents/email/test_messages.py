from email import message_from_bytes, policy

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from agents.email.account import Account, Server
from agents.email.addresses import as_address
from agents.email.html_text import html_to_text
from agents.email.letter import Letter
from agents.email.message import Mail
from dispatcher.sdk import one_line
from tests.support.mail_servers import YESTERDAY, compose

SERVER = Server("localhost", 1)
HEADERS = {
    "From",
    "To",
    "Subject",
    "Date",
    "Message-ID",
    "MIME-Version",
    "Content-Type",
    "Content-Transfer-Encoding",
}


def received(raw):
    return Mail("1.1", YESTERDAY, True, len(raw), raw)


@given(st.text(), st.text(min_size=1).filter(one_line))
@example("Bo\r\nBcc: x@example.org", "Hi\nBcc: x@example.org")
@example("=?utf-8?q?a=0ABcc:_x?=", "=?utf-8?q?a=0D=0ABcc:_x?=")
@example('Vale, "R" \\', "long " * 400)
def test_no_subject_or_name_makes_a_header(name, subject):
    account = Account("me@example.org", one_line(name), "me", SERVER, SERVER)
    data = Letter.of(["bo@example.org"], subject, "Grüße").encode(account, "<1@x>", YESTERDAY, [])
    assert data.isascii()
    assert b"\n" not in data.replace(b"\r\n", b"")
    message = message_from_bytes(data, policy=policy.default)
    assert sorted(message.keys()) == sorted(HEADERS)
    assert message["Subject"] == one_line(subject)
    assert received(data).sender_address.reveal() == "me@example.org"
    assert message.get_content().strip() == "Grüße"


@pytest.mark.parametrize(
    ("text", "address"),
    [
        ("Bo Park <bo+x@Example.ORG>", "bo+x@example.org"),
        ("o'neil@bücher.example.", "o'neil@xn--bcher-kva.example"),
        ("bo@example", None),
        ("a@example.org, b@example.org", None),
        ("bo@example.org?bcc=x", None),
    ],
)
def test_addresses(text, address):
    assert as_address(text) == address


def test_html_becomes_text_with_its_links_spelled_out():
    html = """<head><title>x</title><style>p {}</style></head><![if !mso]><![odd]><p>Tom &amp;
        Ann<br>say <a href="https://example.org/a">hello</a></p><img src="https://example.org/pixel">
        <ul><li>one</li><li>two</li></ul><script>alert(1)</script>"""
    assert html_to_text(html) == "Tom & Ann\nsay hello <https://example.org/a>\n\n• one\n• two"


def test_the_plain_alternative_wins_unless_it_is_empty():
    for plain, expected in (("plain", "plain"), (" ", "rich")):
        message = compose(body=plain)
        message.add_alternative("<b>rich</b>", subtype="html")
        assert received(bytes(message)).body.reveal() == expected


def test_sloppy_mail_is_still_read():
    mail = received(
        "From: Zoë <zoe@example.org>\nSubject: =?iso-8859-1?q?caf=E9=0Anoir?= à deux\n"
        "Content-Type: text/plain; charset=unheard-of\n\nçà\x1b".encode()
    )
    assert mail.thing.label == "Zoë <zoe@example.org>: café noir à deux"
    assert mail.body.reveal() == "çà"


PIECES = [
    *(
        b"From: ",
        b"Subject: ",
        b"Reply-To: ",
        b"Content-Type: ",
        b"Content-Disposition: attachment; filename",
    ),
    *(
        b"Content-Transfer-Encoding: base64",
        b"multipart/mixed; boundary=b",
        b"text/html",
        b"; charset",
        b"--b",
    ),
    *(
        b"=?utf-8?b?",
        b"?=",
        b"*=utf-8''",
        b"=",
        b"\n",
        b"\n\n",
        b"<",
        b">",
        b"@",
        b'"',
        b"(",
        b"\xff",
        b"<![",
        b"a",
    ),
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map(b"".join))
def test_any_bytes_give_text_that_can_be_stored(raw):
    mail = received(raw)
    lines = [mail.sender, mail.subject, *mail.reply_to, *mail.attachment_names]
    assert not any(b"\n" in line.reveal().encode() for line in lines)
    assert b"\x00" not in mail.body.reveal().encode()


@pytest.mark.parametrize("kind", [b"text/plain", b"application/pdf", b"message/rfc822\r\n\r\nSubject: Old"])
def test_an_attachment_of_raw_bytes_is_forwarded_unchanged(kind):
    head = b"Content-Type: multipart/mixed; boundary=b\r\n\r\n--b\r\nContent-Disposition: attachment\r\n"
    raw = head + b"Content-Transfer-Encoding: 8bit\r\nContent-Type: %b\r\n\r\ncaf\xe9\r\n--b--\r\n" % kind
    account = Account("me@example.org", "", "me", SERVER, SERVER)
    data = Letter.of(["bo@example.org"], "", "").encode(
        account, "<1@x>", YESTERDAY, received(raw).attachments
    )
    assert data.isascii()
    assert list(message_from_bytes(data).walk())[-1].get_payload(decode=True) == b"caf\xe9"
