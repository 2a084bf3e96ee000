"""Nodes, partitions and reservations as users see them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import starmap

from rowel.controller.state.state import State
from rowel.model.cluster_info import License
from rowel.model.conf.setting_keys import show_preempt_mode
from rowel.model.identity import User
from rowel.model.job import Job, JobState, gres_of
from rowel.model.node import Node, Readings
from rowel.model.node_view import FLAGS, NodeView
from rowel.model.partition import Partition, PartitionView
from rowel.model.record import replace
from rowel.model.reservation import CoreIds, Flag, Reservation, ReservationView
from rowel.model.resources import Counted, parse_licenses, summed


def node_views(
    state: State,
    names: Iterable[str],
    now: int,
    silent: frozenset[str],
    planned: frozenset[str],
    readings: Mapping[str, Readings],
) -> Iterator[NodeView]:
    """The nodes and jobs are those of this moment, though a view is made only when it is wanted."""
    partitions = defaultdict(list)
    for partition in state.partitions.values():
        for name in partition.nodes:
            partitions[name].append(partition.name)
    active = (
        each for each in state.reservations.values() if each.is_active(now) and not each.portions
    )
    uppermost = {name: r for r in sorted(active, key=lambda r: r.layer) for name in r.nodes}

    def view(node: Node, jobs: list[Job]) -> NodeView:
        reservation = uppermost.get(name := node.spec.name)
        shares = [job.share_on(name) for job in jobs]
        cpus = sum(
            s.cpus for j, s in zip(jobs, shares, strict=True) if j.state is not JobState.SUSPENDED
        )
        base = _base_state(node, cpus)
        maintenance = reservation is not None and Flag.MAINT in reservation.flags
        flags = {
            "COMPLETING": any(job.completing for job in jobs),
            "DRAIN": node.drain,
            "FAIL": node.fail,
            "MAINTENANCE": maintenance,
            "RESERVED": reservation is not None,
            "NOT_RESPONDING": name in silent and not node.future,
            "PLANNED": name in planned and node.in_service and base in ("IDLE", "MIXED"),
        }
        return NodeView(
            node,
            base,
            tuple(flag for flag in FLAGS if flags[flag]),
            tuple(partitions[name]),
            cpus,
            sum(share.memory for share in shares),
            gres_of(shares),
            reservation.name if reservation else "",
            maintenance,
            readings.get(name),
        )

    return starmap(view, [(state.nodes[name], state.jobs_on(name)) for name in names])


def partition_views(state: State, user: User) -> list[PartitionView]:
    return [_partition_view(state, each, user) for each in state.partitions.values()]


def _partition_view(state: State, partition: Partition, user: User) -> PartitionView:
    specs = [state.nodes[name].spec for name in partition.nodes]
    gang = state.settings.gang and partition.preempt_mode is None
    if partition.disable_root_jobs is None:
        partition = replace(partition, disable_root_jobs=state.settings.disable_root_jobs)
    return PartitionView(
        partition,
        show_preempt_mode(state.preempt_mode(partition), gang),
        sum(spec.cpus for spec in specs),
        sum(spec.memory for spec in specs),
        summed(Counted(item.kind, item.count) for spec in specs for item in spec.gres),
        state.is_visible(partition, user),
    )


def reservation_view(state: State, reservation: Reservation, now: int) -> ReservationView:
    portions, recurrence = reservation.portions, reservation.recurrence
    specs = [] if portions else [state.nodes[name].spec for name in reservation.nodes]
    window = reservation.upcoming(now) or reservation
    return ReservationView(
        reservation.name,
        window.start,
        window.end,
        "ACTIVE" if reservation.is_active(now) else "INACTIVE",
        reservation.nodes,
        reservation.flags,
        str(reservation.users),
        str(reservation.groups),
        str(reservation.accounts),
        reservation.partition,
        reservation.features,
        reservation.comment,
        sum(spec.sockets * spec.cores for spec in specs) + sum(len(p.cores) for p in portions),
        sum(spec.cpus for spec in specs) + sum(each.cpus for each in portions),
        tuple(CoreIds(each.node, str(each.cores)) for each in portions),
        summed(item for each in portions for item in each.gres),
        reservation.licenses,
        str(reservation.allowed_partitions),
        reservation.max_start_delay,
        reservation.purge_time,
        recurrence.rule if recurrence else "",
        recurrence.zone.name if recurrence else "",
    )


def license_views(state: State, now: int) -> tuple[License, ...]:
    used, reserved = state.licenses_in_use(), Counter[str]()
    for reservation in state.reservations.values():
        for each in parse_licenses(reservation.licenses) if reservation.is_active(now) else ():
            reserved[each.name] += each.count
    licenses = state.settings.licenses
    return tuple(License(x.name, x.count, used[x.name], reserved[x.name]) for x in licenses)


def _base_state(node: Node, cpus: int) -> str:
    if node.future or node.down:
        return "FUTURE" if node.future else "DOWN"
    if cpus:
        return "ALLOCATED" if cpus >= node.spec.cpus else "MIXED"
    return "IDLE" if node.agent_start_time else "UNKNOWN"
