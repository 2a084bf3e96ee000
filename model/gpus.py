"""The ways to ask for GPUs, and which of them each task of a step sees."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from rowel.model.errors import Cause, InvalidArgument
from rowel.model.limits import UNLIMITED
from rowel.model.record import Record
from rowel.model.resources import Counted, parse_gres, summed
from rowel.model.values import split_list

GPU = "gpu"

_POSITIVE = "[1-9][0-9]{0,8}"
_MAP = rf"[0-9]{{1,9}}(?:\*{_POSITIVE})?"
_MASK = rf"(?:0[xX])?[0-9a-fA-F]{{1,256}}(?:\*{_POSITIVE})?"
_BINDINGS = {
    "none": "",
    "closest": "",
    "single": _POSITIVE,
    "per_task": _POSITIVE,
    "map_gpu": f"{_MAP}(?:,{_MAP})*",
    "mask_gpu": f"{_MASK}(?:,{_MASK})*",
}


class GpuRequest(Record, frozen=True):
    """The first four are lists of `[type:]count`. Zero and the empty text mean "not given"."""

    total: str = ""
    per_node: str = ""
    per_socket: str = ""
    per_task: str = ""
    cpus_each: int = 0
    memory_each: int = 0
    tasks_each: int = 0
    binding: str = ""

    @property
    def effective_binding(self) -> str:
        if self.binding:
            return self.binding
        if count := gpu_count(parse_gpus(self.per_task)):
            return f"per_task:{count}"
        return f"single:{self.tasks_each}" if self.tasks_each else ""


class GresWanted(NamedTuple):
    """The generic resources of a job or a step. Its GPUs are in just one of the three."""

    per_node: tuple[Counted, ...]
    per_task: tuple[Counted, ...]
    total: tuple[Counted, ...]

    def in_all(self, nodes: int, tasks: int) -> tuple[Counted, ...]:
        return summed((*_times(self.per_node, nodes), *_times(self.per_task, tasks), *self.total))

    def on_node(self, tasks: int, gpus: int) -> tuple[Counted, ...]:
        """`gpus` is the node's part of the total. A total of several types is never divided."""
        part = (Counted(self.total[0].name, gpus),) if len(self.total) == 1 else self.total
        return self._replace(total=part).in_all(1, tasks)

    @property
    def most_nodes(self) -> int:
        """Each node has at least one GPU of the total."""
        if len(self.total) == 1:
            return self.total[0].count
        return 1 if self.total else UNLIMITED


@lru_cache(1024)
def gres_wanted(gres: str, gpus: GpuRequest, sockets: int = 1) -> GresWanted:
    """As in Slurm, GPUs in --gres replace those of --gpus-per-node."""
    per_node = tuple(item for item in parse_gres(gres) if item.count)
    for fallback in (parse_gpus(gpus.per_node), _times(parse_gpus(gpus.per_socket), sockets or 1)):
        per_node += () if gpu_count(per_node) else fallback
    per_task, total = parse_gpus(gpus.per_task), parse_gpus(gpus.total)
    if gpu_count(per_node):
        return GresWanted(per_node, (), ())
    return GresWanted(per_node, per_task, () if per_task else total)


def as_gres(gpus: str) -> str:
    """`a100:2,1` as --gres would spell it."""
    return ",".join(f"{GPU}:{item}" for item in split_list(gpus))


def parse_gpus(text: str) -> tuple[Counted, ...]:
    return tuple(item for item in parse_gres(as_gres(text)) if item.count)


def gpu_count(items: Iterable[Counted]) -> int:
    return sum(item.count for item in items if item.kind == GPU)


def gpu_ids(items: Iterable[Counted]) -> list[int]:
    return sorted(index for item in items if item.kind == GPU for index in item.ids)


def parse_binding(text: str) -> tuple[str, str]:
    """The kind of a --gpu-bind, and what follows its colon."""
    kind, _, argument = text.removeprefix("verbose,").partition(":")
    if kind not in _BINDINGS or not re.fullmatch(_BINDINGS[kind], argument):
        kinds = "none, closest, single:N, per_task:N, map_gpu:LIST or mask_gpu:LIST"
        raise InvalidArgument(f"{text!r} is not {kinds}", Cause.INVALID_GRES)
    return kind, argument


def bound_gpus(binding: str, ids: Sequence[int], task: int) -> list[int]:
    """Which of a step's GPUs on a node a task sees, by its local id.

    A map or a mask that names none of the step's GPUs gives the first, and never another job's.
    """
    kind, argument = parse_binding(binding or "none")
    if not ids or not argument:
        return list(ids)
    if kind == "single":
        return [ids[task // int(argument) % len(ids)]]
    if kind == "per_task":
        count = min(int(argument), len(ids))
        return sorted(ids[(task * count + offset) % len(ids)] for offset in range(count))
    entry = _entry_for(argument, task)
    if kind == "map_gpu":
        return [int(entry) if int(entry) in ids else ids[0]]
    return [index for index in ids if int(entry, 16) >> index & 1] or [ids[0]]


def _entry_for(entries: str, task: int) -> str:
    """From a list such as `0*4,1`, which starts over when it runs out."""
    runs = [item.partition("*") for item in split_list(entries)]
    ends = list(accumulate(int(times or 1) for _, _, times in runs))
    return runs[bisect_right(ends, task % ends[-1])][0]


def _times(items: Iterable[Counted], factor: int) -> tuple[Counted, ...]:
    return tuple(Counted(item.name, item.count * factor) for item in items)
