"""What reservations do by themselves: open, close, move on, go when idle, and replace nodes."""

from collections import defaultdict
from collections.abc import Iterable

from rowel.controller.state import reservation_nodes, reservations
from rowel.controller.state.reservation_times import in_step, skipped
from rowel.controller.state.transaction import Transaction
from rowel.model.cluster import Cluster
from rowel.model.job import Job
from rowel.model.limits import UNLIMITED
from rowel.model.record import replace
from rowel.model.reservation import Flag, Reservation


def due(cluster: Cluster, now: int) -> tuple[list[str], int]:
    """The reservations that need attention, and when to look again."""
    members = _members(cluster.jobs.values() if cluster.reservations else ())
    failed = {name for name, node in cluster.nodes.items() if not node.in_service}
    names, times = [], [UNLIMITED]
    for each in cluster.reservations.values():
        jobs = members[each.name]
        if each.upcoming(now) is None:
            leaves = not jobs or Flag.FLEX in each.flags or any(job.pending for job in jobs)
        else:
            leaves = _purge_time(each) <= now
        swaps = reservation_nodes.replaces_nodes(each) and (
            Flag.REPLACE in each.flags or not failed.isdisjoint(each.nodes)
        )
        if leaves or swaps or _kept_up(each, jobs, now) != each:
            names.append(each.name)
        times += (each.next_edge(now), _purge_time(each))
    return names, min(time for time in times if time > now)


def attend(tx: Transaction, names: list[str]) -> None:
    found = list(filter(None, map(tx.state.reservations.get, names)))
    watched = any(each.purge_time for each in found)
    members = _members(tx.state.jobs.values() if watched else ())
    for reservation in found:
        reservation = _kept_up(reservation, members[reservation.name], tx.now)
        window = reservation.upcoming(tx.now)
        if window and _purge_time(reservation) <= tx.now:
            repeats = reservation.recurrence and reservation.recurrence.start_from(window.start + 1)
            if not repeats:
                reservations.expire(tx, reservation)
                continue
            reservation = skipped(reservation, tx.now)
        if window:
            tx.put_reservation(reservation_nodes.mended(tx, reservation))
        else:
            tx.put_reservation(reservation)
            reservations.expire(tx, reservation)


def _members(jobs: Iterable[Job]) -> dict[str, list[Job]]:
    members = defaultdict(list)
    for job in jobs:
        if job.spec.reservation and not job.finished:
            for name in job.spec.reservations:
                members[name].append(job)
    return members


def _kept_up(reservation: Reservation, jobs: list[Job], now: int) -> Reservation:
    if reservation.purge_time:
        since = UNLIMITED if jobs else min(reservation.idle_since, now)
        reservation = replace(reservation, idle_since=since)
    return reservation if reservation.lead is not None else in_step(reservation, now)


def _purge_time(reservation: Reservation) -> int:
    """Idleness counts only while it is open."""
    if not reservation.purge_time or reservation.lead:
        return UNLIMITED
    return max(reservation.start, reservation.idle_since) + reservation.purge_time
