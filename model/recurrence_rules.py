"""RFC 5545 recurrence rules, unrolled once and within limits that keep that quick."""

import calendar
import re
from collections.abc import Iterator
from datetime import MAXYEAR, datetime
from itertools import islice, takewhile

from rowel.model.durations import DAY
from rowel.model.errors import InvalidArgument
from rowel.model.recurrence import Recurrence
from rowel.model.zones import Zone, as_datetime, wall_time_of

MAX_RULE_LENGTH = 200
MAX_RULE_STARTS = 1000
MAX_RULE_YEARS = 10
# Until then the calendar repeats every 28 years.
LAST_RULE_YEAR = 2099 - MAX_RULE_YEARS - 1

_WEEKDAY = "(?:MO|TU|WE|TH|FR|SA|SU)"
_UP_TO_53 = "[+-]?(?:0?[1-9]|[1-4][0-9]|5[0-3])"
_UP_TO_366 = "[+-]?(?:[1-9][0-9]?|[12][0-9][0-9]|3[0-5][0-9]|36[0-6])"


def _list_of(item: str) -> str:
    return f"(?:{item})(?:,(?:{item}))*"


# What each part may be. With one minute and one second, no rule comes more than once an hour.
_PARTS = {
    "FREQ": ("HOURLY|DAILY|WEEKLY|MONTHLY|YEARLY", "HOURLY, DAILY, WEEKLY, MONTHLY or YEARLY"),
    "UNTIL": ("[0-9]{8}(?:T[0-9]{6}Z?)?", "a date such as 20351231 or 20351231T235959Z"),
    "COUNT": ("[1-9][0-9]*", "a positive number"),
    "INTERVAL": ("[1-9][0-9]{0,3}", "a number from 1 to 9999"),
    "BYSECOND": ("[0-5]?[0-9]", "one second"),
    "BYMINUTE": ("[0-5]?[0-9]", "one minute"),
    "BYHOUR": (_list_of("[01]?[0-9]|2[0-3]"), "hours from 0 to 23"),
    "BYDAY": (_list_of(f"(?:{_UP_TO_53})?{_WEEKDAY}"), "days such as MO, 2TU or -1FR"),
    "BYMONTHDAY": (_list_of("[+-]?(?:0?[1-9]|[12][0-9]|3[01])"), "days from 1 to 31"),
    "BYYEARDAY": (_list_of(_UP_TO_366), "days from 1 to 366"),
    "BYWEEKNO": (_list_of(_UP_TO_53), "weeks from 1 to 53"),
    "BYMONTH": (_list_of("0?[1-9]|1[0-2]"), "months from 1 to 12"),
    "BYSETPOS": (_list_of(_UP_TO_366), "places from 1 to 366"),
    "WKST": (_WEEKDAY, "a day such as MO"),
}
_ONLY_WITH = {
    "BYMONTHDAY": ("HOURLY", "DAILY", "MONTHLY", "YEARLY"),
    "BYYEARDAY": ("HOURLY", "YEARLY"),
    "BYWEEKNO": ("YEARLY",),
    "BYSETPOS": ("MONTHLY", "YEARLY"),
}


def by_rule(text: str, start: int, zone: Zone) -> Recurrence:
    """The rule's starts from `start` on, which also gives the time of day if the rule has none."""
    parts = _parts(text)
    rule = ";".join(f"{name}={value}" for name, value in parts.items())
    origin = as_datetime(zone.wall_time(start))
    if origin.year > LAST_RULE_YEAR:
        raise _invalid(f"must start by the year {LAST_RULE_YEAR}")
    horizon = start + MAX_RULE_YEARS * 366 * DAY
    count = int(parts.pop("COUNT", 0))
    until = _until(parts.pop("UNTIL"), zone) if "UNTIL" in parts else horizon
    if until > horizon:
        raise _invalid(f"must end within {MAX_RULE_YEARS} years")
    if count > MAX_RULE_STARTS:
        raise _invalid(f"may give at most {MAX_RULE_STARTS} occurrences")
    matches = takewhile(lambda each: each <= until, map(zone.instant, _wall_times(parts, origin)))
    found = list(islice(matches, count or MAX_RULE_STARTS + 1))
    if len(found) > MAX_RULE_STARTS:
        raise _invalid(f"may give at most {MAX_RULE_STARTS} occurrences")
    if not found:
        raise _invalid("matches no time between the start and its end")
    if len(found) < count:
        raise _invalid(f"matches {len(found)} times in {MAX_RULE_YEARS} years, and not {count}")
    starts = tuple(sorted(set(found)))  # an hour that the clocks skip falls on the next
    return Recurrence(starts[0], zone, rule=rule, starts=starts)


def _parts(text: str) -> dict[str, str]:
    if len(text) > MAX_RULE_LENGTH:
        raise _invalid(f"is longer than {MAX_RULE_LENGTH} characters")
    parts: dict[str, str] = {}
    for part in text.upper().removeprefix("RRULE:").removesuffix(";").split(";"):
        name, _, value = part.partition("=")
        if name not in _PARTS or name in parts:
            raise _invalid(f"has the unknown or repeated part {part!r}")
        pattern, wanted = _PARTS[name]
        if not re.fullmatch(pattern, value):
            raise _invalid(f"has {part!r}, but {name} takes {wanted}")
        parts[name] = value
    if "FREQ" not in parts:
        raise _invalid("needs a FREQ")
    if ("COUNT" in parts) == ("UNTIL" in parts):
        raise _invalid("needs one end: a COUNT or an UNTIL")
    for name, frequencies in _ONLY_WITH.items():
        if name in parts and parts["FREQ"] not in frequencies:
            raise _invalid(f"cannot have {name} with FREQ={parts['FREQ']}")
    if re.search("[0-9]", parts.get("BYDAY", "")) and parts["FREQ"] not in ("MONTHLY", "YEARLY"):
        raise _invalid("can number the days of BYDAY only in a month or a year")
    return parts


def _until(text: str, zone: Zone) -> int:
    """A date alone includes its whole day."""
    try:
        moment = datetime.fromisoformat(text if "T" in text else f"{text}T235959")
    except ValueError:
        raise _invalid(f"ends at {text}, which is no date") from None
    return wall_time_of(moment) if moment.tzinfo else zone.instant(wall_time_of(moment))


def _wall_times(parts: dict[str, str], origin: datetime) -> Iterator[int]:
    """dateutil looks for the next match until the year 9999, and cannot be told to give up.

    So the rule is unrolled in the last years before then that have the same calendar.
    """
    from dateutil.rrule import rrulestr

    years = range(origin.year - 1, origin.year + MAX_RULE_YEARS + 2)
    shift = next(
        shift
        for shift in range(MAXYEAR - years[-1], 0, -1)
        if all(calendar.weekday(y, 1, 1) == calendar.weekday(y + shift, 1, 1) for y in years)
    )
    twin = origin.replace(year=origin.year + shift)
    try:
        for moment in rrulestr(";".join(map("=".join, parts.items())), dtstart=twin):
            yield wall_time_of(moment) - wall_time_of(twin) + wall_time_of(origin)
    except (ValueError, IndexError):  # such as the ninth Monday of a month
        raise _invalid("asks for a day or an hour that never comes") from None


def _invalid(complaint: str) -> InvalidArgument:
    return InvalidArgument(f"the recurrence rule {complaint}")
