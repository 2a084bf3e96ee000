"""Reservations: when they are open, who may use them, and whom they keep out."""

from collections.abc import Iterable, Iterator

from rowel.model.edits import ListEdit
from rowel.model.identity import User
from rowel.model.limits import UNLIMITED
from rowel.model.record import Record, replace
from rowel.model.recurrence import Recurrence, Series, ever_meet
from rowel.model.reservation_amounts import Amounts, Portion
from rowel.model.reservation_flags import FLAG_SPELLINGS, Flag, ordered_flags, parse_flag
from rowel.model.resources import Counted

__all__ = [
    "FLAG_SPELLINGS", "AccessList", "CoreIds", "Flag", "Reservation", "ReservationChanges",
    "ReservationView", "Window", "crosses", "ordered_flags", "parse_flag",
]  # fmt: skip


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
    # If it repeats, the window that is open or comes next. If it floats, where it was put.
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

    recurrence: Recurrence | None = None
    # Windows that start before this are over for good, wherever the clock is set.
    spent: int = 0
    # Of one that repeats: whether this window has opened, and until then when the last closed.
    opened: bool = False
    closed_at: int = 0
    # TIME_FLOAT: how far ahead of the clock its start stays, and whether its end stays behind.
    lead: int | None = None
    fixed_end: bool = False
    # PURGE_COMP: how long it may have no job, and since when it has had none.
    purge_time: int = 0
    idle_since: int = 0

    # Without these it has its nodes whole.
    amounts: Amounts | None = None
    portions: tuple[Portion, ...] = ()
    licenses: str = ""
    allowed_partitions: AccessList = AccessList()
    max_start_delay: int = 0

    def occurrence(self, start: int, end: int) -> Window | None:
        """The first window that shares a second with the given stretch of time.

        One that floats is where it is when the clock shows `start`.
        """
        opens: int | None
        if self.recurrence:
            length = self.end - self.start
            opens = self.recurrence.start_from(max(start - length + 1, self.spent))
            closes = (opens or 0) + length
        elif self.lead is not None:
            opens = start + self.lead
            closes = self.end if self.fixed_end else opens + self.end - self.start
        else:
            opens, closes = self.start, self.end
        if opens is None or opens < self.spent or max(opens, start) >= min(closes, end):
            return None
        return Window(opens, closes)

    def occurrences(self, start: int, end: int) -> Iterator[Window]:
        """Each such window."""
        window = self.occurrence(start, end)
        while window:
            yield window
            opens = self.recurrence.start_from(window.start + 1) if self.recurrence else None
            length = window.end - window.start
            window = Window(opens, opens + length) if opens and opens < end else None

    def upcoming(self, now: int) -> Window | None:
        """The window that is open, or else the next. None once the reservation is over."""
        if now < self.start == self.end and not self.spent:  # shortened to nothing, but not over
            return Window(self.start, self.end)
        return self.occurrence(now, UNLIMITED)

    def is_active(self, now: int) -> bool:
        return self.occurrence(now, now + 1) is not None

    def next_edge(self, time: int) -> int:
        """When it next opens or closes after `time`."""
        if self.lead is not None:
            return self.end - self.lead if self.fixed_end else UNLIMITED
        window = self.upcoming(time)
        if window is None:
            return UNLIMITED
        return window.start if window.start > time else window.end

    def standing(self, now: int) -> "Reservation":
        """One that floats, as if it were to stay where it is now."""
        if self.lead is None:
            return self
        window = self.upcoming(now) or Window(self.end, self.end)
        return replace(self, start=window.start, end=window.end, lead=None)

    def meets(self, other: "Reservation") -> bool:
        """Whether the two are ever open together. Neither may float."""
        if not other.recurrence:
            return self.occurrence(max(self.start, other.start), other.end) is not None
        if not self.recurrence:
            return other.meets(self)
        return ever_meet(
            Series(self.recurrence, self.start, self.end - self.start),
            Series(other.recurrence, other.start, other.end - other.start),
        )

    @property
    def layer(self) -> int:
        """Where reservations overlap, MAINT lies over OVERLAP, which lies over plain."""
        return 2 if Flag.MAINT in self.flags else 1 if Flag.OVERLAP in self.flags else 0

    def lies_over(self, other: "Reservation", time: int = 0) -> bool:
        """Whether its jobs ignore the other. Two in the same upper layer share their nodes."""
        if self.layer < max(other.layer, 1):
            return False
        window = self.upcoming(time) or Window(self.start, self.end)
        return other.occurrence(window.start, window.end) is not None

    def clashes_in_time(self, other: "Reservation") -> bool:
        """Whether the two may not share a node."""
        return not (self.layer or other.layer) and self.meets(other)

    def admits(self, user: User, account: str, parents: Iterable[str] = ()) -> bool:
        """Whether the user may name the reservation. Root always may."""
        return user.uid == 0 or self.lists(user, (account, *parents))

    def lists(self, user: User, lineage: Iterable[str]) -> bool:
        """Whether its lists let in the user, under an account with those above it."""
        return (
            self.users.admits(user.uid in self.users.ids)
            and self.groups.admits(any(gid in self.groups.ids for gid in user.gids))
            and self.accounts.admits(any(name in self.accounts.names for name in lineage))
        )

    def admits_partition(self, name: str) -> bool:
        return self.allowed_partitions.admits(name in self.allowed_partitions.names)

    @property
    def confines(self) -> bool:
        """Whether its jobs must keep to what it has."""
        return Flag.FLEX not in self.flags and Flag.ANY_NODES not in self.flags

    def tolerates(self, notice: int | None) -> bool:
        """Whether an outsider that will leave at so many seconds' notice may use it."""
        return notice is not None and self.max_start_delay >= max(notice, 1)


def crosses(
    reservation: Reservation,
    own: Reservation | None,
    start: int,
    end: int,
    notice: int | None = None,
) -> bool:
    """Whether a job must keep off what the reservation has, from `start` to `end`.

    `own` is the reservation that the job is in, and `notice` the time of its `--signal=R:`. This
    is the one rule behind placement, backfill, extensions and pending reasons.
    """
    if reservation.occurrence(start, end) is None or reservation.tolerates(notice):
        return False
    return own is None or not (
        own.serial == reservation.serial or own.lies_over(reservation, start)
    )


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
    earliest: bool = False  # in place of a start
    skip: bool = False
    rule: str | None = None
    zone: str | None = None
    # Taken by a reservation that begins to repeat and is given no zone.
    caller_zone: str = ""
    cores: tuple[int, ...] = ()  # in all, or for each of the named nodes
    tres: str | None = None
    tres_per_node: str | None = None
    licenses: str | None = None
    allowed_partitions: ListEdit | None = None
    max_start_delay: int | None = None

    @property
    def named_zone(self) -> str | None:
        return (self.caller_zone or None) if self.zone is None else self.zone


class CoreIds(Record, frozen=True):
    node: str
    ids: str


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
    core_ids: tuple[CoreIds, ...] = ()
    gres: tuple[Counted, ...] = ()
    licenses: str = ""
    allowed_partitions: str = ""
    max_start_delay: int = 0
    purge_time: int = 0
    rule: str = ""
    zone: str = ""

    @property
    def tres(self) -> str:
        cpus = [f"cpu={self.cpus}"] if self.nodes else []
        return ",".join([*cpus, *(f"gres/{each.name}={each.count}" for each in self.gres)])
