"""Reads oversized and ill-shaped input under caps on memory and processor time, and prints each outcome.

Run as a child process, with a scratch folder as its argument.
"""

import json
import resource
import sys
from datetime import UTC, datetime
from pathlib import Path

from agents.calendar import files as calendar_files
from agents.calendar.ical import entries
from agents.calendar.sync import feeds, web
from agents.email.contacts import book
from agents.email.contacts.handlers import read_contacts
from agents.email.message import Mail
from agents.email.tables import contacts
from agents.lists import files as list_files
from dispatcher.admission import refusal
from dispatcher.cache.markup import MarkupError, parse_phrases
from dispatcher.cache.store_file import read_store
from dispatcher.sdk import Problem, read_text
from dispatcher.sdk.declarations import parse_declaration
from dispatcher.sdk.modes import Flow, Prompt

MEGABYTES, SECONDS = 1024, 60
MB = 2**20


def request(path):
    raise refusal(read_text(path), "", ())


def ics(path):
    return f"{len(calendar_files.read_calendar(path, lambda *_: None).entries)} read"


def feed(path):
    return feeds._read(web.Reply("https://calendar.invalid", 200, {}, path.read_bytes()))


def people(path):
    from sqlalchemy import create_engine

    with create_engine("sqlite://").begin() as db:
        contacts.create(db)
        return f"{book.merge(db, read_contacts(path)[0])[0]} read"


def text_list(path):
    return list_files._read_lines(path, "shop")


def flow(path):
    return parse_declaration(Flow, path.name, read_text(path))


def prompt(path):
    return parse_declaration(Prompt, path.name, read_text(path)).name


def phrases(path):
    return parse_phrases("house", read_text(path), {})


def mail(path):
    return f"{len(Mail('1.1', datetime.now(UTC), True, 0, path.read_bytes()).body.reveal())} read"


CALENDAR = "BEGIN:VCALENDAR\n"
EVENT = "BEGIN:VEVENT\nUID:{n}\nDTSTART:20270101T100000Z\n"
STORE = '{"format": "rote-constructions", "version": 1, "examples": ['
HTML = "Content-Type: text/html\n\n"
# The reader; the start of its input, and a piece to repeat so many times; and what must be said.
CASES = [
    (request, "@", "?a", MB, "limit of 4,000 characters"),
    (ics, CALENDAR, "x" * MB, 101, "limit of 100 MB"),
    (ics, CALENDAR, "\n", 3_000_000, "limit of 2,000,000 lines"),
    (ics, CALENDAR, "BEGIN:X\n", 300_000, "limit of 200,000 events"),
    (ics, CALENDAR + EVENT + "END:VEVENT", "\r", MB, "1 read"),
    (ics, CALENDAR + EVENT + "END:VEVENT", "\n", MB, "1 read"),
    (ics, CALENDAR, EVENT + "RRULE:FREQ=HOURLY;COUNT=99999\nEND:VEVENT\n", 2000, "take too long"),
    (feed, CALENDAR, "\n", 3_000_000, "limit of 2,000,000 lines"),
    (people, "", "BEGIN:VCARD\nAGENT:\n", 100_000, "limit of 8 cards within cards"),
    (people, "BEGIN:VCARD\n", "N:a;b\n", 100_000, "limit of 1,000 lines in a card"),
    (people, "BEGIN:VCARD\nFN:", "a" * MB, 20, "limit of 10,000 characters"),
    (people, "BEGIN:VCARD\nFN;", "a" * MB, 20, "0 read"),
    (people, "", "BEGIN:VCARD\nFN:Spam\nTEL:{n}\nEND:VCARD\n", 6000, "6000 read"),
    (people, "Name\n", "a" * MB, 21, "limit of 20 MB"),
    (people, "Name\n", "a\n", 300_000, "limit of 200,000 rows"),
    (people, "Name", ",a", 60_000, "limit of 1,000 columns"),
    (text_list, "", "a\n", MB, "limit of 100,000 items"),
    (read_store, STORE, "[", MB, "limit of 50 levels"),
    (read_store, STORE, "{},", 3_000_000, "limit of 5,000,000 values"),
    (flow, "", "#", MB, "limit of 100,000 characters"),
    (flow, "", "a.", 45_000, "nested too deeply"),
    (flow, "a = ", "[", 45_000, "nested too deeply"),
    (prompt, "+++", "\n", 99_000, "input"),
    (phrases, "[none]\n", "{a|b|c|d|e|f|g|h|i|j}" * 3 + "\n", 5000, "limit of 50,000 phrases"),
    (mail, "", "Content-Type: multipart/mixed; boundary=b{n}\n\n--b{n}\n", 5000, "nested too deeply"),
    (mail, 'Content-Type: text/plain; a="', ";", MB, "0 read"),
    (mail, HTML, "<a ", 200_000, "0 read"),
    (mail, HTML, "<b>" + "x" * 50, 40_000, "2000000 read"),
]

if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_DATA, (MEGABYTES * MB, MEGABYTES * MB))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    entries.SPARE_SECONDS = 0.5
    path = Path(sys.argv[1], "input")
    for read, start, piece, times, _ in CASES:
        body = (
            "".join(piece.replace("{n}", str(n)) for n in range(times)) if "{n}" in piece else piece * times
        )
        path.write_bytes((start + body).encode())
        try:
            outcome = read(path)
        except (Problem, MarkupError) as error:
            outcome = str(error)
        print(json.dumps(outcome), flush=True)
