"""A step, from a row of all the columns of a listing."""

from typing import Any

from rowel.formatting import job_values
from rowel.formatting.documents.values import STYLE, UNSET, Object, minutes, number
from rowel.model.step import BATCH_STEP

_NO_TASK = (1 << 32) - 2


def step_object(row: Any) -> Object:
    in_array, is_script = row.array_task >= 0, row.step == BATCH_STEP
    # A listing has the job's files, which are those of its batch step alone.
    files = {
        stream + suffix: job_values.file_of(row, stream, expand=bool(suffix)) if is_script else ""
        for suffix in ("", "_expanded")
        for stream in ("stdin", "stdout", "stderr")
    }
    return {
        "id": f"{row.id}.{row.step}",
        "sluid": job_values.sluid(row.submit_time, row.id),
        "array": {
            "job_id": row.array_id if in_array else 0,
            "task_id": row.array_task if in_array else _NO_TASK,
        },
        "name": row.step_name,
        "user": row.user,
        "cluster": row.cluster,
        "partition": row.partition,
        "state": [row.base_state],
        "time": {
            "running": number(row.step_time_used),
            "start": number(row.step_start_time),
            "limit": minutes(row.step_time_limit),
        },
        "nodes": row.step_nodes,
        "number_cpus": row.step_cpus,
        "number_tasks": row.step_tasks,
        "tres": {
            "per": dict.fromkeys(("cpu", "memory", "step", "node", "socket", "task"), ""),
            "allocation": job_values.step_tres(STYLE, row),
            "binding": "",
            "frequency": "",
        },
        **files,
        **dict.fromkeys(("container", "container_id", "container_type"), ""),
        **dict.fromkeys(("network", "reserved_ports", "submit_line"), ""),
        "cpu": {"frequency": dict.fromkeys(("min", "max", "governor"), UNSET)},
        "srun": {"host": "", "pid": 0},
        "task": {"distribution": "Unknown"},
    }
