"""When reservations let a job run: what the scheduler plans by, and the state checks again."""

from collections.abc import Iterable

from rowel.model.cluster import Cluster
from rowel.model.conf.settings import Settings
from rowel.model.job import Job
from rowel.model.limits import UNLIMITED
from rowel.model.reservation import Reservation, crosses


def is_open(own: Reservation | None, settings: Settings, start: int, length: int) -> bool:
    """Whether a job's own reservation lets it start then."""
    if own is None:
        return True
    return own.is_active(start) and not (settings.window_fit and start + length > own.end)


def cut_off(own: Reservation | None, overrun: int) -> int:
    """When a job is ended because its reservation is over."""
    return UNLIMITED if own is None or overrun == UNLIMITED else own.end + overrun


def crossed(cluster: Cluster, own: Reservation | None, start: int, end: int) -> list[Reservation]:
    """The reservations whose nodes a job may not have over this time."""
    return [each for each in cluster.reservations.values() if crosses(each, own, start, end)]


def in_the_way(
    cluster: Cluster, nodes: Iterable[str], own: Reservation | None, start: int, end: int
) -> list[Reservation]:
    names = set(nodes)
    return [each for each in crossed(cluster, own, start, end) if not names.isdisjoint(each.nodes)]


def may_resume(cluster: Cluster, job: Job, start: int) -> bool:
    """A suspension moves a job's end, and must not push it into a window.

    A window that the job would have reached in any case was booked with IGNORE_JOBS.
    """
    run, own = job.started, cluster.reservation_of(job)
    left = job.expected_end(start) - start
    return all(
        crosses(each, own, run.suspended_at, run.suspended_at + left)
        for each in in_the_way(cluster, run.nodes, own, start, start + left)
    )
