"""The checks that come before any search for free resources.

Each check that turns a job down also names the reason, so the reason that users see is the one
that the scheduler acted on.
"""

from dataclasses import dataclass
from functools import lru_cache

from rowel.controller.scheduler.demand import Demand
from rowel.controller.scheduler.fences import crossed, is_open
from rowel.controller.scheduler.plan import Snapshot, Wait
from rowel.model import hostlist
from rowel.model.durations import MINUTE, planned_length
from rowel.model.errors import InvalidArgument
from rowel.model.job import Job
from rowel.model.limits import UNLIMITED
from rowel.model.partition import Partition, PartitionState
from rowel.model.reasons import Reason
from rowel.model.reservation import Flag, Reservation


def standing_reason(job: Job, now: int) -> Reason | None:
    """Why a pending job waits, where its own record says so."""
    if job.hold:
        return job.hold
    if job.completing:
        return Reason.CLEANING
    if job.dependency:
        return Reason.DEPENDENCY_NEVER_SATISFIED if job.dependency.hopeless else Reason.DEPENDENCY
    return Reason.BEGIN_TIME if job.spec.begin > now else None


def partition_limit_reason(demand: Demand, job: Job) -> Reason | None:
    """Which of its partition's limits a job breaks."""
    partition, shape = demand.partition, demand.shape
    if not partition.admits_account(job.spec.account):
        return Reason.ACCOUNT_NOT_ALLOWED
    if (job.spec.time_min or partition.time_limit_for(job.spec.time_limit)) > partition.max_time:
        return Reason.PARTITION_TIME_LIMIT
    if demand.fewest_nodes() > partition.max_nodes or demand.max_nodes < partition.min_nodes:
        return Reason.PARTITION_NODE_LIMIT
    limit = demand.max_memory
    if limit and not limit.per_cpu and shape.least_memory > limit.megabytes:
        return Reason.PARTITION_CONFIG
    return None


@dataclass(eq=False)
class Request:
    """What all jobs of one shape, partition, reservation and length have in common."""

    demand: Demand
    own: Reservation | None
    nodes: int  # those that are in service and could serve
    time_limit: int
    time_min: int
    # Set when the job cannot start now, however empty its nodes are.
    blocked: Wait | None = None


class Eligibility:
    """Judges jobs at one moment."""

    def __init__(self, snapshot: Snapshot, now: int) -> None:
        self._snapshot, self._now = snapshot, now
        inventory = self._inventory = snapshot.demands.inventory
        self.in_service = inventory.mask(
            name
            for name, node in snapshot.nodes.items()
            if node.in_service and name not in snapshot.silent
        )
        self._reserved = {r.serial: inventory.mask(r.nodes) for r in snapshot.reservations.values()}
        self._verdicts: dict[tuple[object, ...], Request | Wait] = {}
        self.fenced = lru_cache(None)(self._fenced)
        # When the passing of time alone will next change a verdict.
        self.valid_until = UNLIMITED

    def _fenced(self, own: str, start: int, end: int) -> int:
        """The nodes that a job of the reservation named `own` may not have over this time."""
        nodes = 0
        for reservation in crossed(
            self._snapshot, self._snapshot.reservations.get(own), start, end
        ):
            nodes |= self._reserved[reservation.serial]
        return nodes

    def judge(self, job: Job, partition: Partition) -> Request | Wait:
        spec = job.spec
        key = (spec.shape, partition.name, job.reservation_serial, spec.account)
        times = (spec.time_limit, spec.time_min, spec.deadline)
        if (key, times) not in self._verdicts:
            self._verdicts[key, times] = self._judge(job, partition)
        return self._verdicts[key, times]

    def _judge(self, job: Job, partition: Partition) -> Request | Wait:
        if partition.state is PartitionState.DOWN:
            return Wait(Reason.PARTITION_DOWN)
        if partition.state is PartitionState.INACTIVE:
            return Wait(Reason.PARTITION_INACTIVE)
        try:
            demand = self._snapshot.demands.of(job.spec.shape, partition.name)
        except InvalidArgument:  # a node or a feature has gone since the job was submitted
            return Wait(Reason.BAD_CONSTRAINTS)
        if reason := partition_limit_reason(demand, job):
            return Wait(reason)

        own = self._snapshot.reservation_of(job)
        if not demand.can_ever_fit(demand.nodes):
            if demand.can_ever_fit(demand.nodes, within_partition_limit=False):
                return Wait(Reason.PARTITION_NODE_LIMIT)
            too_small = demand.nodes == self._inventory.partitions[partition.name]
            return Wait(Reason.PARTITION_CONFIG if too_small else Reason.BAD_CONSTRAINTS)
        if (job.spec.reservation and not own) or (own and own.end <= self._now):
            return Wait(Reason.RESERVATION)
        capable = demand.nodes & self._reserved[own.serial] if own else demand.nodes
        if own and not demand.can_ever_fit(capable):
            return Wait(Reason.RESERVATION)

        time_limit = self._time_limit(job, partition)
        time_min = min(job.spec.time_min or time_limit, time_limit)
        request = Request(demand, own, capable & self.in_service, time_limit, time_min)
        request.blocked = self._blocked(request, capable)
        for reservation in self._snapshot.reservations.values():
            for edge in (reservation.start, reservation.end):
                if (reached := edge - planned_length(time_min) + 1) > self._now:
                    self.valid_until = min(self.valid_until, reached)
        return request

    def _time_limit(self, job: Job, partition: Partition) -> int:
        limit = min(partition.time_limit_for(job.spec.time_limit), partition.max_time)
        if job.spec.deadline:
            limit = min(limit, max(MINUTE, (job.spec.deadline - self._now) // MINUTE * MINUTE))
        return limit

    def _blocked(self, request: Request, capable: int) -> Wait | None:
        demand, now = request.demand, self._now
        length = planned_length(request.time_min)
        if not is_open(request.own, self._snapshot.settings, now, length):
            return Wait(Reason.RESERVATION)
        own_name = request.own.name if request.own else ""
        fenced = capable & self.fenced(own_name, now, now + length)
        if not fenced and request.nodes == capable:
            return None
        if demand.can_ever_fit(request.nodes & ~fenced):
            return None
        if demand.can_ever_fit(request.nodes) or not demand.can_ever_fit(capable & ~fenced):
            # Of the fenced nodes, the ones that the job names are the ones that block it.
            wanted = demand.required & fenced or fenced
            maintenance = any(
                Flag.MAINT in reservation.flags and self._reserved[reservation.serial] & wanted
                for reservation in crossed(self._snapshot, request.own, now, now + length)
            )
            return Wait(Reason.RESERVED_MAINTENANCE if maintenance else Reason.RESERVED_FOR_OTHERS)
        if missing := demand.required & ~self.in_service:
            names = hostlist.fold(self._inventory.names(missing))
            return Wait(Reason.REQUIRED_NODES_UNAVAILABLE, names)
        return Wait(Reason.NODES_UNAVAILABLE)
