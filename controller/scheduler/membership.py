"""Which reservations a pending job could run in.

A job that names several, or that a MAGNETIC one draws in, is tried in each as a variant of itself
that names just that one. The variant that starts becomes the job.
"""

from collections.abc import Sequence

from rowel.model.cluster import Cluster
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.job_spec import JobSpec
from rowel.model.record import replace
from rowel.model.reservation import Flag, Reservation


def admits(cluster: Cluster, reservation: Reservation, user: User, spec: JobSpec) -> bool:
    """An account admits those below it. A reservation that floats admits nobody."""
    return (
        reservation.lead is None
        and reservation.admits(user, spec.account, cluster.lineage(spec.account))
        and (not spec.partitions or any(map(reservation.admits_partition, spec.partitions)))
    )


def named(cluster: Cluster, job: Job, now: int) -> list[Reservation]:
    """Those of the reservations that the job names in which it can still run."""
    found = filter(None, map(cluster.reservations.get, job.spec.reservations))
    return [r for r in found if r.upcoming(now) and admits(cluster, r, job.user, job.spec)]


def naming(job: Job, reservations: Sequence[Reservation]) -> Job:
    """A job that names several is in none until it starts."""
    spec = replace(job.spec, reservation=",".join(each.name for each in reservations))
    serial = reservations[0].serial if len(reservations) == 1 else 0
    return replace(job, spec=spec, reservation_serial=serial, asked_reservation=None)


def names_several(job: Job) -> bool:
    return "," in job.spec.reservation


def is_drawn_in(job: Job) -> bool:
    return job.asked_reservation == ""


def inside(job: Job, reservation: Reservation) -> Job:
    return replace(naming(job, [reservation]), asked_reservation=job.spec.reservation)


def as_asked(job: Job) -> Job:
    """Undoes `inside`."""
    if job.asked_reservation is None:
        return job
    spec = replace(job.spec, reservation=job.asked_reservation)
    return replace(job, spec=spec, reservation_serial=0, asked_reservation=None)


class Membership:
    """Who could run where, at one moment."""

    def __init__(self, cluster: Cluster, now: int) -> None:
        self._cluster, self._now = cluster, now
        self._magnets = [
            each
            for each in cluster.reservations.values()
            if Flag.MAGNETIC in each.flags and each.lead is None and each.is_active(now)
        ]
        self._drawing: dict[tuple[User, str], list[Reservation]] = {}

    def variants(self, job: Job) -> list[Job]:
        """The job in each reservation that it could run in, and outside if it names none."""
        spec, cluster = job.spec, self._cluster
        if names_several(job):
            return [inside(job, each) for each in named(cluster, job, self._now)] or [job]
        if spec.reservation or not self._magnets:
            return [job]
        key = job.user, spec.account
        if key not in self._drawing:  # root may name any reservation, but is not drawn into all
            lineage = cluster.lineage(spec.account)
            self._drawing[key] = [each for each in self._magnets if each.lists(job.user, lineage)]
        return [*(inside(job, each) for each in self._drawing[key]), job]
