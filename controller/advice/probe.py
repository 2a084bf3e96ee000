"""Asking the scheduler about many variants of one job, without a pass for each."""

from collections.abc import Callable, Iterator
from itertools import product

from rowel.controller.advice.trial import PASTING_TIME, Trial
from rowel.controller.scheduler.backfill import Pass
from rowel.controller.scheduler.fences import cut_off
from rowel.controller.scheduler.membership import Membership
from rowel.controller.scheduler.search import Slot
from rowel.model.durations import DAY, HOUR, MINUTE, planned_length
from rowel.model.job import Job
from rowel.model.record import replace

# The passes are the costly part, so a probe that has paid for them may finish late.
_GRACE_SECONDS = 1.0
# No reservation has this name, so a job that names it has just the turn of an outsider.
_NO_RESERVATION = " "


class Probe:
    """A job has a turn in each of its partitions and reservations. For each, two passes stop there:
    one now, and one a little later.
    """

    def __init__(self, trial: Trial, job_id: int, asked_for: str = "") -> None:
        """Only the reservations that the user has `asked_for` may cut a variant short."""
        self._trial = trial = trial.minding(job_id)
        self._membership, self._asked_for = Membership(trial.state, trial.now), asked_for.split(",")
        self._turns: dict[tuple[str, str], list[Pass]] = {}

    def slot(self, variant: Job) -> Slot | None:
        """Where the variant would start now, provided that it would also start later."""
        for each, name in product(self._membership.variants(variant), variant.spec.partitions):
            key, partition = (each.spec.reservation, name), self._trial.state.partitions[name]
            if key not in self._turns:
                if self._turns and self._trial.out_of_time():
                    break
                self._turns[key] = list(self._stopped_at(each, name))
            now, later = self._turns[key]
            if (slot := now.offer(each, partition)) and later.offer(each, partition):
                return None if self._is_cut_short(variant, slot) else slot
        return None

    def greatest(self, least: int, most: int, variant: Callable[[int], Job]) -> int:
        """The greatest number whose variant starts, given that the one for `least` does."""
        guess = most
        while least < most and not self._trial.out_of_time(_GRACE_SECONDS):
            if self.slot(variant(guess)):
                least = guess
            else:
                most = guess - 1
            guess = (least + most + 1) // 2
        return least

    def _stopped_at(self, job: Job, partition: str) -> Iterator[Pass]:
        trial, reservation = self._trial, job.spec.reservation or _NO_RESERVATION
        spec = replace(job.spec, partitions=(partition,), reservation=reservation)
        for each in (trial, trial.a_little_later):
            scheduling = each.new_pass(replace(job, spec=spec))
            scheduling.decide(before=job.id)
            yield scheduling

    def _is_cut_short(self, variant: Job, slot: Slot) -> bool:
        state, now = self._trial.state, self._trial.now
        end = now + PASTING_TIME + planned_length(slot.time_limit)
        return any(
            own.name not in self._asked_for
            and cut_off(own, 0, now) < end
            and (not own.confines or slot.shares[0].node in own.nodes)
            for own in filter(None, map(state.reservation_of, self._membership.variants(variant)))
        )


def round_minutes(minutes: int) -> int:
    """Down to a figure that a person would choose."""
    seconds = minutes * MINUTE
    step = HOUR if seconds >= DAY else 5 * MINUTE if seconds >= HOUR // 2 else MINUTE
    return seconds // step * step // MINUTE


def round_megabytes(megabytes: int) -> int:
    step = 1024 if megabytes >= 16 * 1024 else 100 if megabytes >= 1000 else 1
    return megabytes // step * step
