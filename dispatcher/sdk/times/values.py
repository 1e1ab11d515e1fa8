"""The values that words about time resolve to."""

from datetime import UTC, date, datetime, time, timedelta, tzinfo
from enum import StrEnum
from typing import NamedTuple

from pydantic import BaseModel, ConfigDict, Field, field_serializer, field_validator

from dispatcher.sdk.times.describe import (
    day_of,
    describe_day,
    describe_moment,
    describe_rrule,
    describe_time,
)


class Leaning(StrEnum):
    """How to read what the words leave open. Put one in a When field's `Annotated`."""

    FUTURE = "future"
    """The next occurrence: "at 3" is whichever 3 o'clock comes first."""
    DAYTIME = "daytime"
    """The next occurrence, but "at 3" is a waking hour."""
    PAST = "past"
    ASKED = "asked"
    """As DAYTIME, or PAST where the request looks back."""


def in_zone(moment: date, zone: tzinfo | None) -> datetime:
    """A local time or day as an instant. A time that daylight saving skips moves on by the gap."""
    local = moment if isinstance(moment, datetime) else datetime.combine(moment, time())
    return local.replace(tzinfo=zone).astimezone(UTC).astimezone(zone)


class Abroad(NamedTuple):
    """A series by the clock of the zone that its words name."""

    zone: str
    start: datetime
    rrule: str


class When(BaseModel):
    """A moment, a stretch or a series, in local time. For whole days, `end` is the last day included."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    text: str
    start: datetime | date
    end: datetime | date | None = None
    rrule: str | None = None
    has_date: bool = Field(default=True, exclude=True)
    """Whether the words gave the day, as opposed to "at 3"."""
    has_time: bool = Field(default=True, exclude=True)
    """Whether the words gave a time or a part of the day."""
    vague: bool = Field(default=False, exclude=True)
    """A part of the day, such as "evening": `start` and `end` are its bounds."""
    usual: datetime | None = Field(default=None, exclude=True)
    """If `vague`, the moment to take where only one will do: 9 AM for "morning"."""
    either_half: bool = Field(default=False, exclude=True)
    """The words left AM or PM open, so "my 7 o'clock alarm" may also be the one 12 hours from `start`."""
    shift: timedelta | None = Field(default=None, exclude=True)
    """For "an hour later" with nothing to count from. `start` counts from now; a move should not."""
    abroad: Abroad | None = Field(default=None, exclude=True)
    """Set if daylight saving moves the series against local time, so that `start` and `rrule` would drift."""

    @field_validator("start", "end", mode="before")
    @classmethod
    def _keep_days_whole(cls, value: object) -> object:
        return date.fromisoformat(value) if isinstance(value, str) and "T" not in value else value

    @field_serializer("start", "end", when_used="json-unless-none")
    def _iso(self, value: date) -> str:
        if isinstance(value, datetime):
            return value.isoformat(timespec="seconds" if value.second else "minutes")
        return value.isoformat()

    def span(self, zone: tzinfo | None) -> tuple[datetime, datetime]:
        """The half-open stretch that is covered. A moment covers its minute."""
        start, last = in_zone(self.start, zone), self.end or self.start
        if not isinstance(last, datetime):
            return start, in_zone(last + timedelta(days=1), zone)
        return start, in_zone(last if self.end else last + timedelta(minutes=1), zone)

    def describe(self, now: datetime) -> str:
        start, end = self.start, self.end
        first_day, hours = describe_day(start, now), ""
        if isinstance(start, datetime):
            hours = f" at {describe_time(start)}"
            if isinstance(end, datetime) and end - start < timedelta(days=1):
                hours, end = f" from {describe_time(start)} to {describe_time(end)}", None
        text = first_day + hours
        if end and day_of(end) != day_of(start):
            text += (
                f" to {describe_moment(end, now) if isinstance(end, datetime) else describe_day(end, now)}"
            )
        return f"{describe_rrule(self.rrule)}, starting {text}" if self.rrule else text


class Duration(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)

    text: str
    seconds: int
