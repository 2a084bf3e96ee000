"""What a job of some shape needs in some partition, and which nodes would give it that."""

from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, partial
from itertools import chain, islice

from rowel.controller.scheduler import packing
from rowel.controller.scheduler.counts import Counts, at_least, indexes, stretches, total, value_at
from rowel.controller.scheduler.inventory import (
    CLUSTER_WIDE,
    CPU,
    MEMORY,
    Inventory,
    Resources,
    gres_of_kind,
    license_named,
)
from rowel.controller.scheduler.needs import Load, Needs
from rowel.controller.scheduler.spreading import Spread
from rowel.model.cluster import Cluster
from rowel.model.gpus import GPU, gpu_count
from rowel.model.job import Share
from rowel.model.job_spec import Shape
from rowel.model.limits import UNLIMITED
from rowel.model.partition import Partition
from rowel.model.resources import Counted, groups_of, parse_licenses


class Demand:
    """Raises InvalidArgument if the shape names a node or a feature that does not exist."""

    def __init__(self, inventory: Inventory, shape: Shape, partition: Partition) -> None:
        self.inventory, self.shape, self.partition = inventory, shape, partition
        self.licenses = parse_licenses(shape.licenses)

        allowed = inventory.partitions[partition.name] & ~inventory.listed(shape.excluded_nodes)
        self.required = inventory.listed(shape.required_nodes)
        if 0 < shape.max_nodes < self.required.bit_count():  # a longer list is a pool
            allowed, self.required = allowed & self.required, 0
        self._needs = needs = Needs(inventory, shape, partition, allowed)
        self.max_memory, self.exclusive = needs.max_memory, needs.exclusive
        self.gres = needs.gres.in_all(1, 1)
        self._gpus = gpu_count(needs.gres.total)
        self._must_take = self.required
        if shape.contiguous and self.required:  # and all that lie between them
            self._must_take = (1 << self.required.bit_length()) - (self.required & -self.required)
        self._count_nodes()
        self._divide()

        capable = self.roomy(inventory.capacity)
        matches = [nodes & capable for nodes in inventory.with_features(shape.features)]
        preferred = inventory.with_features(shape.prefer) if shape.prefer else []
        self._alternatives = [first & then for first in preferred for then in matches] + matches
        self.nodes = 0  # every node that could serve, were it empty
        for nodes in matches:
            self.nodes |= nodes
        self.resources = {name for amounts, _ in needs.of(self._unit) for name in amounts}
        if self.gres or self.exclusive:
            self.resources |= {name for name in inventory.capacity if "gres/" in name}

    def _count_nodes(self) -> None:
        shape, by_gpus = self.shape, self._needs.gres.most_nodes
        parts = min(shape.tasks or UNLIMITED, by_gpus)
        self.min_nodes = max(1, shape.min_nodes, self.required.bit_count())
        if not shape.min_nodes:
            self.min_nodes = max(self.min_nodes, min(self.partition.min_nodes, parts))
        if shape.tasks and shape.tasks_per_node:
            self.min_nodes = max(self.min_nodes, groups_of(shape.tasks, shape.tasks_per_node))
        most = shape.max_nodes or (UNLIMITED if shape.tasks or self._gpus else self.min_nodes)
        self.max_nodes = min(most, max(parts, self.min_nodes), by_gpus)
        # Given a range, a job gets as many nodes as there are.
        self._wanted = min(shape.max_nodes, self.partition.max_nodes, self.max_nodes)
        self._wanted = max(self._wanted, self.min_nodes)

    def _divide(self) -> None:
        """`_unit` is the least that a node must hold. Without a `_spread`, each holds just that."""
        shape, gpus, one_node = self.shape, self._gpus, self.max_nodes == 1
        self._unit = Load(shape.tasks_per_node or 1)
        self._spread: Spread | None = None
        if one_node:
            self._unit = Load(shape.tasks or self._unit.tasks, gpus)
        elif gpus or shape.tasks not in (0, self.min_nodes * self._unit.tasks):
            most = min(shape.tasks, shape.tasks_per_node or UNLIMITED)
            most = min(most, self.inventory.settings.max_tasks_per_node) or self._unit.tasks
            tied = shape.gpus.tasks_each if gpus and shape.tasks else 0
            self._unit = Load(min(tied or 1, most) if shape.tasks else most, min(gpus, 1))
            whole = Load(shape.tasks, gpus)
            self._spread = Spread(self._needs, whole, self._unit, Load(most, gpus), tied)
        elif shape.tasks:
            self._wanted = self.min_nodes

    @property
    def least(self) -> list[tuple[dict[str, int], int]]:
        """For each kind of node that suits: the least that the job takes of one, and the nodes."""
        return self._needs.of(self._unit)

    @cached_property
    def node_counts(self) -> tuple[int, int]:
        """The fewest nodes that could do, and how many the job takes if it has its way."""
        return (fewest := self.fewest_nodes()), max(self._wanted, fewest)

    def ranks(self, last: int) -> list[int]:
        """Sets of nodes, the most preferred first. Unlike a placement, this does not pack."""
        return list(filter(None, (self.required, *self._ranked(self.nodes & ~self.required, last))))

    def plain_shares(self, nodes: list[int]) -> tuple[Share, ...] | None:
        """Its shares of nodes that all have room, unless there is more to consider."""
        if len(nodes) != self._wanted or not self._is_plain:
            return None
        specs, kind_of = self.inventory.specs, self.inventory.kind_of
        shares = []
        for index in sorted(nodes):
            if (amounts := self._plain_amounts.get(kind_of[index])) is None:
                return None
            shares.append(Share(specs[index].name, *amounts))
        return tuple(shares)

    @cached_property
    def _is_plain(self) -> bool:
        particular = self._spread or self.shape.contiguous or self.required or self.licenses
        return not particular and len(self._alternatives) == 1

    @cached_property
    def _plain_amounts(self) -> dict[int, tuple[int, int, int, tuple[Counted, ...]]]:
        """For each kind of node on which the job's share does not depend on what is free."""
        inventory, found = self.inventory, {}
        for _, nodes in self.least:
            index = nodes.bit_length() - 1
            offered = inventory.specs[index].gres
            has_choice = offered and (self.exclusive or (self.gres and len(offered) > 1))
            for share in (
                () if has_choice else self._shares(inventory.capacity, {index: self._unit}) or ()
            ):
                found[inventory.kind_of[index]] = share.tasks, share.cpus, share.memory, share.gres
        return found

    def roomy(self, free: Resources) -> int:
        """The nodes with room for the least that the job would put on one."""
        return self._needs.with_room(free, self._unit, self.inventory.everything)

    def has_licenses(self, free: Resources) -> bool:
        return all(
            at_least(free.get(license_named(each.name), ()), each.count, CLUSTER_WIDE)
            for each in self.licenses
        )

    def might_fit(self, nodes: int) -> bool:
        """A cheap test, which is never wrong when it says no."""
        return self.required & nodes == self.required and nodes.bit_count() >= self.min_nodes

    def can_ever_fit(self, nodes: int, *, within_partition_limit: bool = True) -> bool:
        """Whether these nodes would do if they were empty."""
        most = self.partition.max_nodes if within_partition_limit else UNLIMITED
        most, capacity = min(most, self.max_nodes), self.inventory.capacity
        for choice in self._choices(nodes, most):
            if not self._spread:
                return True
            if self.shape.contiguous:
                if self._fill(capacity, choice, most, 0):
                    return True
            elif self._spread.could_fit(capacity, self.required, choice & ~self.required, most):
                return True
        return False

    def fewest_nodes(self) -> int:
        """The estimate that squeue shows for a pending job."""
        if not self._spread:
            return self.min_nodes
        capacity = self.inventory.capacity
        rooms = [room for room, _ in self._spread.groups(capacity, self.roomy(capacity))]
        tasks, gpus = (max((room[i] for room in rooms), default=0) or UNLIMITED for i in (0, 1))
        return max(self.min_nodes, groups_of(self.shape.tasks, tasks), groups_of(self._gpus, gpus))

    def smallest_memory(self) -> int:
        """What a job that asks for all of a node's memory is sure to get."""
        return min((needs.get(MEMORY, 0) for needs, _ in self._needs.of(self._unit)), default=0)

    def place(self, free: Resources, nodes: int, last: int = 0) -> tuple[Share, ...] | None:
        """The nodes in `last` are taken only if the others are too few."""
        most = min(self.partition.max_nodes, self.max_nodes)
        for choice in self._choices(nodes & self.roomy(free), most):
            if loads := self._fill(free, choice, most, last):
                return self._shares(free, loads)
        return None

    def _shares(self, free: Resources, loads: dict[int, Load]) -> tuple[Share, ...] | None:
        needs, shares = self._needs, []
        for index, load in sorted(loads.items()):
            spec, gres = self.inventory.specs[index], needs.typed_gres(free, index, load)
            if gres is None:
                return None
            shares.append(Share(spec.name, load.tasks, *needs.cpus_and_memory(spec, load), gres))
        return tuple(shares)

    def _choices(self, nodes: int, most_nodes: int) -> Iterator[int]:
        """Each set of nodes that the job might be placed within, the most preferred first."""
        if most_nodes < max(self.min_nodes, self._must_take.bit_count()):
            return iter(())
        choices: Iterator[int] = (matching & nodes for matching in self._alternatives)
        if self.shape.contiguous:
            choices = chain.from_iterable(map(stretches, choices))
        return filter(self.might_fit, choices)

    def _fill(
        self, free: Resources, nodes: int, most_nodes: int, last: int
    ) -> dict[int, Load] | None:
        required, spread = self._must_take, self._spread
        others, least_nodes = nodes & ~required, max(self._wanted, required.bit_count())
        if not spread:
            order = chain(indexes(required), self._by_preference(free, others, last))
            return dict.fromkeys(islice(order, least_nodes), self._unit)
        if self._gpus and total(free[gres_of_kind(GPU)], nodes) < self._gpus:
            return None
        if self._gpus and least_nodes == 1 and not required:  # GPUs work best on one node
            others = spread.holding_all(free, others) or others
        order = chain(indexes(required), self._by_preference(free, others, last))
        least_nodes = min(least_nodes, nodes.bit_count())
        rooms = spread.in_order(free, order, least_nodes, most_nodes)
        if not rooms and not self.shape.contiguous:
            rooms = spread.roomiest(free, required, others, least_nodes, most_nodes)
        return spread.loads(rooms) if rooms else None

    def _by_preference(self, free: Resources, nodes: int, last: int) -> Iterator[int]:
        if self.shape.contiguous:
            return indexes(nodes)
        groups = self._ranked(nodes, last)
        return chain.from_iterable(self._among_equals(free[CPU], each) for each in groups)

    def _ranked(self, nodes: int, last: int) -> Iterator[int]:
        parts = (nodes & ~last, nodes & last)
        return (part & weighted for part in parts for weighted in self.inventory.by_weight)

    def _among_equals(self, free_cpus: Counts, nodes: int) -> Iterable[int]:
        if self.partition.least_loaded:
            return sorted(indexes(nodes), key=lambda index: -value_at(free_cpus, index))
        if self.required:
            return packing.beside(self.required, nodes)
        tasks = self.shape.tasks or self._wanted * self._unit.tasks
        cpus = tasks * (self.shape.cpus_per_task or 1)
        return packing.tightest_first(free_cpus, nodes, self._wanted, cpus)


class Demands:
    """Remembers each shape's demand for as long as the inventory holds."""

    _MOST = 4096

    def __init__(self, cluster: Cluster) -> None:
        self.inventory = Inventory(cluster)
        self.of = lru_cache(self._MOST)(partial(_demand, self.inventory, dict(cluster.partitions)))


def _demand(
    inventory: Inventory, partitions: dict[str, Partition], shape: Shape, partition: str
) -> Demand:
    return Demand(inventory, shape, partitions[partition])
