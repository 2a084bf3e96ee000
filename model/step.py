"""Steps: the batch script, and each srun inside an allocation."""

from enum import StrEnum

from rowel.model.frames import OUT_OF_MEMORY_SIGNAL
from rowel.model.gpus import GpuRequest
from rowel.model.record import Record
from rowel.model.resources import Counted

BATCH_STEP = "batch"


class ExitStatus(Record, frozen=True):
    code: int = 0
    signal: int = 0

    @classmethod
    def of_process(cls, return_code: int) -> "ExitStatus":
        """From Python's number for it, which is negative for a signal."""
        return cls(max(return_code, 0), max(-return_code, 0))

    @property
    def shell_code(self) -> int:
        if self == OUT_OF_MEMORY:
            return 1
        return 128 + self.signal if self.signal else self.code

    def of_job(self, state: str) -> int:
        """The exit status of a command that has waited for a job that ended thus."""
        return self.code or int(bool(self.signal) or state != "COMPLETED")

    def worse(self, other: "ExitStatus") -> "ExitStatus":
        if OUT_OF_MEMORY in (self, other):
            return OUT_OF_MEMORY
        return other if other.shell_code > self.shell_code else self

    def __str__(self) -> str:
        return f"{self.code}:{self.signal}"


OUT_OF_MEMORY = ExitStatus(signal=OUT_OF_MEMORY_SIGNAL)


class Usage(Record, frozen=True):
    """What a step's processes have used."""

    user_milliseconds: int = 0
    system_milliseconds: int = 0
    peak_kilobytes: int = 0  # of resident memory, on one node

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.user_milliseconds + other.user_milliseconds,
            self.system_milliseconds + other.system_milliseconds,
            max(self.peak_kilobytes, other.peak_kilobytes),
        )


class Reach(StrEnum):
    """Which of a job's processes a signal is for."""

    STEPS = "STEPS"
    BATCH_SHELL = "BATCH_SHELL"
    ALL = "ALL"


class Signal(Record, frozen=True):
    """A signal on its way. The serial number lets it be delivered exactly once."""

    serial: int
    number: int
    steps: tuple[str, ...]
    shell_only: bool = False


class StepSpec(Record, frozen=True):
    """What srun asks for. Whatever is not given is the job's."""

    name: str = ""
    min_nodes: int = 0
    max_nodes: int = 0
    tasks: int = 0
    cpus_per_task: int = 0
    tasks_per_node: int = 0
    memory_per_node: int = 0
    required_nodes: str = ""
    excluded_nodes: str = ""
    exact: bool = False
    overlap: bool = False
    overcommit: bool = False
    cyclic: bool = False
    time_limit: int = 0

    work_dir: str = ""
    # File patterns. A stream without one is relayed to srun.
    stdin: str = ""
    stdout: str = ""
    stderr: str = ""
    append: bool | None = None
    pty: bool = False
    relay_address: str = ""
    relay_host: str = ""  # srun's, as name(address), in a cluster of several hosts
    gres: str = ""
    gpus: GpuRequest = GpuRequest()
    preserve_environment: bool = False
    memory_per_cpu: int = 0

    def memory_with(self, cpus: int) -> int:
        """On a node where the step has so many CPUs. Zero leaves it to the job."""
        return self.memory_per_node or self.memory_per_cpu * cpus


class StepShare(Record, frozen=True):
    node: str
    ranks: tuple[int, ...]
    cpus: int
    gres: tuple[Counted, ...] = ()


class Step(Record, frozen=True):
    id: str
    spec: StepSpec
    shares: tuple[StepShare, ...]
    start: int
    payload: str
    cancelled: bool = False
    finished_nodes: tuple[str, ...] = ()
    exit: ExitStatus = ExitStatus()
    # These cover the nodes that have finished.
    end: int = 0
    usage: Usage = Usage()
    peak_node: str = ""
    out_of_memory: bool = False

    @property
    def nodes(self) -> tuple[str, ...]:
        return tuple(share.node for share in self.shares)

    @property
    def tasks(self) -> int:
        return sum(len(share.ranks) for share in self.shares)
