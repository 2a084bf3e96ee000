"""The checks that come before any search for free resources.

Each check that turns a job down also names the reason, so the reason that users see is the one
that the scheduler acted on.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property, reduce
from operator import or_

from rowel.controller.scheduler.demand import Demand
from rowel.controller.scheduler.fences import crossed, is_open, notice_of, opening
from rowel.controller.scheduler.plan import Snapshot, Wait
from rowel.model import hostlist
from rowel.model.durations import MINUTE, planned_length
from rowel.model.errors import InvalidArgument
from rowel.model.job import Job
from rowel.model.limits import LAST_TIME, UNLIMITED
from rowel.model.partition import Partition, PartitionState
from rowel.model.reasons import HOLDS, Reason
from rowel.model.reservation import Flag, Reservation, crosses

# All that `standing_reason` gives, and nothing else does.
STANDING_REASONS = frozenset(
    (
        *HOLDS,
        Reason.CLEANING,
        Reason.DEPENDENCY_NEVER_SATISFIED,
        Reason.DEPENDENCY,
        Reason.BEGIN_TIME,
    )
)

# Jobs queue by partition and by the serial of their reservation.
Line = tuple[str, int]


def standing_reason(job: Job, now: int) -> Reason | None:
    """Why a pending job waits, where its own record says so."""
    if job.hold:
        return job.hold
    if job.completing:
        return Reason.CLEANING
    if job.dependency:
        return Reason.DEPENDENCY_NEVER_SATISFIED if job.dependency.hopeless else Reason.DEPENDENCY
    return Reason.BEGIN_TIME if job.spec.begin > now else None


def partition_limit_reason(demand: Demand, job: Job, lineage: Iterable[str] = ()) -> Reason | None:
    """Which of its partition's limits a job breaks. `lineage` is that of its account."""
    partition, shape = demand.partition, demand.shape
    if not partition.admits_account(job.spec.account, *lineage):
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
    notice: int | None = None
    # Nodes to take last: a job that may leave its reservation fills that first.
    outside: int = 0

    @cached_property
    def line(self) -> Line:
        return self.demand.partition.name, self.own.serial if self.own else 0


def _verdict_key(job: Job, partition: Partition) -> tuple[object, ...]:
    """Jobs that agree in all this are given the same verdict."""
    spec = job.spec
    return (
        *(spec.shape, partition.name, spec.account),
        *(spec.reservation, job.reservation_serial, notice_of(job)),
        *(spec.time_limit, spec.time_min, spec.deadline),
    )


class Eligibility:
    """Judges jobs at one moment."""

    def __init__(self, snapshot: Snapshot, now: int) -> None:
        self._snapshot, self._now = snapshot, now
        inventory = self._inventory = snapshot.demands.inventory
        out = (name for name, node in snapshot.nodes.items() if not node.in_service)
        self.in_service = inventory.everything & ~inventory.mask((*out, *snapshot.silent))
        self._reserved = {r.serial: inventory.mask(r.nodes) for r in snapshot.reservations.values()}
        self._verdicts: dict[tuple[object, ...], Request | Wait] = {}
        self._whole = [each for each in snapshot.reservations.values() if not each.portions]
        self._fenced_until: dict[tuple[int, int, int | None], int] = {}
        self._lengths_noted: set[int] = set()
        self._repeating = [each for each in snapshot.reservations.values() if each.recurrence]
        # When the passing of time alone will next change a verdict.
        self.valid_until = UNLIMITED

    def unfenced(self, request: Request, nodes: int, start: int, end: int) -> int:
        """Those of the nodes that no reservation keeps from the request over this time."""
        if start == self._now:
            return nodes & ~self._fenced_now(request, end)
        for each in self._whole:
            reserved = nodes & self._reserved[each.serial]
            if reserved and crosses(each, request.own, start, end, request.notice):
                nodes ^= reserved
        return nodes

    def fence(self, request: Request, node: int, start: int, end: int) -> tuple[int, int] | None:
        """All the nodes of a reservation that keeps the request off this one, and until when."""
        own = request.own
        for each in self._whole_on.get(node, ()):
            window = each.occurrence(start, end)
            if window and crosses(each, own, start, end, request.notice):
                until = window.end if each.lead is None else each.next_edge(self._now)
                # A later window of its own reservation may lie over this one.
                later = own and own.occurrence(max(start, window.start), window.end)
                if own and later and later.start > start and own.lies_over(each, later.start):
                    until = later.start
                return self._reserved[each.serial], until if until > start else UNLIMITED
        return None

    def closings(self) -> list[int]:
        """When the reservations that do not repeat give back what they have."""
        once = (each for each in self._snapshot.reservations.values() if not each.recurrence)
        ends = (each.end if each.lead is None else each.next_edge(self._now) for each in once)
        return [end for end in ends if self._now < end < UNLIMITED]

    def next_chance(self, request: Request, start: int) -> int:
        """When a reservation that repeats next makes way for a request that cannot `start`."""
        own, end = request.own, start + planned_length(request.time_min)
        if own and not is_open(own, self._snapshot.settings, start, end - start):
            window = own.upcoming(start)
            return opening(own, window.end if window and window.start <= start else start)
        return min(
            (
                window.end
                for each in self._repeating
                if each.licenses or self._reserved[each.serial] & request.nodes
                if crosses(each, own, start, end, request.notice)
                and (window := each.occurrence(start, end))
            ),
            default=UNLIMITED,
        )

    def judge(self, job: Job, partition: Partition) -> Request | Wait:
        key = _verdict_key(job, partition)
        if key not in self._verdicts:
            self._verdicts[key] = self._judge(job, partition)
        return self._verdicts[key]

    def _fenced_now(self, request: Request, end: int) -> int:
        key = request.own.serial if request.own else 0, end, request.notice
        if key not in self._fenced_until:
            found = crossed(self._snapshot, request.own, self._now, end, request.notice)
            self._fenced_until[key] = reduce(or_, (self._reserved[r.serial] for r in found), 0)
        return self._fenced_until[key]

    @cached_property
    def _whole_on(self) -> dict[int, list[Reservation]]:
        found: dict[int, list[Reservation]] = {}
        for each in self._whole:
            for name in each.nodes:
                found.setdefault(self._inventory.index[name], []).append(each)
        return found

    def _note_edges(self, length: int) -> None:
        """Note when a job of this length will first reach another start or end."""
        if length in self._lengths_noted:
            return
        self._lengths_noted.add(length)
        for reservation in self._snapshot.reservations.values():
            reached = reservation.next_edge(self._now + length - 1) - length + 1
            if self._now < reached < LAST_TIME:
                self.valid_until = min(self.valid_until, reached)

    def _judge(self, job: Job, partition: Partition) -> Request | Wait:
        if partition.state is PartitionState.DOWN:
            return Wait(Reason.PARTITION_DOWN)
        if partition.state is PartitionState.INACTIVE:
            return Wait(Reason.PARTITION_INACTIVE)
        try:
            demand = self._snapshot.demands.of(job.spec.shape, partition.name)
        except InvalidArgument:  # a node or a feature has gone since the job was submitted
            return Wait(Reason.BAD_CONSTRAINTS)
        if reason := partition_limit_reason(demand, job, self._snapshot.lineage(job.spec.account)):
            return Wait(reason)

        own = self._snapshot.reservation_of(job)
        if not demand.can_ever_fit(demand.nodes):
            if demand.can_ever_fit(demand.nodes, within_partition_limit=False):
                return Wait(Reason.PARTITION_NODE_LIMIT)
            too_small = demand.nodes == self._inventory.partitions[partition.name]
            return Wait(Reason.PARTITION_CONFIG if too_small else Reason.BAD_CONSTRAINTS)
        if job.spec.reservation and not (
            own and own.upcoming(self._now) and own.admits_partition(partition.name)
        ):
            return Wait(Reason.RESERVATION)
        outside = demand.nodes & ~self._reserved[own.serial] if own else 0
        capable = demand.nodes & ~outside if own and own.confines else demand.nodes
        if own and not demand.can_ever_fit(capable):
            return Wait(Reason.RESERVATION)

        time_limit = self._time_limit(job, partition)
        time_min = min(job.spec.time_min or time_limit, time_limit)
        request = Request(demand, own, capable & self.in_service, time_limit, time_min)
        request.notice, request.outside = notice_of(job), outside & capable
        request.blocked = self._blocked(request, capable)
        self._note_edges(planned_length(time_min))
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
        fenced = capable & ~self.unfenced(request, capable, now, now + length)
        for each in self._snapshot.reservations.values() if demand.exclusive else ():
            has_cores = each.portions and each.portions[0].cpus
            if has_cores and crosses(each, request.own, now, now + length, request.notice):
                fenced |= capable & self._reserved[each.serial]
        if not fenced and request.nodes == capable:
            return None
        if demand.can_ever_fit(request.nodes & ~fenced):
            return None
        if demand.can_ever_fit(request.nodes) or not demand.can_ever_fit(capable & ~fenced):
            # Of the fenced nodes, the ones that the job names are the ones that block it.
            wanted = demand.required & fenced or fenced
            maintenance = any(
                Flag.MAINT in each.flags and self._reserved[each.serial] & wanted
                for each in crossed(self._snapshot, request.own, now, now + length, request.notice)
            )
            return Wait(Reason.RESERVED_MAINTENANCE if maintenance else Reason.RESERVED_FOR_OTHERS)
        if missing := demand.required & ~self.in_service:
            names = hostlist.fold(self._inventory.names(missing))
            return Wait(Reason.REQUIRED_NODES_UNAVAILABLE, names)
        return Wait(Reason.NODES_UNAVAILABLE)
