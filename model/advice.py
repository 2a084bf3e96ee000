"""The controller's answers to "what would happen if"."""

from enum import StrEnum

from rowel.model.job_control import Failure
from rowel.model.record import Record
from rowel.model.reservation import ReservationView


class Estimate(Record, frozen=True):
    """When and where a job would start."""

    job_id: int
    start: int
    partition: str
    nodes: tuple[str, ...]
    cpus: int
    hint: str = ""


class Kind(StrEnum):
    MAINTENANCE = "maintenance"
    RESERVATION = "reservation"
    OUTAGE = "outage"
    RUNNING = "running"
    PLANNED = "planned"
    PENDING = "pending"
    FINISHED = "finished"


class Obstacle(Record, frozen=True):
    """A reservation, a job or an outage that stands in the way. A time that is not known is 0."""

    kind: Kind
    name: str  # a reservation's name, a job's id, or the state of nodes that are out of service
    nodes: tuple[str, ...] = ()
    start: int = 0
    end: int = 0
    user: str = ""
    note: str = ""  # a reservation's comment, a job's name, or the reason for an outage


class Obstacles(Record, frozen=True):
    obstacles: tuple[Obstacle, ...] = ()


class CommandLine(Record, frozen=True):
    words: tuple[str, ...]


class Remedy(Record, frozen=True):
    """A change that has been tried on a copy of the cluster."""

    effect: str
    commands: tuple[CommandLine, ...]
    # Who may make it, if not the one who asks: the job's owner, or ADMINISTRATOR.
    needs: str = ""
    starts_now: bool = True


ADMINISTRATOR = "an administrator"


class Explanation(Record, frozen=True):
    job: str
    name: str = ""
    user: str = ""
    state: str = ""
    reason: str = ""  # as squeue shows it
    summary: str = ""
    tasks: str = ""  # how many of an array's tasks are in each state
    expected: bool = False  # whether the next four are a forecast; 0 or empty if not known
    start: int = 0
    end: int = 0
    partition: str = ""
    nodes: tuple[str, ...] = ()
    caveat: str = ""
    obstacles: tuple[Obstacle, ...] = ()
    more_obstacles: int = 0
    remedies: tuple[Remedy, ...] = ()
    complete: bool = True  # false if the search for remedies ran out of time


class Offer(Record, frozen=True):
    """A job that would start at once. Without options, `note` says why there is none."""

    partition: str
    reservation: str = ""
    nodes: int = 0
    cpus: int = 0  # these three are totals over the nodes
    memory: int = 0
    gpus: int = 0
    time_limit: int = 0
    options: tuple[str, ...] = ()
    note: str = ""


class Offers(Record, frozen=True):
    offers: tuple[Offer, ...] = ()
    complete: bool = True  # false if the search ran out of time, and there may be more


class Effect(StrEnum):
    HELD = "held"
    DELAYED = "delayed"
    SOONER = "sooner"
    FREED = "freed"


class AffectedJob(Record, frozen=True):
    """A pending job, and its expected starts. 0 means that none is in sight."""

    job: str
    effect: Effect
    user: str = ""
    name: str = ""
    before: int = 0
    after: int = 0


class Impact(Record, frozen=True):
    """What a change to a reservation would do."""

    refusal: Failure | None = None
    # As it would be, or if it is deleted as it was. After a refusal, as it was asked for,
    # but without its flags.
    reservation: ReservationView | None = None
    added_nodes: tuple[str, ...] = ()
    removed_nodes: tuple[str, ...] = ()
    conflicts: tuple[Obstacle, ...] = ()
    running: tuple[Obstacle, ...] = ()
    more_running: int = 0
    pending: tuple[AffectedJob, ...] = ()
    more_pending: int = 0
    unplanned: int = 0  # waiting jobs with no expected start either way, which it may also delay
    reserved_cpu_hours: float = 0.0  # in its next window
    idle_cpu_hours: float = 0.0  # of work that would no longer be done before that window
