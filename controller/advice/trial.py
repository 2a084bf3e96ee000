"""A private copy of the state, on which anything may be tried."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import cached_property, partial

from rowel.controller.scheduler.backfill import Pass, schedule
from rowel.controller.scheduler.plan import Plan, Snapshot
from rowel.controller.state import chores
from rowel.controller.state.starts import carry_out
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Rule, Transaction
from rowel.model import record
from rowel.model.durations import MINUTE
from rowel.model.errors import FailedPrecondition
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.job_control import Receipt
from rowel.model.reasons import Reason

# What is suggested must still hold once the user has read it and pasted it.
PASTING_TIME = MINUTE
# A queue with no more jobs than this is always tried whole.
_SHORT_QUEUE = 2000


@dataclass(frozen=True)
class Trial:
    """Nothing changes `state`: each step gives a new trial."""

    state: State
    now: int
    silent: frozenset[str] = frozenset()
    # If set, the scheduler sees just these of the jobs whose ids go up to `newest`. Leaving out
    # those that are in nobody's way makes a long queue as cheap as a short one.
    kept: frozenset[int] | None = None
    newest: int = 0
    # In seconds. When none is left, searches make do with what they have found.
    time_left: Callable[[], float] = lambda: math.inf

    def out_of_time(self, grace: float = 0.0) -> bool:
        return self.time_left() + grace <= 0

    def after(self, rule: Rule, user: User | None = None) -> tuple["Trial", Receipt]:
        """Raises the rule's refusal, also where it is only noted in the receipt."""
        state = self.state.copy()
        receipt = rule(Transaction(state, self.now, user)) or Receipt()
        for failure in receipt.failures:
            raise FailedPrecondition(failure.detail, failure.known_cause)
        return replace(self, state=state), receipt

    def at(self, time: int) -> "Trial":
        """The same cluster when the clock has moved on, and what fell due has been done."""
        found = chores.survey(self._snapshot, time)
        later = replace(self, now=time)
        return later.after(partial(chores.attend, found=found))[0] if found.has_chores else later

    @cached_property
    def a_little_later(self) -> "Trial":
        return self.at(self.now + PASTING_TIME)

    def keeping(self, wanted: Callable[[Job], bool]) -> "Trial":
        kept = frozenset(job.id for job in self._jobs() if wanted(job))
        return replace(self, kept=kept, newest=self.state.counters.job_id)

    def minding(self, job_id: int) -> "Trial":
        if self.kept is None or job_id in self.kept or job_id > self.newest:
            return self
        return replace(self, kept=self.kept | {job_id})

    def thinned(self, known: Plan) -> "Trial":
        """Learn from a whole plan of the same queue which jobs have no slot and head no line."""
        if len(known.waits) <= _SHORT_QUEUE:
            return self

        def in_play(job: Job) -> bool:
            wait = known.waits.get(job.id) if job.run is None else None
            return wait is None or job.id in known.forecasts or wait.reason is Reason.RESOURCES

        return self.keeping(in_play)

    @cached_property
    def plan(self) -> Plan:
        return schedule(self._snapshot, self.now)

    @cached_property
    def starts(self) -> dict[int, int]:
        """When each job that has a slot is expected to start."""
        plan = self.plan
        if plan.starts:  # the controller plans afresh once they have been carried out
            plan = self.after(partial(carry_out, plan=plan))[0].plan
        later = {job_id: forecast.start for job_id, forecast in plan.forecasts.items()}
        return later | {start.job.id: self.now for start in self.plan.starts}

    @cached_property
    def deep_plan(self) -> Plan:
        """With a slot for every job that is kept, also past bf_max_job_test."""
        if len(self.plan.waits) <= self.state.settings.plan_depth:
            return self.plan
        deeper = record.replace(self.state.settings, plan_depth=len(self._snapshot.jobs))
        return schedule(replace(self._snapshot, settings=deeper), self.now)

    def new_pass(self, *stand_ins: Job) -> Pass:
        """The stand-ins take the places of the jobs with their ids."""
        jobs = {**self._snapshot.jobs, **{job.id: job for job in stand_ins}}
        return Pass(replace(self._snapshot, jobs=jobs), self.now)

    @cached_property
    def _snapshot(self) -> Snapshot:
        jobs = {job.id: job for job in self._jobs() if _matters(job)}
        return replace(self.state.snapshot(self.silent), jobs=jobs)

    def _jobs(self) -> Iterable[Job]:
        if self.kept is None:
            return self.state.jobs.values()
        newer = range(
            max(self.newest + 1, self.state.settings.first_job_id), self.state.next_job_id
        )
        return filter(None, map(self.state.jobs.get, (*sorted(self.kept), *newer)))


def _matters(job: Job) -> bool:
    """A job that has ended still gives its preemptor a head start."""
    return not job.ended or bool(job.run and job.run.preempted_by)
