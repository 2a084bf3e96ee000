"""Nodes: how they are defined, and the state that is logged for them."""

from enum import StrEnum

from rowel.model.record import Record
from rowel.model.resources import Counted

NOT_RESPONDING = "Not responding"


class NodeSpec(Record, frozen=True):
    """A node as slurm.conf defines it."""

    name: str
    hostname: str = ""
    address: str = ""
    port: int = 0
    cpus: int = 1
    boards: int = 1
    sockets: int = 1
    cores: int = 1
    threads: int = 1
    memory: int = 1
    tmp_disk: int = 0
    weight: int = 1
    features: tuple[str, ...] = ()
    active_features: tuple[str, ...] = ()
    gres: tuple[Counted, ...] = ()
    gpu_flags: tuple[str, ...] = ()  # those of gres.conf that choose a job's variables


class Outage(Record, frozen=True):
    """Why a node is out of service, and who said so when."""

    reason: str
    user: str
    uid: int
    time: int


class Node(Record, frozen=True):
    spec: NodeSpec
    down: bool = False
    drain: bool = False
    fail: bool = False
    future: bool = False
    # Down because its agent fell silent, and not by an administrator's word.
    lost: bool = False
    outage: Outage | None = None
    resume_at: int = 0
    comment: str = ""
    extra: str = ""
    boot_time: int = 0
    agent_start_time: int = 0
    last_busy: int = 0

    @property
    def in_service(self) -> bool:
        return not (self.down or self.drain or self.fail or self.future)


class NodeAction(StrEnum):
    """The values of `State=` in `scontrol update`."""

    DOWN = "DOWN"
    DRAIN = "DRAIN"
    FAIL = "FAIL"
    FUTURE = "FUTURE"
    IDLE = "IDLE"
    RESUME = "RESUME"
    UNDRAIN = "UNDRAIN"

    @property
    def needs_reason(self) -> bool:
        return self in (NodeAction.DOWN, NodeAction.DRAIN, NodeAction.FAIL)


class NodeChanges(Record, frozen=True):
    action: NodeAction | None = None
    reason: str | None = None
    resume_after: int | None = None
    weight: int | None = None
    comment: str | None = None
    extra: str | None = None
    features: str | None = None
    active_features: str | None = None


class Readings(Record, frozen=True):
    """What an agent reports about its host. None of it is logged but the two start times."""

    load: float = 0.0
    free_memory: int = 0
    boot_time: int = 0
    agent_start_time: int = 0
    architecture: str = ""
    operating_system: str = ""
    version: str = ""
    containment: str = ""  # how jobs are held to their CPUs and memory, in words
