"""When a repeating reservation starts. Any start is found in a few steps, however far off."""

from bisect import bisect_left

from rowel.model.durations import DAY, HOUR
from rowel.model.limits import LAST_TIME
from rowel.model.record import Record
from rowel.model.reservation_flags import Flag
from rowel.model.zones import Zone

_THURSDAY = 3  # the first day of 1970, with Monday as 0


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
        if time >= LAST_TIME:
            return None
        if not self.weekdays:
            return time + (self.first - time) % HOUR
        day = (time - self.clock) // DAY  # no zone is a whole day from UTC
        while True:
            if (day + _THURSDAY) % 7 in self.weekdays:
                start = self.zone.instant(day * DAY + self.clock)
                if start >= time:
                    return start
            day += 1
