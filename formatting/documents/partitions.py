"""A partition."""

from rowel.formatting.documents.values import INFINITE, STYLE, UNSET, Object, flags, minutes, number
from rowel.formatting.gres_values import job_defaults
from rowel.formatting.records import partition_tres
from rowel.model import hostlist
from rowel.model.partition import Memory, PartitionView
from rowel.model.values import split_list

# Two deprecated keys pack a switch into the top bit of a number.
_PER_CPU_BIT = -(1 << 63)
_FORCE_BIT = 1 << 15


def partition_object(view: PartitionView) -> Object:
    partition = view.record
    preempts = [mode for mode in split_list(view.preempt_mode) if mode not in ("OFF", "GANG")]
    return {
        "name": partition.name,
        "cluster": "",
        "partition": {
            "state": [str(partition.state)],
            "exclusive": "NODE" if partition.oversubscribe == "EXCLUSIVE" else "NO",
            "oversubscribe": partition.oversubscribe,
        },
        "flags": flags(
            DEFAULT=partition.default,
            HIDDEN=partition.hidden,
            NO_ROOT=partition.disable_root_jobs,
            ROOT_ONLY=partition.root_only,
            REQ_RESV=partition.require_reservation,
            LLN=partition.least_loaded,
        ),
        "alternate": partition.alternate,
        "nodes": {
            "allowed_allocation": hostlist.fold(partition.alloc_nodes),
            "configured": hostlist.fold(partition.nodes),
            "total": len(partition.nodes),
        },
        "cpus": {"task_binding": [], "total": view.total_cpus},
        "tres": {"billing_weights": "", "configured": partition_tres(view, STYLE)},
        "groups": {"allowed": ",".join(partition.allow_groups)},
        "accounts": _access(partition.allow_accounts, partition.deny_accounts),
        "qos": {**_access(partition.allow_qos, partition.deny_qos), "assigned": partition.qos},
        "defaults": {
            **_memory(partition.default_memory),
            "time": minutes(partition.default_time or None),
            "job": job_defaults(partition),
        },
        "minimums": {"nodes": partition.min_nodes},
        "maximums": {
            "cpus_per_node": number(partition.max_cpus_per_node),
            "cpus_per_socket": INFINITE,
            **_memory(partition.max_memory),
            "nodes": number(partition.max_nodes),
            **_sharing(partition.oversubscribe),
            "time": minutes(partition.max_time),
            "over_time_limit": minutes(partition.over_time_limit),
        },
        "priority": {"job_factor": partition.priority_job_factor, "tier": partition.priority_tier},
        "preempt_mode": preempts or ["DISABLED"],
        "grace_time": partition.grace_time,
        "node_sets": "",
        "select_type": ["NONE"],
        "suspend_time": UNSET,
        "timeouts": {"resume": UNSET, "suspend": UNSET},
        "topology": "",
    }


def _access(allowed: tuple[str, ...], denied: tuple[str, ...]) -> Object:
    return {"allowed": ",".join(allowed), "deny": ",".join(denied)}


def _memory(setting: Memory | None) -> Object:
    memory = setting or Memory(0)
    size = number(memory.megabytes)
    return {
        "memory_per_cpu": memory.megabytes | (_PER_CPU_BIT if memory.per_cpu else 0),
        "partition_memory_per_cpu": size if memory.per_cpu else UNSET,
        "partition_memory_per_node": UNSET if memory.per_cpu else size,
    }


def _sharing(oversubscribe: str) -> Object:
    mode, _, count = oversubscribe.partition(":")
    jobs, forced = 0 if mode == "EXCLUSIVE" else int(count or 1), mode == "FORCE"
    return {
        "shares": jobs | (_FORCE_BIT if forced else 0),
        "oversubscribe": {"jobs": jobs, "flags": flags(force=forced)},
    }
