"""Lengths of time, held in seconds."""

import re
from functools import lru_cache

from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_DURATION, UNLIMITED
from rowel.model.values import is_unlimited

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR
YEAR = 365 * DAY

_DURATION = re.compile(r"(?:([0-9]{1,12})-)?([0-9]{1,12}(?::[0-9]{1,12}){0,2})")


def parse_duration(text: str) -> int:
    """Rounded up to whole minutes."""
    seconds = parse_seconds(text)
    return seconds if seconds == UNLIMITED else whole_minutes(seconds)


def parse_seconds(text: str) -> int:
    """`M`, `M:S`, `H:M:S`, `D-H`, `D-H:M` or `D-H:M:S`."""
    if is_unlimited(text):
        return UNLIMITED
    match = _DURATION.fullmatch(text)
    if not match:
        raise InvalidArgument(f"{text!r} is not a duration such as 90, 1:30:00 or 2-12")
    parts = [int(part) for part in match[2].split(":")]
    units = (HOUR, MINUTE, 1) if match[1] or len(parts) == 3 else (MINUTE, 1)
    seconds = int(match[1] or 0) * DAY + sum(
        n * unit for n, unit in zip(parts, units, strict=False)
    )
    if seconds > MAX_DURATION:
        raise InvalidArgument(f"{text!r} is longer than 100 years")
    return seconds


def parse_time_limit(text: str) -> int:
    """A job's limit, for which zero means none."""
    return parse_duration(text) or UNLIMITED


def whole_minutes(seconds: int) -> int:
    return -(-seconds // MINUTE) * MINUTE


def planned_length(limit: int) -> int:
    """How long a thing is taken to last. As in Slurm, one without a limit lasts a year."""
    return YEAR if limit == UNLIMITED else limit


@lru_cache(1024)  # a listing has the same few many times
def short_duration(seconds: int) -> str:
    """`[D-][H:]M:SS`, as squeue and sinfo print it."""
    if 0 <= seconds < HOUR:
        return f"{seconds // MINUTE}:{seconds % MINUTE:02}"
    return long_duration(seconds).removeprefix("0")


@lru_cache(1024)
def long_duration(seconds: int) -> str:
    """`[D-]HH:MM:SS`, as scontrol prints it."""
    if seconds == UNLIMITED:
        return "UNLIMITED"
    if seconds < 0:
        return "INVALID"
    clock = f"{seconds % DAY // HOUR:02}:{seconds % HOUR // MINUTE:02}:{seconds % MINUTE:02}"
    return f"{seconds // DAY}-{clock}" if seconds >= DAY else clock
