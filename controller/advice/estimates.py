"""When and where a job would start: `--test-only`, and the date in `rowel why`."""

from rowel.controller.advice.edits import time_limit
from rowel.controller.advice.trial import Trial
from rowel.controller.scheduler.fences import held_until
from rowel.controller.scheduler.plan import Forecast
from rowel.controller.state.transaction import Rule, Transaction
from rowel.model.advice import Estimate
from rowel.model.durations import planned_length
from rowel.model.errors import Cause, FailedPrecondition
from rowel.model.identity import User
from rowel.model.job import Job, Share
from rowel.model.limits import UNLIMITED
from rowel.model.partition import PartitionState
from rowel.model.reasons import Reason
from rowel.model.record import replace

# As in Slurm, these do not stop an estimate: an administrator may yet lift them.
_PARTITION_LIMITS = (Reason.PARTITION_DOWN, Reason.PARTITION_TIME_LIMIT)
_TOO_DEEP = "that is the earliest, since not every job ahead of it has been planned yet"


def of_submission(trial: Trial, submit: Rule, user: User) -> Estimate:
    """Raises what the submission would, or else a refusal if no start is in sight."""
    trial, receipt = trial.after(submit, user)
    job, hint = trial.state.jobs[receipt.job_id], receipt.hint
    trial, _ = trial.after(lambda tx: _set_free(tx, job))
    trial = from_begin_time(trial, job.id)
    wait = trial.plan.waits.get(job.id)
    if wait and wait.reason in _PARTITION_LIMITS:
        hint = f"as things stand the job would wait because of: {wait.reason}"
        trial, _ = trial.after(lambda tx: _lift_limits(tx, job))
    if estimate := expected(trial, job.id):
        return replace(estimate, hint=hint or estimate.hint)
    wait = trial.plan.waits.get(job.id)
    why = wait.reason.text(wait.detail) if wait else Reason.DEADLINE
    raise FailedPrecondition(f"no start is in sight: {why}", Cause.NODE_CONFIGURATION)


def expected(trial: Trial, job_id: int) -> Estimate | None:
    """For an array, that of its next task."""
    for start in trial.plan.starts:
        if start.job.id == job_id:
            return _estimate(job_id, trial.now, start.partition, start.shares)
    forecast, hint = trial.plan.forecasts.get(job_id), ""
    if forecast is None and job_id in trial.plan.waits:
        trial = trial.thinned(trial.plan).minding(job_id)
        forecast = trial.deep_plan.forecasts.get(job_id)
        hint = _TOO_DEEP if trial.kept is not None else ""
    estimate = forecast and _of_forecast(trial, trial.state.jobs[job_id], forecast)
    return estimate and replace(estimate, hint=hint)


def from_begin_time(trial: Trial, job_id: int) -> Trial:
    """The cluster when the job's --begin time comes, less the jobs that should be over by then."""
    begin = trial.state.jobs[job_id].spec.begin
    if begin <= trial.now:
        return trial

    def end_of(job: Job) -> int:
        if job.held_shares:
            return held_until(trial.state, job, trial.now)
        if job.id not in trial.starts:
            return UNLIMITED
        return trial.starts[job.id] + planned_length(time_limit(trial.state, job))

    def forget(tx: Transaction) -> None:
        for job in [job for job in tx.state.jobs.values() if end_of(job) <= begin]:
            tx.remove(job)

    return trial.after(forget)[0].at(begin)


def _set_free(tx: Transaction, job: Job) -> None:
    tx.put_job(replace(job, hold=None, dependency=None))


def _lift_limits(tx: Transaction, job: Job) -> None:
    for partition in (tx.state.partitions[name] for name in job.spec.partitions):
        longest = max(partition.max_time, job.spec.time_limit)
        tx.put_partition(replace(partition, state=PartitionState.UP, max_time=longest))


def _of_forecast(trial: Trial, job: Job, forecast: Forecast) -> Estimate | None:
    """A forecast names its nodes alone, so the job is laid out on them once more."""
    inventory = trial.state.demands.inventory
    nodes = inventory.mask(forecast.nodes)
    for name in job.spec.partitions:
        if nodes & ~inventory.partitions[name]:
            continue
        if shares := trial.state.demands.of(job.spec.shape, name).place(inventory.capacity, nodes):
            return replace(_estimate(job.id, forecast.start, name, shares), nodes=forecast.nodes)
    return None


def _estimate(job_id: int, start: int, partition: str, shares: tuple[Share, ...]) -> Estimate:
    nodes = tuple(share.node for share in shares)
    return Estimate(job_id, start, partition, nodes, sum(share.cpus for share in shares))
