"""Time zones as values, so that every controller reads a reservation's clock alike."""

import io
import re
import struct
from contextlib import suppress
from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from zoneinfo import ZoneInfo

from rowel.model.durations import DAY
from rowel.model.record import Record

# zoneinfo has no one error for a name or a file that it cannot use.
UNUSABLE = (OSError, ValueError, LookupError, TypeError, AssertionError, struct.error)

# A zone file with no transitions. Its last line is a POSIX rule, which zoneinfo then applies.
_EMPTY_ZONE = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 1, 1) + bytes(7)
_DEFAULT_DAYLIGHT_RULE = ",M3.2.0,M11.1.0"
_NAME = "(?:[A-Za-z]{3,}|<[A-Za-z0-9+-]{3,}>)"
# datetime allows no offset of a whole day, and daylight saving adds an hour.
_OFFSET = "[+-]?(?:2[0-2]|[01]?[0-9])(?::[0-5][0-9]){0,2}"
_RULE = re.compile(f"(?P<standard>{_NAME}{_OFFSET})(?:{_NAME}(?:{_OFFSET})?(?:,.*)?)?")
_FIRST_MIDNIGHT = datetime(1970, 1, 1)


class Zone(Record, frozen=True):
    """A zone with the bytes of its file. A wall time is seconds since 1970 on its clocks."""

    name: str = "UTC"
    data: bytes = b""

    @property
    def info(self) -> tzinfo:
        return decoded(self.data) if self.data else UTC

    def wall_time(self, instant: int) -> int:
        return wall_time_of(datetime.fromtimestamp(instant, self.info))

    def instant(self, wall_time: int) -> int:
        """A time that the clocks skip moves forward, and one that they repeat means the first."""
        offset = _steady_offset(self.data, wall_time // DAY) if self.data else 0
        return wall_time - (_offset(self.data, wall_time) if offset is None else offset)


def wall_time_of(moment: datetime) -> int:
    return (moment.replace(tzinfo=None) - _FIRST_MIDNIGHT) // timedelta(seconds=1)


def as_datetime(wall_time: int) -> datetime:
    return _FIRST_MIDNIGHT + timedelta(seconds=wall_time)


@lru_cache
def decoded(data: bytes) -> tzinfo:
    return ZoneInfo.from_file(_WholeReads(data))


def zone_of_rule(text: str) -> Zone | None:
    """From a POSIX rule such as `CET-1CEST,M3.5.0,M10.5.0/3`, read as the C library reads it."""
    if match := _RULE.fullmatch(text):
        for rule in (text, text + _DEFAULT_DAYLIGHT_RULE, match["standard"]):
            with suppress(*UNUSABLE):
                data = 2 * _EMPTY_ZONE + f"\n{rule}\n".encode()
                decoded(data)
                return Zone(rule, data)
    return None


def _offset(data: bytes, wall_time: int) -> int:
    offset = decoded(data).utcoffset(as_datetime(wall_time))
    return int(offset.total_seconds()) if offset else 0


@lru_cache(1 << 14)
def _steady_offset(data: bytes, day: int) -> int | None:
    """None on a day on which the clocks change."""
    first, last = _offset(data, day * DAY), _offset(data, (day + 1) * DAY - 1)
    return first if first == last else None


class _WholeReads(io.BytesIO):
    """In a file that is cut short, zoneinfo would look for the last newline for ever."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if len(data) < (size or 0):
            raise ValueError("the zone file is cut short")
        return data
