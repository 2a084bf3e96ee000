"""Finding a time and a place for a job on the timeline."""

from bisect import bisect_left
from collections.abc import Collection
from itertools import islice
from typing import NamedTuple

from rowel.controller.scheduler.allotments import Allotments, Hold
from rowel.controller.scheduler.counts import at_least, mask_of, minimum
from rowel.controller.scheduler.eligibility import Eligibility, Request
from rowel.controller.scheduler.fences import (
    cut_off,
    held_until,
    is_open,
    may_resume,
    notice_of,
    opening,
)
from rowel.controller.scheduler.inventory import CLUSTER_WIDE, CPU, Resources, license_named
from rowel.controller.scheduler.loads import Loads
from rowel.controller.scheduler.plan import Snapshot
from rowel.controller.scheduler.sweep import Sweep
from rowel.controller.scheduler.timeline import Claim, Timeline
from rowel.model.durations import MINUTE, planned_length
from rowel.model.job import Job, JobState, Share
from rowel.model.limits import UNLIMITED

# A job may never fit between the windows of reservations that repeat.
_MOST_GAPS_TRIED = 200


class Slot(NamedTuple):
    start: int
    time_limit: int
    shares: tuple[Share, ...]


class Search:
    def __init__(self, snapshot: Snapshot, now: int, eligibility: Eligibility) -> None:
        self._snapshot, self._now, self._eligibility = snapshot, now, eligibility
        self._inventory = snapshot.demands.inventory
        self._allotments = Allotments(snapshot, self._inventory)
        self._timeline = Timeline(now, self._inventory, self._allotments.capacity())
        self._loads = Loads(self._inventory, self._allotments, self._timeline.vectors).of
        self._timeline.begin_with(
            self.held_by(job, cpus=job.state is not JobState.SUSPENDED)
            for job in snapshot.roster.others.values()
            if job.held_shares
        )
        # What searches have shown, which holds for as long as resources are only taken.
        self._sweeps: dict[Request, Sweep] = {}
        self._not_now: set[Request] = set()
        self._idle: int | None = None

    def take(self, claim: Claim) -> None:
        self._timeline.take(claim)
        if claim.start == self._now:
            self._idle = None

    def give(self, claim: Claim) -> None:
        self._timeline.give(claim)
        self._sweeps.clear()
        self._not_now.clear()
        self._idle = None

    def held_by(self, job: Job, *, cpus: bool = True, rest: bool = True) -> Claim:
        """What a job that has started holds, from now until it is expected to end."""
        licenses, serial = job.spec.shape.licenses, job.reservation_serial
        loads = self._loads(job.held_shares, job.started.partition, serial, licenses, cpus, rest)
        return Claim(loads, self._now, held_until(self._snapshot, job, self._now))

    def claim(self, request: Request, slot: Slot) -> Claim:
        demand, own = request.demand, request.own
        serial = own.serial if own else 0
        loads = self._loads(slot.shares, demand.partition.name, serial, demand.shape.licenses)
        last = cut_off(own, self._snapshot.settings.reservation_overrun, slot.start)
        return Claim(loads, slot.start, min(slot.start + planned_length(slot.time_limit), last))

    def known_to_wait(self, request: Request) -> bool:
        return request in self._not_now

    def immediate(self, request: Request) -> Slot | None:
        if self.known_to_wait(request):
            return None
        nodes = request.nodes & request.demand.roomy(self._timeline.free_now)
        if (slot := self._longest(request, self._now, nodes)) is None:
            self._not_now.add(request)
        return slot

    def at(self, request: Request, start: int) -> Slot | None:
        """A slot that begins at `start`."""
        sweep = self._new_sweep(request)
        sweep.skip_to(start)
        return self._longest(request, start, sweep.nodes)

    def earliest(self, request: Request, not_before: int = 0) -> Slot | None:
        if request not in self._sweeps:
            self._sweeps[request] = self._new_sweep(request)
            if not request.demand.can_ever_fit(request.nodes):
                self._sweeps[request].time = UNLIMITED
        sweep, gaps = self._sweeps[request], 0
        sweep.begin()
        while sweep.time < UNLIMITED:
            start = self._first_chance(request, max(sweep.time, not_before))
            if start > sweep.time:
                sweep.skip_to(start)
            elif slot := self._among(request, sweep):
                return slot
            elif sweep.advance():
                gaps = 0
            if (gaps := gaps + 1) > _MOST_GAPS_TRIED:
                sweep.skip_to(sweep.next_opening())
                gaps = 0
        return None

    def earliest_resumption(self, job: Job) -> Claim | None:
        """When a suspended job can have its CPUs again, for the time that it has left."""
        loads, now, end = self.held_by(job, rest=False)
        uses = self._inventory.uses(job.held_shares, job.started.partition, rest=False)
        own, nodes = self._snapshot.reservation_of(job), mask_of(node for node, _ in loads)
        times = {now, *self._timeline.changes(nodes, now), *self._eligibility.closings()}
        for start in sorted(times):
            stop = start + end - now
            holds = self._allotments.holds(own, start, stop, notice_of(job))
            free = self._least(nodes, start, stop, holds, {use.resource for use in uses})
            fits = all(at_least(free[name], n, some) == some for name, n, some in uses)
            if fits and may_resume(self._snapshot, job, start):
                return Claim(loads, start, stop)
        return None

    def lacks_licenses(self, request: Request) -> bool:
        if not request.demand.licenses:
            return False
        return not self._has_licenses(request, self._now, planned_length(request.time_min))

    def _new_sweep(self, request: Request) -> Sweep:
        return Sweep(self._timeline, request, self._now, self._eligibility.fence)

    def _first_chance(self, request: Request, time: int) -> int:
        """Later than `time` if the job's own reservation does not let it start then."""
        own, length = request.own, planned_length(request.time_min)
        if own is None or is_open(own, self._snapshot.settings, time, length):
            return time
        opens = opening(own, time)
        return opens if opens > time else self._eligibility.next_chance(request, time)

    def _among(self, request: Request, sweep: Sweep) -> Slot | None:
        """Try as few of the sweep's nodes as might do, and then twice as many each time."""
        demand, start = request.demand, sweep.time
        if not demand.might_fit(sweep.nodes):
            return None
        confirmed = sweep.confirmed(self._last(request, start))
        fewest, wanted = demand.node_counts
        chosen = list(islice(confirmed, wanted))
        if len(chosen) < fewest:
            return None
        if self._is_plain(request, chosen) and (shares := demand.plain_shares(chosen)):
            return Slot(start, request.time_limit, shares)
        nodes = mask_of(chosen)
        if demand.required & ~nodes:
            return None
        while not (slot := self._longest(request, start, nodes)):
            more = mask_of(islice(confirmed, nodes.bit_count()))
            if not more:
                sweep.wake_at(self._next_release(request, start))
                break
            nodes |= more
        return slot

    def _is_plain(self, request: Request, nodes: list[int]) -> bool:
        parted = self._allotments.nodes
        return request.time_min == request.time_limit and not (parted and parted & mask_of(nodes))

    def _next_release(self, request: Request, time: int) -> int:
        """When more licenses, or reserved parts of nodes, may next be had."""
        times = self._timeline.changes(CLUSTER_WIDE, time) if request.demand.licenses else set()
        if request.demand.licenses or self._allotments.nodes:
            times.update(end for end in self._eligibility.closings() if end > time)
            times.add(self._eligibility.next_chance(request, time))
        return min(times, default=UNLIMITED)

    def _last(self, request: Request, start: int) -> int:
        """A later slot goes first to nodes that are full now, and leaves others to backfill."""
        if request.outside or start == self._now:
            return request.outside
        if self._idle is None:
            self._idle = at_least(self._timeline.free_now[CPU], 1, self._inventory.everything)
        return self._idle

    def _longest(self, request: Request, start: int, nodes: int) -> Slot | None:
        """A job with --time-min gets the longest limit that fits."""
        if slot := self._exactly(request, start, request.time_limit, nodes):
            return slot
        limits = range(request.time_min, planned_length(request.time_limit), MINUTE)
        if not limits or not self._exactly(request, start, request.time_min, nodes):
            return None
        fitting = bisect_left(
            limits, True, key=lambda n: not self._exactly(request, start, n, nodes)
        )
        return self._exactly(request, start, limits[fitting - 1], nodes)

    def _exactly(self, request: Request, start: int, time_limit: int, nodes: int) -> Slot | None:
        demand, length = request.demand, planned_length(time_limit)
        if not (
            demand.might_fit(nodes)
            and is_open(request.own, self._snapshot.settings, start, length)
            and self._has_licenses(request, start, length)
        ):
            return None
        nodes = self._eligibility.unfenced(request, nodes, start, start + length)
        if not demand.might_fit(nodes):
            return None
        holds = self._allotments.holds(request.own, start, start + length, request.notice)
        free = self._least(nodes, start, start + length, holds, demand.resources)
        shares = demand.place(free, nodes, self._last(request, start))
        return Slot(start, time_limit, shares) if shares else None

    def _has_licenses(self, request: Request, start: int, length: int) -> bool:
        demand, end = request.demand, start + length
        if not demand.licenses:
            return True
        holds = self._allotments.holds(request.own, start, end, request.notice)
        names = [license_named(each.name) for each in demand.licenses]
        return demand.has_licenses(self._least(CLUSTER_WIDE, start, end, holds, names))

    def _least(
        self, nodes: int, start: int, end: int, holds: list[Hold], names: Collection[str]
    ) -> Resources:
        """What a job may take of these nodes throughout this time."""
        timeline, allotments = self._timeline, self._allotments
        free = timeline.least(nodes, start, end, names)
        held = nodes & (allotments.nodes | CLUSTER_WIDE)
        if not (holds and held):
            return free
        counted = allotments.counting(holds)
        times = {start, *timeline.changes(held, start, end), *(hold.start for hold in holds)}
        for time in times:
            usable = allotments.usable(timeline.least(held, time, time + 1, counted), holds, time)
            for name in free.keys() & usable.keys():
                elsewhere = (plane & ~held for plane in free[name])
                merged = tuple(map(int.__or__, usable[name], elsewhere))
                free[name] = minimum(free[name], merged)
        return free
