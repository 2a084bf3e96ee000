"""Taking a new job into the queue."""

from rowel.controller.scheduler import membership
from rowel.controller.state import admission, associations, gpu_requests
from rowel.controller.state.dependencies import Dependencies
from rowel.controller.state.transaction import Transaction
from rowel.model.arrays import parse_array
from rowel.model.durations import short_duration
from rowel.model.errors import Cause, InvalidArgument, PermissionDenied, ResourceExhausted
from rowel.model.job import ArrayPart, Job
from rowel.model.job_control import Receipt
from rowel.model.job_spec import JobSpec
from rowel.model.reasons import Reason
from rowel.model.record import replace
from rowel.model.reservation import Flag


def submit(tx: Transaction, spec: JobSpec, script: str = "", payload: str = "") -> Receipt:
    """`script` and `payload` are the digests of blobs that are logged with the job."""
    state, user = tx.state, tx.user
    _check_caller(tx, spec)
    admission.check_values(spec)

    spec = associations.charged(state, spec, user)
    admission.usable_reservations(state, spec, user, tx.now)  # its refusal comes first
    partitions = admission.open_partitions(state, spec, user)
    first = state.partitions[partitions[0]]
    shape = gpu_requests.for_job(spec.shape, first, state.settings)
    spec = replace(
        spec,
        partitions=partitions,
        shape=admission.with_default_memory(state, shape, first),
        time_limit=spec.time_limit or (first.default_time if len(partitions) == 1 else 0),
        requeue=state.settings.job_requeue if spec.requeue is None else spec.requeue,
    )
    job_id = tx.new_job_id()
    job = Job(
        job_id,
        user,
        spec,
        tx.now,
        hold=Reason.HELD_BY_USER if spec.hold or spec.priority == 0 else None,
        released_at=tx.now,
        array=_array(tx, spec, job_id),
        script=script,
        payload=payload,
    )
    job = membership.naming(job, admission.usable_reservations(state, spec, user, tx.now))
    if state.job_count + job.size > state.settings.max_job_count:
        detail = f"the queue would hold more than MaxJobCount={state.settings.max_job_count} jobs"
        raise ResourceExhausted(detail, Cause.QUEUE_FULL)
    admission.check_can_run(state, job, tx.now)
    dependency = Dependencies(state, tx.now).admitted(spec.dependency, job, job_id - 1)
    tx.put_job(replace(job, dependency=dependency))
    return Receipt(job_id, hint=_hint(tx, job))


def _check_caller(tx: Transaction, spec: JobSpec) -> None:
    owner = tx.state.settings.owner_uid
    if owner not in (0, tx.user.uid):
        detail = f"this personal cluster runs the jobs of user {owner} alone"
        raise PermissionDenied(detail, Cause.INVALID_USER)
    if spec.nice < 0:
        tx.require_administrator("give a negative nice value", Cause.INVALID_NICE)
    if spec.priority or spec.admin_comment:
        tx.require_administrator("set a priority or an AdminComment", Cause.ACCESS_DENIED)


def _array(tx: Transaction, spec: JobSpec, job_id: int) -> ArrayPart | None:
    if not spec.array:
        return None
    tasks, throttle = parse_array(spec.array)
    size = tx.state.settings.max_array_size
    if tasks.last >= size or not spec.batch:
        detail = f"an array is a batch job with indexes under MaxArraySize={size}"
        raise InvalidArgument(detail, Cause.INVALID_ARRAY)
    return ArrayPart(job_id, tasks, throttle=throttle)


def _hint(tx: Transaction, job: Job) -> str:
    own = tx.state.reservation_of(job)
    if own is None or Flag.FLEX in own.flags:
        return ""
    limit = tx.state.partitions[job.spec.partitions[0]].time_limit_for(job.spec.time_limit)
    window = own.end - max(tx.now, own.start)
    if (job.spec.time_min or limit) <= window:
        return ""
    outcome = "wait until it fits" if tx.state.settings.window_fit else "be cut short at its end"
    return (
        f"reservation {own.name} has {short_duration(window)} left, less than the job's time"
        f" limit of {short_duration(limit)}: the job will {outcome}"
    )
