"""A reservation's flags: their spellings, and which of them go together."""

from collections.abc import Collection, Iterable
from enum import StrEnum

from rowel.model.durations import MINUTE, parse_seconds
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.limits import UNLIMITED


class Flag(StrEnum):
    """In the order in which they print."""

    MAINT = "MAINT"
    FLEX = "FLEX"
    OVERLAP = "OVERLAP"
    IGNORE_JOBS = "IGNORE_JOBS"
    HOURLY = "HOURLY"
    DAILY = "DAILY"
    WEEKDAY = "WEEKDAY"
    WEEKEND = "WEEKEND"
    WEEKLY = "WEEKLY"
    SPEC_NODES = "SPEC_NODES"
    ALL_NODES = "ALL_NODES"
    ANY_NODES = "ANY_NODES"
    STATIC = "STATIC"
    PART_NODES = "PART_NODES"
    TIME_FLOAT = "TIME_FLOAT"
    REPLACE = "REPLACE"
    REPLACE_DOWN = "REPLACE_DOWN"
    PURGE_COMP = "PURGE_COMP"
    NO_HOLD_JOBS = "NO_HOLD_JOBS_AFTER_END"
    MAGNETIC = "MAGNETIC"
    USER_DELETE = "USER_DELETE"
    FORCE_START = "FORCE_START"


PERIODS = frozenset({Flag.HOURLY, Flag.DAILY, Flag.WEEKDAY, Flag.WEEKEND, Flag.WEEKLY})
REPLACING = frozenset({Flag.REPLACE, Flag.REPLACE_DOWN})
DEFAULT_PURGE_TIME = 5 * MINUTE

# Each spelling, and the fewest letters that stand for it. The first that matches wins.
FLAG_SPELLINGS = {
    "MAINTENANCE": (Flag.MAINT, 1),
    "FLEX": (Flag.FLEX, 1),
    "OVERLAP": (Flag.OVERLAP, 1),
    "IGNORE_JOBS": (Flag.IGNORE_JOBS, 1),
    "HOURLY": (Flag.HOURLY, 1),
    "DAILY": (Flag.DAILY, 1),
    "WEEKDAY": (Flag.WEEKDAY, 1),
    "WEEKEND": (Flag.WEEKEND, 1),
    "WEEKLY": (Flag.WEEKLY, 1),
    "ANY_NODES": (Flag.ANY_NODES, 1),
    "LICENSE_ONLY": (Flag.ANY_NODES, 1),
    "STATIC_ALLOC": (Flag.STATIC, 1),
    "PART_NODES": (Flag.PART_NODES, 2),
    "TIME_FLOAT": (Flag.TIME_FLOAT, 1),
    "REPLACE": (Flag.REPLACE, 1),
    "REPLACE_DOWN": (Flag.REPLACE_DOWN, 1),
    "PURGE_COMP": (Flag.PURGE_COMP, 2),
    "NO_HOLD_JOBS_AFTER_END": (Flag.NO_HOLD_JOBS, 1),
    "MAGNETIC": (Flag.MAGNETIC, 3),
    "USER_DELETE": (Flag.USER_DELETE, 1),
    "FORCE_START": (Flag.FORCE_START, 2),
}


def parse_flag(word: str) -> Flag:
    """Only PURGE_COMP may have a value."""
    name, equals, _ = word.upper().partition("=")
    for spelling, (flag, letters) in FLAG_SPELLINGS.items():
        spelt = len(name) >= letters and spelling.startswith(name)
        if spelt and (not equals or (flag is Flag.PURGE_COMP and parse_purge_time(word))):
            return flag
    raise InvalidArgument(f"unknown reservation flag {word!r}")


def parse_purge_time(word: str) -> int:
    """The time of `PURGE_COMP=TIME`, or zero if the word has none."""
    _, equals, text = word.partition("=")
    seconds = parse_seconds(text) if equals else 0
    if equals and seconds in (0, UNLIMITED):
        raise InvalidArgument(f"{word} needs a time that is neither zero nor unlimited")
    return seconds


def ordered_flags(flags: Iterable[Flag]) -> tuple[Flag, ...]:
    return tuple(sorted(set(flags), key=list(Flag).index))


def check_together(flags: Collection[Flag], *, has_rule: bool, is_new: bool) -> None:
    """The notes are the lines that Slurm prints."""
    repeats = len(PERIODS.intersection(flags)) + has_rule
    if repeats > 1:
        subject = "Reservation has" if is_new else "Cannot update reservation to have"
        raise InvalidArgument(
            "a reservation repeats by one flag, or by a rule",
            Cause.NOT_SUPPORTED,
            f"{subject} multiple reoccurring flags. Please specify only one reoccurring flag",
        )
    if repeats and Flag.TIME_FLOAT in flags:
        raise InvalidArgument(
            "a reservation that floats cannot repeat",
            Cause.NOT_SUPPORTED,
            "Reservation request has mutually exclusive flags."
            " Repeating floating reservations are not supported.",
        )
    if REPLACING.intersection(flags) and (Flag.STATIC in flags or Flag.MAINT in flags):
        raise InvalidArgument(
            "with STATIC_ALLOC or MAINT no node is replaced",
            Cause.NOT_SUPPORTED,
            "REPLACE and REPLACE_DOWN flags cannot be used with STATIC_ALLOC or MAINT flags",
        )
