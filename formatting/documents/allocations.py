"""What a job holds on each of its nodes, down to the core."""

from collections.abc import Mapping, Sequence
from typing import Any

from rowel.formatting.documents.values import Object, number
from rowel.model.arrays import TaskSet
from rowel.model.node import NodeSpec


def allocation_object(
    job: Any, specs: Mapping[str, NodeSpec], select_type: Sequence[str]
) -> Object:
    shares = [
        {
            "index": index,
            "name": share.node,
            "cpus": {"count": share.cpus, "used": 0},
            "memory": {"used": 0, "allocated": share.memory},
            # A finished job can outlive its node.
            "sockets": _sockets(specs[share.node], share.cpu_ids) if share.node in specs else [],
        }
        for index, share in enumerate(job.shares.shares)
    ]
    return {
        "select_type": list(select_type),
        "nodes": {
            "count": len(shares),
            "select_type": ["RESERVED" if job.exclusive else "ONE_ROW"],
            "list": job.nodes,
            "whole": job.exclusive,
            "allocation": shares,
        },
        "cpus": job.cpus,
        "threads_per_core": number(job.threads_per_core or None),
    }


def _sockets(spec: NodeSpec, cpu_ids: str) -> list[Object]:
    # A node's CPUs are its threads, or else its cores.
    cpus_per_core = max(spec.cpus // (spec.sockets * spec.cores), 1)
    cpus = TaskSet.parse(cpu_ids) if cpu_ids else ()
    held = {divmod(cpu // cpus_per_core, spec.cores) for cpu in cpus}
    return [
        {
            "index": socket,
            "cores": [
                {
                    "index": core,
                    "status": ["ALLOCATED" if (socket, core) in held else "UNALLOCATED"],
                }
                for core in range(spec.cores)
            ],
        }
        for socket in range(spec.sockets)
    ]
