"""The SLURM_* variables of jobs, steps and tasks."""

from collections.abc import Iterable
from itertools import groupby

from rowel.model import hostlist
from rowel.model.arrays import parse_array
from rowel.model.conf.settings import Settings
from rowel.model.devices import listed, visibility
from rowel.model.gpus import bound_gpus, gpu_count, gpu_ids
from rowel.model.job import Job
from rowel.model.limits import UNLIMITED
from rowel.model.node import NodeSpec
from rowel.model.step import BATCH_STEP, Step

# None marks a variable that must not be inherited from the job that submitted this one.
Variables = dict[str, object]


def as_words(variables: Variables) -> tuple[str, ...]:
    """`NAME=value`, or a bare `NAME` for one that is to be removed."""
    return tuple(name if value is None else f"{name}={value}" for name, value in variables.items())


def applied(words: Iterable[str], environment: dict[str, str]) -> dict[str, str]:
    result = dict(environment)
    for name, equals, value in (word.partition("=") for word in words):
        if equals:
            result[name] = value
        else:
            result.pop(name, None)
    return result


def job_variables(job: Job, settings: Settings) -> Variables:
    spec, shape, run = job.spec, job.spec.shape, job.started
    nodes, gpus = hostlist.fold(run.nodes), shape.gpus
    tasks = shape.tasks or shape.tasks_per_node * len(run.shares) or None
    each = shape.cpus_per_task or 1
    task_counts = [s.tasks if tasks else max(1, s.cpus // each) for s in run.shares]
    return {
        "ROWEL_CONTROLLER": settings.socket_dir,
        "SLURM_CONF": settings.path,
        "SLURM_CLUSTER_NAME": settings.cluster_name,
        "SLURM_JOB_ID": job.id,
        "SLURM_JOBID": job.id,
        "SLURM_JOB_NAME": spec.name,
        "SLURM_JOB_USER": job.user.name,
        "SLURM_JOB_UID": job.user.uid,
        "SLURM_JOB_GID": job.user.gid,
        "SLURM_JOB_ACCOUNT": spec.account or None,
        "SLURM_JOB_QOS": spec.qos or None,
        "SLURM_JOB_PARTITION": run.partition,
        "SLURM_JOB_RESERVATION": spec.reservation or None,
        "SLURM_JOB_DEPENDENCY": spec.dependency or None,
        "SLURM_JOB_LICENSES": shape.licenses or None,
        "SLURM_JOB_START_TIME": run.start,
        "SLURM_JOB_END_TIME": None if run.limit_end == UNLIMITED else run.limit_end,
        "SLURM_RESTART_COUNT": job.restarts or None,
        "SLURM_SUBMIT_DIR": spec.submit_dir,
        "SLURM_SUBMIT_HOST": spec.submit_host,
        "SLURM_JOB_NODELIST": nodes,
        "SLURM_NODELIST": nodes,
        "SLURM_JOB_NUM_NODES": len(run.shares),
        "SLURM_NNODES": len(run.shares),
        "SLURM_NTASKS": tasks,
        "SLURM_NPROCS": tasks,
        "SLURM_NTASKS_PER_NODE": shape.tasks_per_node or None,
        "SLURM_CPUS_PER_TASK": shape.cpus_per_task or None,
        "SLURM_TASKS_PER_NODE": _run_lengths(task_counts),
        "SLURM_JOB_CPUS_PER_NODE": _run_lengths(share.cpus for share in run.shares),
        "SLURM_MEM_PER_NODE": shape.memory_per_node,
        "SLURM_MEM_PER_CPU": shape.memory_per_cpu,
        "SLURM_GPUS": gpus.total or None,
        "SLURM_GPUS_PER_NODE": gpus.per_node or None,
        "SLURM_GPUS_PER_SOCKET": gpus.per_socket or None,
        "SLURM_GPUS_PER_TASK": gpus.per_task or None,
        "SLURM_NTASKS_PER_GPU": gpus.tasks_each or None,
        "SLURM_CPUS_PER_GPU": gpus.cpus_each or None,
        "SLURM_MEM_PER_GPU": gpus.memory_each or None,
        "SLURM_GPU_BIND": gpus.binding or None,
    } | _array_variables(job)


def script_variables(job: Job, settings: Settings, node: str) -> Variables:
    """For Prolog and Epilog."""
    return job_variables(job, settings) | {
        "SLURMD_NODENAME": node,
        "SLURM_UID": job.user.uid,
        "SLURM_JOB_WORK_DIR": job.spec.work_dir,
        "SLURM_JOB_COMMENT": job.spec.comment or None,
    }


def task_variables(job: Job, settings: Settings, step: Step, node: str, rank: int) -> Variables:
    share = step.shares[step.nodes.index(node)]
    variables = job_variables(job, settings) | {
        "SLURMD_NODENAME": node,
        "SLURM_NODEID": step.nodes.index(node),
        "SLURM_PROCID": rank,
        "SLURM_LOCALID": share.ranks.index(rank),
        "SLURM_GTIDS": ",".join(map(str, share.ranks)),
        "SLURM_CPUS_ON_NODE": share.cpus,
    }
    counts = _run_lengths(len(each.ranks) for each in step.shares)
    of_step: Variables = {
        "SLURM_STEP_ID": step.id,
        "SLURM_STEPID": step.id,
        "SLURM_STEP_NODELIST": hostlist.fold(step.nodes),
        "SLURM_STEP_NUM_NODES": len(step.shares),
        "SLURM_STEP_NUM_TASKS": step.tasks,
        "SLURM_STEP_TASKS_PER_NODE": counts,
    }
    if step.id == BATCH_STEP:
        return variables | dict.fromkeys(of_step) | {"ENVIRONMENT": "BATCH"}
    return (
        variables
        | of_step
        | {
            "SLURM_NNODES": len(step.shares),
            "SLURM_NTASKS": step.tasks,
            "SLURM_NPROCS": step.tasks,
            "SLURM_TASKS_PER_NODE": counts,
            "SLURM_CPUS_PER_TASK": step.spec.cpus_per_task or None,
        }
    )


def gpu_variables(job: Job, node: NodeSpec, step: Step | None = None, rank: int = 0) -> Variables:
    """Which of the node's GPUs a task sees. Without a step, they are for Prolog and Epilog."""
    gres = job.share_on(node.name).gres
    of_job = ids = gpu_ids(gres)
    is_step = step is not None and step.id != BATCH_STEP
    if step and is_step:
        share = step.shares[step.nodes.index(node.name)]
        gres, binding = share.gres, step.spec.gpus.effective_binding
        ids = bound_gpus(binding if step.tasks > 1 else "", gpu_ids(gres), share.ranks.index(rank))
    return visibility(node, ids) | {
        "SLURM_GPUS_ON_NODE": gpu_count(gres) or None,
        "SLURM_JOB_GPUS": listed(of_job),
        "SLURM_STEP_GPUS": listed(ids) if is_step else None,
    }


def _array_variables(job: Job) -> Variables:
    names = ("JOB_ID", "TASK_ID", "TASK_MIN", "TASK_MAX", "TASK_STEP", "TASK_COUNT")
    values: tuple[int | None, ...] = (None,) * len(names)
    if job.array:
        tasks, _ = parse_array(job.spec.array)
        step = tasks.spans[0][2] if len(tasks.spans) == 1 else 1
        values = (job.array.id, job.array.task, tasks.first, tasks.last, step, len(tasks))
    return {f"SLURM_ARRAY_{name}": value for name, value in zip(names, values, strict=True)}


def _run_lengths(counts: Iterable[int]) -> str:
    """`4(x2),1`"""
    runs = ((count, len(list(same))) for count, same in groupby(counts))
    return ",".join(f"{count}(x{times})" if times > 1 else str(count) for count, times in runs)
