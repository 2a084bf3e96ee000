"""sinfo's rows: nodes merged on the fields that are printed."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from rowel.formatting.fields import Field
from rowel.model.node_view import NodeView
from rowel.model.ordering import SortKey, sort_rows
from rowel.model.partition import PartitionView


@dataclass
class NodeGroup:
    """A row that spans partitions shows the first of them."""

    partition: PartitionView
    place: int  # of the partition, in the configuration
    nodes: list[NodeView] = field(default_factory=list)


@dataclass(frozen=True)
class GroupField(Field):
    rank: Callable[[NodeGroup], Any] = lambda group: 0
    # Nodes for which this differs never share a row. With `only_exact`, only under --exact.
    splits: Callable[[PartitionView, NodeView], Hashable] | None = None
    only_exact: bool = False
    names_partition: bool = False


def merged(
    partitions: Sequence[PartitionView],
    nodes: Sequence[NodeView],
    fields: Iterable[GroupField],
    *,
    exact: bool = False,
    by_node: bool = False,
) -> list[NodeGroup]:
    printed = list(fields)
    splitters = [f.splits for f in printed if f.splits and (exact or not f.only_exact)]
    # Where partitions are named, one that has no node to show still has its row.
    keeps_empty = not by_node and any(f.names_partition for f in printed)
    by_name = {node.name: node for node in nodes}
    groups: dict[Hashable, NodeGroup] = {}
    placed: set[tuple[Hashable, str]] = set()
    for place, partition in enumerate(partitions):
        members = [by_name[name] for name in partition.record.nodes if name in by_name]
        if keeps_empty and not members:
            groups[place] = NodeGroup(partition, place)
        for node in members:
            key = (place, node.name) if by_node else tuple(s(partition, node) for s in splitters)
            if (key, node.name) not in placed:
                placed.add((key, node.name))
                groups.setdefault(key, NodeGroup(partition, place)).nodes.append(node)
    places = {node.name: place for place, node in enumerate(nodes)}
    for group in groups.values():
        group.nodes.sort(key=lambda node: places[node.name])
    return list(groups.values())


def sort_groups(groups: list[NodeGroup], keys: Sequence[tuple[GroupField, bool]]) -> None:
    ranks = {each.name: each.rank for each, _ in keys}
    sort_rows(
        groups, [SortKey(each.name, descending) for each, descending in keys], ranks.__getitem__
    )
