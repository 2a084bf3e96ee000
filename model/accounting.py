"""What accounting keeps of jobs and of changes, and how it is asked for."""

from enum import StrEnum

from rowel.model.job_ids import JobId
from rowel.model.limits import UNLIMITED
from rowel.model.record import Record
from rowel.model.step import BATCH_STEP

# Steps are numbered so that they sort as sacct lists them.
WHOLE_JOB = -2
BATCH = -1
NOBODY = -1
NO_TASK = -1
NO_EXIT = -1  # a step whose node never told


def step_number(step_id: str) -> int:
    return BATCH if step_id == BATCH_STEP else int(step_id) if step_id else WHOLE_JOB


class JobRow(Record, frozen=True):
    """One run of a job, or one step of that run. A step leaves most of the fields empty."""

    entry: int  # the number of the last entry that wrote it
    job_id: int
    run: int
    step: int
    array_id: int = 0
    array_task: int = NO_TASK
    array_tasks: str = ""  # of a record that several tasks share
    array_throttle: int = 0
    account: str = ""
    association_id: int = 0
    name: str = ""

    state: str = ""
    exit_code: int = 0
    exit_signal: int = 0
    cancelled_by: int = NOBODY
    submit_time: int = 0
    eligible_time: int = 0
    start_time: int = 0
    end_time: int = UNLIMITED
    suspended_seconds: int = 0
    suspended_since: int = 0
    suspended_before: int = 0  # for how long a step's job had been, when the step began

    nodes: str = ""
    node_count: int = 0
    cpus: int = 0
    memory: int = 0
    gres: str = ""

    tasks: int = 0
    layout: str = ""
    user_milliseconds: int = 0
    system_milliseconds: int = 0
    peak_kilobytes: int = 0
    peak_node: str = ""

    # The binary digits in the seconds from eligible to end, by which jobs are found in time.
    span: int = 0
    uid: int = NOBODY
    user_name: str = ""
    gid: int = NOBODY
    group_name: str = ""
    partitions: str = ""
    qos: str = ""
    wckey: str = ""
    reservation: str = ""
    reservation_id: int = 0
    priority: int = 0
    time_limit: int = 0
    requested_node_count: int = 0
    requested_cpus: int = 0
    requested_memory: int = 0
    requested_gres: str = ""
    features: str = ""
    licenses: str = ""
    reason: str = ""
    backfilled: int = 0
    failed_node: str = ""
    step_exit_code: int = 0
    step_exit_signal: int = 0
    comment: str = ""
    admin_comment: str = ""
    system_comment: str = ""
    work_dir: str = ""
    stdin: str = ""
    stdout: str = ""
    stderr: str = ""
    submit_line: str = ""


class Bounds(Record, frozen=True):
    least: int
    most: int


class JobSearch(Record, frozen=True):
    """A job must pass every filter that is set, by matching any one of its values."""

    ids: tuple[JobId, ...] = ()
    # None stands for the controller's present.
    start: int | None = None
    end: int | None = None
    states: tuple[str, ...] = ()
    uids: tuple[int, ...] = ()
    gids: tuple[int, ...] = ()
    names: tuple[str, ...] = ()
    accounts: tuple[str, ...] = ()
    association_ids: tuple[int, ...] = ()
    partitions: tuple[str, ...] = ()
    qos: tuple[str, ...] = ()
    wckeys: tuple[str, ...] = ()
    reasons: tuple[str, ...] = ()
    nodes: tuple[str, ...] = ()
    features: tuple[str, ...] = ()  # all of them
    node_count: Bounds | None = None
    cpus: Bounds | None = None
    time_limit: Bounds | None = None

    with_steps: bool = False
    every_run: bool = False


class Subject(StrEnum):
    """What has a history."""

    RESERVATION = "reservation"
    NODE = "node"
    JOB = "job"


class Difference(Record, frozen=True):
    field: str
    old: str
    new: str
    is_time: bool = False  # if so, the values are seconds since 1970


class Event(Record, frozen=True):
    """What one operation did to one reservation, node or job."""

    subject: Subject
    name: str
    time: int
    action: str
    uid: int | None = None  # None for the controller's own operations
    differences: tuple[Difference, ...] = ()


class ReservationUse(Record, frozen=True):
    """So far. A name that has been given again has one of these for each reservation."""

    created: int
    reserved_cpu_seconds: int
    used_cpu_seconds: int
    jobs: int
