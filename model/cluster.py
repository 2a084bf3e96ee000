"""Everything that the scheduler and the readers see of a cluster."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from rowel.model.associations import Account, lineage
from rowel.model.conf.settings import Settings
from rowel.model.job import Job
from rowel.model.node import Node
from rowel.model.partition import Partition, PreemptMode
from rowel.model.reservation import Reservation


@dataclass
class Cluster:
    settings: Settings
    nodes: Mapping[str, Node]
    partitions: Mapping[str, Partition]  # as configured, then as created
    reservations: Mapping[str, Reservation]  # in order of creation
    jobs: Mapping[int, Job]
    accounts: Mapping[str, Account] = field(default_factory=dict, kw_only=True)

    def lineage(self, account: str) -> tuple[str, ...]:
        return lineage(self.accounts, account)

    def reservation_of(self, job: Job) -> Reservation | None:
        reservation = self.reservations.get(job.spec.reservation)
        return reservation if reservation and reservation.serial == job.reservation_serial else None

    def default_partition(self) -> Partition | None:
        return next((each for each in self.partitions.values() if each.default), None)

    def preempt_mode(self, partition: Partition) -> PreemptMode:
        return partition.preempt_mode or self.settings.preempt_mode
