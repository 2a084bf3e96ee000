"""A job, from a row of all the columns of a listing."""

import re
import signal
from collections.abc import Mapping, Sequence
from typing import Any

from rowel.formatting import gres_values, job_values
from rowel.formatting.documents.allocations import allocation_object
from rowel.formatting.documents.values import STYLE, UNSET, ZERO, Object, flags, minutes, number
from rowel.model.durations import YEAR
from rowel.model.limits import UNLIMITED
from rowel.model.node import NodeSpec
from rowel.model.reasons import Reason
from rowel.model.values import split_list

_NO_THREAD_SPEC = 32766
_SIGNAL_NAMES = {each.value: each.name.removeprefix("SIG") for each in signal.Signals}
_MAIL_TYPES = {
    "INVALID_DEPEND": "INVALID_DEPENDENCY",
    "TIME_LIMIT": "TIME=100%",
    **{f"TIME_LIMIT_{percent}": f"TIME={percent}%" for percent in (90, 80, 50)},
}
# squeue prints a description in place of the reason. Any other begins with the reason's name.
_DESCRIBED_REASONS = {
    Reason.REQUEUED_HELD.text(): Reason.HELD_BY_USER.value,
    Reason.LAUNCH_FAILED_HELD.text(): Reason.HELD_BY_USER.value,
    Reason.NODES_UNAVAILABLE.text(): Reason.RESOURCES.value,
}

_UNUSED: Object = {
    **dict.fromkeys(
        (
            *("batch_features", "burst_buffer", "burst_buffer_state", "cluster_features"),
            *("container", "container_id", "container_type", "cron", "extra"),
            *("failed_node", "federation_origin", "federation_siblings_active"),
            *("federation_siblings_viable", "het_job_id_set", "mcs_label"),
            *("network", "selinux_context", "tres_freq"),
        ),
        "",
    ),
    **dict.fromkeys(
        (
            *("association_id", "core_spec", "maximum_switch_wait_time", "memory_update_delay"),
            *("memory_update_margin", "required_switches", "segment_size", "sockets_per_board"),
        ),
        0,
    ),
    **dict.fromkeys(
        (
            *("delay_boot", "het_job_id", "het_job_offset", "max_cpus", "resize_time"),
            "tasks_per_board",
        ),
        ZERO,
    ),
    **dict.fromkeys(
        ("cpu_frequency_governor", "cpu_frequency_maximum", "cpu_frequency_minimum"), UNSET
    ),
    "job_size_str": [],
    "profile": ["NOT_SET"],
    "reboot": False,
    "shared": [],
    "thread_spec": _NO_THREAD_SPEC,
}


def job_object(job: Any, specs: Mapping[str, NodeSpec], select_type: Sequence[str]) -> Object:
    """`specs` describe the job's nodes, and `select_type` is the cluster's SelectTypeParameters."""
    return {
        **_identity(job),
        **_state(job),
        **_times(job),
        **_request(job),
        **_script(job),
        **_holdings(job),
        "job_resources": allocation_object(job, specs, select_type) if job.allocated else None,
        **_UNUSED,
    }


def job_state_object(job: Any) -> Object:
    """All that `squeue --only-job-state` gives."""
    label = job_values.job_label(STYLE, job.array_id, job.array_task, job.array_tasks, 0)
    return {"job_id": label, "state": _states(job)}


def _identity(job: Any) -> Object:
    in_array = job.array_task >= 0 or job.array_tasks
    return {
        "job_id": job.id,
        "step_id": {
            "sluid": job_values.sluid(job.submit_time, job.id),
            "job_id": number(job.id),
            "step_het_component": UNSET,
            "step_id": "",
        },
        "array_job_id": number(job.array_id if in_array else 0),
        "array_task_id": _unless_negative(job.array_task),
        "array_task_string": job_values.task_text(STYLE, -1, job.array_tasks, job.array_throttle),
        "array_max_tasks": number(job.array_throttle),
        "name": job.name,
        "user_id": job.uid,
        "user_name": job.user,
        "group_id": job.gid,
        "group_name": job.group,
        "cluster": job.cluster,
        "account": job.account,
        "qos": job.qos,
        "wckey": job.wckey,
        "comment": job.comment,
        "admin_comment": job.admin_comment,
        "system_comment": job.system_comment,
    }


def _state(job: Any) -> Object:
    reason = _DESCRIBED_REASONS.get(job.reason) or re.split("[,:]", job.reason)[0]
    partitions = split_list(job.partition)
    return {
        "job_state": _states(job),
        "state_reason": reason,
        "state_description": "" if job.reason == reason else job.reason,
        "flags": flags(
            EXACT_CPU_COUNT_REQUESTED=job.cpus_per_task,
            JOB_WAS_RUNNING=job.allocated,
            USING_DEFAULT_ACCOUNT=not job.account,
            USING_DEFAULT_QOS=not job.qos,
            USING_DEFAULT_WCKEY=not job.wckey,
            DEPENDENT=job.dependency,
        ),
        "hold": job.priority == 0,
        "priority": number(job.priority),
        "priority_by_partition": [
            {"partition": name, "priority": job.priority}
            for name in (partitions if len(partitions) > 1 else ())
        ],
        "nice": job.nice,
        "dependency": job.dependency,
        "requeue": job.requeue,
        "restart_cnt": job.restarts,
        "exit_code": exit_code_object(job.exit_code, job.exit_signal),
        "derived_exit_code": exit_code_object(job.step_exit_code, job.step_exit_signal),
    }


def _times(job: Any) -> Object:
    return {
        "time_limit": minutes(job.time_limit),
        "time_minimum": minutes(job.time_min),
        "submit_time": number(job.submit_time),
        "eligible_time": number(job.eligible_time),
        "accrue_time": number(job.eligible_time),
        "start_time": number(job.start_time),
        # Slurm expects a job that has no limit to last a year.
        "end_time": number(job.start_time + YEAR if job.end_time == UNLIMITED else job.end_time),
        "deadline": number(job.deadline),
        "suspend_time": number(job.suspend_time),
        "pre_sus_time": number(job.time_before_suspend),
        "preempt_time": number(job.preempt_time),
        "preemptable_time": number(job.start_time if job.preempt_time else 0),
        "last_sched_evaluation": number(job.evaluated_time),
    }


def _request(job: Any) -> Object:
    requested = (
        job.requested_cpus,
        job.requested_memory,
        job.requested_node_count,
        job.requested_gres,
    )
    gres = gres_values.request(job)
    return {
        "partition": job.partition,
        "resv_name": job.reservation,
        "node_count": number(job.node_count),
        "max_nodes": number(job.max_node_count if job.max_node_count > job.node_count else 0),
        "cpus": number(job.cpus),
        "tasks": number(job.tasks),
        "cpus_per_task": number(job.cpus_per_task or 1),
        "tasks_per_node": number(job.tasks_per_node),
        "tasks_per_socket": number(job.tasks_per_socket or UNLIMITED),
        "tasks_per_core": number(job.tasks_per_core or UNLIMITED),
        "sockets_per_node": number(job.sockets_per_node or None),
        "cores_per_socket": number(job.cores_per_socket or None),
        "threads_per_core": number(job.threads_per_core or None),
        "memory_per_node": _unless_negative(job.memory_per_node),
        "memory_per_cpu": _unless_negative(job.memory_per_cpu),
        "minimum_cpus_per_node": number(job.cpus_per_node),
        "minimum_tmp_disk_per_node": number(job.tmp_disk),
        "features": job.features,
        "prefer": job.prefer,
        "required_nodes": job.required_nodes,
        "excluded_nodes": job.excluded_nodes,
        "contiguous": job.contiguous,
        "licenses": job.licenses,
        "cpus_per_tres": gres["CpusPerTres"],
        "memory_per_tres": gres["MemPerTres"],
        "tasks_per_tres": number(job.tasks_per_gpu),
        "tres_bind": gres["TresBind"],
        "tres_per_job": gres["TresPerJob"],
        "tres_per_node": gres["TresPerNode"],
        "tres_per_socket": gres["TresPerSocket"],
        "tres_per_task": gres["TresPerTask"],
        "tres_req_str": job_values.job_tres(STYLE, *requested),
    }


def _script(job: Any) -> Object:
    return {
        "batch_flag": job.batch,
        "command": job.command,
        "submit_line": job.submit_line,
        "allocating_node": job.submit_host,
        "current_working_directory": job.work_dir,
        "standard_input": job_values.file_of(job, "stdin", expand=False),
        "standard_output": job_values.file_of(job, "stdout", expand=False),
        "standard_error": job_values.file_of(job, "stderr", expand=False),
        "stdin_expanded": job_values.file_of(job, "stdin", expand=True),
        "stdout_expanded": job_values.file_of(job, "stdout", expand=True),
        "stderr_expanded": job_values.file_of(job, "stderr", expand=True),
        "mail_user": job.mail_user or job.user,
        "mail_type": [_MAIL_TYPES.get(each, each) for each in split_list(job.mail_types)],
    }


def _holdings(job: Any) -> Object:
    held = job.cpus, job.memory, job.node_count, job.held_gres
    return {
        "nodes": job.nodes,
        "scheduled_nodes": job.planned_nodes,
        "batch_host": job.batch_host,
        "tres_alloc_str": job_values.job_tres(STYLE, *held) if job.allocated else "",
        "billable_tres": number(float(job.cpus) if job.allocated else None),
        "gres_detail": [gres_values.detail(each.gres) for each in job.shares.shares if each.gres],
        "licenses_allocated": job_values.licenses_held(job.licenses, job.allocated),
    }


def _states(job: Any) -> list[str]:
    return list(dict.fromkeys((job.base_state, job.state)))


def exit_code_object(code: int, signal_number: int) -> Object:
    return {
        "status": ["SIGNALED" if signal_number else "ERROR" if code else "SUCCESS"],
        "return_code": UNSET if signal_number else number(code),
        "signal": {
            "id": number(signal_number or None),
            "name": _SIGNAL_NAMES.get(signal_number, str(signal_number or "")),
        },
    }


def _unless_negative(value: int) -> Object:
    return UNSET if value < 0 else number(value)
