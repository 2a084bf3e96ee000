"""What a user asks for when they submit a job. Zero and the empty text mean "not given"."""

from collections.abc import Mapping
from typing import Any

from rowel.model.gpus import GpuRequest
from rowel.model.record import Record


class Shape(Record, frozen=True, cache_hash=True):
    """All that decides which nodes can run a job. Jobs of one shape share that work."""

    min_nodes: int = 0
    max_nodes: int = 0
    tasks: int = 0
    cpus_per_task: int = 0
    tasks_per_node: int = 0
    min_cpus: int = 0
    memory_per_node: int | None = None  # zero takes all of each node's memory
    memory_per_cpu: int | None = None
    tmp_disk: int = 0
    sockets_per_node: int = 0
    cores_per_socket: int = 0
    threads_per_core: int = 0
    exclusive: bool = False
    contiguous: bool = False
    overcommit: bool = False
    features: str = ""
    prefer: str = ""
    required_nodes: str = ""
    excluded_nodes: str = ""
    gres: str = ""
    licenses: str = ""
    gpus: GpuRequest = GpuRequest()

    @property
    def cpus_per_node(self) -> int:
        """The fewest CPUs that the job takes on any node."""
        return max(self.min_cpus, (self.cpus_per_task or 1) * (self.tasks_per_node or 1))

    @property
    def least_memory(self) -> int:
        """The least memory that the job asks for on any node."""
        return self.memory_per_node or (self.memory_per_cpu or 0) * self.cpus_per_node


class EndWarning(Record, frozen=True):
    """`--signal`: what to send, how long before the time limit."""

    signal: int
    seconds: int
    batch_only: bool = False
    # R: it may run into a reservation whose MaxStartDelay allows this much notice.
    yields: bool = False


class JobSpec(Record, frozen=True):
    name: str = ""
    shape: Shape = Shape()
    partitions: tuple[str, ...] = ()
    reservation: str = ""
    account: str = ""
    qos: str = ""
    wckey: str = ""
    comment: str = ""
    admin_comment: str = ""

    time_limit: int = 0
    time_min: int = 0
    begin: int = 0
    deadline: int = 0
    warning: EndWarning | None = None

    hold: bool = False
    nice: int = 0
    priority: int | None = None
    dependency: str = ""
    kill_on_invalid_dependency: bool | None = None
    requeue: bool | None = None
    array: str = ""

    # A job without a script is an allocation, in which srun starts steps.
    batch: bool = False
    # srun and salloc hold their allocation only for as long as they run.
    attended: bool = False
    command: str = ""
    work_dir: str = ""
    stdin: str = ""
    stdout: str = ""
    stderr: str = ""
    append: bool | None = None

    submit_line: str = ""
    submit_dir: str = ""
    submit_host: str = ""
    submit_session: int = 0

    # Kept and shown, without effect.
    tasks_per_core: int = 0
    tasks_per_socket: int = 0
    oversubscribe: bool = False

    mail_user: str = ""
    mail_types: tuple[str, ...] = ()

    @property
    def reservations(self) -> list[str]:
        return self.reservation.split(",") if self.reservation else []


class Payload(Record, frozen=True):
    """What a batch script or a step starts with. It is stored beside the log, not in memory."""

    arguments: tuple[bytes, ...] = ()
    environment: tuple[bytes, ...] = ()
    umask: int = 0o022
    login_environment: bool = False


class JobChanges(Record, frozen=True):
    """`scontrol update` of a job. `fields` names what to take from `spec` or from its shape."""

    spec: JobSpec = JobSpec()
    fields: tuple[str, ...] = ()
    time_limit_change: int = 0
    end_time: int = 0
    array_throttle: int | None = None

    @classmethod
    def of(cls, values: Mapping[str, Any]) -> "JobChanges":
        """From the values of fields, be they its own, the spec's or the shape's."""
        own = {name: values[name] for name in values if name in cls.__struct_fields__}
        fields = tuple(name for name in values if name not in own)
        shape = {name: values[name] for name in fields if name in Shape.__struct_fields__}
        rest = {name: values[name] for name in fields if name not in shape}
        return cls(JobSpec(shape=Shape(**shape), **rest), fields, **own)
