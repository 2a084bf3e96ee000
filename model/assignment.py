"""What the controller and an agent tell each other.

The controller sends all that should be on a node, not commands. An agent that has just restarted
therefore needs no history: it compares the list with what it finds, and makes them agree.
"""

from enum import StrEnum

from rowel.model.containment import Containment, MemoryLimit
from rowel.model.identity import User
from rowel.model.job import Ending
from rowel.model.record import Record
from rowel.model.step import ExitStatus, Signal, Usage


class AssignedStep(Record, frozen=True):
    id: str
    cancelled: bool = False
    deadline: int = 0
    memory: MemoryLimit | None = None  # where it has a limit of its own


class Assignment(Record, frozen=True):
    """One run of one job, on one node."""

    job_id: int
    run: int
    start: int
    steps: tuple[AssignedStep, ...] = ()
    signals: tuple[Signal, ...] = ()
    suspended: bool = False
    ending: Ending | None = None
    # For Prolog and Epilog.
    variables: tuple[str, ...] = ()
    # Given where they are enforced. The CPUs are hardware threads, counted over the whole host.
    cpus: tuple[int, ...] = ()
    memory: MemoryLimit | None = None


class NodeOrders(Record, frozen=True):
    assignments: tuple[Assignment, ...] = ()
    heartbeat_interval: float = 0.0
    kill_wait: int = 0
    prolog: str = ""
    epilog: str = ""
    prolog_timeout: int = 0
    health_check_program: str = ""
    health_check_interval: int = 0
    containment: Containment = Containment()


class Task(Record, frozen=True):
    """A stream with no file goes to srun, or for standard error wherever the output goes."""

    rank: int = 0
    variables: tuple[str, ...] = ()
    stdin: str = ""
    stdout: str = ""
    stderr: str = ""


class Launch(Record, frozen=True):
    """All that an agent needs to start a step on its node."""

    user: User
    tasks: tuple[Task, ...] = ()
    script: bytes = b""
    arguments: tuple[bytes, ...] = ()
    environment: tuple[bytes, ...] = ()
    login_environment: bool = False
    umask: int = 0
    work_dir: str = ""
    append: bool = False
    pty: bool = False
    relay_address: str = ""
    relay_host: str = ""  # if srun is on another


class Event(StrEnum):
    STEP_ENDED = "STEP_ENDED"
    STEP_TIMED_OUT = "STEP_TIMED_OUT"
    STEP_LOST = "STEP_LOST"  # its shepherd died, or the node rebooted
    LAUNCH_FAILED = "LAUNCH_FAILED"  # the user's own mistake, such as an unwritable output file
    PROLOG_ENDED = "PROLOG_ENDED"  # told only of a run that has no step yet
    PROLOG_FAILED = "PROLOG_FAILED"
    EPILOG_FAILED = "EPILOG_FAILED"
    RELEASED = "RELEASED"
    STRAYED = "STRAYED"  # a run that the controller had given up was found on the node


class Report(Record, frozen=True):
    job_id: int
    run: int
    event: Event
    step: str = ""
    exit: ExitStatus = ExitStatus()
    failure: str = ""  # why the step could not start
    time: int = 0  # when it ended, which may be long before the controller hears of it
    usage: Usage = Usage()
