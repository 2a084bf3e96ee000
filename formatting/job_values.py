"""Values of a job that squeue, scontrol and the JSON documents all print."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

from rowel.formatting.style import Style
from rowel.model.filenames import FileContext, default_output, expand_path
from rowel.model.resources import Counted, parse_gres, parse_licenses
from rowel.model.values import split_list
from rowel.proto import job_pb2

ALL_COLUMNS = [field.name for field in job_pb2.JobColumns.DESCRIPTOR.fields if field.name != "rows"]

# The sources of `file_name`, after the pattern.
FILE_SOURCES = "work_dir id name user array_id array_task array_tasks batch_host"
_SLUID_DIGITS = "0123456789ABCDEFGHJKMNPQRSTVWXYZ"


def records(chunks: Iterable[job_pb2.JobColumns]) -> Iterator[Any]:
    """Each row of a listing of all the columns, as an object."""
    for chunk in chunks:
        for values in zip(*(getattr(chunk, name) for name in ALL_COLUMNS), strict=True):
            yield SimpleNamespace(**dict(zip(ALL_COLUMNS, values, strict=True)))


def task_text(style: Style, task: int, tasks: str, throttle: int) -> str:
    """Empty for a job that is in no array."""
    if not tasks:
        return str(task) if task >= 0 else ""
    if 0 < style.max_task_text <= len(tasks):
        tasks = tasks[: max(style.max_task_text - 4, 0)] + "..."
    return f"{tasks}%{throttle}" if throttle else tasks


def job_label(style: Style, array_id: int, task: int, tasks: str, throttle: int) -> str:
    if tasks:
        return f"{array_id}_[{task_text(style, task, tasks, throttle)}]"
    return f"{array_id}_{task}" if task >= 0 else str(array_id)


def sluid(submit_time: int, job_id: int) -> str:
    """Slurm's id that is never reused: `s` and 13 digits of base 32."""
    number = submit_time << 32 | job_id
    return "s" + "".join(_SLUID_DIGITS[number >> shift & 31] for shift in range(60, -1, -5))


def tres(
    style: Style,
    cpus: int,
    memory: int,
    nodes: int = 0,
    gres: Iterable[Counted] = (),
    *,
    billed: bool = True,
) -> str:
    """Trackable resources. As in Slurm, a CPU is billed as one."""
    amounts = {
        "cpu": cpus,
        "mem": memory and style.size(memory),
        "node": nodes,
        "billing": billed and cpus,
    }
    totals: Counter[str] = Counter()
    for item in gres:
        totals[f"gres/{item.kind}"] += item.count
    return ",".join(f"{name}={amount}" for name, amount in (amounts | totals).items() if amount)


def job_tres(style: Style, cpus: int, memory: int, nodes: int, gres: str) -> str:
    """`gres` is for all the nodes together."""
    return tres(style, cpus, memory, nodes, parse_gres(gres))


def step_tres(style: Style, row: Any) -> str:
    gres = parse_gres(row.step_held_gres)
    return tres(style, row.step_cpus, 0, row.step_node_count, gres, billed=False)


def tres_per_node(gres: str) -> str:
    wanted = split_list(gres) if parse_gres(gres) else ()
    return ",".join(f"gres/{item.removeprefix('gres/')}" for item in wanted)


def licenses_held(licenses: str, allocated: bool) -> str:
    return ",".join(f"{each.name}:{each.count}" for each in parse_licenses(licenses) if allocated)


def least_memory(style: Style, per_node: int, per_cpu: int) -> str:
    return style.size(max(per_node, per_cpu, 0))


def file_name(
    pattern: str,
    directory: str,
    job_id: int,
    name: str,
    user: str,
    array_id: int,
    task: int,
    tasks: str,
    node: str,
    *,
    expand: bool,
    is_output: bool = False,
) -> str:
    """A name that the user gave is joined to the job's directory; the default only if expanded."""
    in_array = task >= 0 or bool(tasks)
    default = default_output(in_array) if is_output else ""
    if not expand or not (pattern or default):
        return posixpath.join(directory, pattern) if pattern else default
    context = FileContext(job_id, name, user, array_id, task if task >= 0 else None, node)
    return expand_path(pattern or default, directory, context)


def file_of(job: Any, stream: str, *, expand: bool) -> str:
    sources = (getattr(job, name) for name in (stream, *FILE_SOURCES.split()))
    name = file_name(*sources, expand=expand, is_output=stream == "stdout" and job.batch)
    return name or ("/dev/null" if stream == "stdin" and job.batch else "")
