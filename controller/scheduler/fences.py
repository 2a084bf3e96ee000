"""When reservations let a job run: what the scheduler plans by, and the state checks again."""

from collections.abc import Iterable

from rowel.model.cluster import Cluster
from rowel.model.conf.settings import Settings
from rowel.model.job import Job, Run
from rowel.model.limits import UNLIMITED
from rowel.model.reservation import Flag, Reservation, crosses


def is_open(own: Reservation | None, settings: Settings, start: int, length: int) -> bool:
    """Whether a job's own reservation lets it start then."""
    if own is None:
        return True
    window = own.upcoming(start)
    if window is None or Flag.FLEX in own.flags:
        return window is not None
    return window.start <= start and not (settings.window_fit and start + length > window.end)


def may_use(own: Reservation, partition: str, nodes: Iterable[str]) -> bool:
    """Whether a job of the reservation may be in that place."""
    return own.admits_partition(partition) and not (own.confines and {*nodes} - {*own.nodes})


def is_inside(own: Reservation, run: Run, now: int) -> bool:
    return opening(own, now) == now and may_use(own, run.partition, run.nodes)


def opening(own: Reservation | None, time: int) -> int:
    """The first moment from `time` on at which the reservation is open to its jobs."""
    if own is None:
        return time
    window = own.upcoming(time)
    if window is None:
        return UNLIMITED
    return time if Flag.FLEX in own.flags else max(time, window.start)


def cut_off(own: Reservation | None, overrun: int, start: int | None = None) -> int:
    """When a job is ended because its window is over: one that runs, or is to `start` then."""
    if own is None or overrun == UNLIMITED or Flag.FLEX in own.flags:
        return UNLIMITED
    window = None if start is None else own.upcoming(start)
    return (window.end if window else own.closed_at or own.end) + overrun


def held_until(cluster: Cluster, job: Job, now: int) -> int:
    """When a job that has started is expected to let go."""
    last = cut_off(cluster.reservation_of(job), cluster.settings.reservation_overrun)
    return max(min(job.expected_end(now), last), now + 1)


def notice_of(job: Job) -> int | None:
    """With `--signal=R:`, how soon the job will leave a reservation that it has run into."""
    warning = job.spec.warning
    return warning.seconds if warning and warning.yields else None


def crossed(
    cluster: Cluster, own: Reservation | None, start: int, end: int, notice: int | None = None
) -> list[Reservation]:
    """The reservations whose nodes a job may not have over this time.

    Those that have only parts of nodes keep nobody off them: see `allotments`.
    """
    whole = (each for each in cluster.reservations.values() if not each.portions)
    return [each for each in whole if crosses(each, own, start, end, notice)]


def in_the_way(
    cluster: Cluster,
    nodes: Iterable[str],
    own: Reservation | None,
    start: int,
    end: int,
    notice: int | None = None,
) -> list[Reservation]:
    names, found = set(nodes), crossed(cluster, own, start, end, notice)
    return [each for each in found if not names.isdisjoint(each.nodes)]


def newly_in_the_way(
    cluster: Cluster, job: Job, now: int, since: int, end: int
) -> list[Reservation]:
    """What a running job would reach into, if it ran on from `since` until `end`."""
    own, nodes, notice = cluster.reservation_of(job), job.started.nodes, notice_of(job)
    fixed = in_the_way(cluster, nodes, own, since, end, notice)
    floating = in_the_way(cluster, nodes, own, now, end, notice) if end > since else []
    return [r for r in fixed if r.lead is None] + [r for r in floating if r.lead is not None]


def may_resume(cluster: Cluster, job: Job, start: int) -> bool:
    """A suspension moves a job's end, and must not push it into a window.

    A window that the job would have reached in any case was booked with IGNORE_JOBS.
    """
    run, own, notice = job.started, cluster.reservation_of(job), notice_of(job)
    left = job.expected_end(start) - start

    def reached_anyway(each: Reservation) -> bool:
        last = run.suspended_at + left
        later = each.occurrences(start, start + left) if each.recurrence else ()
        return crosses(each, own, run.suspended_at, last, notice) and all(
            window.start < last for window in later
        )

    return all(
        map(reached_anyway, in_the_way(cluster, run.nodes, own, start, start + left, notice))
    )
