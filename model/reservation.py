"""Reservations: who may use them, and whom they keep out."""

from collections.abc import Iterable, Iterator
from enum import StrEnum

from rowel.model.edits import ListEdit
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.identity import User
from rowel.model.record import Record


class Flag(StrEnum):
    """In the order in which they print."""

    MAINT = "MAINT"
    OVERLAP = "OVERLAP"
    IGNORE_JOBS = "IGNORE_JOBS"
    SPEC_NODES = "SPEC_NODES"
    ALL_NODES = "ALL_NODES"
    PART_NODES = "PART_NODES"
    NO_HOLD_JOBS = "NO_HOLD_JOBS_AFTER_END"


# Each spelling, and the fewest letters that stand for it.
FLAG_SPELLINGS = {
    "MAINTENANCE": (Flag.MAINT, 1),
    "OVERLAP": (Flag.OVERLAP, 1),
    "IGNORE_JOBS": (Flag.IGNORE_JOBS, 1),
    "PART_NODES": (Flag.PART_NODES, 2),
    "NO_HOLD_JOBS_AFTER_END": (Flag.NO_HOLD_JOBS, 1),
}
_UNSUPPORTED_FLAGS = {
    *("ANY_NODES", "DAILY", "FLEX", "FORCE_START", "HOURLY", "LICENSE_ONLY", "MAGNETIC"),
    *("PURGE_COMP", "REPLACE", "REPLACE_DOWN", "STATIC_ALLOC", "TIME_FLOAT", "USER_DELETE"),
    *("WEEKDAY", "WEEKEND", "WEEKLY"),
}


def parse_flag(word: str) -> Flag:
    for spelling, (flag, letters) in FLAG_SPELLINGS.items():
        if len(word) >= letters and spelling.startswith(word.upper()):
            return flag
    if word.upper().partition("=")[0] in _UNSUPPORTED_FLAGS:
        raise InvalidArgument(f"the flag {word} is not supported", Cause.NOT_SUPPORTED)
    raise InvalidArgument(f"unknown reservation flag {word!r}")


def ordered_flags(flags: Iterable[Flag]) -> tuple[Flag, ...]:
    return tuple(sorted(set(flags), key=list(Flag).index))


class AccessList(Record, frozen=True):
    """Those who are let in, or with `deny` those who are kept out. An empty list has no say."""

    names: tuple[str, ...] = ()
    ids: tuple[int, ...] = ()  # of users or groups, as resolved when each was added
    deny: bool = False

    def admits(self, listed: bool) -> bool:
        return not self.names or listed != self.deny

    def __str__(self) -> str:
        return ",".join(f"-{name}" if self.deny else name for name in self.names)


class Window(Record, frozen=True):
    """A half-open stretch of time."""

    start: int
    end: int


class Reservation(Record, frozen=True):
    name: str
    serial: int
    start: int
    end: int
    nodes: tuple[str, ...] = ()
    flags: tuple[Flag, ...] = ()
    users: AccessList = AccessList()
    groups: AccessList = AccessList()
    accounts: AccessList = AccessList()
    partition: str = ""
    features: str = ""
    comment: str = ""

    def occurrences(self, start: int, end: int) -> Iterator[Window]:
        """Each window that shares a second with the given stretch of time."""
        if max(self.start, start) < min(self.end, end):
            yield Window(self.start, self.end)

    def occurrence(self, start: int, end: int) -> Window | None:
        return next(self.occurrences(start, end), None)

    def is_active(self, now: int) -> bool:
        return self.occurrence(now, now + 1) is not None

    @property
    def layer(self) -> int:
        """Where reservations overlap, MAINT lies over OVERLAP, which lies over plain."""
        return 2 if Flag.MAINT in self.flags else 1 if Flag.OVERLAP in self.flags else 0

    def lies_over(self, other: "Reservation") -> bool:
        """Whether its jobs ignore the other. Two in the same upper layer share their nodes."""
        return self.layer >= max(other.layer, 1) and bool(self.occurrence(other.start, other.end))

    def admits(self, user: User, account: str) -> bool:
        """Whether the user may name the reservation. Root always may."""
        in_group = any(gid in self.groups.ids for gid in user.gids)
        return user.uid == 0 or (
            self.users.admits(user.uid in self.users.ids)
            and self.groups.admits(in_group)
            and self.accounts.admits(account in self.accounts.names)
        )

    def clashes_in_time(self, other: "Reservation") -> bool:
        """Whether the two may not share a node."""
        return not (self.layer or other.layer) and bool(self.occurrence(other.start, other.end))


def crosses(reservation: Reservation, own: Reservation | None, start: int, end: int) -> bool:
    """Whether a job may not be on the reservation's nodes from `start` to `end`.

    `own` is the reservation that the job names. This is the one rule behind placement,
    backfill, extensions and pending reasons.
    """
    if own is not None and (own.serial == reservation.serial or own.lies_over(reservation)):
        return False
    return reservation.occurrence(start, end) is not None


class ReservationChanges(Record, frozen=True):
    """A new reservation, or the changes to one. What is None stays as it is."""

    start: int | None = None
    end: int | None = None
    duration: int | None = None
    duration_change: int = 0
    nodes: ListEdit | None = None
    node_count: int | None = None
    partition: str | None = None
    features: str | None = None
    flags: ListEdit | None = None
    users: ListEdit | None = None
    groups: ListEdit | None = None
    accounts: ListEdit | None = None
    comment: str | None = None


class ReservationView(Record, frozen=True):
    """A reservation as users see it."""

    name: str
    start: int
    end: int
    state: str = "INACTIVE"
    nodes: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    users: str = ""
    groups: str = ""
    accounts: str = ""
    partition: str = ""
    features: str = ""
    comment: str = ""
    cores: int = 0
    cpus: int = 0
