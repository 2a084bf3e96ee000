"""The rows that an entry writes for jobs and their steps."""

from collections.abc import Iterator
from functools import lru_cache

from rowel.controller.accounting.notes import JobChange, Note
from rowel.controller.state.entry import Entry
from rowel.controller.state.requested import requested_size
from rowel.model import hostlist
from rowel.model.accounting import NO_EXIT, NO_TASK, NOBODY, WHOLE_JOB, JobRow, step_number
from rowel.model.associations import NORMAL_QOS
from rowel.model.filenames import default_output
from rowel.model.job import Ending, Job, JobState, Run, gres_of
from rowel.model.limits import UNLIMITED
from rowel.model.reasons import Reason
from rowel.model.record import replace
from rowel.model.resources import format_counted
from rowel.model.step import BATCH_STEP, ExitStatus, Step

_REQUEUED = "REQUEUED"
_REQUEUED_AS: dict[Ending | None, str] = {
    Ending.NODE_FAILURE: JobState.NODE_FAIL,
    Ending.PREEMPTION: JobState.PREEMPTED,
}
_fold = lru_cache(4096)(hostlist.fold)


def rows(note: Note) -> Iterator[JobRow]:
    entry = note.entry
    ended: dict[int, list[Step]] = {}
    for each in entry.ended_steps:
        ended.setdefault(each.job_id, []).append(each.step)
    for change in note.jobs:
        old, job = change.old, change.new
        row = _job_row(entry, change, job)
        if old and old.finished and job.restarts > old.restarts:
            yield replace(_job_row(entry, change, old), state=_REQUEUED)
        elif old and job.restarts > old.restarts:
            last = replace(old, run=job.run, state=JobState.CANCELLED, end_time=entry.time)
            state = _REQUEUED_AS.get(job.started.ending, _REQUEUED)
            yield _with_cause(entry, old, replace(_job_row(entry, change, last), state=state))
        yield _with_cause(entry, old, row) if old and job.finished and not old.finished else row
        yield from _step_rows(entry, change, row, ended.get(job.id, []))


def _job_row(entry: Entry, change: JobChange, job: Job) -> JobRow:
    spec, array = job.spec, job.array
    run = job.present_run
    partitions = (run.partition,) if run else spec.partitions
    asked = requested_size(change.demands, spec.shape, partitions[0])
    association = change.member.under(spec.account) if change.member else None
    eligible, end = _eligible_time(job, run), job.end_time or UNLIMITED
    status, worst = _exit(job), _worst_step_exit(job)
    row = JobRow(
        entry.number,
        job.id,
        job.restarts + 1,
        WHOLE_JOB,
        array_id=array.id if array else 0,
        array_task=array.tasks.first if array and array.single else NO_TASK,
        array_tasks=str(array.tasks) if array and not array.single else "",
        array_throttle=array.throttle if array else 0,
        account=spec.account,
        association_id=association.id if association else 0,
        name=spec.name,
        state=job.state.value,
        exit_code=status.code,
        exit_signal=status.signal,
        submit_time=job.released_at if job.restarts else job.submit_time,
        eligible_time=eligible,
        end_time=end,
        span=max(end - eligible, 0).bit_length(),
        uid=job.user.uid,
        user_name=job.user.name,
        gid=job.user.gid,
        group_name=job.user.group,
        partitions=",".join(partitions),
        qos=spec.qos or NORMAL_QOS,
        wckey=spec.wckey,
        reservation=spec.reservation,
        reservation_id=job.reservation_serial,
        priority=job.priority,
        time_limit=run.time_limit if run else spec.time_limit,
        requested_node_count=asked.nodes,
        requested_cpus=asked.cpus,
        requested_memory=asked.memory,
        requested_gres=format_counted(
            replace(item, count=min(item.count, UNLIMITED - 1)) for item in asked.gres
        ),
        features=spec.shape.features,
        licenses=spec.shape.licenses,
        reason=_reason(job, entry.time),
        step_exit_code=worst.code,
        step_exit_signal=worst.signal,
        comment=spec.comment,
        admin_comment=spec.admin_comment,
        system_comment=job.system_comment,
        work_dir=spec.work_dir,
        stdin=spec.stdin,
        stdout=spec.stdout or (default_output(bool(array)) if spec.batch else ""),
        stderr=spec.stderr,
        submit_line=spec.submit_line,
    )
    if run is None:
        return row
    return replace(
        row,
        start_time=run.start,
        suspended_seconds=run.suspended_seconds,
        suspended_since=run.suspended_at if job.state is JobState.SUSPENDED else 0,
        nodes=_fold(run.nodes),
        node_count=len(run.shares),
        cpus=sum(share.cpus for share in run.shares),
        memory=sum(share.memory for share in run.shares),
        gres=format_counted(gres_of(run.shares)),
        backfilled=int(run.backfilled),
    )


def _eligible_time(job: Job, run: Run | None) -> int:
    since = max(job.spec.begin, job.released_at)
    if run:
        return min(since, run.start)
    return 0 if job.hold or job.dependency else since


def _exit(job: Job) -> ExitStatus:
    """How the script took to being ended is its step's business."""
    return job.exit if job.state in (JobState.FAILED, JobState.OUT_OF_MEMORY) else ExitStatus()


def _worst_step_exit(job: Job) -> ExitStatus:
    """Steps that are killed along with their job do not count."""
    was_ended = job.run is not None and job.run.ending not in (None, Ending.FINISHED)
    return ExitStatus() if was_ended and job.worst_step_exit.signal else job.worst_step_exit


def _reason(job: Job, now: int) -> str:
    """The reasons that a scheduling pass finds are not logged."""
    if not job.pending:
        return ""
    if job.hold or job.dependency:
        return (job.hold or Reason.DEPENDENCY).value
    return Reason.BEGIN_TIME.value if job.spec.begin > now else ""


def _with_cause(entry: Entry, old: Job, row: JobRow) -> JobRow:
    """Only the entry that ends a run knows who or what did it."""
    if row.state == JobState.CANCELLED and entry.uid is not None:
        return replace(row, cancelled_by=entry.uid)
    if row.state == JobState.NODE_FAIL and old.run:
        failed = {node.spec.name for node in entry.nodes if node.down or node.future}
        nodes = old.run.nodes
        return replace(row, failed_node=next(filter(failed.__contains__, nodes), nodes[0]))
    return row


def _live_steps(job: Job | None) -> dict[tuple[int, str], Step]:
    run = job.run if job and (job.active or job.completing) else None
    return {(run.serial, step.id): step for step in run.steps} if run else {}


def _step_rows(entry: Entry, change: JobChange, job: JobRow, ended: list[Step]) -> Iterator[JobRow]:
    old, new = change.old, change.new
    were, are = _live_steps(old), _live_steps(new)
    reported = {step.id: step for step in ended}
    for key, step in were.items():
        if old and key not in are:
            final = reported.get(step.id)
            run = new.started if new.started.serial == old.started.serial else old.started
            row = _step_row(job, run, final or step)
            status = final.exit if final else _unreported_exit(entry, old, new, step)
            yield _ended(row, final or step, status, final.end if final else entry.time)
    for key, step in are.items():
        if step != were.get(key) or (old and old.state is not new.state):
            row = _step_row(job, new.started, step)
            stopped = step.cancelled and key in were and not were[key].cancelled
            by = entry.uid if stopped and entry.uid is not None else NOBODY
            if job.suspended_since:
                row = replace(row, state=job.state, suspended_since=job.suspended_since)
            yield replace(row, cancelled_by=by)


def _step_row(job: JobRow, run: Run, step: Step) -> JobRow:
    nodes = set(step.nodes)
    shares = {share.node: share for share in run.shares if share.node in nodes}
    holders = shares.values() if step.id == BATCH_STEP else step.shares
    return JobRow(
        job.entry,
        job.job_id,
        run.serial,
        step_number(step.id),
        array_id=job.array_id,
        array_task=job.array_task,
        account=job.account,
        association_id=job.association_id,
        name=step.spec.name,
        state=JobState.RUNNING.value,
        submit_time=step.start,
        eligible_time=step.start,
        start_time=step.start,
        suspended_before=run.suspended_seconds,
        nodes=_fold(step.nodes),
        node_count=len(step.shares),
        cpus=sum(share.cpus for share in step.shares),
        memory=sum(
            step.spec.memory_with(part.cpus) or shares[part.node].memory for part in step.shares
        ),
        gres=format_counted(gres_of(holders)),
        tasks=step.tasks,
        layout="Unknown" if step.id == BATCH_STEP else "Cyclic" if step.spec.cyclic else "Block",
        user_milliseconds=min(step.usage.user_milliseconds, UNLIMITED),
        system_milliseconds=min(step.usage.system_milliseconds, UNLIMITED),
        peak_kilobytes=min(step.usage.peak_kilobytes, UNLIMITED),
        peak_node=step.peak_node,
    )


def _unreported_exit(entry: Entry, old: Job, new: Job, step: Step) -> ExitStatus | None:
    """Of a step that has gone without an end of its own. None if its node never told."""
    if step.id == BATCH_STEP:
        return new.exit if new.started.ending is Ending.FINISHED else None
    if entry.version == 1:  # which logged no step's end
        return new.worst_step_exit if new.worst_step_exit != old.worst_step_exit else ExitStatus()
    return None


def _ended(row: JobRow, step: Step, status: ExitStatus | None, time: int) -> JobRow:
    if step.out_of_memory and status:
        state = JobState.OUT_OF_MEMORY
    elif status is None or status.signal or step.cancelled:
        state, status = JobState.CANCELLED, status or ExitStatus(NO_EXIT)
    else:
        state = JobState.FAILED if status.code else JobState.COMPLETED
    return replace(
        row, state=str(state), exit_code=status.code, exit_signal=status.signal, end_time=time
    )
