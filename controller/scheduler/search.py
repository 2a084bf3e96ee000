"""Finding a time and a place for a job on the timeline."""

from bisect import bisect_left
from typing import NamedTuple

from rowel.controller.scheduler.counts import at_least
from rowel.controller.scheduler.eligibility import Eligibility, Request, cut_off
from rowel.controller.scheduler.inventory import Use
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
    """Resources over a stretch of time: the arguments of `Timeline.take` and `give`."""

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
        self.timeline = Timeline(now, self._inventory.capacity, ((c.end, c.uses) for c in held))
        # A job can start only when something ends, so each of those times begins a slice.
        for reservation in snapshot.reservations.values():
            if reservation.end > now:
                self.timeline.split(reservation.end)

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
        times, demand = self.timeline.times, request.demand
        if not demand.can_ever_fit(request.nodes):
            return None
        length = planned_length(request.time_min)
        roomy: dict[int, int] = {}
        index = self.timeline.covering(request.not_before, request.not_before + 1).start
        while index < len(times):
            start, nodes = max(times[index], request.not_before), request.nodes
            index += 1
            for i in self.timeline.covering(start, start + length):
                if i not in roomy:
                    roomy[i] = demand.roomy(self.timeline.free[i]) & request.nodes
                nodes &= roomy[i]
                if not demand.might_fit(nodes):
                    if not demand.might_fit(roomy[i]):  # no window that holds this slice will do
                        index = i + 1
                    break
            else:
                if slot := self.at(request, start):
                    request.not_before = start
                    return slot
        return None

    def earliest_resumption(self, job: Job) -> Claim | None:
        """When a suspended job can have its CPUs again, for the time that it has left."""
        uses, now, end = self.held_by(job, rest=False)
        for start in self.timeline.times:
            stop = start + end - now
            fenced = self._eligibility.fenced(job.spec.reservation, start, stop)
            slices = self.timeline.covering(start, stop)
            free = self.timeline.least(slices, (use.resource for use in uses))
            if all(at_least(free[name], n, nodes & ~fenced) == nodes for name, n, nodes in uses):
                return Claim(uses, start, stop)
        return None

    def lacks_licenses(self, request: Request) -> bool:
        end = self._now + planned_length(request.time_min)
        return not self._has_licenses(request, self.timeline.covering(self._now, end))

    def _has_licenses(self, request: Request, slices: range) -> bool:
        demand = request.demand
        return not demand.licenses or all(
            demand.has_licenses(self.timeline.free[i]) for i in slices
        )

    def _exactly(self, request: Request, start: int, time_limit: int) -> Slot | None:
        demand, length = request.demand, planned_length(time_limit)
        if not self._eligibility.may_start(request, start, length):
            return None
        slices = self.timeline.covering(start, start + length)
        nodes = request.nodes & demand.roomy(self.timeline.free[slices.start])
        if not demand.might_fit(nodes) or not self._has_licenses(request, slices):
            return None
        own = request.own.name if request.own else ""
        nodes &= ~self._eligibility.fenced(own, start, start + length)
        if not demand.might_fit(nodes):
            return None
        shares = demand.place(self.timeline.least(slices, demand.resources), nodes)
        return Slot(start, time_limit, shares) if shares else None
