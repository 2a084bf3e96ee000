"""Choosing the running jobs that must make way for a waiting one."""

from typing import NamedTuple

from rowel.controller.scheduler.eligibility import Request
from rowel.controller.scheduler.plan import Snapshot
from rowel.controller.scheduler.search import Claim, Search, Slot
from rowel.model.cluster import Cluster
from rowel.model.conf.settings import PREEMPT_BY_PRIORITY, PREEMPT_BY_TIER
from rowel.model.job import Job, JobState
from rowel.model.partition import Partition, PreemptMode


class Clearance(NamedTuple):
    victims: list[Job]
    slot: Slot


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


class Preemptor:
    def __init__(self, snapshot: Snapshot, now: int, search: Search) -> None:
        self._snapshot, self._now, self._search = snapshot, now, search
        running = [job for job in snapshot.jobs.values() if job.state is JobState.RUNNING]
        if not snapshot.settings.preempt_type:
            running = []
        mask = snapshot.demands.inventory.mask
        self._running = {
            job.id: (job, mask(job.started.nodes)) for job in sorted(running, key=self._rank)
        }
        self._hopeless: set[Request] = set()

    def candidates(self, job: Job, request: Request) -> list[Job]:
        """The jobs that `job` may preempt on nodes that it could use, first victim first."""
        if request in self._hopeless:
            return []
        partition = request.demand.partition
        return [
            victim
            for victim, nodes in self._running.values()
            if nodes & request.nodes
            and may_preempt(self._snapshot, job, partition, victim, self._now)
        ]

    def clear_way(self, request: Request, candidates: list[Job]) -> Clearance | None:
        """Take victims' resources off the timeline until the job fits, or else take none.

        The job's slot begins a second from now: its victims have yet to go.
        """
        timeline, soon = self._search.timeline, self._now + 1
        freed: list[tuple[Job, Claim]] = []
        slot = self._search.at(request, soon)
        for victim in candidates:
            if slot:
                break
            freed.append((victim, self._yielded(victim)))
            timeline.give(*freed[-1][1])
            slot = self._search.at(request, soon)

        victims = []
        for victim, claim in reversed(freed):
            timeline.take(*claim)
            if slot and (without := self._search.at(request, soon)):
                slot = without
            elif slot:
                timeline.give(*claim)
                victims.append(victim)
                del self._running[victim.id]
        if not slot:
            self._hopeless.add(request)
            return None
        return Clearance(victims[::-1], slot)

    def _yielded(self, victim: Job) -> Claim:
        partition = self._snapshot.partitions[victim.started.partition]
        suspends = self._snapshot.preempt_mode(partition) is PreemptMode.SUSPEND
        return self._search.held_by(victim, rest=not suspends)._replace(start=self._now + 1)

    def _rank(self, job: Job) -> tuple[bool, int, int, int, int]:
        """Jobs that are on their way out already, then the lowest, then the latest."""
        run = job.started
        tier = self._snapshot.partitions[run.partition].priority_tier
        return not run.grace_end, tier, job.unheld_priority, -run.start, -job.id
