"""What a job of some shape needs in some partition, and which nodes would give it that."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice

from rowel.controller.scheduler import packing
from rowel.controller.scheduler.counts import Counts, at_least, indexes, stretches, value_at
from rowel.controller.scheduler.inventory import (
    CLUSTER_WIDE,
    CPU,
    MEMORY,
    Inventory,
    Resources,
    gres_named,
    gres_of_kind,
    license_named,
    partition_cpus,
)
from rowel.model.cluster import Cluster
from rowel.model.job import Share
from rowel.model.job_spec import Shape
from rowel.model.limits import UNLIMITED
from rowel.model.node import NodeSpec
from rowel.model.partition import Partition
from rowel.model.resources import Counted, parse_gres, parse_licenses


class Demand:
    """Raises InvalidArgument if the shape names a node or a feature that does not exist."""

    def __init__(self, inventory: Inventory, shape: Shape, partition: Partition) -> None:
        self.inventory, self.shape, self.partition = inventory, shape, partition
        self.max_memory = partition.max_memory or inventory.settings.max_memory
        self.gres = parse_gres(shape.gres)
        self.licenses = parse_licenses(shape.licenses)
        self.exclusive = (
            shape.exclusive
            or inventory.settings.whole_nodes
            or partition.oversubscribe == "EXCLUSIVE"
        )

        allowed = inventory.partitions[partition.name] & ~inventory.listed(shape.excluded_nodes)
        self.required = inventory.listed(shape.required_nodes)
        if 0 < shape.max_nodes < self.required.bit_count():  # a longer list is a pool
            allowed, self.required = allowed & self.required, 0
        self._count_nodes()

        self._unit_needs = [
            (self._needs(kind, self._unit), nodes & allowed)
            for kind, nodes in inventory.kinds
            if nodes & allowed and self._suits(kind)
        ]
        capable = self.roomy(inventory.capacity)
        matches = [nodes & capable for nodes in inventory.with_features(shape.features)]
        preferred = inventory.with_features(shape.prefer) if shape.prefer else []
        self._alternatives = [first & then for first in preferred for then in matches] + matches
        self.nodes = 0  # every node that could serve, were it empty
        for nodes in matches:
            self.nodes |= nodes
        self.resources = {name for needs, _ in self._unit_needs for name in needs}
        self.resources |= {name for name in inventory.capacity if self.gres and "gres/" in name}

    def _count_nodes(self) -> None:
        shape, most_tasks = self.shape, self.shape.tasks or UNLIMITED
        self.min_nodes = max(1, shape.min_nodes, self.required.bit_count())
        if not shape.min_nodes:
            self.min_nodes = max(self.min_nodes, min(self.partition.min_nodes, most_tasks))
        if shape.tasks and shape.tasks_per_node:
            self.min_nodes = max(self.min_nodes, _groups(shape.tasks, shape.tasks_per_node))
        most = shape.max_nodes or (UNLIMITED if shape.tasks else self.min_nodes)
        self.max_nodes = min(most, max(most_tasks, self.min_nodes))
        # Given a range, a job gets as many nodes as there are.
        self._wanted = min(shape.max_nodes, self.partition.max_nodes, self.max_nodes)
        self._wanted = max(self._wanted, self.min_nodes)
        # `_unit` is the fewest tasks that a node must hold. Unless the tasks are `_spread`
        # according to what each node has free, every node gets just that many.
        self._unit, self._spread = shape.tasks_per_node or 1, False
        if shape.tasks and self.max_nodes == 1:
            self._unit = shape.tasks
        elif shape.tasks and shape.tasks != self.min_nodes * self._unit:
            self._unit, self._spread = 1, True
        elif shape.tasks:
            self._wanted = self.min_nodes

    def roomy(self, free: Resources) -> int:
        """The nodes with room for the least that the job would put on one."""
        found = 0
        for needs, nodes in self._unit_needs:
            for resource, amount in needs.items():
                nodes = at_least(free.get(resource, ()), amount, nodes)
            found |= nodes
        return found

    def has_licenses(self, free: Resources) -> bool:
        return all(
            at_least(free.get(license_named(each.name), ()), each.count, CLUSTER_WIDE)
            for each in self.licenses
        )

    def might_fit(self, nodes: int) -> bool:
        """A cheap test, which is never wrong when it says no."""
        return not self.required & ~nodes and nodes.bit_count() >= self.min_nodes

    def can_ever_fit(self, nodes: int, *, within_partition_limit: bool = True) -> bool:
        """Whether these nodes would do if they were empty."""
        most = self.partition.max_nodes if within_partition_limit else UNLIMITED
        return self._place(self.inventory.capacity, nodes, most) is not None

    def fewest_nodes(self) -> int:
        """The estimate that squeue shows for a pending job."""
        capacity = self.inventory.capacity
        firsts = (next(indexes(nodes)) for _, nodes in self._unit_needs)
        most = max((self._room(capacity, i) for i in firsts), default=0) if self._spread else 0
        return max(self.min_nodes, _groups(self.shape.tasks, most) if most else 0)

    def smallest_memory(self) -> int:
        """What a job that asks for all of a node's memory is sure to get."""
        return min((needs.get(MEMORY, 0) for needs, _ in self._unit_needs), default=0)

    def place(self, free: Resources, nodes: int, last: int = 0) -> tuple[Share, ...] | None:
        """The nodes in `last` are taken only if the others are too few."""
        tasks = self._place(free, nodes, self.partition.max_nodes, last)
        if tasks is None:
            return None
        shares = []
        for index, count in sorted(tasks.items()):
            spec = self.inventory.specs[index]
            gres = self._typed_gres(free, index)
            if gres is None:
                return None
            shares.append(Share(spec.name, count, *self.cpus_and_memory(spec, count), gres))
        return tuple(shares)

    def cpus_and_memory(self, node: NodeSpec, tasks: int) -> tuple[int, int]:
        shape, limit = self.shape, self.max_memory
        cpus = max(shape.min_cpus, (shape.cpus_per_task or 1) * (1 if shape.overcommit else tasks))
        threaded = self.inventory.settings.whole_cores and node.cpus > node.sockets * node.cores
        if threaded:
            cpus = _groups(cpus, shape.threads_per_core or node.threads) * node.threads
        memory = shape.memory_per_node or (shape.memory_per_cpu or 0) * cpus
        if limit and limit.per_cpu:  # as in Slurm, more memory is paid for in CPUs
            core = node.threads if threaded else 1
            cpus = max(cpus, _groups(memory, limit.megabytes * core) * core)
        if self.exclusive:
            cpus = max(cpus, min(node.cpus, self.partition.max_cpus_per_node))
            memory = max(memory, min((shape.memory_per_cpu or 0) * cpus, node.memory))
        if not memory and self.inventory.settings.counts_memory:
            ceiling = limit.megabytes * (cpus if limit.per_cpu else 1) if limit else UNLIMITED
            memory = min(node.memory, ceiling)
        return cpus, memory

    def _suits(self, node: NodeSpec) -> bool:
        shape = self.shape
        return (
            node.tmp_disk >= shape.tmp_disk
            and node.sockets >= shape.sockets_per_node
            and node.cores >= shape.cores_per_socket
            and node.threads >= shape.threads_per_core
            and node.memory >= self.cpus_and_memory(node, self._unit)[1]
        )

    def _needs(self, node: NodeSpec, tasks: int) -> dict[str, int]:
        cpus, memory = self.cpus_and_memory(node, tasks)
        needs = {CPU: cpus, MEMORY: memory, partition_cpus(self.partition.name): cpus}
        needs = {name: amount for name, amount in needs.items() if name in self.inventory.capacity}
        for item in self.gres:
            total = gres_of_kind(item.kind)
            needs[total] = needs.get(total, 0) + item.count
            if item.name != item.kind:
                needs[gres_named(item.name)] = item.count
        return needs

    def _room(self, free: Resources, index: int) -> int:
        """How many tasks a node can take."""
        node = self.inventory.specs[index]
        have = {name: value_at(free.get(name, ()), index) for name in self._needs(node, 1)}
        most = min(self.shape.tasks, self.shape.tasks_per_node or UNLIMITED)
        most = min(most, self.inventory.settings.max_tasks_per_node)

        def too_many(tasks: int) -> bool:
            return any(amount > have[name] for name, amount in self._needs(node, tasks).items())

        return bisect_left(range(1, most + 1), True, key=too_many)

    def _place(
        self, free: Resources, nodes: int, most_nodes: int, last: int = 0
    ) -> dict[int, int] | None:
        """The number of tasks for each chosen node."""
        most_nodes = min(most_nodes, self.max_nodes)
        nodes &= self.roomy(free)
        if most_nodes < self.min_nodes:
            return None
        choices: Iterator[int] = (matching & nodes for matching in self._alternatives)
        if self.shape.contiguous:
            choices = chain.from_iterable(map(stretches, choices))
        for choice in filter(self.might_fit, choices):
            if tasks := self._fill(free, choice, most_nodes, last):
                return tasks
        return None

    def _fill(
        self, free: Resources, nodes: int, most_nodes: int, last: int
    ) -> dict[int, int] | None:
        required = self.required
        if self.shape.contiguous and required:
            required = (1 << required.bit_length()) - (required & -required)
        first, rest = list(indexes(required)), self._by_preference(free, nodes & ~required, last)
        if len(first) > most_nodes:
            return None
        if not self._spread:
            first += islice(rest, max(0, self._wanted - len(first)))
            return dict.fromkeys(first, self._unit)

        room: dict[int, int] = {}
        total = 0
        for index in chain(first, rest):
            if len(room) >= max(self._wanted, len(first)) and total >= self.shape.tasks:
                break
            room[index] = self._room(free, index)
            total += room[index]
        if len(room) > most_nodes:
            if self.shape.contiguous:
                return None
            room |= {index: self._room(free, index) for index in indexes(nodes)}
            others = sorted(room.keys() - first, key=lambda index: (-room[index], index))
            room = {index: room[index] for index in (first + others)[:most_nodes]}
        return _distribute(self.shape.tasks, room)

    def _by_preference(self, free: Resources, nodes: int, last: int) -> Iterator[int]:
        if self.shape.contiguous:
            return indexes(nodes)
        parts = (nodes & ~last, nodes & last)
        groups = (part & weighted for part in parts for weighted in self.inventory.by_weight)
        return chain.from_iterable(self._among_equals(free[CPU], each) for each in groups)

    def _among_equals(self, free_cpus: Counts, nodes: int) -> Iterable[int]:
        if self.partition.least_loaded:
            return sorted(indexes(nodes), key=lambda index: -value_at(free_cpus, index))
        if self.required:
            return packing.beside(self.required, nodes)
        tasks = self.shape.tasks or self._wanted * self._unit
        cpus = tasks * (self.shape.cpus_per_task or 1)
        return packing.tightest_first(free_cpus, nodes, self._wanted, cpus)

    def _typed_gres(self, free: Resources, index: int) -> tuple[Counted, ...] | None:
        """A request without a type takes whichever types are free."""
        taken = {item.name: item.count for item in self.gres if item.name != item.kind}
        for item in self.gres:
            wanted = item.count if item.name == item.kind else 0
            for offered in self.inventory.specs[index].gres:
                if wanted and offered.kind == item.kind:
                    used = taken.get(offered.name, 0)
                    count = min(wanted, value_at(free[gres_named(offered.name)], index) - used)
                    taken[offered.name], wanted = used + count, wanted - count
            if wanted:
                return None
        return tuple(Counted(name, count) for name, count in taken.items() if count)


def _groups(count: int, size: int) -> int:
    """How many groups of a size it takes to hold so many."""
    return -(-count // size)


def _distribute(tasks: int, room: dict[int, int]) -> dict[int, int] | None:
    """One task for each node, and the rest in blocks."""
    if sum(room.values()) < tasks:
        return None
    left, counts = max(0, tasks - len(room)), {}
    for index in sorted(room):
        counts[index] = 1 + min(left, room[index] - 1)
        left -= counts[index] - 1
    return counts


class Demands:
    """Remembers each shape's demand for as long as the inventory holds."""

    _MOST = 4096

    def __init__(self, cluster: Cluster) -> None:
        self.inventory = Inventory(cluster)
        self._partitions = dict(cluster.partitions)
        self.of = lru_cache(self._MOST)(self._build)

    def _build(self, shape: Shape, partition: str) -> Demand:
        return Demand(self.inventory, shape, self._partitions[partition])
