"""A job, and its attempts to run."""

from collections.abc import Iterable
from enum import StrEnum

from rowel.model.arrays import TaskSet
from rowel.model.dependencies import Dependency
from rowel.model.durations import planned_length
from rowel.model.errors import InvalidArgument
from rowel.model.identity import User
from rowel.model.job_spec import JobSpec
from rowel.model.limits import UNLIMITED
from rowel.model.reasons import Reason
from rowel.model.record import Record
from rowel.model.resources import Counted, summed
from rowel.model.signals import signal_description
from rowel.model.step import ExitStatus, Signal, Step, StepShare

MAX_PRIORITY = (1 << 32) - 2
MAX_NICE = (1 << 31) - 3
_FIRST_PRIORITY = 0xFFFF0000


class JobState(StrEnum):
    """In the order in which squeue sorts them."""

    PENDING = "PENDING"
    RUNNING = "RUNNING"
    SUSPENDED = "SUSPENDED"
    COMPLETED = "COMPLETED"
    CANCELLED = "CANCELLED"
    FAILED = "FAILED"
    TIMEOUT = "TIMEOUT"
    NODE_FAIL = "NODE_FAIL"
    PREEMPTED = "PREEMPTED"
    DEADLINE = "DEADLINE"
    OUT_OF_MEMORY = "OUT_OF_MEMORY"


# Every state that Slurm can list, with its short name, in the order of sorting.
STATE_CODES = {
    "PENDING": "PD",
    "RUNNING": "R",
    "SUSPENDED": "S",
    "COMPLETED": "CD",
    "CANCELLED": "CA",
    "FAILED": "F",
    "TIMEOUT": "TO",
    "NODE_FAIL": "NF",
    "PREEMPTED": "PR",
    "BOOT_FAIL": "BF",
    "DEADLINE": "DL",
    "OUT_OF_MEMORY": "OOM",
    "COMPLETING": "CG",
    "CONFIGURING": "CF",
    "RESIZING": "RS",
    "RESV_DEL_HOLD": "RD",
    "REQUEUED": "RQ",
    "REQUEUE_FED": "RF",
    "REQUEUE_HOLD": "RH",
    "REVOKED": "RV",
    "SIGNALING": "SI",
    "SPECIAL_EXIT": "SE",
    "STAGE_OUT": "SO",
    "STOPPED": "ST",
}
UNFINISHED_STATES = ("PENDING", "RUNNING", "SUSPENDED", "COMPLETING")


def state_named(word: str) -> str:
    """From its long or its short name, in any letter case."""
    for name, code in STATE_CODES.items():
        if word.upper() in (name, code):
            return name
    raise InvalidArgument(f"Invalid job state specified: {word}")


class Ending(StrEnum):
    """Why a run's processes must go. The job's output is told."""

    FINISHED = "FINISHED"
    CANCELLED = "CANCELLED"
    TIME_LIMIT = "TIME_LIMIT"
    PREEMPTION = "PREEMPTION"
    REQUEUE = "REQUEUE"
    NODE_FAILURE = "NODE_FAILURE"


class Share(Record, frozen=True):
    """What a job has on one node."""

    node: str
    tasks: int
    cpus: int
    memory: int
    gres: tuple[Counted, ...] = ()
    cpu_ids: TaskSet = TaskSet()


def gres_of(shares: Iterable[Share | StepShare]) -> tuple[Counted, ...]:
    return summed(item for share in shares for item in share.gres)


class Run(Record, frozen=True):
    """One attempt to run a job."""

    serial: int
    partition: str
    shares: tuple[Share, ...]
    start: int
    time_limit: int
    backfilled: bool = False

    suspended_at: int = 0  # when it was last suspended or resumed
    suspended_seconds: int = 0
    # Set on a suspended job that runs again as soon as its CPUs are free.
    resume_wanted: bool = False
    stopped: bool = False
    preempted_at: int = 0
    preempted_by: int = 0
    grace_end: int = 0
    warned: bool = False

    steps: tuple[Step, ...] = ()
    step_count: int = 0
    signals: tuple[Signal, ...] = ()

    ending: Ending | None = None
    # The nodes that still hold processes of a run that has ended.
    completing: tuple[str, ...] = ()
    cleared_at: int = 0  # when the last of them let go
    prepared: tuple[str, ...] = ()  # the nodes of an allocation on which Prolog has succeeded

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(share.node for share in self.shares)

    @property
    def limit_end(self) -> int:
        """When the time limit is reached, if the job is not suspended again."""
        if self.time_limit == UNLIMITED:
            return UNLIMITED
        return self.start + self.suspended_seconds + self.time_limit


class ArrayPart(Record, frozen=True):
    """A job's place in an array: one task, or all the tasks that still share a record."""

    id: int
    tasks: TaskSet
    single: bool = False
    throttle: int = 0

    @property
    def task(self) -> int | None:
        return self.tasks.first if self.single else None

    @property
    def key(self) -> tuple[int, int | None]:
        """Only the records that tasks share can have the same."""
        return self.id, self.task


# Python 3.11 is slow to find an enum's member, and these are asked of every job in a listing.
_PENDING, _RUNNING, _SUSPENDED = JobState.PENDING, JobState.RUNNING, JobState.SUSPENDED


class Job(Record, frozen=True):
    id: int
    user: User
    spec: JobSpec
    submit_time: int
    state: JobState = JobState.PENDING
    hold: Reason | None = None
    dependency: Dependency | None = None
    # When the job last came free of holds and dependencies.
    released_at: int = 0
    array: ArrayPart | None = None
    # Tells the job's reservation from a later one of the same name. Zero once it has gone
    # with NO_HOLD_JOBS.
    reservation_serial: int = 0

    script: str = ""
    payload: str = ""

    run: Run | None = None  # the present or the last one
    restarts: int = 0
    system_requeues: int = 0
    special_exit: bool = False

    end_time: int = 0
    end_reason: Reason = Reason.NONE
    # What no output file can tell: why a step could not start, or that a run strayed.
    system_comment: str = ""
    exit: ExitStatus = ExitStatus()
    worst_step_exit: ExitStatus = ExitStatus()
    # Once the scheduler has chosen its reservation, what the job had named: several, or none.
    asked_reservation: str | None = None

    @property
    def size(self) -> int:
        """How many jobs the record stands for."""
        return len(self.array.tasks) if self.array else 1

    @property
    def pending(self) -> bool:
        return self.state is _PENDING

    @property
    def active(self) -> bool:
        return self.state is _RUNNING or self.state is _SUSPENDED

    @property
    def finished(self) -> bool:
        return not self.pending and not self.active

    @property
    def ended(self) -> bool:
        """Finished, with no process left on any node."""
        return self.finished and not self.completing

    @property
    def place(self) -> tuple[int, int]:
        """In the order of submission, with an array's tasks together."""
        return (self.array.id, self.array.tasks.first) if self.array else (self.id, 0)

    @property
    def awaits_prolog(self) -> bool:
        """A script, like any step, is held back by its node. salloc's command runs on none."""
        unready = self.active and len(self.started.prepared) < len(self.started.shares)
        return unready and not self.spec.batch

    @property
    def completing(self) -> bool:
        return self.run is not None and bool(self.run.completing)

    @property
    def started(self) -> Run:
        """The run of a job that is known to have one."""
        assert self.run is not None
        return self.run

    @property
    def present_run(self) -> Run | None:
        """Its run, unless the job has been requeued since."""
        return self.run if self.run and self.run.serial > self.restarts else None

    @property
    def shown_run(self) -> Run | None:
        """A job that is back in the queue shows nothing of its last run."""
        run = self.run
        return run if run is None or run.completing else self.present_run

    @property
    def shown_nodes(self) -> tuple[str, ...]:
        run = self.shown_run
        return () if run is None else run.completing or run.nodes

    @property
    def partitions(self) -> tuple[str, ...]:
        """Those that the job asks for, until it starts in one of them."""
        run = self.run and self.shown_run
        return (run.partition,) if run and not self.pending else self.spec.partitions

    def share_on(self, node: str) -> Share:
        return next(share for share in self.started.shares if share.node == node)

    @property
    def held_shares(self) -> tuple[Share, ...]:
        """The shares that other jobs cannot have."""
        run = self.run
        if run is None:
            return ()
        if self.active:
            return run.shares
        return tuple(s for s in run.shares if s.node in run.completing) if run.completing else ()

    @property
    def listed_state(self) -> str:
        if self.completing:
            return "COMPLETING"
        if self.special_exit:
            return "SPECIAL_EXIT"
        return "STOPPED" if self.state is _RUNNING and self.started.stopped else self.state

    @property
    def end_reason_text(self) -> str:
        if self.end_reason is not Reason.RAISED_SIGNAL:
            return self.end_reason.text()
        return self.end_reason.text(f"{self.exit.signal}({signal_description(self.exit.signal)})")

    def is_in_state(self, name: str) -> bool:
        """Whether a state filter selects the job."""
        if name == "RESV_DEL_HOLD":
            return self.pending and self.hold is Reason.RESERVATION_DELETED
        return name in (self.state, self.listed_state)

    @property
    def priority(self) -> int:
        """First come, first served, less the nice value. A held job has none."""
        return 0 if self.hold else self.unheld_priority

    @property
    def unheld_priority(self) -> int:
        if self.spec.priority:
            return self.spec.priority
        place = self.array.id if self.array else self.id
        return max(1, min(_FIRST_PRIORITY - place - self.spec.nice, MAX_PRIORITY))

    def time_used(self, now: int) -> int:
        run = self.shown_run
        if run is None:
            return 0
        if self.state is _SUSPENDED:
            now = run.suspended_at
        return max(0, (self.end_time or now) - run.start - run.suspended_seconds)

    def expected_end(self, now: int) -> int:
        """Until when the job's shares are taken: always some time after now."""
        run = self.started
        if not self.active:
            return now + 1
        left = planned_length(run.time_limit)
        if run.time_limit != UNLIMITED:
            left -= self.time_used(now)
        return max(min(now + left, run.grace_end or UNLIMITED), now + 1)
