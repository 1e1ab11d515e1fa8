"""Times in the words that cards and results show."""

from datetime import date, datetime

from dispatcher.sdk.text import counted, listed

DAY_CODES = ("MO", "TU", "WE", "TH", "FR", "SA", "SU")
# Spelled out, since strftime would follow the system's language and the rest of the sentence would not.
DAY_NAMES = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
MONTH_NAMES = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
FREQUENCIES = {
    "minute": "MINUTELY",
    "hour": "HOURLY",
    "day": "DAILY",
    "week": "WEEKLY",
    "month": "MONTHLY",
    "year": "YEARLY",
}

_NEAR_DAYS = {-1: "yesterday", 0: "today", 1: "tomorrow"}
_DAY_SETS = {"MO,TU,WE,TH,FR": "weekday", "SA,SU": "weekend day", ",".join(DAY_CODES): "day"}


def day_of(moment: date) -> date:
    return moment.date() if isinstance(moment, datetime) else moment


def describe_day(day: date, now: datetime) -> str:
    """Such as "tomorrow" or "Friday 12 March"; another year is named."""
    day = day_of(day)
    year = "" if day.year == now.year else f" {day.year}"
    full = f"{DAY_NAMES[day.weekday()]} {day.day} {MONTH_NAMES[day.month - 1]}{year}"
    return _NEAR_DAYS.get((day - now.date()).days, full)


def describe_time(moment: datetime) -> str:
    return f"{moment.hour % 12 or 12}:{moment.minute:02} {'AM' if moment.hour < 12 else 'PM'}"


def describe_moment(moment: datetime, now: datetime) -> str:
    if moment.tzinfo and now.tzinfo:
        moment = moment.astimezone(now.tzinfo)
    return f"{describe_day(moment, now)} at {describe_time(moment)}"


def describe_duration(seconds: float) -> str:
    left, parts = round(seconds), []
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60), ("second", 1)):
        count, left = divmod(left, size)
        if count:
            parts.append(counted(count, unit))
    return " ".join(parts) or "0 seconds"


def rule_parts(rrule: str) -> dict[str, str]:
    pairs = (part.partition("=") for part in rrule.upper().removeprefix("RRULE:").split(";"))
    return {name: value for name, _, value in pairs if value}


def describe_rrule(rrule: str) -> str:
    """Such as "every other Tuesday until 1 June 2027". A rule beyond these words is shown as it is."""
    try:
        return _describe_rule(rule_parts(rrule))
    except (ValueError, LookupError):
        return f"repeating ({rrule})"


def _describe_rule(parts: dict[str, str]) -> str:
    unit = {frequency: unit for unit, frequency in FREQUENCIES.items()}[parts.pop("FREQ")]
    interval = int(parts.pop("INTERVAL", 1))
    days = _describe_days(parts.pop("BYDAY", ""), parts.pop("BYSETPOS", ""))
    if days and unit in ("day", "week") and interval <= 2:
        unit, days = days, ""
    words = [{1: f"every {unit}", 2: f"every other {unit}"}.get(interval, f"every {interval} {unit}s")]
    if days:
        words.append(f"on {days}")
    if dates := parts.pop("BYMONTHDAY", ""):
        words.append("on the " + listed([_ordinal(int(n)) + " day" * (int(n) < 0) for n in dates.split(",")]))
    if months := parts.pop("BYMONTH", ""):
        words.append("in " + listed([MONTH_NAMES[int(month) - 1] for month in months.split(",")]))
    if hours := parts.pop("BYHOUR", ""):
        words.append(f"in the hours of {listed(hours.split(','))}")
    if until := parts.pop("UNTIL", ""):
        last = date.fromisoformat(until[:8])
        words.append(f"until {last.day} {MONTH_NAMES[last.month - 1]} {last.year}")
    if count := parts.pop("COUNT", ""):
        words[-1] += f", {counted(int(count), 'time')}"
    if parts.keys() - {"WKST"}:
        raise ValueError(parts)
    return " ".join(words)


def _describe_days(codes: str, position: str) -> str:
    def name(code: str) -> str:
        day = DAY_NAMES[DAY_CODES.index(code[-2:])]
        return f"the {_ordinal(int(code[:-2]))} {day}" if code[:-2] else day

    days = _DAY_SETS.get(codes) or listed([name(code) for code in codes.split(",") if code])
    return f"the {_ordinal(int(position))} {days}" if position else days


def _ordinal(number: int) -> str:
    if number < 0:
        return "last" if number == -1 else f"{_ordinal(-number)} last"
    suffix = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{suffix}"
