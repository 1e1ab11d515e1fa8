"""Whatever is typed or loaded gives a value or a message, and never a crash.

FUZZ_EXAMPLES=20000 makes these a longer, unseeded search.
"""

import json
import os
from contextlib import suppress
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from agents.calendar.ical.entries import join, split
from agents.calendar.ical.syntax import parse
from agents.email.contacts.vcard import read_vcards
from dispatcher.cache.explainers.checks import Standing
from dispatcher.cache.markup import MarkupError, parse_phrases, sample_values
from dispatcher.cache.store_file import read_store, write_store
from dispatcher.cache.typeagent import read_typeagent
from dispatcher.conversation.prompts import fill, placeholders
from dispatcher.sdk import Leaning, Problem, Rest
from dispatcher.sdk.commands import Command
from dispatcher.sdk.declarations import parse_declaration
from dispatcher.sdk.modes import Flow, Mode, Prompt
from dispatcher.sdk.times import find_times, is_duration, is_number, parse_duration, parse_number, parse_when
from dispatcher.sdk.times.chart import grammar
from tests.support.actions import SPECS
from tests.support.calendars import vcalendar, vevent

fuzz = settings(
    max_examples=int(os.environ.get("FUZZ_EXAMPLES", "100")),
    derandomize="FUZZ_EXAMPLES" not in os.environ,
    suppress_health_check=list(HealthCheck),
)
ODD = ["\0", "²", "٣", "İ", "\u017f", "\n", "\\", '"', "9" * 5000, "NaN", "1e999", "-1", "0", "99999999999"]


def made_of(*pieces, between=""):
    piece = st.sampled_from(pieces) | st.sampled_from(pieces) | st.sampled_from(ODD) | st.text(max_size=2)
    return st.lists(piece, max_size=8).map(between.join)


@st.composite
def damaged(draw, text, *pieces):
    """A sound text with a few stretches replaced."""
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.sampled_from(range(len(text) + 1)))
        text = (
            text[:start]
            + draw(st.sampled_from(["", *pieces, *ODD]))
            + text[start + draw(st.integers(0, 6)) :]
        )
    return text


async def counting(ctx, count: int, switch: bool, kind: Literal["a", "b"] = "a", *, all: bool = False): ...
async def filing(ctx, file: Path, name: Rest | None = None): ...


@fuzz
@given(made_of("1", "on", "a", " ", "'", "-a", "--all", "~", "~x", "/", "..", "x" * 300))
@example("x" * 300)
@example("a\0")
def test_commands(text):
    for run in (counting, filing):
        with suppress(Problem):
            arguments, _ = Command("try", run).parse(text)
            for path in (argument for argument in arguments if isinstance(argument, Path)):
                with suppress(FileNotFoundError, NotADirectoryError):
                    path.stat()


TIME_WORDS = sorted(
    {word for rule in grammar._rules for word in rule.pattern.replace("?", "").replace("|", " ").split()}
    - {rule.label for rule in grammar._rules}
)
AMOUNTS = (
    "0 1 2 12 31 60 2400 9999 999999999999 0.0 .5 1/0 0/0 0th 31st 24:00 99:99 2/29 0001-01-01 9999-12-31"
)
NOUNS = (
    "second minute hour day week month year monday fridays february every in at for until utc+99 00s ٣ \u017f"
)


@fuzz
@given(
    st.lists(
        st.sampled_from(TIME_WORDS) | st.sampled_from(AMOUNTS.split()) | st.sampled_from(NOUNS.split()),
        max_size=6,
    ).map(" ".join),
    st.sampled_from(Leaning),
)
@example("9999-12-31", Leaning.FUTURE)
def test_times(words, leaning):
    now = datetime(2028, 2, 29, 23, 30, tzinfo=ZoneInfo("America/New_York"))
    for phrase in (words, *(words[start:end] for start, end in find_times(words))):
        if is_number(phrase):
            assert abs(parse_number(phrase)) < float("inf")
        if is_duration(phrase):
            assert parse_duration(phrase).seconds >= 0
        try:
            when = parse_when(phrase, now, leaning)
        except ValueError as error:
            assert str(error).count("“")  # noqa: PT017 - either outcome is allowed
        else:
            start, end = when.span(now.tzinfo)
            assert start <= end
            assert when.describe(now)


@fuzz
@given(made_of("{{", "}}", "{{$a}}", "{{ f.g }}", "$", "a", " ", "\\1"))
def test_templates(template):
    names = placeholders(template)
    assert fill(template, ["\ue000{{$a}}\\1"] * len(names)).count("\ue000{{$a}}\\1") == len(names)


FLOW = (files("agents.planner") / "weeklyReview.toml").read_text("utf-8")
PROMPT = "+++\ntemperature = 0.5\nmax_tokens = 9\n+++\nSay {{$a}}."


@fuzz
@given(
    damaged(FLOW, "[", "]", "=", ".", "\nself = 1\n", "{}") | damaged(PROMPT, "+++", "nan", "\nself = 1\n")
)
@example("a = " + "9" * 5000)
def test_prompt_mode_and_flow_files(text):
    for kind in (Prompt, Mode, Flow):
        try:
            assert parse_declaration(kind, "mine.toml", text).name
        except Problem as problem:
            assert problem.text.startswith("mine.toml")  # noqa: PT017 - either outcome is allowed


@fuzz
@given(
    made_of(
        *[
            "add ",
            "[tea](items)",
            "[a](shelf)",
            "[a](shelf.0)",
            "[a](items.²)",
            "{a|b|}",
            "{shelf=",
            "{items.0=",
        ],
        *[
            "}",
            "[",
            "]",
            "(",
            ")",
            "{",
            "|",
            "<items> = a",
            "\n[none]\n",
            "[" * 2000,
            "{shelf" + ".a" * 2000 + "=1}",
        ],
    )
)
@example("add {shelf" + ".a" * 2000 + "=1}")
@example("add {shelf" + ".a" * 490 + "=1}")
def test_example_phrases(line):
    assert all(all(values) for values in sample_values(line).values())
    with suppress(MarkupError):
        for phrase in parse_phrases("house", f"[stock]\n{line}", SPECS):
            assert all(0 <= span.start < span.end <= len(phrase.request) for span in phrase.spans)


VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.sampled_from(["", " ", "tea", "add", *ODD]),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["items", "0", "text"]), inner)
    ),
    max_leaves=4,
)


def mostly(sound):
    """Much the same JSON, with any value in place of some of its parts."""
    if isinstance(sound, dict):
        kept = st.fixed_dictionaries({name: mostly(value) for name, value in sound.items()})
    else:
        kept = st.tuples(*map(mostly, sound)) if isinstance(sound, list) else st.just(sound)
    return st.sampled_from(range(12)).flatmap(lambda roll: VALUES if roll == 11 else kept)


TEA = {"items": ["tea"], "shelf": "shop"}
OURS = {
    "request": "add tea to shop",
    "calls": [{"action": "house.stock", "parameters": TEA}],
    "explanation": {"explainer": "a", "phrases": [{"text": "add", "synonyms": ["put"]}]},
}
THEIRS = {
    "request": "add tea to shop",
    "action": {"fullActionName": "house.stock", "parameters": TEA},
    "explanation": {
        "subPhrases": [{"text": "add", "synonyms": ["put"]}, {"text": "tea"}, {"text": "to shop"}]
    },
}


@fuzz
@given(mostly([OURS]), mostly([THEIRS]))
def test_construction_files(tmp_path, examples, entries):
    path = tmp_path / "store.json"
    body = {"format": "rote-constructions", "version": 1, "examples": examples, "entries": entries}
    path.write_text(json.dumps(body))
    with suppress(Problem):
        imported = read_typeagent(path, SPECS, Standing([]))
        assert len(imported.examples) + imported.skipped.total() == len(entries)
    try:
        contents = read_store(path)
    except Problem:
        return
    write_store(path, contents)
    assert read_store(path) == contents


CALENDAR = vcalendar(
    "BEGIN:VTIMEZONE\nTZID:Own\nBEGIN:STANDARD\nDTSTART:16010101T030000\nTZOFFSETTO:+0100",
    "RRULE:FREQ=YEARLY;BYMONTH=10;BYDAY=-1SU\nEND:STANDARD\nEND:VTIMEZONE",
    vevent(
        *["a", "Gym", ";TZID=Own:20270311T100000", "DURATION:PT1H", "RRULE:FREQ=WEEKLY;INTERVAL=2;COUNT=5"],
        *[
            "EXDATE;TZID=Europe/Paris:20270325T100000",
            "RDATE:20270401T090000Z/PT2H",
            'ATTENDEE;CN="A":mailto:a',
        ],
    ),
    vevent("a", "Gym", "20270409T090000Z", "RECURRENCE-ID:20270408T090000Z", "DTEND:20270409T100000Z"),
)


@fuzz
@given(damaged(CALENDAR, ";", ":", ",", "=", "/", "\nBEGIN:VEVENT\n", "\nEND:VCALENDAR\n"))
def test_a_calendar_that_imports_also_exports(text):
    try:
        calendar = parse(text)
    except ValueError:
        return
    entries = split(calendar).entries
    exported = join(parse(entry.ics) for entry in entries).to_bytes().decode()
    assert len(split(parse(exported)).entries) == len(entries)


CARD = (
    "BEGIN:VCARD\nN;CHARSET=UTF-8;ENCODING=QUOTED-PRINTABLE:Zo=C3=\n=AB;Li\na.EMAIL;PREF:a@example.org\n"
    'a.X-ABLABEL:own\nADR;TYPE="home":;;1 High\n  St\\, A\nAGENT:\nBEGIN:VCARD\nEND:VCARD\nEND:VCARD\n'
)


@fuzz
@given(damaged(CARD, ";", ":", "=", "idna;", "utf-7;", "unicode_escape;", "\\ud800", "\nEND:VCARD\n"))
@example("BEGIN:VCARD\nFN;CHARSET=UTF-7;QUOTED-PRINTABLE:+2AA-\nEND:VCARD")
def test_vcards(text):
    with suppress(Problem):
        for contact in read_vcards(text)[0]:
            assert contact.name.reveal().encode()
