"""Choosing the running jobs that must make way for a waiting one."""

from rowel.controller.scheduler.eligibility import Request
from rowel.controller.scheduler.fences import notice_of
from rowel.controller.scheduler.plan import Snapshot
from rowel.controller.scheduler.search import Search, Slot
from rowel.controller.scheduler.timeline import Claim
from rowel.model.cluster import Cluster
from rowel.model.conf.settings import PREEMPT_BY_PRIORITY, PREEMPT_BY_TIER
from rowel.model.durations import MINUTE
from rowel.model.job import Job, JobState
from rowel.model.partition import Partition, PreemptMode
from rowel.model.reservation import Reservation


def must_yield(victim: Job, reservation: Reservation | None, now: int) -> bool:
    """Whether a job is in the reservation on sufferance, and leaves when one of its jobs waits."""
    return (
        reservation is not None
        and reservation.tolerates(notice_of(victim))
        and victim.state is JobState.RUNNING
        and victim.reservation_serial != reservation.serial
        and reservation.is_active(now)
        and not set(victim.started.nodes).isdisjoint(reservation.nodes)
    )


def is_guest(cluster: Cluster, job: Job, now: int) -> bool:
    """Whoever preempts such a job, it is given its notice and is not suspended."""
    reservations = cluster.reservations.values() if notice_of(job) is not None else ()
    return any(must_yield(job, each, now) for each in reservations)


def may_preempt(cluster: Cluster, job: Job, partition: Partition, victim: Job, now: int) -> bool:
    theirs = cluster.partitions[victim.started.partition]
    if victim.state is not JobState.RUNNING or cluster.preempt_mode(theirs) is PreemptMode.OFF:
        return False
    higher_tier = partition.priority_tier > theirs.priority_tier
    if cluster.settings.preempt_type == PREEMPT_BY_TIER:
        return higher_tier
    reservation = cluster.reservation_of(victim)
    immune = reservation is not None and reservation.is_active(now) and not higher_tier
    outranked = 2 * victim.unheld_priority < job.priority
    return cluster.settings.preempt_type == PREEMPT_BY_PRIORITY and outranked and not immune


def heirs(cluster: Snapshot, now: int) -> dict[int, int]:
    """The jobs whose victims are on their way out, and until when each goes first in its tier.

    Its slot delayed nobody when the victims were taken. Planned afresh without them, earlier jobs
    might move into that slot, and the victims would have gone for nothing.
    """
    found: dict[int, int] = {}
    runs = (job.run for job in cluster.roster.others.values())
    for run in (run for run in runs if run and run.preempted_by):
        heir = cluster.jobs.get(run.preempted_by)
        if heir is None or heir.array or (heir.run and heir.run.start >= run.preempted_at):
            continue
        until = max(run.preempted_at, run.grace_end) + cluster.settings.kill_wait + MINUTE
        if until > now:
            found[heir.id] = max(until, found.get(heir.id, 0))
    return found


class Preemptor:
    def __init__(self, snapshot: Snapshot, now: int, search: Search) -> None:
        self._snapshot, self._now, self._search = snapshot, now, search
        mask = snapshot.demands.inventory.mask
        has_guests = any(each.max_start_delay for each in snapshot.reservations.values())
        jobs = (
            snapshot.roster.others.values() if snapshot.settings.preempt_type or has_guests else ()
        )
        running = sorted((job for job in jobs if job.state is JobState.RUNNING), key=self._rank)
        self._guests = {job.id for job in running if is_guest(snapshot, job, now)}
        self._running = {job.id: (job, mask(job.started.nodes)) for job in running}
        self.has_candidates = bool(running)
        # The jobs that an earlier one is expected to preempt, and when.
        self._expected_victims: dict[int, int] = {}
        # Later jobs with the same request have no higher priority, and would fare no better.
        self._hopeless: set[Request] = set()

    def candidates(self, job: Job, request: Request) -> list[Job]:
        """The jobs that `job` may preempt on nodes that it could use, first victim first."""
        if request in self._hopeless:
            return []
        partition = request.demand.partition
        candidates = [
            victim
            for victim, nodes in self._running.values()
            if nodes & request.nodes
            and (
                must_yield(victim, request.own, self._now)
                or may_preempt(self._snapshot, job, partition, victim, self._now)
            )
        ]
        if not candidates:
            self._hopeless.add(request)
        return candidates

    def clear_way(self, request: Request, candidates: list[Job]) -> list[Job] | None:
        """The victims whose going lets the job start, or None if no victims would do.

        Their resources come free on the timeline. The list is empty if those in the way are
        about to go in any case.
        """
        freed: list[Job] = []
        starts: set[int] = set()
        for victim in candidates:
            claim = self._yielded(victim)
            self._search.give(claim)
            freed.append(victim)
            starts.add(claim.start)
            if slot := self._first_slot(request, starts):
                victims = self._spare(request, freed, slot.start)
                for each in victims:
                    del self._running[each.id]
                return victims
        self._restore(freed)
        self._hopeless.add(request)
        return None

    def clear_way_later(self, request: Request, candidates: list[Job]) -> None:
        """Free, from the time when the job could preempt them, the resources of its victims.

        The job's slot then depends only on the jobs that it cannot preempt, and later jobs keep
        clear of the start that it will really have.
        """
        for victim in candidates:
            self._search.give(self._yielded(victim))
        slot = self._search.earliest(request)
        if slot is None:
            self._restore(candidates)
            return
        for victim in self._spare(request, candidates, slot.start):
            self._expected_victims[victim.id] = slot.start

    def _first_slot(self, request: Request, starts: set[int]) -> Slot | None:
        return next(filter(None, (self._search.at(request, t) for t in sorted(starts))), None)

    def _spare(self, request: Request, freed: list[Job], start: int) -> list[Job]:
        """Restore each that the job can do without, last victim first, and return the others."""
        needed = []
        for victim in reversed(freed):
            claim = self._yielded(victim)
            self._search.take(claim)
            if not self._search.at(request, start):
                self._search.give(claim._replace(start=max(start, claim.start)))
                needed.append(victim)
        return needed[::-1]

    def _restore(self, freed: list[Job]) -> None:
        for victim in freed:
            self._search.take(self._yielded(victim))

    def _yielded(self, victim: Job) -> Claim:
        """What the job would give up if it were preempted now, from when it would have gone."""
        partition = self._snapshot.partitions[victim.started.partition]
        suspends = self._snapshot.preempt_mode(partition) is PreemptMode.SUSPEND
        grace = partition.grace_time
        if victim.id in self._guests:
            suspends, grace = False, notice_of(victim) or 0
        grace_end = victim.started.grace_end or self._now + grace
        gone = self._now + 1 if suspends else max(grace_end, self._now + 1)
        loads, _, end = self._search.held_by(victim, rest=not suspends)
        return Claim(loads, gone, max(gone, min(end, self._expected_victims.get(victim.id, end))))

    def _rank(self, job: Job) -> tuple[bool, int, int, int, int]:
        """Jobs that are on their way out already, then the lowest, then the latest."""
        run = job.started
        tier = self._snapshot.partitions[run.partition].priority_tier
        return not run.grace_end, tier, job.unheld_priority, -run.start, -job.id
