"""A job with its steps, as sacct's document has it."""

from collections.abc import Callable, Sequence

from rowel.formatting import accounting_values as values
from rowel.formatting.documents.jobs import exit_code_object
from rowel.formatting.documents.values import UNSET, Object, flags, minutes, number
from rowel.formatting.style import Style
from rowel.model import hostlist
from rowel.model.accounting import NO_EXIT, NO_TASK, NOBODY, WHOLE_JOB, JobRow
from rowel.model.limits import UNLIMITED
from rowel.model.resources import parse_gres

_Names = Callable[[int], str]  # of users, by uid
# Slurm numbers other resources as its database meets them.
_TRES_IDS = {"cpu": 1, "mem": 2, "node": 4, "billing": 5}


def past_job_object(rows: Sequence[JobRow], cluster: str, now: int, name_of: _Names) -> Object:
    job, style = rows[0], Style(now)
    requested = job.requested_cpus, job.requested_memory, job.requested_node_count
    return {
        "job_id": job.job_id,
        "name": job.name,
        "cluster": cluster,
        "user": job.user_name,
        "group": job.group_name,
        "account": job.account,
        "association": {
            "account": job.account,
            "cluster": cluster,
            "partition": "",
            "user": job.user_name,
            "id": job.association_id,
        },
        "array": {
            "job_id": job.array_id,
            "limits": {"max": {"running": {"tasks": job.array_throttle}}},
            "task_id": number(None if job.array_task == NO_TASK else job.array_task),
            "task": job.array_tasks,
        },
        "partition": job.partitions,
        "qos": job.qos,
        "priority": number(job.priority),
        "reservation": {"id": job.reservation_id, "name": job.reservation},
        "wckey": {"wckey": job.wckey, "flags": []},
        "comment": {
            "administrator": job.admin_comment,
            "job": job.comment,
            "system": job.system_comment,
        },
        "constraints": job.features,
        "licenses": job.licenses,
        "state": {"current": [job.state], "reason": job.reason or "None"},
        **_outcome(job, name_of),
        "derived_exit_code": exit_code_object(job.step_exit_code, job.step_exit_signal),
        "failed_node": job.failed_node,
        "restart_cnt": job.run - 1,
        "flags": flags(
            STARTED_ON_SCHEDULE=job.start_time and not job.backfilled,
            STARTED_ON_BACKFILL=job.backfilled,
        ),
        "time": {
            **_durations(job, style),
            "submission": job.submit_time,
            "eligible": job.eligible_time,
            "start": job.start_time,
            "end": job.end_time % UNLIMITED,
            "planned": number(
                values.planned(style, job.eligible_time, job.start_time, job.end_time)
            ),
            "limit": minutes(job.time_limit or None),
        },
        "nodes": job.nodes or "None assigned",
        "allocation_nodes": job.node_count,
        "required": {"CPUs": job.requested_cpus},
        "tres": {
            "allocated": _tres(job, job.cpus, job.memory, job.node_count, job.gres),
            "requested": _tres(job, *requested, job.requested_gres),
        },
        "working_directory": job.work_dir,
        "submit_line": job.submit_line,
        **{name: getattr(job, name) for name in ("stdin", "stdout", "stderr")},
        "steps": [_step(row, style, name_of) for row in rows if row.step != WHOLE_JOB],
    }


def _step(step: JobRow, style: Style, name_of: _Names) -> Object:
    """Slurm files what a step has used under "requested", in bytes and milliseconds."""
    cpu, peak = step.user_milliseconds + step.system_milliseconds, step.peak_kilobytes << 10
    return {
        "step": {"id": values.raw_label(step.job_id, step.step), "name": step.name},
        "state": [step.state],
        **_outcome(step, name_of),
        "time": {
            **_durations(step, style),
            "start": number(step.start_time),
            "end": number(step.end_time % UNLIMITED),
        },
        "nodes": {
            "count": step.node_count,
            "range": step.nodes,
            "list": hostlist.expand(step.nodes),
        },
        "tasks": {"count": step.tasks},
        "task": {"distribution": step.layout},
        "tres": {
            "allocated": _tres(step, step.cpus, step.memory, step.node_count, step.gres),
            "requested": {
                "max": [_resource("mem", peak) | {"node": step.peak_node}] if peak else [],
                "total": [_resource("cpu", cpu)] if cpu else [],
                "min": [],
                "average": [],
            },
            "consumed": {name: [] for name in ("max", "total", "min", "average")},
        },
    }


def _outcome(row: JobRow, name_of: _Names) -> Object:
    status = exit_code_object(max(row.exit_code, 0), row.exit_signal)
    if row.exit_code == NO_EXIT:
        status |= {"status": ["PENDING"], "return_code": UNSET}
    by = "" if row.cancelled_by == NOBODY else name_of(row.cancelled_by)
    return {"exit_code": status, "kill_request_user": by}


def _durations(row: JobRow, style: Style) -> Object:
    def cpu(milliseconds: int) -> Object:
        return {"seconds": milliseconds // 1000, "microseconds": milliseconds % 1000 * 1000}

    pause = row.suspended_seconds, row.suspended_since
    return {
        "elapsed": values.elapsed(style, row.start_time, row.end_time, *pause),
        "suspended": values.suspended(style, *pause),
        "user": cpu(row.user_milliseconds),
        "system": cpu(row.system_milliseconds),
        "total": cpu(row.user_milliseconds + row.system_milliseconds),
    }


def _tres(row: JobRow, cpus: int, memory: int, nodes: int, gres: str) -> list[Object]:
    counts = {"cpu": cpus, "mem": memory, "node": nodes, "billing": cpus * (row.step == WHOLE_JOB)}
    return [
        *(_resource(kind, count) for kind, count in counts.items() if count),
        *(_resource("gres", item.count, item.name) for item in parse_gres(gres)),
    ]


def _resource(kind: str, count: int, name: str = "") -> Object:
    return {"type": kind, "name": name, "id": _TRES_IDS.get(kind, 0), "count": count}
