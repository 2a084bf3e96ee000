"""An entry, with as much of the state before it as its rows will need."""

from typing import NamedTuple

from rowel.controller.scheduler.demand import Demands
from rowel.controller.state.entry import Entry
from rowel.controller.state.state import State
from rowel.model.associations import Member
from rowel.model.job import Job
from rowel.model.node import Node
from rowel.model.reservation import Reservation


class JobChange(NamedTuple):
    old: Job | None
    new: Job
    member: Member | None
    demands: Demands


class ReservationChange(NamedTuple):
    name: str
    old: Reservation | None
    new: Reservation | None
    cpus: int


class NodeChange(NamedTuple):
    name: str
    old: Node | None
    new: Node | None


class Note(NamedTuple):
    entry: Entry
    jobs: list[JobChange]
    reservations: list[ReservationChange]
    nodes: list[NodeChange]


def take(entry: Entry, before: State) -> Note:
    """This runs on the writer's time, so it only gathers records, which never change."""
    cluster = before
    if entry.action == "snapshot":  # it brings the nodes that its jobs and reservations name
        cluster = State()
        cluster.apply(entry)
    reservations = {each.name: each for each in entry.reservations}
    nodes = {each.spec.name: each for each in entry.nodes}
    return Note(
        entry,
        [
            JobChange(before.jobs.get(j.id), j, cluster.members.get(j.user.uid), cluster.demands)
            for j in entry.jobs
        ],
        [
            ReservationChange(name, before.reservations.get(name), new, _cpus(cluster, new))
            for name, new in (dict.fromkeys(entry.removed_reservations) | reservations).items()
        ],
        [
            NodeChange(name, before.nodes.get(name), nodes.get(name))
            for name in (*nodes, *entry.removed_nodes)
        ],
    )


def _cpus(state: State, reservation: Reservation | None) -> int:
    if reservation and reservation.portions:
        return sum(each.cpus for each in reservation.portions)
    names = reservation.nodes if reservation else ()
    return sum(state.nodes[name].spec.cpus for name in names if name in state.nodes)
