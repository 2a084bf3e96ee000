"""The fields of squeue. A field is one row here, and nothing else."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rowel.formatting import gres_values
from rowel.formatting import job_values as values
from rowel.formatting.fields import Cut, Field, Table, constant, or_else
from rowel.formatting.style import Style
from rowel.model.durations import short_duration
from rowel.model.job import STATE_CODES
from rowel.model.limits import UNLIMITED

_NULL, _NA, _ANY = or_else("(null)"), or_else("N/A"), or_else("*")
_FLAG = "{:d}".format
_TASKS = "array_task array_tasks array_throttle"
_FILE = values.FILE_SOURCES
_EXPLAINED_STATES = ("PENDING", "FAILED", "TIMEOUT", "DEADLINE", "OUT_OF_MEMORY")


def _time(letter: str, name: str, header: str, column: str) -> Field:
    return Field(letter, name, header, f"style {column}", Style.time)


def _duration(letter: str, name: str, header: str, column: str) -> Field:
    return Field(letter, name, header, column, short_duration, cut=Cut.UNLESS_RIGHT)


def _unused(name: str, header: str, text: str) -> Field:
    return Field("", name, header, "", constant(text))


def _end_time(style: Style, end: int) -> str:
    return "NONE" if end == UNLIMITED else style.time(end)


def _time_left(limit: int, used: int) -> str:
    return short_duration(limit if limit == UNLIMITED else limit - used)


def _reason_or_nodes(state: str, reason: str, nodes: str) -> str:
    return f"({reason})" if state in _EXPLAINED_STATES or state == "SPECIAL_EXIT" else nodes


def _file(absent: str, *, is_output: bool = False) -> Callable[..., str]:
    def render(style: Style, batch: bool, *sources: Any) -> str:
        name = values.file_name(
            *sources, expand=style.expand_patterns, is_output=is_output and batch
        )
        return name or (absent if batch else "(null)")

    return render


def _or_na(render: Callable[..., str]) -> Callable[..., str]:
    return lambda *sources: render(*sources) or "N/A"


# fmt: off
_SHARED = [
    Field("", "Cluster", "CLUSTER", "cluster"),
    Field("P", "Partition", "PARTITION", "partition"),
    Field("u", "UserName", "USER", "user"),
    Field("U", "UserID", "UID", "uid"),
    _unused("Container", "CONTAINER", "(null)"),
    _unused("ContainerID", "CONTAINERID", "(null)"),
    _unused("Network", "NETWORK", "(null)"),
    _unused("tres-freq", "TRES_FREQ", "N/A"),
]

JOB_FIELDS = Table([
    *_SHARED,
    Field("i", "JobArrayID", "JOBID", f"style array_id {_TASKS}", values.job_label, order="array_id array_tasks array_task"),
    Field("A", "JobID", "JOBID", "id"),
    Field("F", "ArrayJobID", "ARRAY_JOB_ID", "array_id"),
    Field("K", "ArrayTaskID", "ARRAY_TASK_ID", f"style {_TASKS}", _or_na(values.task_text)),
    Field("s", "Sluid", "SLUID", "submit_time id", values.sluid),
    Field("j", "Name", "NAME", "name"),
    Field("g", "GroupName", "GROUP", "group"),
    Field("G", "GroupID", "GROUP", "gid"),
    Field("a", "Account", "ACCOUNT", "account", _NULL),
    Field("q", "QOS", "QOS", "qos", _NULL),
    Field("w", "WCKey", "WCKEY", "wckey", _NULL),
    Field("v", "Reservation", "RESERVATION", "reservation", _NULL),
    Field("k", "Comment", "COMMENT", "comment", _NULL),
    Field("", "admin_comment", "ADMIN_COMMENT", "admin_comment", _NULL),
    Field("", "system_comment", "SYSTEM_COMMENT", "system_comment", _NULL),

    Field("t", "StateCompact", "ST", "state", STATE_CODES.__getitem__, is_state=True),
    Field("T", "State", "STATE", "state", is_state=True),
    Field("r", "Reason", "REASON", "reason"),
    Field("R", "ReasonList", "NODELIST(REASON)", "state reason nodes", _reason_or_nodes, order="nodes reason"),
    Field("N", "NodeList", "NODELIST", "nodes"),
    Field("B", "BatchHost", "EXEC_HOST", "batch_host", or_else("n/a")),
    Field("Y", "SchedNodes", "SCHEDNODES", "planned_nodes", _NULL),
    Field("E", "Dependency", "DEPENDENCY", "dependency", _NULL),
    Field("Q", "PriorityLong", "PRIORITY", "priority"),
    Field("p", "Priority", "PRIORITY", "priority", lambda priority: f"{priority / 0xFFFFFFFF:.14f}"),
    Field("y", "Nice", "NICE", "nice"),
    Field("", "BatchFlag", "BATCH_FLAG", "batch", _FLAG),
    Field("", "Requeue", "REQUEUE", "requeue", _FLAG),
    Field("", "RestartCnt", "RESTART_COUNT", "restarts"),
    Field("", "exit_code", "EXIT_CODE", "exit_code exit_signal", "{}:{}".format),
    Field("", "DerivedEC", "DERIVED_EC", "step_exit_code step_exit_signal", "{}:{}".format),

    Field("D", "NumNodes", "NODES", "node_count"),
    Field("C", "NumCPUs", "CPUS", "cpus"),
    Field("", "NumTasks", "TASKS", "tasks"),
    Field("", "MaxNodes", "MAX_NODES", "max_node_count"),
    Field("", "MaxCPUs", "MAX_CPUS", "cpus"),
    Field("c", "MinCpus", "MIN_CPUS", "cpus_per_node"),
    Field("m", "MinMemory", "MIN_MEMORY", "style memory_per_node memory_per_cpu", values.least_memory, order="least_memory"),
    Field("d", "MinTmpDisk", "MIN_TMP_DISK", "style tmp_disk", Style.size),
    Field("", "cpus-per-task", "CPUS_PER_TASK", "cpus_per_task", or_else("1")),
    Field("", "NTPerNode", "NTASKS_PER_NODE", "tasks_per_node"),
    Field("", "NTPerCore", "NTASKS_PER_CORE", "tasks_per_core", _NA),
    Field("", "NTPerSocket", "NTASKS_PER_SOCKET", "tasks_per_socket", _NA),
    Field("H", "Sockets", "SOCKETS_PER_NODE", "sockets_per_node", _ANY),
    Field("I", "Cores", "CORES_PER_SOCKET", "cores_per_socket", _ANY),
    Field("J", "Threads", "THREADS_PER_CORE", "threads_per_core", _ANY),
    Field("z", "SCT", "S:C:T", "sockets_per_node cores_per_socket threads_per_core", lambda *counts: ":".join(map(_ANY, counts))),
    Field("X", "CoreSpec", "CORE_SPEC", "", constant("N/A")),
    Field("", "tres-alloc", "TRES_ALLOC", "style cpus memory node_count held_gres", values.job_tres),
    Field("b", "tres-per-node", "TRES_PER_NODE", "gres", _or_na(values.tres_per_node)),
    Field("", "tres-per-task", "TRES_PER_TASK", "cpus_per_task gpus_per_task", _or_na(gres_values.tres_per_task)),
    Field("", "tres-per-job", "TRES_PER_JOB", "gpus", _or_na(gres_values.tres_of_gpus)),
    Field("", "tres-per-socket", "TRES_PER_SOCKET", "gpus_per_socket", _or_na(gres_values.tres_of_gpus)),
    Field("", "cpus-per-tres", "CPUS_PER_TRES", "cpus_per_gpu", _or_na(gres_values.per_gpu)),
    Field("", "mem-per-tres", "MEM_PER_TRES", "memory_per_gpu", _or_na(gres_values.per_gpu)),
    Field("", "tres-bind", "TRES_BIND", "gpu_binding", _or_na(gres_values.per_gpu)),
    Field("n", "ReqNodes", "REQ_NODES", "required_nodes"),
    Field("x", "ExcNodes", "EXC_NODES", "excluded_nodes"),
    Field("f", "Feature", "FEATURES", "features", _NULL),
    Field("", "Prefer", "PREFER", "prefer", _NULL),
    Field("W", "Licenses", "LICENSES", "licenses", _NULL),
    Field("", "LicensesAlloc", "LICENSES_ALLOC", "licenses allocated", lambda *job: _NULL(values.licenses_held(*job))),
    Field("O", "Contiguous", "CONTIGUOUS", "contiguous", _FLAG),
    Field("h", "OverSubscribe", "OVER_SUBSCRIBE", "oversubscribe", lambda on: "YES" if on else "NO"),
    Field("", "Exclusive", "EXCLUSIVE", "exclusive", lambda on: "NODE" if on else "NO"),

    _duration("l", "TimeLimit", "TIME_LIMIT", "time_limit"),
    _duration("M", "TimeUsed", "TIME", "time_used"),
    _duration("", "MinTime", "TIME_MIN", "time_min"),
    Field("L", "TimeLeft", "TIME_LEFT", "time_limit time_used", _time_left, order="time_left", cut=Cut.UNLESS_RIGHT),
    Field("", "PendingTime", "PENDING_TIME", "time_pending"),
    _time("V", "SubmitTime", "SUBMIT_TIME", "submit_time"),
    _time("", "EligibleTime", "ELIGIBLE_TIME", "eligible_time"),
    _time("", "AccrueTime", "ACCRUE_TIME", "eligible_time"),
    _time("S", "StartTime", "START_TIME", "start_time"),
    Field("e", "EndTime", "END_TIME", "style end_time", _end_time),
    _time("", "Deadline", "DEADLINE", "deadline"),
    _time("", "PreemptTime", "PREEMPT_TIME", "preempt_time"),
    _time("", "LastSchedEval", "LAST_SCHED_EVAL", "evaluated_time"),

    Field("o", "Command", "COMMAND", "command", _NULL),
    Field("Z", "WorkDir", "WORK_DIR", "work_dir"),
    Field("", "STDIN", "STDIN", f"style batch stdin {_FILE}", _file("/dev/null"), order="stdin"),
    Field("", "STDOUT", "STDOUT", f"style batch stdout {_FILE}", _file("(null)", is_output=True), order="stdout"),
    Field("", "STDERR", "STDERR", f"style batch stderr {_FILE}", _file("(null)"), order="stderr"),
    Field("", "AllocNodes", "ALLOC_NODES", "submit_host"),
    Field("", "AllocSID", "ALLOC_SID", "submit_session"),

    _unused("AssocID", "ASSOC_ID", "0"),
    _unused("BoardsPerNode", "BOARDS_PER_NODE", "0"),
    _unused("BurstBuffer", "BURST_BUFFER", "(null)"),
    _unused("BurstBufferState", "BURST_BUFFER_STATE", "(null)"),
    _unused("ClusterFeature", "CLUSTER_FEATURES", "(null)"),
    _unused("CronJob", "CRON_JOB", "No"),
    _unused("DelayBoot", "DELAY_BOOT", "0:00"),
    _unused("HetJobID", "HET_JOB_ID", "N/A"),
    _unused("HetJobIDSet", "HET_JOB_ID_SET", "N/A"),
    _unused("HetJobOffset", "HET_JOB_OFFSET", "N/A"),
    _unused("MCSLabel", "MCSLABEL", "(null)"),
    _unused("NTPerBoard", "NTASKS_PER_BOARD", "0"),
    _unused("Origin", "ORIGIN", "NA"),
    _unused("OriginRaw", "ORIGIN_RAW", "NA"),
    _unused("Profile", "PROFILE", "NotSet"),
    _unused("Reboot", "REBOOT", "0"),
    _unused("ReqSwitch", "REQ_SWITCH", "0"),
    _unused("ResizeTime", "RESIZE_TIME", "N/A"),
    _unused("SelectJobInfo", "", ""),
    _unused("SiblingsActive", "ACTIVE_SIBLINGS", "NA"),
    _unused("SiblingsActiveRaw", "ACTIVE_SIBLINGS_RAW", "NA"),
    _unused("SiblingsViable", "VIABLE_SIBLINGS", "NA"),
    _unused("SiblingsViableRaw", "VIABLE_SIBLINGS_RAW", "NA"),
    _unused("SPerBoard", "SOCKETS_PER_BOARD", "0"),
    _unused("Wait4Switch", "WAIT4SWITCH", "0:00"),
])

STEP_FIELDS = Table([
    *_SHARED,
    Field("i", "StepID", "STEPID", f"style array_id {_TASKS} step", lambda *row: f"{values.job_label(*row[:-1])}.{row[-1]}", order="array_id array_task step"),
    Field("", "JobID", "JOB_ID", "id"),
    Field("", "ArrayJobID", "ARRAY_JOB_ID", "array_id"),
    Field("", "ArrayTaskID", "ARRAY_TASK_ID", f"style {_TASKS}", _or_na(values.task_text)),
    Field("", "Name", "NAME", "step_name"),
    Field("j", "StepName", "NAME", "step_name"),
    Field("", "StepState", "STATE", "base_state", is_state=True),
    Field("N", "Nodes", "NODELIST", "step_nodes"),
    Field("", "NumCPUs", "NUM_CPUS", "step_cpus"),
    Field("A", "NumTasks", "TASKS", "step_tasks"),
    _duration("l", "TimeLimit", "TIME_LIMIT", "step_time_limit"),
    _duration("M", "TimeUsed", "TIME", "step_time_used"),
    _time("S", "StartTime", "START_TIME", "step_start_time"),
    Field("b", "tres-per-node", "TRES_PER_NODE", "step_gres", _or_na(values.tres_per_node)),
    Field("", "tres-per-step", "TRES_PER_STEP", "step_gpus", _or_na(gres_values.tres_of_gpus)),
    Field("", "tres-per-task", "TRES_PER_TASK", "step_gpus_per_task", _or_na(partial(gres_values.tres_per_task, 0))),
    _unused("CPUFreq", "CPU_FREQ", "Default"),
    _unused("ResvPort", "RESERVED_PORTS", "(null)"),
])
# fmt: on
