"""The fields of sinfo. A field is one row here: the kind of row says how it merges and sorts."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rowel.formatting.fields import Table
from rowel.formatting.gres_values import gres_used
from rowel.formatting.node_groups import GroupField, NodeGroup
from rowel.formatting.style import Style
from rowel.model import hostlist
from rowel.model.durations import short_duration
from rowel.model.limits import UNLIMITED
from rowel.model.node_view import NodeView
from rowel.model.partition import PartitionView
from rowel.model.resources import format_counted

# From the least to the greatest, as `-S t` sorts them. Any flag outweighs the base state.
# The JSON schema lists flags in this order too.
_BASE_ORDER = ("UNKNOWN", "DOWN", "IDLE", "ALLOCATED", "MIXED", "FUTURE")
FLAG_ORDER = (
    "RESERVED",
    "DRAIN",
    "COMPLETING",
    "NOT_RESPONDING",
    "FAIL",
    "MAINTENANCE",
    "PLANNED",
)
_OfNode = Callable[[NodeView], Any]


def _of_partition(
    letter: str,
    name: str,
    header: str,
    value: Callable[[PartitionView], Any],
    show: Callable[[Any], str] = str,
) -> GroupField:
    return GroupField(
        letter,
        name,
        header,
        "partition",
        lambda partition: show(value(partition)),
        rank=lambda group: value(group.partition),
        splits=lambda partition, node: value(partition),
    )


def _of_node(
    letter: str, name: str, header: str, value: _OfNode, absent: str = "(null)"
) -> GroupField:
    """Nodes that differ in it are kept apart."""
    return GroupField(
        letter,
        name,
        header,
        "nodes",
        lambda nodes: str((nodes and value(nodes[0])) or absent),
        rank=lambda group: [value(node) for node in group.nodes[:1]],
        splits=lambda partition, node: value(node),
    )


def _least(values: list[Any]) -> str:
    return f"{min(values, default=0)}{'+' if len(set(values)) > 1 else ''}"


def _span(values: list[Any], pattern: str = "{}") -> str:
    known = sorted({value for value in values if value is not None})
    return "-".join(dict.fromkeys(map(pattern.format, known[:1] + known[-1:]))) or "N/A"


def _ranged(
    letter: str, name: str, header: str, value: _OfNode, show: Callable[[list[Any]], str] = _least
) -> GroupField:
    """Nodes that differ in it share a row, unless --exact is given."""
    return GroupField(
        letter,
        name,
        header,
        "nodes",
        lambda nodes: show([value(node) for node in nodes]),
        rank=lambda group: sorted(filter(None, map(value, group.nodes)))[:1],
        splits=lambda partition, node: value(node),
        only_exact=True,
    )


def _total(
    letter: str, name: str, header: str, counts: Callable[[list[NodeView]], list[int]]
) -> GroupField:
    return GroupField(
        letter,
        name,
        header,
        "nodes",
        lambda nodes: "/".join(map(str, counts(nodes))),
        rank=lambda group: counts(group.nodes),
    )


def _state(letter: str, name: str, header: str, label: _OfNode) -> GroupField:
    return replace(_of_node(letter, name, header, label, "n/a"), rank=_state_rank, is_state=True)


def _named(field: GroupField) -> GroupField:
    return replace(field, rank=lambda group: group.partition.record.name, names_partition=True)


def _state_rank(group: NodeGroup) -> list[tuple[int, int]]:
    return [
        (
            sum(1 << FLAG_ORDER.index(flag) for flag in node.flags),
            _BASE_ORDER.index(node.base_state),
        )
        for node in group.nodes[:1]
    ]


def _out_of_use(node: NodeView) -> bool:
    return node.base_state not in ("IDLE", "MIXED", "ALLOCATED") or "DRAIN" in node.flags


def node_counts(nodes: list[NodeView]) -> list[int]:
    """Allocated, idle, other, total."""
    allocated = sum(node.busy for node in nodes)
    idle = sum(not node.busy and not _out_of_use(node) for node in nodes)
    return [allocated, idle, len(nodes) - allocated - idle, len(nodes)]


def cpu_counts(nodes: list[NodeView]) -> list[int]:
    total = sum(node.record.spec.cpus for node in nodes)
    allocated = sum(node.allocated_cpus for node in nodes)
    idle = sum(max(0, n.record.spec.cpus - n.allocated_cpus) for n in nodes if not _out_of_use(n))
    return [allocated, idle, max(0, total - allocated - idle), total]


def _outage(node: NodeView, pattern: str) -> str:
    return pattern.format(node.record.outage) if node.record.outage else ""


def _outage_time(node: NodeView) -> int:
    return node.record.outage.time if node.record.outage else 0


def _timestamp(style: Style, nodes: list[NodeView]) -> str:
    return style.time(_outage_time(nodes[0]) if nodes else 0, "Unknown")


def _limit(seconds: int) -> str:
    return "infinite" if seconds == UNLIMITED else short_duration(seconds) if seconds else "n/a"


def _job_size(bounds: tuple[int, int]) -> str:
    most = "infinite" if bounds[1] == UNLIMITED else str(bounds[1])
    return "-".join(dict.fromkeys((str(max(bounds[0], 1)), most)))


def _layout_of_cores(layouts: list[tuple[int, int, int]]) -> str:
    return ":".join(_least([layout[part] for layout in layouts]) for part in range(3))


# fmt: off
NODE_FIELDS = Table([
    _named(_of_partition("P", "Partition", "PARTITION", lambda p: p.record.name + "*" * p.record.default)),
    _named(_of_partition("R", "PartitionName", "PARTITION", lambda p: p.record.name)),
    replace(_of_partition("a", "Available", "AVAIL", lambda p: p.record.state.lower()), is_state=True),
    _of_partition("l", "Time", "TIMELIMIT", lambda p: p.record.max_time, _limit),
    _of_partition("L", "DefaultTime", "DEFAULTTIME", lambda p: p.record.default_time, _limit),
    _of_partition("s", "Size", "JOB_SIZE", lambda p: (p.record.min_nodes, p.record.max_nodes), _job_size),
    _of_partition("r", "Root", "ROOT", lambda p: "yes" if p.record.root_only else "no"),
    _of_partition("h", "OverSubscribe", "OVERSUBSCRIBE", lambda p: p.record.oversubscribe),
    _of_partition("g", "Groups", "GROUPS", lambda p: ",".join(p.record.allow_groups) or "all"),
    _of_partition("B", "MaxCPUsPerNode", "MAX_CPUS_PER_NODE", lambda p: p.record.max_cpus_per_node, lambda n: "UNLIMITED" if n == UNLIMITED else str(n)),
    _of_partition("I", "PriorityJobFactor", "PRIO_JOB_FACTOR", lambda p: p.record.priority_job_factor),
    _of_partition("p", "PriorityTier", "PRIO_TIER", lambda p: p.record.priority_tier),
    _of_partition("", "Priority", "PRIO_TIER", lambda p: p.record.priority_tier),
    _of_partition("M", "PreemptMode", "PREEMPT_MODE", lambda p: p.preempt_mode),
    _of_partition("S", "AllocNodes", "ALLOCNODES", lambda p: hostlist.fold(p.record.alloc_nodes) or "all"),

    GroupField("N", "NodeList", "NODELIST", "nodes", lambda nodes: hostlist.fold(n.name for n in nodes), rank=lambda g: [hostlist.sort_key(n.name) for n in g.nodes[:1]]),
    _total("D", "Nodes", "NODES", lambda nodes: [len(nodes)]),
    _total("A", "NodeAI", "NODES(A/I)", lambda nodes: node_counts(nodes)[:2]),
    _total("F", "NodeAIOT", "NODES(A/I/O/T)", node_counts),
    _total("C", "CPUsState", "CPUS(A/I/O/T)", cpu_counts),

    _state("t", "StateCompact", "STATE", lambda n: n.label(short=True)),
    _state("T", "StateLong", "STATE", lambda n: n.label()),
    _state("", "StateComplete", "STATECOMPLETE", lambda n: "+".join(n.states).lower()),
    _of_node("i", "Reservation", "RESERVATION", lambda n: n.active_reservation, ""),
    _of_node("E", "Reason", "REASON", lambda n: _outage(n, "{.reason}"), "none"),
    _of_node("u", "User", "USER", lambda n: _outage(n, "{.user}"), "Unknown"),
    _of_node("U", "UserLong", "USER", lambda n: _outage(n, "{0.user}({0.uid})"), "Unknown"),
    replace(_of_node("H", "TimeStamp", "TIMESTAMP", _outage_time), sources="style nodes", render=_timestamp),
    _of_node("f", "Features", "AVAIL_FEATURES", lambda n: ",".join(n.record.spec.features)),
    _of_node("b", "features_act", "ACTIVE_FEATURES", lambda n: ",".join(n.record.spec.active_features)),
    _of_node("G", "Gres", "GRES", lambda n: format_counted(n.record.spec.gres)),
    _of_node("", "GresUsed", "GRES_USED", gres_used),
    _of_node("", "AllocMem", "ALLOCMEM", lambda n: n.allocated_memory, "0"),
    _of_node("", "Comment", "COMMENT", lambda n: n.record.comment),
    _of_node("", "Extra", "EXTRA", lambda n: n.record.extra),
    _of_node("n", "NodeHost", "HOSTNAMES", lambda n: n.record.spec.hostname, ""),
    _of_node("o", "NodeAddr", "NODE_ADDR", lambda n: n.record.spec.address, ""),
    _of_node("v", "Version", "VERSION", lambda n: n.readings.version if n.readings else "", "N/A"),
    _of_node("V", "Cluster", "CLUSTER", lambda n: "", "N/A"),

    _ranged("c", "CPUs", "CPUS", lambda n: n.record.spec.cpus),
    _ranged("X", "Sockets", "SOCKETS", lambda n: n.record.spec.sockets),
    _ranged("Y", "Cores", "CORES", lambda n: n.record.spec.cores),
    _ranged("Z", "Threads", "THREADS", lambda n: n.record.spec.threads),
    _ranged("z", "SocketCoreThread", "S:C:T", lambda n: (n.record.spec.sockets, n.record.spec.cores, n.record.spec.threads), _layout_of_cores),
    _ranged("m", "Memory", "MEMORY", lambda n: n.record.spec.memory),
    _ranged("d", "Disk", "TMP_DISK", lambda n: n.record.spec.tmp_disk),
    _ranged("w", "Weight", "WEIGHT", lambda n: n.record.spec.weight),
    _ranged("", "Port", "PORT", lambda n: n.record.spec.port, _span),
    _ranged("O", "CPUsLoad", "CPU_LOAD", lambda n: n.readings and round(n.readings.load, 2), lambda loads: _span(loads, "{:.2f}")),
    _ranged("e", "FreeMem", "FREE_MEM", lambda n: n.readings and n.readings.free_memory, _span),
])
# fmt: on

# For sorting alone: `#P` is a partition's place in the configuration.
SORT_FIELDS = Table(
    [*NODE_FIELDS.fields, GroupField("#P", "#P", "", "", rank=lambda group: group.place)]
)
