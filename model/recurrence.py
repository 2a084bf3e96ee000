"""When a repeating reservation starts. Any start is found in a few steps, however far off."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rowel.model.durations import DAY, HOUR
from rowel.model.limits import LAST_TIME
from rowel.model.record import Record
from rowel.model.reservation_flags import Flag
from rowel.model.zones import Zone

_THURSDAY = 3  # the first day of 1970, with Monday as 0
# Two endless series fall alike in every week, but for daylight saving, which this goes all round.
_CYCLE = 380 * DAY


class Recurrence(Record, frozen=True):
    """By a rule, on some days of the week, or with neither every hour."""

    first: int
    zone: Zone = Zone()
    weekdays: tuple[int, ...] = ()
    clock: int = 0  # seconds after midnight
    rule: str = ""
    # Every start that the rule gave when it was booked.
    starts: tuple[int, ...] = ()

    @classmethod
    def by_period(cls, period: Flag, first: int, zone: Zone) -> "Recurrence":
        day, clock = divmod(zone.wall_time(first), DAY)
        weekdays = {
            Flag.HOURLY: (),
            Flag.DAILY: range(7),
            Flag.WEEKDAY: range(5),
            Flag.WEEKEND: (5, 6),
            Flag.WEEKLY: ((day + _THURSDAY) % 7,),
        }[period]
        return cls(first, zone, tuple(weekdays), clock)

    def start_from(self, time: int) -> int | None:
        """The first start that is not before `time`."""
        if time <= self.first:
            return self.first
        if self.starts:
            index = bisect_left(self.starts, time)
            return self.starts[index] if index < len(self.starts) else None
        start = self._periodic_start_from(min(time, LAST_TIME))
        return start if start < LAST_TIME else None

    def _periodic_start_from(self, time: int) -> int:
        if not self.weekdays:
            return time + (self.first - time) % HOUR
        day = (time - self.clock) // DAY  # no zone is a whole day from UTC
        while True:
            if (day + _THURSDAY) % 7 in self.weekdays:
                start = self.zone.instant(day * DAY + self.clock)
                if start >= time:
                    return start
            day += 1


class Series(NamedTuple):
    """The windows of a recurrence, from one of its starts on."""

    recurrence: Recurrence
    start: int
    length: int


def ever_meet(one: Series, other: Series) -> bool:
    """The starts of the one that has fewer are each looked up in the other."""
    if _frequency(other.recurrence) < _frequency(one.recurrence):
        one, other = other, one
    since = max(one.start, other.start - one.length + 1)
    start_from, floor, reach = other.recurrence.start_from, other.start, other.length - 1
    for start in _starts_to_try(one.recurrence, since):
        theirs = start_from(max(start - reach, floor))
        if theirs is None or theirs < start + one.length:
            return theirs is not None
    return False


def _frequency(recurrence: Recurrence) -> int:
    """For sorting: a rule, which ends, then by starts in a week."""
    return 0 if recurrence.starts else len(recurrence.weekdays) or 7 * 24


@lru_cache(16)
def _starts_to_try(recurrence: Recurrence, since: int) -> Sequence[int]:
    if recurrence.starts:
        return recurrence.starts[bisect_left(recurrence.starts, since) :]
    starts, horizon = [], since + (_CYCLE if recurrence.weekdays else DAY)
    while since < horizon and (start := recurrence.start_from(since)) is not None:
        starts.append(start)
        since = start + 1
    return starts
