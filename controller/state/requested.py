"""The size of what a job asks for, as squeue and sacct show it."""

from typing import NamedTuple

from rowel.controller.scheduler.demand import Demands
from rowel.model.errors import InvalidArgument
from rowel.model.gpus import gpu_count, gres_wanted
from rowel.model.job_spec import Shape
from rowel.model.limits import UNLIMITED
from rowel.model.resources import Counted


class Size(NamedTuple):
    nodes: int
    cpus: int
    memory: int
    tasks: int
    gres: tuple[Counted, ...]


def requested_size(demands: Demands, shape: Shape, partition: str) -> Size:
    try:
        demand = demands.of(shape, partition)
        nodes, node_memory = demand.fewest_nodes(), demand.smallest_memory()
    except (InvalidArgument, KeyError):  # its partition, nodes or features have gone
        nodes, node_memory = shape.min_nodes or 1, 0
    tasks = shape.tasks or nodes * (shape.tasks_per_node or 1)
    cpus = (nodes if shape.overcommit else tasks) * (shape.cpus_per_task or 1)
    gres = gres_wanted(shape.gres, shape.gpus, shape.sockets_per_node).in_all(nodes, tasks)
    cpus = max(cpus, nodes * shape.min_cpus, gpu_count(gres) * shape.gpus.cpus_each)
    memory = (shape.memory_per_cpu or 0) * cpus or gpu_count(gres) * shape.gpus.memory_each
    memory = memory or nodes * (shape.memory_per_node or node_memory)
    nodes, cpus, memory, tasks = (min(n, UNLIMITED) for n in (nodes, cpus, memory, tasks))
    return Size(nodes, cpus, memory, tasks, gres)
