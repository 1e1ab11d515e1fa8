import quopri

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlalchemy import create_engine

from agents.email.contacts import book
from agents.email.contacts.contact import Contact, Detail
from agents.email.contacts.handlers import read_contacts
from agents.email.contacts.vcard import read_vcards
from agents.email.tables import agent
from dispatcher.sdk import one_line

VCARD_21 = """BEGIN:VCARD
VERSION:2.1
N;CHARSET=ISO-8859-1;ENCODING=QUOTED-PRINTABLE:M=FC=
ller;Zo=EB;;;
TEL;CELL;VOICE:+49 30 1234
EMAIL;PREF;INTERNET;WORK:zoe@example.org
EMAIL;INTERNET;WORK:zm@example.org
PHOTO;ENCODING=BASE64;JPEG:AAA
 AAA=

AGENT:
BEGIN:VCARD
FN:Her Assistant
END:VCARD
ADR;HOME;QUOTED-PRINTABLE:;;Ring 1=0D=0AHof 2;Bonn;;53111;
END:VCARD
"""
VCARD_40 = """begin:vcard
version:4.0
fn:Zoë Mü
 ller
item1.TEL;VALUE=uri:tel:+49 30 1234
item1.X-ABLabel:_$!<Cell>!$_
EMAIL;TYPE=work;PREF=1:zoe@example.org
EMAIL;TYPE="work":zm@example.org
ADR;LABEL="a: b; c";TYPE=home:;;Ring 1\\nHof 2;Bonn\\, 53111;;;
end:vcard
"""
GOOGLE = """First Name,Last Name,E-mail 1 - Label,E-mail 1 - Value,Phone 1 - Label,Phone 1 - Value,\
Address 1 - Label,Address 1 - Formatted,Address 1 - City
Zoë,Müller,* Work,zoe@example.org ::: zm@example.org,Cell,+49 30 1234,Home,"Ring 1
Hof 2
Bonn, 53111",Bonn
"""
OLD_GOOGLE = """Name,Given Name,E-mail 1 - Type,E-mail 1 - Value,E-mail 2 - Type,E-mail 2 - Value,\
Phone 1 - Type,Phone 1 - Value,Address 1 - Type,Address 1 - Street,Address 1 - City,Address 1 - Postal Code
Zoë Müller,Zoë,* Work,zoe@example.org,Work,zm@example.org,Cell,+49 30 1234,Home,"Ring 1, Hof 2",Bonn,53111
"""
OUTLOOK = """First Name,Middle Name,Last Name,Company,Home Street,Home Street 2,Home City,Home Postal Code,\
Home Country/Region,Business Fax,Home Phone 2,Mobile Phone,E-mail Address,E-mail Type,E-mail Display Name,\
E-mail 2 Address
Zoë,K.,Müller,"Acme, Inc.",Ring 1,Hof 2,Bonn,53111,Germany,030 1,030 2,030 3,\
zoe@example.org,SMTP,Zoë,zm@example.org
"""


def values(contact):
    return {(detail.kind, detail.value.reveal(), detail.label.reveal()) for detail in contact.details}


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "contacts").write_bytes(text.encode(encoding))
    return read_contacts(tmp_path / "contacts")


@pytest.mark.parametrize(
    "text", [VCARD_21, VCARD_40, GOOGLE, OLD_GOOGLE], ids=["2.1", "4.0", "google", "old"]
)
@pytest.mark.parametrize(
    ("newline", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-16"), ("\r\r\n", "utf-8-sig")]
)
def test_every_format_gives_the_same_person(tmp_path, text, newline, encoding):
    [contact], notes = read(tmp_path, text.replace("\n", newline), encoding)
    assert (contact.name.reveal(), contact.usual_address, notes) == ("Zoë Müller", "zoe@example.org", [])
    assert values(contact) == {
        ("email", "zoe@example.org", "work"),
        ("email", "zm@example.org", "work"),
        ("phone", "+49 30 1234", "cell"),
        ("address", "Ring 1, Hof 2, Bonn, 53111", "home"),
    }


def test_spaces_after_a_soft_line_break_change_nothing(tmp_path):
    [contact], _ = read(tmp_path, VCARD_21.replace("\n", "  \n"))
    assert contact.name.reveal() == "Zoë Müller"


def test_outlook_csv_below_a_title(tmp_path):
    [contact], _ = read(tmp_path, "My contacts\n\n" + OUTLOOK, "cp1252")
    assert contact.name.reveal() == "Zoë K. Müller"
    assert values(contact) == {
        ("email", "zoe@example.org", ""),
        ("email", "zm@example.org", ""),
        ("phone", "030 1", "business fax"),
        ("phone", "030 2", "home"),
        ("phone", "030 3", "mobile"),
        ("address", "Ring 1, Hof 2, Bonn, 53111, Germany", "home"),
        ("company", "Acme, Inc.", ""),
    }


def test_damage_is_named_and_the_rest_is_kept(tmp_path):
    found, notes = read(tmp_path, "BEGIN:VCARD\nFN:Cut\n" + VCARD_40)
    assert (len(found), notes) == (1, ["Card 1 is cut off, so I left it out."])
    [bo], notes = read(
        tmp_path, "Name,Phone,Email\nBo,4.91512E+12,bo@example.org\nLee, Cy,1,cy@example.org\n"
    )
    assert values(bo) == {("email", "bo@example.org", "")}
    assert "rounded a phone number in entry 1" in notes[0]
    assert "Entry 2 has more cells" in notes[1]


async def test_importing_twice_adds_nobody_and_namesakes_stay_apart(rote, tmp_path):
    file = tmp_path / "my contacts.csv"
    file.write_text(
        "Name,Email\nSam Lee,a@example.org\nSam Lee,b@example.org\nKim Lee,b@example.org\nNo Mail,\n"
    )
    assert "Imported 4 new contacts" in (await rote.say(f"@email import {file}")).text
    assert "Imported 0 new contacts" in (await rote.say(f"@email import {file}")).text
    file.write_text("Name,Email,Phone\nDr. Sam Lee,A@example.org,555 0100\n")
    assert "1 gained details" in (await rote.say(f"@email import {file}")).text
    assert len((await rote.propose("email.sendEmail", to=["Sam Lee"], body="Hi")).question.choices) == 2


async def test_a_file_of_something_else_says_so(rote, tmp_path):
    (tmp_path / "prices.csv").write_text("Item,Price\nTea,3\n")
    assert "no column headed" in (await rote.say(f"@email import {tmp_path / 'prices.csv'}")).text
    assert "can't read" in (await rote.say(f"@email import {tmp_path / 'missing.vcf'}")).text


@given(st.text(min_size=1).map(one_line).filter(bool), st.integers(1, 20))
def test_any_name_survives_escaping_folding_and_quoted_printable(name, width):
    escaped = name.replace("\\", "\\\\").replace(";", "\\;").replace(",", "\\,")
    folded = "\r\n ".join(escaped[n : n + width] for n in range(0, len(escaped), width))
    printable = quopri.encodestring(escaped.encode()).decode()
    for line in (f"FN:{folded}", f"FN;ENCODING=QUOTED-PRINTABLE:{printable}"):
        [contact], _ = read_vcards(f"BEGIN:VCARD\r\n{line}\r\nEND:VCARD\r\n")
        assert contact.name.reveal() == name


PEOPLE = st.tuples(
    st.sampled_from(["Sam", "Sam Lee", "Kim Lee"]),
    st.sampled_from(["", "a@example.org", "b@example.org"]),
    st.sampled_from(["", "1", "2"]),
    st.sampled_from(["", "Mill Lane", "High Street"]),
)


@given(st.lists(PEOPLE, max_size=8))
def test_a_second_import_adds_nobody_and_no_detail_is_lost(people):
    def contacts():
        return [
            Contact.of([name], map(Detail.of, ("email", "phone", "address"), rest)) for name, *rest in people
        ]

    engine = create_engine("sqlite://")
    with engine.begin() as db:
        agent.metadata.create_all(db)
        book.merge(db, contacts())
        assert book.merge(db, contacts())[0] == 0
        stored = book.load(db)
    engine.dispose()
    assert all(any(values(given) <= values(kept) for kept in stored) for given in contacts())
