"""Creating, changing and deleting partitions."""

from rowel.controller.state import reservation_nodes
from rowel.controller.state.transaction import Transaction
from rowel.model.conf import partition_keys
from rowel.model.errors import AlreadyExists, Cause, FailedPrecondition, InvalidArgument, NotFound
from rowel.model.limits import check_name, check_text
from rowel.model.partition import Partition, PartitionChanges
from rowel.model.record import replace


def create(tx: Transaction, name: str, changes: PartitionChanges) -> None:
    tx.require_administrator("create a partition")
    check_name("the partition name", name)
    if name.upper() == "DEFAULT":
        raise InvalidArgument("a partition cannot be called DEFAULT", Cause.INVALID_PARTITION)
    if name in tx.state.partitions:
        raise AlreadyExists(f"partition {name} exists", Cause.INVALID_PARTITION)
    put(tx, _edited(tx, Partition(name, min_nodes=1), changes))


def update(tx: Transaction, name: str, changes: PartitionChanges) -> None:
    tx.require_administrator("change a partition")
    put(tx, _edited(tx, _existing(tx, name), changes))


def delete(tx: Transaction, name: str) -> None:
    tx.require_administrator("delete a partition")
    partition = _existing(tx, name)
    for job in tx.state.jobs.values():
        if name in job.spec.partitions and not job.ended:
            raise FailedPrecondition(f"partition {name} has job {job.id}", Cause.PARTITION_IN_USE)
    tx.remove(partition)


def put(tx: Transaction, partition: Partition) -> None:
    """There is one default partition, and PART_NODES reservations follow their partition."""
    for other in list(tx.state.partitions.values()):
        if partition.default and other.default and other.name != partition.name:
            tx.put_partition(replace(other, default=False))
    tx.put_partition(partition)
    reservation_nodes.follow_partition(tx, partition)


def _existing(tx: Transaction, name: str) -> Partition:
    if name not in tx.state.partitions:
        raise NotFound(f"there is no partition {name}", Cause.INVALID_PARTITION)
    return tx.state.partitions[name]


def _edited(tx: Transaction, partition: Partition, changes: PartitionChanges) -> Partition:
    for setting in changes.settings:
        key = partition_keys.KEYS.get(setting.key.lower())
        if key is None or key.field == "nodes":
            raise InvalidArgument(f"a partition has no setting {setting.key}")
        check_text(key.name, setting.value)
        partition = replace(partition, **{key.field: key.read(setting.value)})
    if changes.nodes:
        inventory = tx.state.demands.inventory
        nodes = inventory.edited(inventory.mask(partition.nodes), changes.nodes)
        partition = replace(partition, nodes=inventory.names(nodes))
    if partition.min_nodes > partition.max_nodes:
        raise InvalidArgument("MinNodes is greater than MaxNodes", Cause.INVALID_NODE_COUNT)
    return partition
