"""The fields of sacct. Their sources are the fields of `JobRow`, and `cluster`."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rowel.formatting import accounting_values as values
from rowel.formatting.accounting_values import AccountingStyle
from rowel.formatting.fields import constant, or_else
from rowel.formatting.job_values import sluid
from rowel.formatting.ruled import Column, Columns, column, empty_columns
from rowel.model.accounting import WHOLE_JOB
from rowel.model.associations import NORMAL_QOS
from rowel.model.durations import long_duration

_ELAPSED = "style start_time end_time suspended_seconds suspended_since"
_PLANNED = "style eligible_time start_time end_time"
_FILE = "work_dir job_id name user_name array_id array_task array_tasks"
_CPU = "user_milliseconds system_milliseconds"

# What Rowel does not measure or have, with Slurm's widths.
_EMPTY = """
    AveCPUFreq:10 AveDiskRead:14 AveDiskWrite:14 AvePages:10 AveRSS:10 AveVMSize:10 BlockID:16
    ConsumedEnergy:14 ConsumedEnergyRaw:17 Container:19 Extra:14 MaxDiskRead:12 MaxDiskReadNode:15
    MaxDiskReadTask:15 MaxDiskWrite:12 MaxDiskWriteNode:16 MaxDiskWriteTask:16 MaxPages:8
    MaxPagesNode:12 MaxPagesTask:14 MaxRSSTask:10 MaxVMSize:10 MaxVMSizeNode:14 MaxVMSizeTask:14
    McsLabel:12 MinCPU:10 MinCPUNode:10 MinCPUTask:10 SegmentSize:11 TRESUsageInAve:14
    TRESUsageInMaxTask:18 TRESUsageInMin:14 TRESUsageInMinNode:18 TRESUsageInMinTask:18
    TRESUsageOutAve:15 TRESUsageOutMax:15 TRESUsageOutMaxNode:19 TRESUsageOutMaxTask:19
    TRESUsageOutMin:15 TRESUsageOutMinNode:19 TRESUsageOutMinTask:19 TRESUsageOutTot:15
"""


def _of_job(name: str, width: int, sources: str = "", render: Callable[..., str] = str) -> Column:
    """Empty in a step's row."""
    return column(
        name,
        width,
        f"step {sources}",
        lambda step, *rest: render(*rest) if step == WHOLE_JOB else "",
    )


def _of_step(name: str, width: int, sources: str, render: Callable[..., str] = str) -> Column:
    return column(
        name,
        width,
        f"step {sources}",
        lambda step, *rest: "" if step == WHOLE_JOB else render(*rest),
    )


def _then(render: Callable[[int], str], compute: Callable[..., int]) -> Callable[..., str]:
    return lambda *sources: render(compute(*sources))


def _times(seconds: Callable[..., int]) -> Callable[..., int]:
    return lambda cpus, *sources: cpus * seconds(*sources)


def _either(first: Any, second: Any) -> str:
    return str(first or second)


def _peak(style: AccountingStyle, kilobytes: int, prefix: str = "") -> str:
    return prefix + style.kilobytes(kilobytes) if kilobytes else ""


def _average_cpu(tasks: int, user: int, system: int) -> str:
    return long_duration((user + system) // tasks // 1000) if user + system else ""


def _total_usage(user: int, system: int) -> str:
    return f"cpu={long_duration((user + system) // 1000)}" if user + system else ""


def _flags(start: int, backfilled: int) -> str:
    return "" if not start else "SchedBackfill" if backfilled else "SchedMain"


_COLUMNS = [
    column("Account", 10, "account"),
    column("AdminComment", 15, "admin_comment"),
    column("AllocCPUS", 10, "cpus"),
    column("AllocNodes", 10, "node_count"),
    column("AllocTRES", 10, "style step cpus memory node_count gres", values.tres),
    column("AssocID", 7, "association_id"),
    _of_step("AveCPU", 10, f"tasks {_CPU}", _average_cpu),
    column("Cluster", 10, "cluster"),
    column("Comment", 14, "comment"),
    column("Constraints", 19, "features"),
    column("CPUTime", 10, f"cpus {_ELAPSED}", _then(long_duration, _times(values.elapsed))),
    column("CPUTimeRAW", 10, f"cpus {_ELAPSED}", _then(str, _times(values.elapsed))),
    column("DBIndex", -10, "job_id run", lambda job_id, run: str((run - 1) << 32 | job_id)),
    _of_job("DerivedExitCode", 15, "step_exit_code step_exit_signal", values.exit_code),
    column("Elapsed", 10, _ELAPSED, _then(long_duration, values.elapsed)),
    column("ElapsedRaw", 10, _ELAPSED, _then(str, values.elapsed)),
    column("Eligible", 19, "style eligible_time", values.instant),
    column("End", 19, "style end_time", values.instant),
    column("ExitCode", 8, "exit_code exit_signal", values.exit_code),
    column("FailedNode", 10, "failed_node"),
    _of_job("Flags", 19, "start_time backfilled", _flags),
    _of_job("GID", 6, "gid"),
    column("Group", 9, "group_name"),
    column(
        "JobID",
        -12,
        "style job_id step array_id array_task array_tasks array_throttle",
        values.label,
    ),
    column("JobIDRaw", -12, "job_id step", values.raw_label),
    column("JobName", 10, "name"),
    column("Layout", 9, "layout"),
    column("Licenses", 10, "licenses"),
    column("MaxRSS", 10, "style peak_kilobytes", _peak),
    column("MaxRSSNode", 10, "peak_node"),
    column("NCPUS", 10, "cpus"),
    column("NNodes", 8, "node_count requested_node_count", _either),
    column("NodeList", 15, "nodes", or_else("None assigned")),
    _of_step("NTasks", 8, "tasks"),
    column("Partition", 10, "partitions"),
    _of_job("Planned", 10, _PLANNED, _then(long_duration, values.planned)),
    _of_job(
        "PlannedCPU", 10, f"requested_cpus {_PLANNED}", _then(long_duration, _times(values.planned))
    ),
    _of_job("PlannedCPURAW", 13, f"requested_cpus {_PLANNED}", _then(str, _times(values.planned))),
    _of_job("Priority", 10, "priority"),
    column("QOS", 10, "qos"),
    _of_job("QOSRAW", 6, "qos", lambda qos: str(int(qos == NORMAL_QOS))),
    column("QOSREQ", 10, "qos", lambda qos: "" if qos == NORMAL_QOS else qos),
    _of_job("Reason", 22, "reason", or_else("None")),
    column("ReqCPUFreq", 10, "", constant("Unknown")),
    *(column(f"ReqCPUFreq{kind}", 13, "", constant("Unknown")) for kind in ("Gov", "Max", "Min")),
    column("ReqCPUS", 8, "requested_cpus cpus", _either),
    _of_job("ReqMem", 10, "style requested_memory", AccountingStyle.size),
    column("ReqNodes", 8, "requested_node_count node_count", _either),
    column(
        "ReqTRES",
        10,
        "style step requested_cpus requested_memory requested_node_count requested_gres",
        values.tres,
    ),
    column("Reservation", 20, "reservation"),
    column("ReservationId", 8, "reservation_id", or_else("")),
    _of_job("Restarts", 8, "run", lambda run: str(run - 1)),
    _of_job("SLUID", 14, "submit_time job_id", sluid),
    column("Start", 19, "style start_time end_time", values.start),
    column("State", 10, "state cancelled_by", values.state),
    *(
        column(name, 20, f"style {name.lower()} {_FILE}", values.file_name)
        for name in ("StdErr", "StdIn", "StdOut")
    ),
    column("Submit", 19, "style submit_time", values.instant),
    column("SubmitLine", 20, "submit_line"),
    column(
        "Suspended",
        10,
        "style suspended_seconds suspended_since",
        _then(long_duration, values.suspended),
    ),
    column("SystemComment", 15, "system_comment"),
    column("SystemCPU", 10, "system_milliseconds", values.cpu_time),
    _of_job("Timelimit", 10, "time_limit", values.time_limit),
    _of_job("TimelimitRaw", 10, "time_limit", values.time_limit_minutes),
    column("TotalCPU", 10, _CPU, values.cpu_time),
    column("TRESUsageInMax", 14, "style peak_kilobytes", partial(_peak, prefix="mem=")),
    column("TRESUsageInMaxNode", 18, "peak_node", lambda node: node and f"mem={node}"),
    _of_step("TRESUsageInTot", 14, _CPU, _total_usage),
    _of_job("UID", 6, "uid"),
    column("User", 9, "user_name"),
    column("UserCPU", 10, "user_milliseconds", values.cpu_time),
    column("WCKey", 10, "wckey"),
    _of_job("WCKeyID", 10, "", constant("0")),
    column("WorkDir", 20, "work_dir"),
    *empty_columns(_EMPTY),
]

ACCOUNTING_FIELDS = Columns(
    sorted(_COLUMNS, key=lambda each: each.name.lower()), aliases={"name": "JobName"}
)
