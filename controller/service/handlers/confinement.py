"""What a job is held to on a node, by the site's slurm.conf and cgroup.conf."""

from collections import Counter
from functools import lru_cache

from rowel.controller.scheduler.inventory import Inventory
from rowel.controller.state.state import State
from rowel.model.conf.settings import Settings
from rowel.model.containment import (
    CPUSET,
    MEMORY,
    CgroupSettings,
    Containment,
    MemoryLimit,
    has_plugin,
)
from rowel.model.gpus import gpu_count
from rowel.model.host import host_of
from rowel.model.job import Job
from rowel.model.node import NodeSpec
from rowel.model.step import Step

_MEGABYTE = 1 << 20


def containment(settings: Settings) -> Containment:
    return _containment(
        settings.cgroup,
        settings.task_plugins,
        settings.process_tracking,
        settings.gather_parameters,
    )


@lru_cache(1)
def _containment(
    conf: CgroupSettings, plugins: tuple[str, ...], tracking: str, gathering: tuple[str, ...]
) -> Containment:
    by_cgroup = has_plugin(plugins, "cgroup")
    cpus, memory = by_cgroup and conf.cores, by_cgroup and (conf.memory or conf.swap)
    return Containment(
        cpus or has_plugin(plugins, "affinity"),
        memory or has_plugin(gathering, "overmemorykill"),
        (by_cgroup or has_plugin([tracking], "cgroup")) and not conf.disabled,
        tuple(name for name, wanted in ((CPUSET, cpus), (MEMORY, memory)) if wanted),
    )


def hardware_threads(state: State, job: Job, name: str) -> tuple[int, ...]:
    """Counted over all the nodes of the host, so that those do not all crowd its first CPUs."""
    if not containment(state.settings).cpus:
        return ()
    node, share = state.nodes[name].spec, job.share_on(name)
    first, each = _first_threads(state.demands.inventory)[node.name], _threads(node) // node.cpus
    return tuple(first + cpu * each + thread for cpu in share.cpu_ids for thread in range(each))


def job_memory(settings: Settings, job: Job, node: str) -> MemoryLimit | None:
    return _limit(settings, job.share_on(node).memory) if containment(settings).memory else None


def step_memory(settings: Settings, step: Step, node: str) -> MemoryLimit | None:
    if not containment(settings).memory:
        return None
    spec, share = step.spec, step.shares[step.nodes.index(node)]
    by_gpu = spec.gpus.memory_each * gpu_count(share.gres)
    return _limit(settings, spec.memory_with(share.cpus) or by_gpu)


def _limit(settings: Settings, megabytes: int) -> MemoryLimit | None:
    conf = settings.cgroup
    if not megabytes:
        return None
    if MEMORY not in containment(settings).controllers:
        return MemoryLimit(megabytes * _MEGABYTE)
    resident = megabytes * (conf.memory_percent if conf.memory else 100) / 100
    swap = round(megabytes * conf.swap_percent / 100 * _MEGABYTE) if conf.swap else None
    return MemoryLimit(round(max(resident, conf.least_memory, 1) * _MEGABYTE), swap)


def _threads(node: NodeSpec) -> int:
    """A node's CPUs may be its threads, its cores or its sockets."""
    return max(node.sockets * node.cores * node.threads, node.cpus)


@lru_cache(1)
def _first_threads(inventory: Inventory) -> dict[str, int]:
    counted: Counter[str] = Counter()
    firsts = {}
    for node in inventory.specs:
        host = host_of(node, inventory.settings)
        firsts[node.name] = counted[host]
        counted[host] += _threads(node)
    return firsts
