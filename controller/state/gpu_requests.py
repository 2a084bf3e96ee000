"""What follows from a job's or a step's request for GPUs, and what is at odds within it."""

from typing import TypeVar

from rowel.model.conf.settings import Settings
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.gpus import GpuRequest, gpu_count, gres_wanted, parse_binding, parse_gpus
from rowel.model.job_spec import Shape
from rowel.model.limits import MAX_COUNT, MAX_MEGABYTES, check_text
from rowel.model.partition import Partition
from rowel.model.record import replace
from rowel.model.resources import groups_of
from rowel.model.step import StepSpec

Request = TypeVar("Request", Shape, StepSpec)

_INVALID = "Failed to validate job spec"


def for_job(shape: Shape, partition: Partition, settings: Settings) -> Shape:
    """With the counts of nodes and tasks that its GPUs imply, and the site's defaults."""
    if shape.gpus.per_socket and not shape.sockets_per_node:
        raise _refusal("--gpus-per-socket option requires --sockets-per-node specification")
    shape = settled(shape, shape.sockets_per_node)
    wanted, gpus = gres_wanted(shape.gres, shape.gpus, shape.sockets_per_node), shape.gpus
    if wanted.per_task and not (shape.tasks or shape.tasks_per_node):
        raise _refusal(
            f"{_INVALID}. --gpus-per-task used without either --gpus or -n/--ntasks is not allowed."
        )
    has_memory = shape.memory_per_node is not None or shape.memory_per_cpu is not None
    if gpus.memory_each and has_memory:
        raise _refusal("--mem, --mem-per-cpu, and --mem-per-gpu are mutually exclusive.")
    if not gpu_count(wanted.in_all(1, 1)):
        if gpus.memory_each:
            raise _refusal(
                f"Requested mem_per_tres=gres/gpu:{gpus.memory_each} but did not request any GPU."
            )
        return shape
    cpus = partition.default_cpus_per_gpu or settings.default_cpus_per_gpu
    memory = partition.default_memory_per_gpu or settings.default_memory_per_gpu
    gpus = replace(
        gpus,
        cpus_each=gpus.cpus_each or (0 if shape.cpus_per_task else cpus),
        memory_each=gpus.memory_each or (0 if has_memory else memory),
    )
    return replace(shape, gpus=gpus)


def settled(request: Request, sockets: int = 1) -> Request:
    """With the counts of nodes and tasks that its GPUs imply."""
    gpus = request.gpus
    if gpus == GpuRequest():
        return request
    _check_values(gpus)
    if gpus.cpus_each and request.cpus_per_task:
        raise _refusal("--cpus-per-gpu is mutually exclusive with --cpus-per-task")
    totals, per_task = parse_gpus(gpus.total), gpu_count(parse_gpus(gpus.per_task))
    total, per_node = gpu_count(totals), gpu_count(gres_wanted(request.gres, gpus, sockets)[0])
    if total and per_node:
        nodes = _quotient(total, per_node, "--gpus", "--gres=gpu/--gpus-per-node")
        if not request.min_nodes <= nodes <= (request.max_nodes or nodes):
            raise _refusal(f"{_INVALID}, --gpus and --gpus-per-node make {nodes} nodes, unlike -N")
        request = replace(request, min_nodes=nodes, max_nodes=nodes)
    if total and per_task:
        tasks = _quotient(total, per_task, "--gpus", "--gpus-per-task")
        if request.tasks not in (0, tasks):
            raise _refusal(f"{_INVALID}, --gpus and --gpus-per-task make {tasks} tasks, unlike -n")
        request = replace(request, tasks=tasks)
    if per_node and per_task:
        if (request.tasks_per_node or 1) * per_task > per_node:
            raise _refusal(f"{_INVALID}, --gpus-per-task needs more than --gpus-per-node")
        request = replace(request, tasks_per_node=request.tasks_per_node or per_node // per_task)
    if gpus.tasks_each:
        request = _with_tasks_per_gpu(request, total, per_node)
    if 0 < gpu_count(parse_gpus(request.gpus.total)) < request.min_nodes:
        raise _refusal(f"{_INVALID}, --gpus < -N")
    if len(totals) > 1 and request.min_nodes > 1 and not (per_node or per_task):
        raise _refusal("--gpus with several types is for one node: use --gpus-per-node")
    if max(request.tasks, request.tasks_per_node, request.min_nodes, total) > MAX_COUNT:
        raise _refusal(f"{_INVALID}, its GPUs make a count of more than {MAX_COUNT}")
    return request


def _with_tasks_per_gpu(request: Request, total: int, per_node: int) -> Request:
    gpus = request.gpus
    if gpus.per_task or gpus.per_socket or request.tasks_per_node:
        others = "--gpus-per-task, --gpus-per-socket and --ntasks-per-node"
        raise _refusal(f"--ntasks-per-gpu is mutually exclusive with {others}")
    if per_node:
        return replace(request, tasks_per_node=per_node * gpus.tasks_each)
    if not (total or request.tasks):
        raise _refusal("--ntasks-per-gpu needs either a number of GPUs or of tasks")
    if not total:
        derived = replace(gpus, total=str(groups_of(request.tasks, gpus.tasks_each)))
        return replace(request, gpus=derived)
    if request.tasks > total * gpus.tasks_each:
        raise _refusal(f"{_INVALID}, -n is more than --gpus times --ntasks-per-gpu")
    return replace(request, tasks=request.tasks or total * gpus.tasks_each)


def _check_values(gpus: GpuRequest) -> None:
    for text in (gpus.total, gpus.per_node, gpus.per_socket, gpus.per_task, gpus.binding):
        check_text("the request for GPUs", text)
    if gpus.binding:
        parse_binding(gpus.binding)
    if gpus.memory_each > MAX_MEGABYTES:
        raise _refusal(f"--mem-per-gpu is at most {MAX_MEGABYTES}M")


def _quotient(whole: int, part: int, of_whole: str, of_part: str) -> int:
    if whole % part:
        raise _refusal(f"{_INVALID}, {of_whole} is not multiple of {of_part}")
    return whole // part


def _refusal(why: str) -> InvalidArgument:
    """Slurm's wording for the cause does not say what is wrong, so a note goes before it."""
    return InvalidArgument(why, Cause.INVALID_GRES, why)
