"""`--dry-run`: what a change to a reservation would do."""

from collections.abc import Callable, Iterator
from contextlib import suppress

from rowel.controller.advice import estimates, obstacles
from rowel.controller.advice.edits import time_limit
from rowel.controller.advice.explanations import MOST_LISTED
from rowel.controller.advice.trial import Trial
from rowel.controller.scheduler.eligibility import standing_reason
from rowel.controller.state import reservation_rivals
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Rule, Transaction
from rowel.model.advice import AffectedJob, Effect, Impact, Obstacle
from rowel.model.durations import HOUR, planned_length
from rowel.model.edits import ListEdit
from rowel.model.errors import PermissionDenied, RowelError
from rowel.model.identity import User
from rowel.model.job_control import Failure
from rowel.model.limits import UNLIMITED
from rowel.model.record import replace
from rowel.model.reservation import Flag, Reservation, ReservationChanges, ReservationView

View = Callable[[State, Reservation, int], ReservationView]


def regardless(changes: ReservationChanges) -> ReservationChanges:
    """The same change, but over whatever is in its way."""
    flags = changes.flags or ListEdit()
    forcing = (Flag.OVERLAP.value, Flag.IGNORE_JOBS.value)
    return replace(changes, flags=ListEdit(add=(*flags.add, *forcing)))


def of_change(
    before: Trial, user: User, name: str, rule: Rule, forced: Rule | None, view: View
) -> Impact:
    """`forced` makes the change regardless, which shows all that stands behind a refusal.

    It is None for a deletion.
    """
    try:
        after, receipt = before.after(rule, user)
    except RowelError as error:
        refused = Impact(Failure(name, error.cause.name, error.detail))
        if not isinstance(error, PermissionDenied):
            with suppress(RowelError):
                return _behind(refused, before, user, name, forced, view)
        return refused
    name = receipt.name or name
    old, new = (trial.state.reservations.get(name) for trial in (before, after))
    impact = _described(Impact(), before, after if new else before, name, view)
    if new:
        impact = _with_collisions(impact, after, new)
    else:
        impact = replace(impact, removed_nodes=old.nodes if old else ())
    after = after.at(after.now)  # an end that has been moved into the past takes effect
    affected = sorted(_affected(before, after), key=lambda each: list(Effect).index(each.effect))
    window = new and new.upcoming(after.now)
    return replace(
        impact,
        pending=tuple(affected[: 10 * MOST_LISTED]),
        more_pending=max(0, len(affected) - 10 * MOST_LISTED),
        unplanned=_unplanned(before, after),
        idle_cpu_hours=_work_lost(before, after, window.start) if window else 0.0,
    )


def _behind(
    refused: Impact, before: Trial, user: User, name: str, forced: Rule | None, view: View
) -> Impact:
    if forced:
        after, receipt = before.after(forced, user)
        name = receipt.name or name
        impact = _described(refused, before, after, name, view)
        assert impact.reservation
        impact = replace(impact, reservation=replace(impact.reservation, flags=()))
        return _with_collisions(impact, after, after.state.reservations[name])
    if not (reservation := before.state.reservations.get(name)):
        return refused
    running = (job for job in before.state.jobs.values() if job.active)
    own = (job for job in running if job.reservation_serial == reservation.serial)
    impact = _described(refused, before, before, name, view)
    return _with_running(impact, [obstacles.of_job(before, job) for job in own])


def _described(impact: Impact, before: Trial, after: Trial, name: str, view: View) -> Impact:
    old, new = before.state.reservations.get(name), after.state.reservations[name]
    shown, window = view(after.state, new, after.now), new.upcoming(after.now)
    seconds = window.end - max(window.start, after.now) if window else 0
    had, has = set(old.nodes if old else ()), set(new.nodes)
    return replace(
        impact,
        reservation=shown,
        added_nodes=tuple(node for node in new.nodes if node not in had),
        removed_nodes=tuple(node for node in (old.nodes if old else ()) if node not in has),
        reserved_cpu_hours=round(shown.cpus * seconds / HOUR, 2),
    )


def _with_collisions(impact: Impact, trial: Trial, reservation: Reservation) -> Impact:
    tx, nodes = Transaction(trial.state, trial.now, None), set(reservation.nodes)
    standing, licenses = reservation.standing(tx.now), obstacles.license_names(reservation.licenses)
    conflicts = [
        obstacles.of_reservation(other, max(tx.now, standing.start), nodes)
        for other in reservation_rivals.others(tx, reservation)
        if (nodes.intersection(other.nodes) or licenses & obstacles.license_names(other.licenses))
        and standing.meets(other)
    ]
    jobs = {job.id: job for _, job in reservation_rivals.jobs_in_window(tx, reservation, nodes)}
    # One that has only parts of nodes, and was not forced, has found room beside their jobs.
    if reservation.portions and Flag.IGNORE_JOBS not in reservation.flags:
        jobs.clear()
    outsiders = (
        job for _, job in sorted(jobs.items()) if job.reservation_serial != reservation.serial
    )
    running = [obstacles.of_job(trial, job, nodes) for job in outsiders]
    return _with_running(replace(impact, conflicts=tuple(conflicts[:MOST_LISTED])), running)


def _with_running(impact: Impact, running: list[Obstacle]) -> Impact:
    more = max(0, len(running) - MOST_LISTED)
    return replace(impact, running=tuple(running[:MOST_LISTED]), more_running=more)


def _affected(before: Trial, after: Trial) -> Iterator[AffectedJob]:
    for job in before.state.jobs.values():
        changed = after.state.jobs.get(job.id)
        if not job.pending or not changed:
            continue
        old, new = before.starts.get(job.id, 0), after.starts.get(job.id, 0)
        if changed.hold and not job.hold:
            effect = Effect.HELD
        elif job.reservation_serial and not changed.reservation_serial:
            effect = Effect.FREED
        elif old == new:
            continue
        else:
            effect = Effect.DELAYED if (new or UNLIMITED) > (old or UNLIMITED) else Effect.SOONER
        label, name = str(obstacles.job_id_of(job)), job.spec.name[: obstacles.LONGEST_NOTE]
        yield AffectedJob(label, effect, job.user.name, name, old, new)


def _unplanned(before: Trial, after: Trial) -> int:
    return sum(
        job.pending
        and job.id not in before.starts
        and job.id not in after.starts
        and not standing_reason(job, after.now)
        for job in after.state.jobs.values()
    )


def _work_lost(before: Trial, after: Trial, until: int) -> float:
    """In CPU-hours, of the jobs whose starts move."""

    def work(trial: Trial, job_id: int) -> int:
        estimate = job_id in trial.starts and estimates.expected(trial, job_id)
        if not estimate:
            return 0
        length = planned_length(time_limit(trial.state, trial.state.jobs[job_id]))
        return estimate.cpus * max(0, min(length, until - trial.starts[job_id]))

    moved = {job_id for job_id, _ in before.starts.items() ^ after.starts.items()}
    return round(max(0, sum(work(before, each) - work(after, each) for each in moved)) / HOUR, 2)
