"""The options that ask for GPUs."""

from collections.abc import Callable
from typing import Any

from rowel.commands.options import Arguments, option
from rowel.model.errors import InvalidArgument
from rowel.model.gpus import GpuRequest, parse_binding
from rowel.model.sizes import parse_size
from rowel.model.values import parse_count

MEMORY_OPTIONS = ("mem", "mem-per-cpu", "mem-per-gpu")

ROWS = [
    option("-G --gpus=[TYPE:]N", "How many GPUs in all.", "GPUS"),
    option("--gpus-per-node=[TYPE:]N", "How many GPUs on each node.", "GPUS_PER_NODE"),
    option(
        "--gpus-per-socket=[TYPE:]N",
        "How many GPUs for each socket of --sockets-per-node.",
        "GPUS_PER_SOCKET",
    ),
    option("--gpus-per-task=[TYPE:]N", "How many GPUs each task has to itself.", "GPUS_PER_TASK"),
    option("--ntasks-per-gpu=N", "How many tasks share each GPU.", "NTASKS_PER_GPU"),
    option("--cpus-per-gpu=N", "How many CPUs for each GPU.", "CPUS_PER_GPU"),
    option("--mem-per-gpu=SIZE", "Memory for each GPU.", "MEM_PER_GPU"),
    option(
        "--gpu-bind=KIND",
        "Which GPUs a task sees: none, single:N, per_task:N, map_gpu:LIST or mask_gpu:LIST.",
        "GPU_BIND",
    ),
]


def gpu_request(
    arguments: Arguments, read: Callable[[str, Callable[[str], Any]], Any]
) -> GpuRequest:
    """`read` parses an option's value, if it is given. Types and counts are the controller's.

    Of two options that rule each other out, the later stands, unless both were typed.
    """
    by_gpu = arguments.last_of(*MEMORY_OPTIONS) == "mem-per-gpu"
    return GpuRequest(
        total=read("gpus", _list) or "",
        per_node=read("gpus-per-node", _list) or "",
        per_socket=read("gpus-per-socket", _list) or "",
        per_task=read("gpus-per-task", _list) or "",
        cpus_each=0 if gives_way(arguments, "cpus-per-gpu") else read("cpus-per-gpu", _count) or 0,
        memory_each=read("mem-per-gpu", _size) if by_gpu else 0,
        tasks_each=read("ntasks-per-gpu", _count) or 0,
        binding=read("gpu-bind", _binding) or "",
    )


def gives_way(arguments: Arguments, name: str) -> bool:
    """Whether --cpus-per-gpu or --cpus-per-task is overruled by the other."""
    rivals = ("cpus-per-gpu", "cpus-per-task")
    return arguments.last_of(*rivals) != name and not arguments.typed.issuperset(rivals)


def _list(text: str) -> str:
    if not text:
        raise InvalidArgument("the count is missing")
    return text


def _count(text: str) -> int:
    return parse_count(text, 1)


def _size(text: str) -> int:
    if not (megabytes := parse_size(text)):
        raise InvalidArgument("a GPU's memory cannot be 0: for all of a node's, say --mem=0")
    return megabytes


def _binding(text: str) -> str:
    parse_binding(text)
    return text
