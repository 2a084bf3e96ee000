"""Numbered devices, and the variables that show a job its GPUs."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count, islice

from rowel.model.gpus import GPU, gpu_count
from rowel.model.node import NodeSpec
from rowel.model.record import replace
from rowel.model.resources import Counted

MAX_DEVICES = 1024

# By the flag that chooses it in gres.conf.
VARIABLES = {
    "nvidia_gpu_env": "CUDA_VISIBLE_DEVICES",
    "amd_gpu_env": "ROCR_VISIBLE_DEVICES",
    "intel_gpu_env": "ZE_AFFINITY_MASK",
    "opencl_env": "GPU_DEVICE_ORDINAL",
}
NO_VARIABLES = "no_gpu_env"


def device_ids(node: NodeSpec) -> dict[str, tuple[int, ...]]:
    """By name and type. GPUs that gres.conf leaves out are numbered in the order of `Gres=`."""
    ids = {item.name: item.ids for item in node.gres if item.ids}
    if gpu_count(node.gres) <= MAX_DEVICES:
        numbers = count()
        for item in node.gres:
            if item.kind == GPU and not item.ids:
                ids[item.name] = tuple(islice(numbers, item.count))
    return ids


def with_ids(
    wanted: Iterable[Counted], ids: Mapping[str, Sequence[int]], in_use: Iterable[Counted]
) -> tuple[Counted, ...] | None:
    """Number what is wanted from those of `ids` that are not in use. None if they are too few."""
    taken = {(item.kind, index) for item in in_use for index in item.ids}
    numbered = []
    for item in wanted:
        if own := ids.get(item.name):
            free = (index for index in own if (item.kind, index) not in taken)
            item = replace(item, ids=tuple(islice(free, item.count)))
            if len(item.ids) < item.count:
                return None
        numbered.append(item)
    return tuple(numbered)


def visibility(node: NodeSpec, ids: Sequence[int]) -> dict[str, object]:
    """On a node with GPUs, a job that has none must not inherit a list of them."""
    flags = (node.gpu_flags or VARIABLES) if gpu_count(node.gres) else ()
    return {VARIABLES[flag]: listed(ids) for flag in flags if flag in VARIABLES}


def listed(ids: Sequence[int]) -> str | None:
    return ",".join(map(str, ids)) or None
