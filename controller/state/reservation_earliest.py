"""`StartTime=earliest`: the first window in which no job and no reservation is in the way."""

from bisect import bisect_left
from collections import defaultdict
from itertools import accumulate
from operator import or_

from rowel.controller.state import reservation_rivals as rivals
from rowel.controller.state.transaction import Transaction
from rowel.model.errors import Cause, FailedPrecondition
from rowel.model.limits import LAST_TIME, UNLIMITED
from rowel.model.record import replace
from rowel.model.reservation import Reservation

# Between the windows of reservations that repeat there may never be room.
MAX_GAPS = 500


def moved_to_earliest(
    tx: Transaction, reservation: Reservation, pool: int, count: int
) -> Reservation:
    """To where `count` nodes of the pool, and its licenses, are free for all of its length."""
    inventory, length = tx.state.demands.inventory, reservation.end - reservation.start
    times, busy = _busy_from(tx, reservation, pool)
    # It might be booked under a maintenance, but its jobs would be fenced out.
    layer, others = reservation.layer, rivals.others(tx, reservation)
    barring = (each for each in others if each.layer > layer or each.layer == layer == 0)
    claims = [(each, inventory.mask(each.nodes) & pool) for each in barring]
    claims = [(r, nodes) for r, nodes in claims if nodes or (r.licenses and reservation.licenses)]

    def when_jobs_allow(nodes: int) -> int:
        index = bisect_left(busy, True, key=lambda taken: (nodes & ~taken).bit_count() >= count)
        return times[index] if index < len(times) else UNLIMITED

    start = when_jobs_allow(pool)
    for _ in range(MAX_GAPS):
        if start + length >= LAST_TIME:
            break
        free, in_the_way, first_end = pool, [], UNLIMITED
        for other, nodes in claims:
            if window := other.occurrence(start, start + length):
                free, first_end = free & ~nodes, min(first_end, window.end)
                in_the_way.append(other)
        short = rivals.license_shortage(tx, reservation, in_the_way)
        ready = UNLIMITED if short else when_jobs_allow(free)
        if ready <= start:
            return replace(reservation, start=start, end=start + length)
        start = min(ready, first_end)
    raise FailedPrecondition("no window was found in which all of it is free", Cause.NODES_BUSY)


def _busy_from(tx: Transaction, reservation: Reservation, pool: int) -> tuple[list[int], list[int]]:
    """Now and each time at which jobs end, with the nodes that are still busy then."""
    inventory = tx.state.demands.inventory
    freed: dict[int, int] = defaultdict(int)
    for name in inventory.names(pool):
        jobs = (job for job in tx.state.jobs_on(name) if job.active)
        ends = [j.expected_end(tx.now) for j in jobs if j.reservation_serial != reservation.serial]
        if ends:
            freed[max(ends)] |= 1 << inventory.index[name]
    times = sorted(freed)
    busy = list(accumulate((freed[time] for time in reversed(times)), or_, initial=0))
    return [tx.now, *times], busy[::-1]
