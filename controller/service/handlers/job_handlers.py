"""The calls about jobs and steps."""

from collections.abc import AsyncIterator
from functools import partial, reduce

import msgspec

from rowel.controller.log.base import digest
from rowel.controller.service.context import Context
from rowel.controller.service.handlers import job_listing
from rowel.controller.service.handlers.job_columns import JobColumns
from rowel.controller.state import job_actions, job_updates, selection, steps, submission
from rowel.controller.state.transaction import Rule, Transaction
from rowel.model.cluster_info import JobStatus
from rowel.model.errors import Cause, InvalidArgument, NotFound, PermissionDenied
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.job_control import JobAction, JobFilter
from rowel.model.job_control import Receipt as Answer
from rowel.model.job_environment import as_words, job_variables
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobChanges, JobSpec, Payload
from rowel.model.limits import MAX_ENVIRONMENT_BYTES, MAX_SCRIPT_BYTES
from rowel.model.reasons import Reason
from rowel.model.step import ExitStatus, StepSpec
from rowel.proto import job_pb2 as pb
from rowel.proto.common_pb2 import Receipt
from rowel.proto.wire import from_wire, to_wire


async def submit_job(context: Context, request: pb.SubmitJobRequest, user: User) -> Receipt:
    return await context.change("submit job", request, user, *submission_rule(request))


async def submit_jobs(context: Context, request: pb.SubmitJobsRequest, user: User) -> Receipt:
    if not request.submissions:
        raise InvalidArgument("no job is submitted")
    parts = [submission_rule(each) for each in request.submissions]
    blobs = {name: body for _, own in parts for name, body in own.items()}

    def submit_all(tx: Transaction) -> Answer | None:
        receipts = [rule(tx) for rule, _ in parts]
        return receipts[0]

    return await context.change("submit job", request, user, submit_all, blobs)


def submission_rule(request: pb.SubmitJobRequest) -> tuple[Rule, dict[str, bytes]]:
    """With the blobs that the job names."""
    spec = from_wire(request.spec, JobSpec)
    if len(request.script) > MAX_SCRIPT_BYTES:
        raise InvalidArgument(f"the script is larger than {MAX_SCRIPT_BYTES} bytes")
    if spec.batch != request.script.startswith(b"#!"):
        raise InvalidArgument("a batch job, and no other, has a script that begins with #!")
    if not spec.work_dir.startswith("/"):
        raise InvalidArgument("the working directory is not an absolute path")
    bodies = [request.script, _stored(request.payload)] if spec.batch else []
    names = [digest(body) for body in bodies]
    blobs = dict(zip(names, bodies, strict=True))
    return lambda tx: submission.submit(tx, spec, *names), blobs


async def control_jobs(context: Context, request: pb.ControlJobsRequest, user: User) -> Receipt:
    action = from_wire(request.action, JobAction)
    rule = partial(job_actions.act, wanted=from_wire(request.filter, JobFilter), action=action)
    return await context.change(f"{action.verb.lower()} jobs", request, user, rule)


async def update_jobs(context: Context, request: pb.UpdateJobsRequest, user: User) -> Receipt:
    wanted, changes = from_wire(request.filter, JobFilter), from_wire(request.changes, JobChanges)
    rule = partial(job_updates.update, wanted=wanted, changes=changes)
    return await context.change("update jobs", request, user, rule)


async def list_jobs(
    context: Context, request: pb.ListJobsRequest, user: User
) -> AsyncIterator[pb.JobColumns]:
    state, now = context.state, context.clock()
    columns = JobColumns(state, context.scheduling, now)
    async for chunk in job_listing.chunks(state, context.queue, columns, request, user, now):
        yield chunk


async def get_script(context: Context, request: pb.GetScriptRequest, user: User) -> pb.Script:
    job = _owned(context, from_wire(request.job, JobId), user, Cause.INVALID_USER)[0]
    if not job.spec.batch:
        raise NotFound(f"job {job.id} has no script", Cause.BATCH_ONLY)
    return pb.Script(text=await context.writer.blob(job.script))


async def watch_job(
    context: Context, request: pb.WatchJobRequest, user: User
) -> AsyncIterator[pb.JobStatus]:
    job_id, sent = JobId(request.job_id), None
    _owned(context, job_id, user, Cause.ACCESS_DENIED)
    with context.presence.job_streams.following(job_id.id) as changed:
        while not (sent and sent.finished):
            await changed.wait()
            changed.clear()
            status = _status(context, _owned(context, job_id, user, Cause.ACCESS_DENIED), job_id.id)
            if status != sent and status.reason != Reason.NONE:
                yield to_wire(pb.JobStatus, sent := status)


async def create_step(context: Context, request: pb.CreateStepRequest, user: User) -> Receipt:
    if not request.payload.arguments:
        raise InvalidArgument("the step has no command")
    spec, body = from_wire(request.spec, StepSpec), _stored(request.payload)
    name = digest(body)
    rule = partial(steps.create, job_id=request.job_id, spec=spec, payload=name)
    return await context.change("create step", request, user, rule, {name: body})


async def relinquish(context: Context, request: pb.RelinquishRequest, user: User) -> Receipt:
    status = from_wire(request.exit, ExitStatus)
    rule = partial(steps.relinquish, job_id=request.job_id, status=status)
    return await context.change("relinquish job", request, user, rule)


def _stored(message: pb.Payload) -> bytes:
    if message.ByteSize() > MAX_ENVIRONMENT_BYTES:
        raise InvalidArgument(f"the environment is larger than {MAX_ENVIRONMENT_BYTES} bytes")
    payload = from_wire(message, Payload)
    if any(b"\0" in word for word in (*payload.arguments, *payload.environment)):
        raise InvalidArgument("an argument or a variable holds a NUL character")
    return msgspec.msgpack.encode(payload)


def _owned(context: Context, job_id: JobId, user: User, cause: Cause) -> list[Job]:
    jobs = [match.job for match in selection.named(context.state, job_id)]
    if not jobs:
        raise NotFound(f"there is no job {job_id}", Cause.INVALID_JOB_ID)
    if jobs[0].user.uid != user.uid and not context.state.is_administrator(user.uid):
        raise PermissionDenied(f"job {job_id} belongs to {jobs[0].user.name}", cause)
    return jobs


def _status(context: Context, jobs: list[Job], job_id: int) -> JobStatus:
    job = next((each for each in jobs if each.id == job_id), jobs[0])
    waits = job.pending and context.scheduling.wait_of(job, context.clock())
    return JobStatus(
        job.state,
        waits.reason.text(waits.detail) if waits else "",
        all(each.ended for each in jobs),
        reduce(ExitStatus.worse, (each.exit for each in jobs)),
        as_words(job_variables(job, context.state.settings)) if job.active else (),
        tuple(step.id for step in job.started.steps) if job.held_shares else (),
        job.run.step_count if job.run else 0,
        bool(context.state.settings.prolog) and job.awaits_prolog,
    )
