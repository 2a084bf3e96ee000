"""What the cluster has, arranged for the scheduler. It changes only with the configuration."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rowel.controller.scheduler.counts import Counts, counts_of, indexes
from rowel.model import hostlist
from rowel.model.cluster import Cluster
from rowel.model.edits import ListEdit
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.features import matching_sets
from rowel.model.job import Share
from rowel.model.limits import UNLIMITED
from rowel.model.node import NodeSpec
from rowel.model.record import replace
from rowel.model.resources import Counted

CPU = "cpu"
MEMORY = "memory"
# Licenses belong to no node, and are counted in the first node's place.
CLUSTER_WIDE = 1

Resources = dict[str, Counts]


class Use(NamedTuple):
    """So much of a resource on each of some nodes."""

    resource: str
    amount: int
    nodes: int


def partition_cpus(partition: str) -> str:
    """MaxCPUsPerNode is one more resource, which only that partition's jobs use."""
    return f"cpu@{partition}"


def gres_named(name: str) -> str:
    return f"gres/{name}"


def gres_of_kind(kind: str) -> str:
    return f"gres/{kind}:*"


def license_named(name: str) -> str:
    return f"license/{name}"


def gres_amounts(gres: Iterable[Counted]) -> dict[str, int]:
    """A generic resource counts under its own type, and in the total of its kind."""
    amounts: dict[str, int] = defaultdict(int)
    for item in gres:
        amounts[gres_named(item.name)] += item.count
        amounts[gres_of_kind(item.kind)] += item.count
    return amounts


class Inventory:
    """Numbers the nodes in name order, so that a set of them is the bits of an integer."""

    def __init__(self, cluster: Cluster) -> None:
        self.settings = cluster.settings
        self.specs = [node.spec for node in cluster.nodes.values()]
        self.index = {spec.name: i for i, spec in enumerate(self.specs)}
        self.everything = (1 << len(self.specs)) - 1
        self.partitions = {p.name: self.mask(p.nodes) for p in cluster.partitions.values()}

        kinds: dict[NodeSpec, int] = defaultdict(int)
        weights: dict[int, int] = defaultdict(int)
        self._features: dict[str, int] = {}
        anonymous = [replace(s, name="", hostname="", address="", port=0) for s in self.specs]
        for i, kind in enumerate(anonymous):
            kinds[kind] |= 1 << i
        for kind, nodes in kinds.items():
            weights[kind.weight] |= nodes
            for feature in kind.features:
                active = nodes if feature in kind.active_features else 0
                self._features[feature] = self._features.get(feature, 0) | active
        # Nodes that are alike in all but name.
        self.kinds = list(kinds.items())
        numbers = {kind: number for number, kind in enumerate(kinds)}
        self.kind_of = [numbers[kind] for kind in anonymous]
        self.by_weight = [nodes for _, nodes in sorted(weights.items())]
        self.capacity = self._capacity(cluster)

    def mask(self, names: Iterable[str]) -> int:
        nodes = 0
        for name in names:
            if name not in self.index:
                raise InvalidArgument(f"there is no node {name}", Cause.INVALID_NODE_NAME)
            nodes |= 1 << self.index[name]
        return nodes

    def listed(self, pattern: str) -> int:
        """The nodes of a host list, in which ALL stands for every node."""
        return self.everything if pattern.upper() == "ALL" else self.mask(hostlist.expand(pattern))

    def names(self, nodes: int) -> tuple[str, ...]:
        return tuple(self.specs[i].name for i in indexes(nodes))

    def edited(self, nodes: int, edit: ListEdit) -> int:
        added, removed = (self.listed(",".join(names)) for names in (edit.add, edit.remove))
        return ((0 if edit.clear else nodes) | added) & ~removed

    def with_features(self, constraint: str, *, strict: bool = True) -> list[int]:
        """If `strict`, a feature that no node has is an error."""
        if not constraint:
            return [self.everything]
        lenient = defaultdict(int, self._features).__getitem__
        return matching_sets(constraint, self._with_feature if strict else lenient)

    def uses(
        self,
        shares: Sequence[Share],
        partition: str,
        licenses: Iterable[Counted] = (),
        *,
        cpus: bool = True,
        rest: bool = True,
    ) -> list[Use]:
        """What shares take. A suspended job gives up its `cpus` and keeps the `rest`."""
        grouped: dict[tuple[str, int], int] = defaultdict(int)
        for share in shares:
            amounts = {CPU: share.cpus, partition_cpus(partition): share.cpus} if cpus else {}
            if rest:
                amounts |= {MEMORY: share.memory} | gres_amounts(share.gres)
            for resource_and_amount in amounts.items():
                grouped[resource_and_amount] |= 1 << self.index[share.node]
        if rest:
            grouped |= {(license_named(each.name), each.count): CLUSTER_WIDE for each in licenses}
        return [Use(*key, nodes) for key, nodes in grouped.items() if key[0] in self.capacity]

    def _with_feature(self, feature: str) -> int:
        if feature not in self._features:
            raise InvalidArgument(f"no node has the feature {feature}", Cause.INVALID_FEATURE)
        return self._features[feature]

    def _capacity(self, cluster: Cluster) -> Resources:
        amounts: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for kind, nodes in self.kinds:
            amounts[CPU].append((kind.cpus, nodes))
            if self.settings.counts_memory:
                amounts[MEMORY].append((kind.memory, nodes))
            for resource, count in gres_amounts(kind.gres).items():
                amounts[resource].append((count, nodes))
        for partition in cluster.partitions.values():
            if partition.max_cpus_per_node != UNLIMITED:
                limit = partition.max_cpus_per_node
                amounts[partition_cpus(partition.name)].append((limit, self.everything))
        for each in self.settings.licenses:
            amounts[license_named(each.name)].append((each.count, CLUSTER_WIDE))
        return {resource: counts_of(pairs) for resource, pairs in amounts.items()}
