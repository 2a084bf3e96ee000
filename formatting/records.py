"""The Key=Value records of `scontrol show`. Each is a list of lines, and `joined` prints any."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from typing import Any

from rowel.formatting import gres_values, job_values
from rowel.formatting.gres_values import gres_used
from rowel.formatting.style import Style
from rowel.model import hostlist
from rowel.model.cluster_info import License
from rowel.model.conf.setting_keys import memory_setting
from rowel.model.durations import MINUTE, long_duration
from rowel.model.limits import UNLIMITED
from rowel.model.node_view import NodeView
from rowel.model.partition import PartitionView
from rowel.model.reservation import ReservationView
from rowel.model.resources import format_counted


def joined(lines: Iterable[str], style: Style, *, one_line: bool, spaced: bool = True) -> str:
    safe = [style.safe(line) for line in lines]
    if one_line:
        return " ".join(line if line.startswith("  ") else line.lstrip() for line in safe) + "\n"
    return "\n   ".join(safe) + ("\n\n" if spaced else "\n")


def job_lines(job: Any, style: Style, details: bool) -> Iterator[str]:
    def time(instant: int, unset: str = "Unknown") -> str:
        return style.time(instant, unset)

    array = ""
    if tasks := job_values.task_text(style, job.array_task, job.array_tasks, job.array_throttle):
        throttle = f"ArrayTaskThrottle={job.array_throttle} " if job.array_throttle else ""
        array = f"ArrayJobId={job.array_id} ArrayTaskId={tasks} {throttle}"
    yield f"JobId={job.id} {array}JobName={job.name}"
    if details:
        yield f"SLUID={job_values.sluid(job.submit_time, job.id)}"
    yield f"UserId={job.user}({job.uid}) GroupId={job.group}({job.gid}) MCS_label=N/A"
    wckey = f" WCKey={job.wckey}" if job.wckey else ""
    yield (
        f"Priority={job.priority} Nice={job.nice} Account={_null(job.account)}"
        f" QOS={_null(job.qos)}{wckey}"
    )
    yield (
        f"JobState={job.state} Reason={job.reason.replace(' ', '_')}"
        f" Dependency={_null(job.dependency)}"
    )
    yield (
        f"Requeue={job.requeue:d} Restarts={job.restarts} BatchFlag={job.batch:d} Reboot=0"
        f" ExitCode={job.exit_code}:{job.exit_signal}"
    )
    if details:
        yield f"DerivedExitCode={job.step_exit_code}:{job.step_exit_signal}"
    yield (
        f"RunTime={long_duration(job.time_used)} TimeLimit={long_duration(job.time_limit)}"
        f" TimeMin={long_duration(job.time_min) if job.time_min else 'N/A'}"
    )
    yield f"SubmitTime={time(job.submit_time)} EligibleTime={time(job.eligible_time)}"
    yield f"AccrueTime={time(job.eligible_time)}"
    yield (
        f"StartTime={time(job.start_time)} EndTime={time(job.end_time)}"
        f" Deadline={time(job.deadline, 'N/A')}"
    )
    if job.preempt_time:
        yield f"PreemptEligibleTime={time(job.start_time)} PreemptTime={time(job.preempt_time)}"
    yield (
        f"SuspendTime={time(job.suspend_time, 'None')} SecsPreSuspend={job.time_before_suspend}"
        f" LastSchedEval={time(job.evaluated_time)}"
        f" Scheduler={'Backfill' if job.backfilled else 'Main'}"
    )
    yield f"Partition={job.partition} AllocNode:Sid={job.submit_host}:{job.submit_session}"
    yield f"ReqNodeList={_null(job.required_nodes)} ExcNodeList={_null(job.excluded_nodes)}"
    yield f"NodeList={job.nodes}" + (
        f" SchedNodeList={job.planned_nodes}" if job.planned_nodes else ""
    )
    if job.batch_host:
        yield f"BatchHost={job.batch_host}"
    yield from _job_resource_lines(job, style, details)
    yield from _job_script_lines(job)


def _job_resource_lines(job: Any, style: Style, details: bool) -> Iterator[str]:
    nodes = "-".join(dict.fromkeys((str(job.node_count), str(job.max_node_count))))
    yield (
        f"NumNodes={nodes} NumCPUs={job.cpus} NumTasks={job.tasks}"
        f" CPUs/Task={job.cpus_per_task or 1}"
        f" ReqB:S:C:T=0:0:{job.cores_per_socket or '*'}:{job.threads_per_core or '*'}"
    )
    requested = (
        job.requested_cpus,
        job.requested_memory,
        job.requested_node_count,
        job.requested_gres,
    )
    yield f"ReqTRES={job_values.job_tres(style, *requested)}"
    allocated = job_values.job_tres(style, job.cpus, job.memory, job.node_count, job.held_gres)
    yield f"AllocTRES={allocated if job.allocated else '(null)'}"
    yield (
        f"Socks/Node={job.sockets_per_node or '*'} NtasksPerN:B:S:C={job.tasks_per_node}:0:"
        f"{job.tasks_per_socket or '*'}:{job.tasks_per_core or '*'} CoreSpec=*"
    )
    if details and job.allocated:
        yield f"JOB_GRES={_null(job.held_gres)}"
        for (ids, memory, gres), same in groupby(
            job.shares.shares, lambda s: (s.cpu_ids, s.memory, gres_values.detail(s.gres))
        ):
            yield (
                f"  Nodes={hostlist.fold(s.node for s in same)} CPU_IDs={ids} Mem={memory}"
                f" GRES={gres}"
            )
    memory = job_values.least_memory(style, job.memory_per_node, job.memory_per_cpu)
    yield (
        f"MinCPUsNode={job.cpus_per_node}"
        f" MinMemory{'Node' if job.memory_per_cpu < 0 else 'CPU'}={memory}"
        f" MinTmpDiskNode={style.size(job.tmp_disk)}"
    )
    yield (
        f"Features={_null(job.features)}"
        + (f" Prefer={job.prefer}" if job.prefer else "")
        + " DelayBoot=00:00:00"
    )
    yield from _if_set("Reservation", job.reservation)
    yield (
        f"OverSubscribe={_yes(job.oversubscribe)} Exclusive={'NODE' if job.exclusive else 'NO'}"
        f" Contiguous={job.contiguous:d} Licenses={_null(job.licenses)}"
        f" LicensesAlloc={_null(job_values.licenses_held(job.licenses, job.allocated))}"
        " Network=(null)"
    )


def _job_script_lines(job: Any) -> Iterator[str]:
    yield f"Command={_null(job.command)}"
    yield f"SubmitLine={job.submit_line}"
    yield f"WorkDir={job.work_dir}"
    yield from _if_set("AdminComment", job.admin_comment)
    yield from _if_set("SystemComment", job.system_comment)
    yield from _if_set("Comment", job.comment)
    for key in ("StdErr", "StdIn", "StdOut") if job.batch else ():
        yield f"{key}={job_values.file_of(job, key.lower(), expand=True)}"
    for key, value in gres_values.request(job).items():
        yield from _if_set(key, value)
    if job.mail_types:
        yield f"MailUser={job.mail_user or job.user} MailType={job.mail_types}"


def step_lines(row: Any, style: Style) -> Iterator[str]:
    label = job_values.job_label(style, row.array_id, row.array_task, "", 0)
    yield (
        f"StepId={label}.{row.step} UserId={row.uid} StartTime={style.time(row.step_start_time)}"
        f" TimeLimit={long_duration(row.step_time_limit)}"
    )
    yield f"State={row.base_state} Partition={row.partition} NodeList={row.step_nodes}"
    yield (
        f"Nodes={row.step_node_count} CPUs={row.step_cpus} Tasks={row.step_tasks}"
        f" Name={row.step_name} Network=(null)"
    )
    yield f"TRES={job_values.step_tres(style, row)}"
    yield "ResvPorts=(null)"
    yield "CPUFreqReq=Default"


def node_lines(node: NodeView, style: Style, details: bool) -> Iterator[str]:
    record, spec, readings = node.record, node.record.spec, node.readings
    architecture = f"Arch={readings.architecture} " if readings else ""
    yield f"NodeName={spec.name} {architecture}CoresPerSocket={spec.cores} "
    load = readings.load if readings else 0
    yield (
        f"CPUAlloc={node.allocated_cpus} CPUEfctv={spec.cpus} CPUTot={spec.cpus} CPULoad={load:.2f}"
    )
    yield f"AvailableFeatures={_null(','.join(spec.features))}"
    yield f"ActiveFeatures={_null(','.join(spec.active_features))}"
    yield f"Gres={_null(format_counted(spec.gres))}"
    if details:
        yield "GresDrain=N/A"
        yield from _if_set("GresUsed", gres_used(node))
    port = f"Port={spec.port} " if spec.port != 6818 else ""
    version = f"Version={readings.version}" if readings else ""
    yield f"NodeAddr={spec.address} NodeHostName={spec.hostname} {port}{version}"
    if readings:
        yield f"OS={readings.operating_system} "
    yield (
        f"RealMemory={spec.memory} AllocMem={node.allocated_memory}"
        f" FreeMem={readings.free_memory if readings else 'N/A'} Sockets={spec.sockets}"
        f" Boards={spec.boards}"
    )
    yield (
        f"State={'+'.join(node.states)} ThreadsPerCore={spec.threads} TmpDisk={spec.tmp_disk}"
        f" Weight={spec.weight} Owner=N/A MCS_label=N/A"
    )
    if node.partitions:
        yield f"Partitions={','.join(node.partitions)} "
    yield (
        f"BootTime={style.time(record.boot_time, 'None')}"
        f" SlurmdStartTime={style.time(record.agent_start_time, 'None')}"
    )
    yield (
        f"LastBusyTime={style.time(record.last_busy, 'Unknown')}"
        f" ResumeAfterTime={style.time(record.resume_at, 'None')} SuspendTime=INFINITE"
    )
    yield f"CfgTRES={job_values.tres(style, spec.cpus, spec.memory, gres=spec.gres)}"
    yield f"AllocTRES={allocated_tres(node, style)}"
    yield "CurrentWatts=0 AveWatts=0"
    if outage := record.outage:
        yield f"Reason={outage.reason} [{outage.user}@{style.time(outage.time)}]"
    yield from _if_set("Comment", record.comment)
    yield from _if_set("Extra", record.extra)
    yield from _if_set("ReservationName", node.active_reservation)


def allocated_tres(node: NodeView, style: Style) -> str:
    return job_values.tres(
        style, node.allocated_cpus, node.allocated_memory, gres=node.allocated_gres, billed=False
    )


def partition_lines(view: PartitionView, style: Style) -> Iterator[str]:
    partition = view.record
    yield f"PartitionName={partition.name}"
    yield (
        f"AllowGroups={','.join(partition.allow_groups) or 'ALL'}"
        f" {_access('Accounts', partition.allow_accounts, partition.deny_accounts)}"
        f" {_access('Qos', partition.allow_qos, partition.deny_qos)}"
    )
    alternate = f" Alternate={partition.alternate}" if partition.alternate else ""
    yield (
        f"AllocNodes={hostlist.fold(partition.alloc_nodes) or 'ALL'}{alternate}"
        f" Default={_yes(partition.default)} QoS={partition.qos or 'N/A'}"
    )
    exclusive = partition.oversubscribe == "EXCLUSIVE"
    yield (
        f"DefaultTime={long_duration(partition.default_time) if partition.default_time else 'NONE'}"
        f" DisableRootJobs={_yes(partition.disable_root_jobs)}"
        f" Exclusive={'NODE' if exclusive else 'NO'}"
        f" GraceTime={partition.grace_time} Hidden={_yes(partition.hidden)}"
    )
    yield (
        f"MaxNodes={_count(partition.max_nodes)} MaxTime={long_duration(partition.max_time)}"
        f" MinNodes={partition.min_nodes} LLN={_yes(partition.least_loaded)}"
        f" MaxCPUsPerNode={_count(partition.max_cpus_per_node)} MaxCPUsPerSocket=UNLIMITED"
    )
    yield f"Nodes={_null(hostlist.fold(partition.nodes))}"
    yield (
        f"PriorityJobFactor={partition.priority_job_factor} PriorityTier={partition.priority_tier}"
        f" RootOnly={_yes(partition.root_only)} ReqResv={_yes(partition.require_reservation)}"
        f" OverSubscribe={partition.oversubscribe}"
    )
    over = partition.over_time_limit
    minutes = "NONE" if over is None else _count(over if over == UNLIMITED else over // MINUTE)
    yield f"OverTimeLimit={minutes} PreemptMode={view.preempt_mode}"
    yield (
        f"State={partition.state} TotalCPUs={view.total_cpus} TotalNodes={len(partition.nodes)}"
        " SelectTypeParameters=NONE"
    )
    yield f"JobDefaults={_null(gres_values.job_defaults(partition))}"
    memory = (
        memory_setting("DefMem", partition.default_memory),
        memory_setting("MaxMem", partition.max_memory),
    )
    yield " ".join(map("=".join, memory))
    yield f"TRES={_null(partition_tres(view, style))}"


def partition_tres(view: PartitionView, style: Style) -> str:
    return job_values.tres(
        style, view.total_cpus, view.total_memory, len(view.record.nodes), view.total_gres
    )


def reservation_lines(each: ReservationView, style: Style) -> Iterator[str]:
    yield (
        f"ReservationName={each.name} StartTime={style.time(each.start)}"
        f" EndTime={style.time(each.end)}"
        f" Duration={long_duration(each.end - each.start)}"
    )
    purge = f"PURGE_COMP={long_duration(each.purge_time)}"
    yield (
        f"Nodes={_null(hostlist.fold(each.nodes))} NodeCnt={len(each.nodes)} CoreCnt={each.cores}"
        f" Features={_null(each.features)} PartitionName={_null(each.partition)}"
        f" Flags={','.join(purge if flag == 'PURGE_COMP' else flag for flag in each.flags)}"
    )
    yield from (f"  NodeName={part.node} CoreIDs={_null(part.ids)}" for part in each.core_ids)
    yield f"TRES={_null(each.tres)}"
    yield f"AllowedPartitions={_null(each.allowed_partitions)} QOS=(null)"
    yield (
        f"Users={_null(each.users)} Groups={_null(each.groups)} Accounts={_null(each.accounts)}"
        f" Licenses={_null(each.licenses)} State={each.state} BurstBuffer=(null)"
    )
    delay = each.max_start_delay
    yield f"MaxStartDelay={long_duration(delay) if delay else '(null)'}"
    if each.rule:
        yield f"Recurrence={each.rule} TimeZone={each.zone}"
    yield from _if_set("Comment", each.comment)


def license_lines(each: License) -> Iterator[str]:
    yield f"LicenseName={each.name}"
    yield (
        f" Total={each.total} Used={each.used} Free={each.free} Reserved={each.reserved} Remote=no"
    )


def _null(text: str) -> str:
    return text or "(null)"


def _yes(flag: bool | None) -> str:
    return "YES" if flag else "NO"


def _count(count: int) -> str:
    return "UNLIMITED" if count == UNLIMITED else str(count)


def _if_set(key: str, value: str) -> list[str]:
    return [f"{key}={value}"] if value else []


def _access(what: str, allowed: tuple[str, ...], denied: tuple[str, ...]) -> str:
    if denied and not allowed:
        return f"Deny{what}={','.join(denied)}"
    return f"Allow{what}={','.join(allowed) or 'ALL'}"
