"""Bringing slurm.conf into the state."""

from typing import TypeVar

from msgspec.structs import asdict

from rowel.controller.state import nodes, partitions, reservation_nodes
from rowel.controller.state.transaction import Transaction
from rowel.model.conf.config import Config
from rowel.model.errors import FailedPrecondition
from rowel.model.node import Node, NodeSpec
from rowel.model.partition import Partition
from rowel.model.record import replace

Definition = TypeVar("Definition", NodeSpec, Partition)

_NEEDS_RESTART = {
    "state_dir": "StateSaveLocation",
    "socket_dir": "RowelSocketDir",
    "spool_dir": "SlurmdSpoolDir",
    "etcd": "RowelEtcd",
    "etcd_ca": "RowelEtcdCA",
    "etcd_cert": "RowelEtcdCert",
    "etcd_key": "RowelEtcdKey",
    "etcd_lease": "RowelEtcdLease",
    "metrics": "RowelMetrics",
    "metrics_cert": "RowelMetricsCert",
    "metrics_key": "RowelMetricsKey",
}
_OF_THE_HOST = ("path", "owner_uid")


def reconfigure(tx: Transaction, config: Config) -> None:
    """Go back to the file for all that it defines. Drains and their reasons stay."""
    for field, key in _NEEDS_RESTART.items():
        if getattr(config.settings, field) != getattr(tx.state.settings, field):
            raise FailedPrecondition(f"{key} changes only with rowel down and rowel up")
    if config.settings.etcd and config.settings.cluster_name != tx.state.settings.cluster_name:
        raise FailedPrecondition("in etcd, ClusterName changes only with rowel backup and restore")
    _adopt(tx, config, Config())


def start_with(tx: Transaction, config: Config) -> None:
    """At a start, take what has changed in the file, and keep what scontrol has changed."""
    _adopt(tx, config, tx.state.config)


def on_host(config: Config, own: Config) -> Config:
    """The cluster's configuration, with what each controller takes from its own file."""
    fields = {field: getattr(own.settings, field) for field in (*_NEEDS_RESTART, *_OF_THE_HOST)}
    return replace(config, settings=replace(config.settings, **fields))


def take_over(tx: Transaction, own: Config) -> None:
    """One of several controllers may have an old copy of the file, which must undo nothing."""
    if tx.state.position:
        tx.put_config(on_host(tx.state.config, own))
    else:
        start_with(tx, own)


def _adopt(tx: Transaction, config: Config, baseline: Config) -> None:
    state = tx.state
    gone_nodes = state.nodes.keys() - {spec.name for spec in config.nodes}
    names = {partition.name for partition in config.partitions}
    gone_partitions = {partition.name for partition in state.config.partitions} - names
    known_states = set(state.config.initial_states)

    for name in sorted(gone_partitions & state.partitions.keys()):
        try:
            partitions.delete(tx, name)
        except FailedPrecondition as error:
            raise _still_in_use(error.detail) from None
    _remove_nodes(tx, gone_nodes)
    specs = {spec.name: spec for spec in baseline.nodes}
    for spec in config.nodes:
        node = state.nodes.get(spec.name, Node(spec))
        tx.put_node(replace(node, spec=_merged(specs.get(spec.name), spec, node.spec)))
    defined = {partition.name: partition for partition in baseline.partitions}
    for partition in config.partitions:
        before, current = defined.get(partition.name), state.partitions.get(partition.name)
        if current or partition != before:  # else it was deleted with scontrol
            partitions.put(tx, _merged(before, partition, current or partition))
    tx.put_config(config)
    reservation_nodes.follow_cluster(tx)

    for initial in config.initial_states:
        if initial not in known_states:
            node = nodes.after(state.nodes[initial.node], initial.action)
            node = replace(node, outage=nodes.system_outage(tx, initial.reason))
            nodes.put_and_clear(tx, nodes.without_stale_reason(node))


def _merged(before: Definition | None, now: Definition, current: Definition) -> Definition:
    if before is None:
        return now
    edits = {name: value for name, value in asdict(now).items() if value != getattr(before, name)}
    return replace(current, **edits)


def _still_in_use(fact: str) -> FailedPrecondition:
    return FailedPrecondition(
        f"{fact}, but has left slurm.conf; put it back until its jobs have ended or are cancelled"
    )


def _remove_nodes(tx: Transaction, names: set[str]) -> None:
    state = tx.state
    for name in sorted(names):
        if jobs := state.jobs_on(name):
            raise _still_in_use(f"node {name} has job {jobs[0].id}")
        tx.remove(state.nodes[name])

    def remaining(members: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(name for name in members if name not in names)

    for partition in list(state.partitions.values()):
        tx.put_partition(replace(partition, nodes=remaining(partition.nodes)))
    for reservation in list(state.reservations.values()):
        tx.put_reservation(replace(reservation, nodes=remaining(reservation.nodes)))
