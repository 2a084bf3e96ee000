"""Which nodes a reservation gets, and whether it may have them."""

from functools import reduce
from itertools import islice
from operator import or_

from rowel.controller.scheduler.counts import indexes, mask_of
from rowel.controller.state import reservation_portions as portions
from rowel.controller.state import reservation_rivals as rivals
from rowel.controller.state.reservation_earliest import moved_to_earliest
from rowel.controller.state.transaction import Transaction
from rowel.model.errors import Cause, FailedPrecondition, InvalidArgument
from rowel.model.partition import Partition
from rowel.model.record import replace
from rowel.model.reservation import Flag, Reservation, ReservationChanges, ordered_flags
from rowel.model.reservation_amounts import Amounts
from rowel.model.reservation_flags import REPLACING

# These say how the nodes were chosen.
_ORIGIN_FLAGS = {Flag.SPEC_NODES, Flag.ALL_NODES, Flag.PART_NODES}
_REPLACE_NOTE = (
    "REPLACE or REPLACE_DOWN flags should be used with the NodeCnt reservation option;"
    " do not specify Nodes"
)


def placed(tx: Transaction, reservation: Reservation, changes: ReservationChanges) -> Reservation:
    if changes.node_count == 0:
        raise InvalidArgument("a reservation needs a node", Cause.INVALID_NODE_COUNT)
    reservation, count = _as_asked(tx, reservation, changes)
    fresh = changes.features is not None or changes.partition is not None
    if changes.earliest:
        nodes = tx.state.demands.inventory.mask(reservation.nodes)
        if count:
            kept, spare = _choice(tx, reservation, count, fresh)
            nodes = kept | spare
        reservation = moved_to_earliest(tx, reservation, nodes, count or nodes.bit_count())
    if reservation.amounts:
        reservation = _in_part(tx, reservation, reservation.amounts, changes, count)
    elif count:
        ignores_jobs = Flag.IGNORE_JOBS in reservation.flags and not changes.earliest
        reservation = _counted(tx, reservation, count, fresh, ignores_jobs)
    if not reservation.nodes and not _needs_no_node(reservation):
        raise InvalidArgument("the reservation would have no node", Cause.INVALID_NODE_NAME)
    _check_features(tx, reservation, changes)
    _check_flags(tx, reservation, changes)
    if not reservation.amounts:
        rivals.check_free(tx, reservation)
    rivals.check_licenses(tx, reservation)
    return reservation


def replaces_nodes(reservation: Reservation) -> bool:
    """As in Slurm, any that was given a count of whole nodes does, unless told not to."""
    fixed = Flag.SPEC_NODES in reservation.flags or Flag.STATIC in reservation.flags
    return bool(reservation.nodes) and not fixed and not reservation.portions


def mended(tx: Transaction, reservation: Reservation) -> Reservation:
    """With spare nodes for those that have failed, and with REPLACE for those that jobs have."""
    state, inventory = tx.state, tx.state.demands.inventory
    if not replaces_nodes(reservation) or reservation.partition not in state.partitions:
        return reservation
    in_use = {name for name, _ in rivals.jobs_in_window(tx, reservation, reservation.nodes)}
    failed = [name for name in reservation.nodes if not state.nodes[name].in_service]
    lost = [name for name in failed if name not in in_use]
    if Flag.REPLACE in reservation.flags:
        lost += (name for name in reservation.nodes if name in in_use)
    if not lost:
        return reservation
    kept, spare = _choice(tx, reservation, 0, fresh=False)
    rivals_there = rivals.concurrent(tx, reservation, inventory.names(spare))
    spare &= ~inventory.mask(name for each in rivals_there for name in each.nodes)
    idle = (
        n
        for n in _lightest_first(tx, spare)
        if not any(rivals.jobs_in_window(tx, reservation, [n]))
    )
    found = list(islice(idle, len(lost)))
    nodes = kept & ~inventory.mask(lost[: len(found)]) | inventory.mask(found)
    return replace(reservation, nodes=inventory.names(nodes))


def follow_partition(tx: Transaction, partition: Partition) -> None:
    for each in list(tx.state.reservations.values()):
        if Flag.PART_NODES in each.flags and each.partition == partition.name:
            _follow(tx, each, partition.nodes)


def follow_cluster(tx: Transaction) -> None:
    for each in list(tx.state.reservations.values()):
        if Flag.ALL_NODES in each.flags:
            _follow(tx, each, tuple(tx.state.nodes))
        elif len(each.portions) > len(each.nodes):
            left = tuple(portion for portion in each.portions if portion.node in tx.state.nodes)
            tx.put_reservation(replace(each, portions=left))


def _follow(tx: Transaction, reservation: Reservation, nodes: tuple[str, ...]) -> None:
    """A node that another reservation has at that time stays with the other."""
    taken = {name for other in rivals.clashing(tx, reservation, nodes) for name in other.nodes}
    tx.put_reservation(replace(reservation, nodes=tuple(n for n in nodes if n not in taken)))


def _as_asked(
    tx: Transaction, reservation: Reservation, changes: ReservationChanges
) -> tuple[Reservation, int]:
    """With the nodes that are named, and with how many are to be chosen."""
    edit, count = changes.nodes, changes.node_count or 0
    emptied = edit is not None and edit.clear and not edit.add
    if emptied and reservation.nodes:  # `Nodes=` asks for as many nodes, of Rowel's choosing
        bare = _with_origin(replace(reservation, nodes=(), portions=()), set())
        return bare, count or (0 if _needs_no_node(bare) else len(reservation.nodes))
    something = count or reservation.nodes or reservation.amounts or reservation.licenses
    if (edit and not emptied) or not something:
        return _named(tx, reservation, changes), count
    if not (count or reservation.nodes or reservation.amounts or _needs_no_node(reservation)):
        return (_named(tx, reservation, changes) if reservation.partition else reservation), 0
    chooses_again = changes.features or changes.partition or changes.earliest
    if chooses_again and _ORIGIN_FLAGS.isdisjoint(reservation.flags):
        count = count or len(reservation.nodes)
    return reservation, count


def _needs_no_node(reservation: Reservation) -> bool:
    return Flag.ANY_NODES in reservation.flags and bool(reservation.licenses)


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
    if reservation.amounts:  # parts of nodes follow no partition
        origin = {Flag.SPEC_NODES}
    if changes.flags and len(origin) == 1 and Flag.PART_NODES in reservation.flags:
        raise InvalidArgument("PART_NODES needs a partition and all of its nodes")
    return _with_origin(replace(reservation, nodes=inventory.names(nodes)), origin)


def _in_part(
    tx: Transaction,
    reservation: Reservation,
    amounts: Amounts,
    changes: ReservationChanges,
    count: int,
) -> Reservation:
    if reservation.portions and not (count or changes.nodes):
        return portions.kept(tx, reservation)
    if Flag.SPEC_NODES in reservation.flags and not count:
        reservation = _with_origin(reservation, {Flag.SPEC_NODES})
        return portions.on_named_nodes(tx, reservation, amounts)
    if amounts.cores_by_node:
        raise InvalidArgument("a list of core counts needs named nodes", Cause.INVALID_CORE_COUNT)
    kept, spare = _choice(tx, reservation, count or 1, fresh=True)
    pool = [*_lightest_first(tx, kept), *_lightest_first(tx, spare)]
    count = count or (0 if amounts.totals else len(reservation.nodes))
    return _chosen(tx, portions.on_chosen_nodes(tx, reservation, amounts, pool, count))


def _counted(
    tx: Transaction, reservation: Reservation, count: int, fresh: bool, ignores_jobs: bool
) -> Reservation:
    """Keep the nodes that it has, those of its own jobs first, and add free ones."""
    inventory = tx.state.demands.inventory
    kept, spare = _choice(tx, reservation, count, fresh)
    names = inventory.names(kept | spare)
    reserved = clashing = busy = own = 0
    for other in rivals.concurrent(tx, reservation, names):
        nodes = inventory.mask(other.nodes)
        reserved |= nodes
        clashing |= 0 if reservation.layer or other.layer else nodes
    for name, job in rivals.jobs_in_window(tx, reservation, names):
        if job.reservation_serial == reservation.serial:
            own |= 1 << inventory.index[name]
        else:
            busy |= 1 << inventory.index[name]
    barred = clashing | (0 if ignores_jobs else busy)
    spare &= ~barred
    choices = [kept & own, kept & ~own & ~barred]
    for nodes in (spare & ~(reserved | busy), spare & (reserved | busy)):
        choices += (nodes & weighted for weighted in inventory.by_weight)
    chosen = list(islice((index for nodes in choices for index in indexes(nodes)), count))
    if len(chosen) < count:
        place = _partition(tx, reservation).name
        detail = f"partition {place} is busy: {len(chosen)} of {count} nodes can be had"
        raise FailedPrecondition(detail, Cause.NODES_BUSY)
    return _chosen(tx, replace(reservation, nodes=inventory.names(mask_of(chosen))))


def _choice(tx: Transaction, reservation: Reservation, count: int, fresh: bool) -> tuple[int, int]:
    """The nodes that it may keep, and the others in service from which it may choose."""
    inventory, partition = tx.state.demands.inventory, _partition(tx, reservation)
    pool = inventory.partitions[partition.name] & _featured(tx, reservation)
    named = Flag.SPEC_NODES in reservation.flags
    kept = inventory.mask(reservation.nodes) & (pool if fresh and not named else -1)
    if not pool and kept.bit_count() < count:
        detail = (
            f"no node in partition {partition.name} has {reservation.features or 'been defined'}"
        )
        raise InvalidArgument(detail, Cause.NODE_CONFIGURATION)
    in_service = inventory.mask(name for name, node in tx.state.nodes.items() if node.in_service)
    return kept, pool & in_service & ~kept


def _lightest_first(tx: Transaction, nodes: int) -> list[str]:
    inventory = tx.state.demands.inventory
    return [name for weighted in inventory.by_weight for name in inventory.names(nodes & weighted)]


def _partition(tx: Transaction, reservation: Reservation) -> Partition:
    partition = tx.state.partitions.get(reservation.partition) or tx.state.default_partition()
    if partition is None:
        raise InvalidArgument("no partition is the default", Cause.NO_DEFAULT_PARTITION)
    return partition


def _chosen(tx: Transaction, reservation: Reservation) -> Reservation:
    """It follows no partition, and unless its nodes were named it remembers whence they came."""
    if Flag.SPEC_NODES in reservation.flags:
        return _with_origin(reservation, {Flag.SPEC_NODES})
    return replace(_with_origin(reservation, set()), partition=_partition(tx, reservation).name)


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


def _check_flags(tx: Transaction, reservation: Reservation, changes: ReservationChanges) -> None:
    if Flag.PART_NODES in reservation.flags:
        partition = tx.state.partitions.get(reservation.partition)
        if changes.flags and not (partition and partition.nodes == reservation.nodes):
            raise InvalidArgument("PART_NODES needs a partition and all of its nodes")
    if REPLACING.intersection(reservation.flags) and not replaces_nodes(reservation):
        detail = "only whole nodes that were asked for by their count are replaced"
        is_new = reservation.name not in tx.state.reservations
        if is_new and Flag.SPEC_NODES in reservation.flags:
            raise InvalidArgument(detail, Cause.INVALID_NODE_NAME, _REPLACE_NOTE)
        raise InvalidArgument(detail, Cause.NOT_SUPPORTED)
