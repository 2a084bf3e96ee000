"""What the site wants a job's processes held to."""

from collections.abc import Iterable

from rowel.model.record import Record

CPUSET, MEMORY = "cpuset", "memory"  # the kernel's names for its controllers


class CgroupSettings(Record, frozen=True):
    """From cgroup.conf."""

    disabled: bool = False
    cores: bool = False
    memory: bool = False
    swap: bool = False
    memory_percent: float = 100.0
    swap_percent: float = 0.0
    least_memory: int = 30


class Containment(Record, frozen=True):
    """An agent that cannot have a cgroup's controller does that work by affinity or polling."""

    cpus: bool = False
    memory: bool = False
    cgroups: bool = False
    controllers: tuple[str, ...] = ()


class MemoryLimit(Record, frozen=True):
    """In bytes."""

    resident: int
    swap: int | None = None


def has_plugin(plugins: Iterable[str], name: str) -> bool:
    """With or without its prefix, as in `task/cgroup`."""
    return any(plugin.lower().rpartition("/")[2] == name for plugin in plugins)
