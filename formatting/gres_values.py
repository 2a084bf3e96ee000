"""How the generic resources of jobs and nodes print."""

from collections.abc import Iterable
from typing import Any

from rowel.formatting.job_values import tres_per_node
from rowel.model.arrays import TaskSet
from rowel.model.conf.setting_keys import GPU_DEFAULT_KEYS
from rowel.model.gpus import as_gres
from rowel.model.node_view import NodeView
from rowel.model.partition import Partition
from rowel.model.values import split_list


def tres_of_gpus(gpus: str) -> str:
    """`gres/gpu:a100:2`"""
    return ",".join(f"gres/{item}" for item in split_list(as_gres(gpus)))


def tres_per_task(cpus: int, gpus: str) -> str:
    """Unlike its kin, this one puts `=` before a count."""
    items = (item.rpartition(":") for item in split_list(tres_of_gpus(gpus)))
    named = [
        f"{name}={last}" if last[:1].isdigit() else f"{name}:{last}" for name, _, last in items
    ]
    return ",".join([f"cpu={cpus}", *named] if cpus else named)


def per_gpu(value: object) -> str:
    return f"gres/gpu:{value}" if value else ""


def request(job: Any) -> dict[str, str]:
    """By the keys of `scontrol show job`, and in their order."""
    return {
        "CpusPerTres": per_gpu(job.cpus_per_gpu),
        "MemPerTres": per_gpu(job.memory_per_gpu),
        "TresBind": per_gpu(job.gpu_binding),
        "TresPerJob": tres_of_gpus(job.gpus),
        "TresPerNode": tres_per_node(job.gres),
        "TresPerSocket": tres_of_gpus(job.gpus_per_socket),
        "TresPerTask": tres_per_task(job.cpus_per_task, job.gpus_per_task),
        "NtasksPerTRES": str(job.tasks_per_gpu or ""),
    }


def detail(gres: Iterable[Any]) -> str:
    """A job's on one node: `gpu:a100:2(IDX:0-1),fpga:1`."""
    return ",".join(
        f"{item.name}:{item.count}" + (_indexes(item.ids) if item.ids else "") for item in gres
    )


def gres_used(node: NodeView) -> str:
    """As in Slurm, the devices are listed where they have a type and are in gres.conf."""
    used = {item.name: item for item in node.allocated_gres}
    words = []
    for item in node.record.spec.gres:
        count, ids = (used[item.name].count, used[item.name].ids) if item.name in used else (0, ())
        is_listed = item.ids and item.name != item.kind
        words.append(f"{item.name}:{count}" + (_indexes(ids) if is_listed else ""))
    return ",".join(words)


def job_defaults(partition: Partition) -> str:
    defaults = ((key.name, getattr(partition, key.field)) for key in GPU_DEFAULT_KEYS)
    return ",".join(f"{name}={value}" for name, value in defaults if value)


def _indexes(ids: Iterable[int]) -> str:
    return f"(IDX:{TaskSet.of(ids) or 'N/A'})"
