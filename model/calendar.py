"""What holds nodes when: the occurrences of reservations, and the spans of a timeline."""

from enum import StrEnum, auto

from rowel.model.record import Record
from rowel.model.reservation import ReservationView, Window

MAX_OCCURRENCES = 20_000


class Series(Record, frozen=True):
    reservation: ReservationView
    serial: int
    occurrences: tuple[Window, ...]

    @property
    def is_maintenance(self) -> bool:
        return "MAINT" in self.reservation.flags


class Kind(StrEnum):
    RUNNING = auto()
    PLANNED = auto()
    RESERVATION = auto()
    MAINTENANCE = auto()
    UNAVAILABLE = auto()


class Span(Record, frozen=True):
    """Something that has some nodes for a time."""

    kind: Kind
    name: str
    start: int
    end: int
    nodes: tuple[str, ...]
    job: str = ""
    cpus: int = 0  # a job's, on all of its nodes
