"""Reads the words that people use for times, durations and numbers."""

from dispatcher.sdk.times.describe import (
    describe_day,
    describe_duration,
    describe_moment,
    describe_rrule,
    describe_time,
)
from dispatcher.sdk.times.finding import find_times, looks_back
from dispatcher.sdk.times.reading import (
    is_duration,
    is_number,
    is_when,
    parse_duration,
    parse_number,
    parse_when,
)
from dispatcher.sdk.times.values import Duration, Leaning, When, in_zone

__all__ = [
    "Duration",
    "Leaning",
    "When",
    "describe_day",
    "describe_duration",
    "describe_moment",
    "describe_rrule",
    "describe_time",
    "find_times",
    "in_zone",
    "is_duration",
    "is_number",
    "is_when",
    "looks_back",
    "parse_duration",
    "parse_number",
    "parse_when",
]
