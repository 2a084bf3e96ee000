"""Which nodes a reservation gets, and whether it may have them."""

from collections.abc import Iterator
from functools import reduce
from itertools import islice
from operator import or_

from rowel.controller.scheduler.counts import indexes
from rowel.controller.state.transaction import Transaction
from rowel.model.errors import Cause, FailedPrecondition, InvalidArgument
from rowel.model.job import Job
from rowel.model.partition import Partition
from rowel.model.record import replace
from rowel.model.reservation import Flag, Reservation, ReservationChanges, ordered_flags

# These say how the nodes were chosen.
_ORIGIN_FLAGS = {Flag.SPEC_NODES, Flag.ALL_NODES, Flag.PART_NODES}


def placed(tx: Transaction, reservation: Reservation, changes: ReservationChanges) -> Reservation:
    if changes.node_count == 0:
        raise InvalidArgument("a reservation needs a node", Cause.INVALID_NODE_COUNT)
    edit, count = changes.nodes, changes.node_count
    emptied = edit is not None and edit.clear and not edit.add
    if emptied and reservation.nodes:  # `Nodes=` asks for as many nodes, of Rowel's choosing
        count = count or len(reservation.nodes)
        reservation = _with_origin(replace(reservation, nodes=()), set())
    elif (edit and not emptied) or not (count or reservation.nodes):
        reservation = _named(tx, reservation, changes)
    elif (changes.features or changes.partition) and _ORIGIN_FLAGS.isdisjoint(reservation.flags):
        count = count or len(reservation.nodes)
    if count:
        fresh = changes.features is not None or changes.partition is not None
        reservation = _counted(tx, reservation, count, fresh)
    if not reservation.nodes:
        raise InvalidArgument("the reservation would have no node", Cause.INVALID_NODE_NAME)
    _check_features(tx, reservation, changes)
    if Flag.PART_NODES in reservation.flags:
        partition = tx.state.partitions.get(reservation.partition)
        if changes.flags and not (partition and partition.nodes == reservation.nodes):
            raise InvalidArgument("PART_NODES needs a partition and all of its nodes")
    _check_free(tx, reservation)
    return reservation


def follow_partition(tx: Transaction, partition: Partition) -> None:
    for each in list(tx.state.reservations.values()):
        if Flag.PART_NODES in each.flags and each.partition == partition.name:
            _follow(tx, each, partition.nodes)


def follow_cluster(tx: Transaction) -> None:
    for each in list(tx.state.reservations.values()):
        if Flag.ALL_NODES in each.flags:
            _follow(tx, each, tuple(tx.state.nodes))


def _follow(tx: Transaction, reservation: Reservation, nodes: tuple[str, ...]) -> None:
    """A node that another reservation has at that time stays with the other."""
    taken = {name for other in _clashing(tx, reservation) for name in other.nodes}
    tx.put_reservation(replace(reservation, nodes=tuple(n for n in nodes if n not in taken)))


def _named(tx: Transaction, reservation: Reservation, changes: ReservationChanges) -> Reservation:
    """A list of nodes, ALL, or a partition alone. With a partition, ALL is that partition."""
    inventory, edit = tx.state.demands.inventory, changes.nodes
    everything = edit is None or not edit.add or [name.upper() for name in edit.add] == ["ALL"]
    if edit is not None and (edit.remove or not everything):
        nodes = inventory.edited(inventory.mask(reservation.nodes), edit)
        origin = {Flag.SPEC_NODES}
    elif reservation.partition in inventory.partitions:
        nodes = inventory.partitions[reservation.partition]
        origin = {Flag.SPEC_NODES, Flag.PART_NODES}
    elif edit is not None and edit.add:
        nodes, origin = inventory.everything, {Flag.SPEC_NODES, Flag.ALL_NODES}
    else:
        raise InvalidArgument("a reservation needs nodes, a node count or a partition")
    if len(origin) > 1 and nodes & ~(featured := _featured(tx, reservation)):
        nodes, origin = nodes & featured, {Flag.SPEC_NODES}
        if not nodes:
            raise InvalidArgument(f"no node has {reservation.features}", Cause.NODE_CONFIGURATION)
    if changes.flags and len(origin) == 1 and Flag.PART_NODES in reservation.flags:
        raise InvalidArgument("PART_NODES needs a partition and all of its nodes")
    return _with_origin(replace(reservation, nodes=inventory.names(nodes)), origin)


def _counted(tx: Transaction, reservation: Reservation, count: int, fresh: bool) -> Reservation:
    """Keep the nodes that it has, those of its own jobs first, and add free ones."""
    state, inventory = tx.state, tx.state.demands.inventory
    partition = state.partitions.get(reservation.partition) or state.default_partition()
    if partition is None:
        raise InvalidArgument("no partition is the default", Cause.NO_DEFAULT_PARTITION)
    pool = inventory.partitions[partition.name] & _featured(tx, reservation)
    named = Flag.SPEC_NODES in reservation.flags
    kept = inventory.mask(reservation.nodes) & (pool if fresh and not named else -1)
    if not pool and kept.bit_count() < count:
        detail = (
            f"no node in partition {partition.name} has {reservation.features or 'been defined'}"
        )
        raise InvalidArgument(detail, Cause.NODE_CONFIGURATION)

    reserved = inventory.mask(name for each in _concurrent(tx, reservation) for name in each.nodes)
    clashing = inventory.mask(name for each in _clashing(tx, reservation) for name in each.nodes)
    busy = own = 0
    for name, job in _jobs_in_window(tx, reservation, inventory.names(pool | kept)):
        if job.reservation_serial == reservation.serial:
            own |= 1 << inventory.index[name]
        else:
            busy |= 1 << inventory.index[name]
    barred = clashing | (0 if Flag.IGNORE_JOBS in reservation.flags else busy)
    pool &= inventory.mask(name for name, node in state.nodes.items() if node.in_service)
    spare = pool & ~kept & ~barred
    choices = [kept & own, kept & ~own & ~barred]
    for nodes in (spare & ~(reserved | busy), spare & (reserved | busy)):
        choices += (nodes & weighted for weighted in inventory.by_weight)
    chosen = list(islice((index for nodes in choices for index in indexes(nodes)), count))
    if len(chosen) < count:
        detail = f"partition {partition.name} is busy: {len(chosen)} of {count} nodes can be had"
        raise FailedPrecondition(detail, Cause.NODES_BUSY)
    return replace(
        _with_origin(reservation, {Flag.SPEC_NODES} if named else set()),
        nodes=inventory.names(sum(1 << index for index in chosen)),
        partition=reservation.partition if named else partition.name,
    )


def _with_origin(reservation: Reservation, origin: set[Flag]) -> Reservation:
    return replace(
        reservation, flags=ordered_flags(set(reservation.flags) - _ORIGIN_FLAGS | origin)
    )


def _featured(tx: Transaction, reservation: Reservation) -> int:
    inventory = tx.state.demands.inventory
    return reduce(or_, inventory.with_features(reservation.features, strict=False))


def _check_features(tx: Transaction, reservation: Reservation, changes: ReservationChanges) -> None:
    inventory = tx.state.demands.inventory
    lacking = inventory.mask(reservation.nodes) & ~_featured(tx, reservation)
    if lacking and (changes.features or changes.nodes):
        detail = f"node {inventory.names(lacking)[0]} lacks {reservation.features}"
        raise InvalidArgument(detail, Cause.NODE_CONFIGURATION)


def _check_free(tx: Transaction, reservation: Reservation) -> None:
    nodes = set(reservation.nodes)
    for other in _clashing(tx, reservation):
        if shared := nodes.intersection(other.nodes):
            detail = f"reservation {other.name} has node {min(shared)} at that time"
            raise FailedPrecondition(detail, Cause.RESERVATION_OVERLAP)
    if Flag.IGNORE_JOBS not in reservation.flags:
        for name, job in _jobs_in_window(tx, reservation, reservation.nodes):
            if job.reservation_serial != reservation.serial:
                detail = f"node {name} is busy with job {job.id}; IGNORE_JOBS books it regardless"
                raise FailedPrecondition(detail, Cause.NODES_BUSY)


def _concurrent(tx: Transaction, reservation: Reservation) -> list[Reservation]:
    others = (each for each in tx.state.reservations.values() if each.serial != reservation.serial)
    return [each for each in others if each.occurrence(reservation.start, reservation.end)]


def _clashing(tx: Transaction, reservation: Reservation) -> list[Reservation]:
    return list(filter(reservation.clashes_in_time, _concurrent(tx, reservation)))


def _jobs_in_window(
    tx: Transaction, reservation: Reservation, nodes: tuple[str, ...]
) -> Iterator[tuple[str, Job]]:
    for name in nodes:
        for job in tx.state.jobs_on(name):
            if job.active and reservation.occurrence(tx.now, job.expected_end(tx.now)):
                yield name, job
