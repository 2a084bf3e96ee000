"""Slurm's grammar for points in time, read in the caller's zone."""

import re
from datetime import date, datetime, time, timedelta, tzinfo

from rowel.model.durations import DAY, HOUR, MINUTE
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.limits import LAST_TIME

_UNITS = {"seconds": 1, "minutes": MINUTE, "hours": HOUR, "days": DAY, "weeks": 7 * DAY}
_NAMED_HOURS = {"midnight": 0, "elevenses": 11, "noon": 12, "fika": 15, "teatime": 16}
_NAMED_DAYS = {"today": 0, "tomorrow": 1}

_FLAGS = re.ASCII | re.IGNORECASE
_RELATIVE = re.compile(r"now(?:\s*(?:\+|(-))\s*(\d{1,18})\s*([a-z]*))?", _FLAGS)
_EPOCH = re.compile(r"uts(\d{1,18})", _FLAGS)
_RFC_3339 = re.compile(r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[+-]\d\d:[0-5]\d)", _FLAGS)
_SEPARATOR = re.compile(rf"[\s-]*(?:T(?=\d|{'|'.join(_NAMED_HOURS | _NAMED_DAYS)}))?", _FLAGS)
_CLOCK = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d))?(?!\d)(?:\s*([ap])m)?"
    r"|(\d\d?)\s*([ap])m"
    rf"|({'|'.join(_NAMED_HOURS)})",
    _FLAGS,
)
_DATE = re.compile(
    rf"(?P<named>{'|'.join(_NAMED_DAYS)})"
    r"|(?:(?P<iso>\d{4}-\d\d?-\d\d?)|\d\d?[/.]\d\d?(?:[/.]\d\d)?|\d{4}|\d{6})(?![\d:])",
    _FLAGS,
)


class InvalidTime(InvalidArgument):
    def __init__(self, text: str, position: int, why: str) -> None:
        super().__init__(
            f"invalid time {text!r}: {why}",
            Cause.INVALID_TIME,
            f"Invalid time specification (pos={position}): {text}",
        )


def parse_time(text: str, now: int, zone: tzinfo, *, past: bool = False) -> int:
    """Seconds since 1970. A time or date that is incomplete means its next occurrence.

    With `past` it means today, or this year.
    """
    try:
        instant = _read(text, now, zone, past)
    except (ValueError, OverflowError) as error:
        raise InvalidTime(text, len(text), str(error)) from None
    if not 0 < instant < LAST_TIME:
        raise InvalidTime(text, 0, "it is not between the years 1970 and 9998")
    return instant


def _read(text: str, now: int, zone: tzinfo, past: bool) -> int:
    if relative := _RELATIVE.fullmatch(text):
        minus, count, unit = relative.groups("")
        return now + int(minus + (count or "0")) * _unit(unit.lower())
    if epoch := _EPOCH.fullmatch(text):
        return int(epoch[1])
    if _RFC_3339.fullmatch(text):
        return int(datetime.fromisoformat(text.upper()).timestamp())
    day, clock = _day_and_clock(text)
    wall_clock = datetime.fromtimestamp(now, zone).replace(tzinfo=None)
    return int(datetime.combine(_day(day, clock, wall_clock, past), clock, zone).timestamp())


def _day_and_clock(text: str) -> tuple[re.Match[str] | None, time]:
    """They come in either order, and one may be missing."""
    day: re.Match[str] | None = None
    clock: time | None = None
    position = 0
    while position < len(text) or not (day or clock):
        if clock is None and (match := _CLOCK.match(text, position)):
            clock = _clock(match)
        elif day is None and (match := _DATE.match(text, position)):
            day = match
        else:
            raise InvalidTime(text, position, "expected 2035-06-01T08:00, 16:00 or now+2hours")
        position = match.end()
        if (gap := _SEPARATOR.match(text, position)) and gap.end() < len(text):
            position = gap.end()
    return day, clock or time()


def _unit(word: str) -> int:
    for name, seconds in _UNITS.items():
        if name.startswith(word):
            return seconds
    raise ValueError(f"the unit is not one of {', '.join(_UNITS)}")


def _clock(match: re.Match[str]) -> time:
    if match[7]:
        return time(_NAMED_HOURS[match[7].lower()])
    hour = int(match[1] or match[5])
    if half := match[4] or match[6]:
        if hour > 12:
            raise ValueError("with AM or PM the hour is at most 12")
        hour = hour % 12 + (12 if half.lower() == "p" else 0)
    return time(hour, int(match[2] or 0), int(match[3] or 0))


def _day(match: re.Match[str] | None, clock: time, now: datetime, past: bool) -> date:
    if match is None:
        return now.date() + timedelta(days=not past and clock <= now.time())
    if match["named"]:
        return now.date() + timedelta(days=_NAMED_DAYS[match["named"].lower()])
    if match["iso"]:
        return date(*map(int, match["iso"].split("-")))
    month, day, *year = map(int, re.findall(r"\d\d?", match[0]))
    has_passed = not past and (month, day, clock) <= (now.month, now.day, now.time())
    return date(2000 + year[0] if year else now.year + has_passed, month, day)
