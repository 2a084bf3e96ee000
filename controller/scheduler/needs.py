"""What a job of some shape takes from one node, for so many tasks and GPUs there."""

from typing import NamedTuple

from rowel.controller.scheduler.counts import at_least, value_at
from rowel.controller.scheduler.inventory import (
    CPU,
    MEMORY,
    Inventory,
    Resources,
    gres_named,
    gres_of_kind,
    partition_cpus,
)
from rowel.model.gpus import gpu_count, gres_wanted
from rowel.model.job_spec import Shape
from rowel.model.limits import UNLIMITED
from rowel.model.node import NodeSpec
from rowel.model.partition import Partition
from rowel.model.resources import Counted, choose_types, groups_of

_LOADS_KEPT = 128


class Load(NamedTuple):
    """A node's part of what a job spreads over its nodes."""

    tasks: int
    gpus: int = 0  # of those that are asked for in total


class Needs:
    def __init__(self, inventory: Inventory, shape: Shape, partition: Partition, nodes: int):
        self._inventory, self._shape, self._partition = inventory, shape, partition
        self._kinds = [(kind, like & nodes) for kind, like in inventory.kinds if like & nodes]
        self.gres = gres_wanted(shape.gres, shape.gpus, shape.sockets_per_node)
        self.max_memory = partition.max_memory or inventory.settings.max_memory
        self.exclusive = (
            shape.exclusive
            or inventory.settings.whole_nodes
            or partition.oversubscribe == "EXCLUSIVE"
        )
        self._known: dict[Load, list[tuple[dict[str, int], int]]] = {}

    def of(self, load: Load) -> list[tuple[dict[str, int], int]]:
        """For each kind of node that suits: the amounts that the load takes, and the nodes."""
        if (known := self._known.get(load)) is None:
            if len(self._known) >= _LOADS_KEPT:
                self._known = {}
            known = self._known[load] = [
                (self._amounts(kind, load), nodes)
                for kind, nodes in self._kinds
                if self._suits(kind, load)
            ]
        return known

    def with_room(self, free: Resources, load: Load, among: int) -> int:
        found = 0
        for amounts, nodes in self.of(load):
            if nodes := nodes & among:
                for resource, amount in amounts.items():
                    nodes = at_least(free.get(resource, ()), amount, nodes)
                found |= nodes
        return found

    def cpus_and_memory(self, node: NodeSpec, load: Load) -> tuple[int, int]:
        shape, limit, tasks = self._shape, self.max_memory, load.tasks
        cpus = max(shape.min_cpus, (shape.cpus_per_task or 1) * (1 if shape.overcommit else tasks))
        gpus = gpu_count(self.gres.on_node(*load)) if any(self.gres) else 0
        cpus = max(cpus, gpus * shape.gpus.cpus_each)
        threaded = self._inventory.settings.whole_cores and node.cpus > node.sockets * node.cores
        if threaded:
            cpus = groups_of(cpus, shape.threads_per_core or node.threads) * node.threads
        memory = shape.memory_per_node or (shape.memory_per_cpu or 0) * cpus
        memory = memory or gpus * shape.gpus.memory_each
        if limit and limit.per_cpu:  # as in Slurm, more memory is paid for in CPUs
            core = node.threads if threaded else 1
            cpus = max(cpus, groups_of(memory, limit.megabytes * core) * core)
        if self.exclusive:
            cpus = max(cpus, min(node.cpus, self._partition.max_cpus_per_node))
            memory = max(memory, min((shape.memory_per_cpu or 0) * cpus, node.memory))
        if not memory and self._inventory.settings.counts_memory:
            ceiling = limit.megabytes * (cpus if limit.per_cpu else 1) if limit else UNLIMITED
            memory = min(node.memory, ceiling)
        return cpus, memory

    def typed_gres(self, free: Resources, index: int, load: Load) -> tuple[Counted, ...] | None:
        """A job that has the node to itself takes all that is free there."""
        if not (self.exclusive or any(self.gres)):
            return ()
        spare = {
            item.name: value_at(free[gres_named(item.name)], index)
            for item in self._inventory.specs[index].gres
        }
        if self.exclusive:
            return tuple(Counted(name, count) for name, count in spare.items() if count)
        return choose_types(self.gres.on_node(*load), spare)

    def _suits(self, node: NodeSpec, load: Load) -> bool:
        shape, limit, most = self._shape, self.max_memory, node.memory
        if shape.gpus.memory_each and limit and not limit.per_cpu:
            most = min(most, limit.megabytes)
        return (
            node.tmp_disk >= shape.tmp_disk
            and node.sockets >= shape.sockets_per_node
            and node.cores >= shape.cores_per_socket
            and node.threads >= shape.threads_per_core
            and most >= self.cpus_and_memory(node, load)[1]
        )

    def _amounts(self, node: NodeSpec, load: Load) -> dict[str, int]:
        cpus, memory = self.cpus_and_memory(node, load)
        needs = {CPU: cpus, MEMORY: memory, partition_cpus(self._partition.name): cpus}
        needs = {name: amount for name, amount in needs.items() if name in self._inventory.capacity}
        for item in self.gres.on_node(*load):
            total = gres_of_kind(item.kind)
            needs[total] = needs.get(total, 0) + item.count
            if item.name != item.kind:
                needs[gres_named(item.name)] = item.count
        return needs
