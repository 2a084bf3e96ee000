"""Partitions: sets of nodes with limits and access lists."""

from enum import StrEnum

from rowel.model.edits import ListEdit
from rowel.model.limits import UNLIMITED
from rowel.model.record import Record
from rowel.model.resources import Counted


class PartitionState(StrEnum):
    UP = "UP"
    DOWN = "DOWN"
    DRAIN = "DRAIN"
    INACTIVE = "INACTIVE"

    @property
    def takes_jobs(self) -> bool:
        return self in (PartitionState.UP, PartitionState.DOWN)


class PreemptMode(StrEnum):
    OFF = "OFF"
    CANCEL = "CANCEL"
    REQUEUE = "REQUEUE"
    SUSPEND = "SUSPEND"


class Memory(Record, frozen=True):
    """A default or a limit, which holds either for each CPU or for each node."""

    megabytes: int
    per_cpu: bool = False


class Partition(Record, frozen=True):
    name: str
    nodes: tuple[str, ...] = ()
    default: bool = False
    state: PartitionState = PartitionState.UP
    alternate: str = ""
    hidden: bool = False

    default_time: int = 0
    max_time: int = UNLIMITED
    over_time_limit: int | None = None
    min_nodes: int = 0
    max_nodes: int = UNLIMITED
    max_cpus_per_node: int = UNLIMITED
    default_memory: Memory | None = None
    max_memory: Memory | None = None

    # An empty list allows everyone.
    allow_groups: tuple[str, ...] = ()
    allow_accounts: tuple[str, ...] = ()
    deny_accounts: tuple[str, ...] = ()
    alloc_nodes: tuple[str, ...] = ()
    root_only: bool = False
    disable_root_jobs: bool | None = None
    require_reservation: bool = False

    priority_tier: int = 1
    preempt_mode: PreemptMode | None = None
    grace_time: int = 0
    least_loaded: bool = False
    # EXCLUSIVE gives every job whole nodes. Rowel never shares a CPU, whatever else this says.
    oversubscribe: str = "NO"

    # Kept and shown, without effect.
    priority_job_factor: int = 1
    allow_qos: tuple[str, ...] = ()
    deny_qos: tuple[str, ...] = ()
    qos: str = ""

    default_cpus_per_gpu: int = 0
    default_memory_per_gpu: int = 0

    def admits_group(self, groups: tuple[str, ...]) -> bool:
        return not self.allow_groups or any(group in self.allow_groups for group in groups)

    def admits_account(self, *lineage: str) -> bool:
        """Given an account and those above it, since a list covers all below what it names."""
        if self.allow_accounts:
            return any(account in self.allow_accounts for account in lineage)
        return not any(account in self.deny_accounts for account in lineage)

    def time_limit_for(self, requested: int) -> int:
        return requested or self.default_time or self.max_time


class Setting(Record, frozen=True):
    key: str
    value: str


class PartitionChanges(Record, frozen=True):
    """Keys and values as slurm.conf writes them, but for the nodes."""

    settings: tuple[Setting, ...] = ()
    nodes: ListEdit | None = None


class PartitionView(Record, frozen=True):
    """A partition with its totals, and with what it takes over from the cluster's settings."""

    record: Partition
    preempt_mode: str = "OFF"
    total_cpus: int = 0
    total_memory: int = 0
    total_gres: tuple[Counted, ...] = ()
    # False where the partition is hidden from the caller, or closed to their groups.
    visible: bool = True
