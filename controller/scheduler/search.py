"""Finding a time and a place for a job on the timeline."""

from bisect import bisect_left
from typing import NamedTuple

from rowel.controller.scheduler.counts import at_least
from rowel.controller.scheduler.eligibility import Eligibility, Request
from rowel.controller.scheduler.fences import cut_off, is_open, may_resume
from rowel.controller.scheduler.inventory import CPU, Use
from rowel.controller.scheduler.plan import Snapshot
from rowel.controller.scheduler.timeline import Timeline
from rowel.model.durations import MINUTE, planned_length
from rowel.model.job import Job, JobState, Share
from rowel.model.resources import parse_licenses


class Slot(NamedTuple):
    start: int
    time_limit: int
    shares: tuple[Share, ...]


class Claim(NamedTuple):
    """Resources over a stretch of time."""

    uses: list[Use]
    start: int
    end: int


class Search:
    def __init__(self, snapshot: Snapshot, now: int, eligibility: Eligibility) -> None:
        self._snapshot, self._now, self._eligibility = snapshot, now, eligibility
        self._inventory = snapshot.demands.inventory
        held = [
            self.held_by(job, cpus=job.state is not JobState.SUSPENDED)
            for job in snapshot.jobs.values()
            if job.held_shares
        ]
        self._timeline = Timeline(now, self._inventory.capacity, ((c.end, c.uses) for c in held))
        # A job can start only when something ends, so each of those times begins a slice.
        for reservation in snapshot.reservations.values():
            if reservation.end > now:
                self._timeline.split(reservation.end)
        # What searches have shown, which holds for as long as resources are only taken.
        self._not_before: dict[Request, int] = {}
        self._not_now: set[Request] = set()

    def take(self, claim: Claim) -> None:
        self._timeline.take(*claim)

    def give(self, claim: Claim) -> None:
        self._timeline.give(*claim)
        self._not_now.clear()
        for request, bound in self._not_before.items():
            self._not_before[request] = min(bound, claim.start - planned_length(request.time_min))

    def held_by(self, job: Job, *, cpus: bool = True, rest: bool = True) -> Claim:
        """What a job that has started holds, from now until it is expected to end."""
        licenses = parse_licenses(job.spec.shape.licenses)
        uses = self._inventory.uses(
            job.held_shares, job.started.partition, licenses, cpus=cpus, rest=rest
        )
        overrun = self._snapshot.settings.reservation_overrun
        end = min(job.expected_end(self._now), cut_off(self._snapshot.reservation_of(job), overrun))
        return Claim(uses, self._now, max(end, self._now + 1))

    def claim(self, request: Request, slot: Slot) -> Claim:
        demand = request.demand
        uses = self._inventory.uses(slot.shares, demand.partition.name, demand.licenses)
        overrun = self._snapshot.settings.reservation_overrun
        end = min(slot.start + planned_length(slot.time_limit), cut_off(request.own, overrun))
        return Claim(uses, slot.start, end)

    def immediate(self, request: Request) -> Slot | None:
        slot = None if request in self._not_now else self.at(request, self._now)
        if slot is None:
            self._not_now.add(request)
        return slot

    def at(self, request: Request, start: int) -> Slot | None:
        """A slot that begins at `start`. A job with --time-min gets the longest that fits."""
        if slot := self._exactly(request, start, request.time_limit):
            return slot
        if request.time_min == request.time_limit:
            return None
        limits = range(request.time_min, planned_length(request.time_limit), MINUTE)
        if not limits or not self._exactly(request, start, request.time_min):
            return None
        fitting = bisect_left(limits, True, key=lambda n: not self._exactly(request, start, n))
        return self._exactly(request, start, limits[fitting - 1])

    def earliest(self, request: Request) -> Slot | None:
        times, demand = self._timeline.times, request.demand
        if not demand.can_ever_fit(request.nodes):
            return None
        length = planned_length(request.time_min)
        roomy: dict[int, int] = {}
        opening = request.own.start if request.own else 0
        bound = max(self._now, opening, self._not_before.get(request, 0))
        index = self._timeline.covering(bound, bound + 1).start
        while index < len(times):
            start, nodes = max(times[index], bound), request.nodes
            index += 1
            for i in self._timeline.covering(start, start + length):
                if i not in roomy:
                    roomy[i] = demand.roomy(self._timeline.free[i]) & request.nodes
                nodes &= roomy[i]
                if not demand.might_fit(nodes):
                    if not demand.might_fit(roomy[i]):  # no window that holds this slice will do
                        index = i + 1
                    break
            else:
                if slot := self.at(request, start):
                    self._not_before[request] = start
                    return slot
        return None

    def earliest_resumption(self, job: Job) -> Claim | None:
        """When a suspended job can have its CPUs again, for the time that it has left."""
        uses, now, end = self.held_by(job, rest=False)
        for start in self._timeline.times:
            stop = start + end - now
            slices = self._timeline.covering(start, stop)
            free = self._timeline.least(slices, (use.resource for use in uses))
            fits = all(at_least(free[name], n, nodes) == nodes for name, n, nodes in uses)
            if fits and may_resume(self._snapshot, job, start):
                return Claim(uses, start, stop)
        return None

    def lacks_licenses(self, request: Request) -> bool:
        end = self._now + planned_length(request.time_min)
        return not self._has_licenses(request, self._timeline.covering(self._now, end))

    def _has_licenses(self, request: Request, slices: range) -> bool:
        demand = request.demand
        return not demand.licenses or all(
            demand.has_licenses(self._timeline.free[i]) for i in slices
        )

    def _exactly(self, request: Request, start: int, time_limit: int) -> Slot | None:
        demand, length = request.demand, planned_length(time_limit)
        if not is_open(request.own, self._snapshot.settings, start, length):
            return None
        slices = self._timeline.covering(start, start + length)
        nodes = request.nodes & demand.roomy(self._timeline.free[slices.start])
        if not demand.might_fit(nodes) or not self._has_licenses(request, slices):
            return None
        own = request.own.name if request.own else ""
        nodes &= ~self._eligibility.fenced(own, start, start + length)
        if not demand.might_fit(nodes):
            return None
        # A later slot goes first to nodes that are full now, which leaves the others to backfill.
        idle = at_least(self._timeline.free[0][CPU], 1, nodes) if start > self._now else 0
        shares = demand.place(self._timeline.least(slices, demand.resources), nodes, last=idle)
        return Slot(start, time_limit, shares) if shares else None
