"""Asking the scheduler about many variants of one job, for the price of two passes."""

from collections.abc import Callable

from rowel.controller.advice.trial import Trial
from rowel.controller.scheduler.search import Slot
from rowel.model.durations import DAY, HOUR, MINUTE
from rowel.model.job import Job

# What is suggested must still hold once the user has read it and pasted it.
PASTING_TIME = MINUTE
# The passes are the costly part, so a probe that has paid for them may finish late.
_GRACE_SECONDS = 1.0


class Probe:
    """Two passes that have stopped at a job's turn: one now, and one a little later."""

    def __init__(self, trial: Trial, job_id: int) -> None:
        self._trial = trial = trial.minding(job_id)
        self._passes = [each.new_pass() for each in (trial, trial.at(trial.now + PASTING_TIME))]
        for each in self._passes:
            each.decide(before=job_id)

    def slot(self, variant: Job) -> Slot | None:
        """Where the variant would start now, provided that it would also start later."""
        now, later = self._passes
        for partition in map(self._trial.state.partitions.__getitem__, variant.spec.partitions):
            if (slot := now.offer(variant, partition)) and later.offer(variant, partition):
                return slot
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


def round_minutes(minutes: int) -> int:
    """Down to a figure that a person would choose."""
    seconds = minutes * MINUTE
    step = HOUR if seconds >= DAY else 5 * MINUTE if seconds >= HOUR // 2 else MINUTE
    return seconds // step * step // MINUTE


def round_megabytes(megabytes: int) -> int:
    step = 1024 if megabytes >= 16 * 1024 else 100 if megabytes >= 1000 else 1
    return megabytes // step * step
