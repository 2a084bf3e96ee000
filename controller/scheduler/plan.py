"""What the scheduler is given, and what it proposes."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from rowel.controller.scheduler.demand import Demands
from rowel.controller.scheduler.roster import Roster
from rowel.model.cluster import Cluster
from rowel.model.job import Job, Share
from rowel.model.limits import UNLIMITED
from rowel.model.reasons import Reason


@dataclass
class Snapshot(Cluster):
    demands: Demands
    # Nodes whose agents do not answer. This is an observation, and is not logged.
    silent: frozenset[str] = frozenset()

    @cached_property
    def roster(self) -> Roster:
        return Roster(self.jobs.values())


class Start(NamedTuple):
    job: Job
    task: int | None
    partition: str
    shares: tuple[Share, ...]
    time_limit: int
    backfilled: bool


class Preemption(NamedTuple):
    victim: Job
    preemptor: Job


class Wait(NamedTuple):
    reason: Reason
    detail: str = ""


class Forecast(NamedTuple):
    start: int
    nodes: tuple[str, ...]


@dataclass
class Plan:
    # To be checked against the state once more, and logged.
    starts: list[Start] = field(default_factory=list)
    resumes: list[Job] = field(default_factory=list)
    preemptions: list[Preemption] = field(default_factory=list)
    # To be shown, and never logged.
    waits: dict[int, Wait] = field(default_factory=dict)
    forecasts: dict[int, Forecast] = field(default_factory=dict)
    planned_nodes: frozenset[str] = frozenset()
    valid_until: int = UNLIMITED

    @property
    def has_actions(self) -> bool:
        return bool(self.starts or self.resumes or self.preemptions)
