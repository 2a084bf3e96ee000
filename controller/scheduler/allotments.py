"""Reservations of cores, generic resources and licenses, which keep amounts and not nodes.

What a reservation's own jobs leave of its allotment is withheld from the jobs that cross it. To
know how much that is, what its jobs use is counted a second time, as a resource of its own.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import reduce
from operator import or_
from typing import NamedTuple

from rowel.controller.scheduler.counts import Counts, at_least, counts_of, minimum, subtract
from rowel.controller.scheduler.fences import held_until, notice_of
from rowel.controller.scheduler.inventory import Inventory, Resources, Use, license_named
from rowel.model.cluster import Cluster
from rowel.model.job import Job, JobState, Share
from rowel.model.limits import UNLIMITED
from rowel.model.reservation import Reservation, crosses
from rowel.model.reservation_amounts import cpus_per_core
from rowel.model.resources import parse_licenses


class Hold(NamedTuple):
    """An allotment that bears on a job over some time: as a limit if it is the job's own."""

    serial: int
    start: int
    end: int
    is_own: bool


class Allotments:
    def __init__(self, cluster: Cluster, inventory: Inventory, among: int | None = None) -> None:
        """With `among`, it knows only of those nodes."""
        self._inventory = inventory
        self._among = None if among is None else set(inventory.names(among))
        self._holders = [r for r in cluster.reservations.values() if r.portions or r.licenses]
        self._amounts = {each.serial: self._allotted(each) for each in self._holders}
        self._licenses = {license_named(each.name) for each in cluster.settings.licenses}
        # Those of which some reservation has a part.
        self.nodes = inventory.mask(part.node for each in self._holders for part in each.portions)

    def capacity(self) -> Resources:
        """The inventory's, with the resources that count what each reservation's jobs use."""
        whole = self._inventory.capacity
        return whole | {
            _within(serial, name): whole[name]
            for serial, amounts in self._amounts.items()
            for name in amounts
        }

    def counted(self, uses: list[Use], serial: int) -> list[Use]:
        """What a job in the reservation of this serial takes of `capacity`."""
        amounts = self._amounts.get(serial)
        if not amounts:
            return uses
        again = (use for use in uses if use.resource in amounts)
        return uses + [use._replace(resource=_within(serial, use.resource)) for use in again]

    def holds(
        self, own: Reservation | None, start: int, end: int, notice: int | None
    ) -> list[Hold]:
        """One that repeats holds on from the first window that the job reaches."""
        found = []
        for each in self._holders:
            if own and own.serial == each.serial:
                if own.portions and own.confines:
                    found.append(Hold(each.serial, start, end, True))
            elif crosses(each, own, start, end, notice) and (window := each.occurrence(start, end)):
                last = UNLIMITED if each.recurrence else window.end
                found.append(Hold(each.serial, max(start, window.start), last, False))
        return found

    def counting(self, holds: Iterable[Hold]) -> set[str]:
        """The resources that `usable` needs to know of."""
        pairs = ((hold.serial, name) for hold in holds for name in self._amounts[hold.serial])
        return {each for serial, name in pairs for each in (name, _within(serial, name))}

    def usable(self, free: Resources, holds: Iterable[Hold], time: int) -> Resources:
        """Of what is free at a time, what a job may take."""
        usable = dict(free)
        in_force = (hold for hold in holds if hold.start <= time < hold.end)
        for hold in sorted(in_force, key=lambda hold: hold.is_own):
            for name, allotted in self._amounts[hold.serial].items():
                used = _less(self._inventory.capacity[name], free[_within(hold.serial, name)])
                left = _less(allotted, used)
                if not hold.is_own:
                    usable[name] = _less(usable[name], left)
                elif name not in self._licenses:  # those that nobody has reserved are anyone's
                    usable[name] = minimum(usable[name], left)
        return usable

    def _allotted(self, reservation: Reservation) -> Resources:
        among, portions = self._among, reservation.portions
        known = portions if among is None else [each for each in portions if each.node in among]
        shares = [Share(each.node, 0, each.cpus, 0, each.gres) for each in known]
        pairs: dict[str, list[tuple[int, int]]] = {}
        licenses = parse_licenses(reservation.licenses)
        for name, amount, nodes in self._inventory.uses(shares, "", licenses):
            if amount:
                pairs.setdefault(name, []).append((amount, nodes))
        allotted = {}
        for name, amounts in pairs.items():  # no more than there is, in as many planes
            whole = self._inventory.capacity[name]
            allotted[name] = _less(whole, _less(whole, counts_of(amounts)))
        return allotted


def leave_room(
    cluster: Cluster,
    inventory: Inventory,
    job: Job,
    uses: list[Use],
    beside: Collection[Job],
    now: int,
    stretch: range,
) -> bool:
    """Whether a job may have its uses over a stretch of time, beside these running jobs."""
    allotments = Allotments(cluster, inventory, reduce(or_, (use.nodes for use in uses), 0))
    own = cluster.reservation_of(job)
    holds = allotments.holds(own, stretch.start, stretch.stop, notice_of(job)) if stretch else []
    # From one hold's start to the next, jobs only end, which leaves no less for this one.
    for time in {hold.start for hold in holds}:
        free = allotments.capacity()
        for each in (each for each in beside if held_until(cluster, each, now) > time):
            licenses = parse_licenses(each.spec.shape.licenses)
            running = each.state is not JobState.SUSPENDED
            taken = inventory.uses(each.held_shares, "", licenses, cpus=running)
            for name, amount, nodes in allotments.counted(taken, each.reservation_serial):
                free[name] = subtract(free[name], amount, nodes)
        usable = allotments.usable(free, holds, time)
        if any(at_least(usable[name], amount, nodes) != nodes for name, amount, nodes in uses):
            return False
    return True


def cpu_order(cluster: Cluster, job: Job, node: str, now: int) -> Sequence[int]:
    """A job takes its reservation's cores first, and last those of the next to open."""
    spec = cluster.nodes[node].spec
    ranks: dict[int, int] = {}
    for each in cluster.reservations.values():
        if each.portions and node in each.nodes and (window := each.upcoming(now)):
            is_own = each.serial == job.reservation_serial
            rank = -UNLIMITED if is_own else UNLIMITED - window.start
            for core in each.portions[each.nodes.index(node)].cores:
                ranks[core] = max(rank, ranks.get(core, 0), key=abs)
    if not ranks:
        return range(spec.cpus)
    return sorted(range(spec.cpus), key=lambda cpu: ranks.get(cpu // cpus_per_core(spec), 0))


def _within(serial: int, resource: str) -> str:
    return f"{resource}#{serial}"


def _less(counts: Counts, amounts: Counts) -> Counts:
    for digit, nodes in enumerate(amounts):
        counts = subtract(counts, 1 << digit, nodes)
    return counts
