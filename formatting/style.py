"""How values are written for one caller: their zone, their units, their terminal."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime, tzinfo
from functools import lru_cache

from rowel.model.limits import LAST_TIME
from rowel.model.sizes import format_size

STANDARD_TIME = "%Y-%m-%dT%H:%M:%S"
RELATIVE_TIME = "relative"

# C0 and C1 codes, C1 as raw bytes that were not UTF-8, and the marks that reorder text.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\udc80-\udc9f\u202a-\u202e\u2066-\u2069]")
_DIRECTIVE = re.compile("%[-_^#0-9]*[EO]?(.?)", re.DOTALL)
_RED, _GREEN, _YELLOW, _BLUE, _MAGENTA, _CYAN = range(31, 37)
_PALETTE = {
    _GREEN: "R RUNNING idle up ACTIVE",
    _YELLOW: "PD PENDING S SUSPENDED ST STOPPED drain drained drng draining",
    _RED: "F FAILED TO TIMEOUT NF NODE_FAIL DL DEADLINE OOM OUT_OF_MEMORY down fail failg failing",
    _BLUE: "CG COMPLETING alloc allocated mix mixed comp completing",
    _MAGENTA: "CA CANCELLED PR PREEMPTED maint",
    _CYAN: "resv reserved plnd planned",
}
_COLOURS = {word: code for code, words in _PALETTE.items() for word in words.split()}


@dataclass(frozen=True)
class Style:
    now: int = 0
    zone: tzinfo = UTC
    time_format: str = STANDARD_TIME
    convert_units: bool = True
    expand_patterns: bool = False
    max_task_text: int = 64
    terminal: bool = False
    colour: bool = False

    def time(self, instant: int, unset: str = "N/A") -> str:
        if not 0 < instant < LAST_TIME:
            return unset
        if self.time_format == STANDARD_TIME:
            return _standard_time(instant, self.zone)
        local = datetime.fromtimestamp(instant, self.zone)
        if self.time_format == RELATIVE_TIME:
            return local.strftime(self._relative_format(local))
        return _strftime(self.time_format, local)

    def date_line(self) -> str:
        return datetime.fromtimestamp(self.now, self.zone).strftime("%a %b %d %H:%M:%S %Y")

    def size(self, megabytes: int) -> str:
        return format_size(megabytes, self.convert_units)

    def safe(self, text: str) -> str:
        return printable(text) if self.terminal else text

    def _relative_format(self, local: datetime) -> str:
        today = datetime.fromtimestamp(self.now, self.zone).date()
        days = (local.date() - today).days
        near = {-1: "Ystday %H:%M", 0: "%H:%M:%S", 1: "Tomorr %H:%M"}
        if abs(days) > 365:
            return "%-d %b %Y"
        return near.get(days, "%a %H:%M" if 0 < days < 7 else "%-d %b %H:%M")


@lru_cache(4096)
def _standard_time(instant: int, zone: tzinfo) -> str:
    return datetime.fromtimestamp(instant, zone).isoformat()[:19]


def _strftime(spelling: str, local: datetime) -> str:
    """The C library's strftime, in the zone of `local` and not in this process's."""
    offset = local.utcoffset()
    assert offset is not None, "every Style has a zone"
    fields = time.struct_time((*local.timetuple(), local.tzname(), int(offset.total_seconds())))
    # Of all the directives, %s alone ignores the offset that it is given.
    seconds = str(int(local.timestamp()))
    return time.strftime(
        _DIRECTIVE.sub(lambda m: seconds if m[1] == "s" else m[0], spelling), fields
    )


def printable(text: str) -> str:
    """Users' text must not steer someone else's terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def state_colour(state: str) -> int | None:
    return _RED if state.endswith("*") else _COLOURS.get(state.rstrip("$+-"))
