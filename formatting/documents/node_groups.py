"""A row of sinfo: like nodes, and their partition."""

from collections.abc import Collection

from rowel.formatting.documents.nodes import NO_OUTAGE, load_in_hundredths, states
from rowel.formatting.documents.partitions import partition_object
from rowel.formatting.documents.values import Object, number
from rowel.formatting.gres_values import gres_used
from rowel.formatting.node_fields import cpu_counts, node_counts
from rowel.formatting.node_groups import NodeGroup
from rowel.model.node import Node, NodeSpec
from rowel.model.node_view import NodeView
from rowel.model.resources import format_counted

_COUNTS = ("allocated", "idle", "other", "total")
# A partition has a row even if none of its nodes is shown.
_NO_NODE = NodeView(Node(NodeSpec("")), base_state="UNKNOWN")


def group_object(group: NodeGroup) -> Object:
    nodes = group.nodes
    specs = [node.record.spec for node in nodes]
    readings = [node.readings for node in nodes if node.readings]
    free = [each.free_memory for each in readings]
    first = nodes[0] if nodes else _NO_NODE
    spec, outage = first.record.spec, first.record.outage or NO_OUTAGE
    return {
        "port": spec.port,
        "node": {"state": states(first)},
        "nodes": {
            **dict(zip(_COUNTS, node_counts(nodes), strict=True)),
            "hostnames": [],
            "addresses": [],
            "nodes": [node.name for node in nodes],
        },
        "cpus": {
            **dict(zip(_COUNTS, cpu_counts(nodes), strict=True)),
            **_bounds([each.cpus for each in specs]),
            "load": _bounds([load_in_hundredths(each) for each in readings]),
            "per_node": {"max": number(group.partition.record.max_cpus_per_node)},
        },
        "sockets": _bounds([each.sockets for each in specs]),
        "cores": _bounds([each.cores for each in specs]),
        "threads": _bounds([each.threads for each in specs]),
        "disk": _bounds([each.tmp_disk for each in specs]),
        "memory": {
            **_bounds([each.memory for each in specs]),
            "free": {end: number(size if free else None) for end, size in _bounds(free).items()},
            # Of one node, like the amounts beside it.
            "allocated": max((node.allocated_memory for node in nodes), default=0),
        },
        "weight": _bounds([each.weight for each in specs]),
        "features": {"total": ",".join(spec.features), "active": ",".join(spec.active_features)},
        "gres": {"total": format_counted(spec.gres), "used": gres_used(first)},
        "cluster": "",
        "comment": first.record.comment,
        "extra": first.record.extra,
        "reason": {"description": outage.reason, "time": outage.time},
        "reason_set_by_user": outage.user,
        "reservation": first.active_reservation,
        "resource_spec": {"cpus": "", "memory": 0},
        "partition": partition_object(group.partition),
    }


def _bounds(values: Collection[int]) -> dict[str, int]:
    return {"minimum": min(values, default=0), "maximum": max(values, default=0)}
