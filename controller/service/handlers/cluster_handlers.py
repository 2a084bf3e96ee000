"""The calls about reservations, nodes, partitions and the cluster as a whole."""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from functools import partial
from itertools import islice

from rowel.controller.service import identity
from rowel.controller.service.context import Context
from rowel.controller.service.handlers import views
from rowel.controller.service.handlers.zones import find_zone
from rowel.controller.state import configuration, nodes, partitions, reservations
from rowel.controller.state.transaction import Rule, Transaction
from rowel.model.cluster_info import ClusterInfo
from rowel.model.conf.setting_keys import shown_settings
from rowel.model.host import Endpoint
from rowel.model.identity import User
from rowel.model.job_control import Receipt as Answer
from rowel.model.node import NodeChanges
from rowel.model.partition import PartitionChanges, Setting
from rowel.model.reservation import ReservationChanges
from rowel.model.values import unique
from rowel.proto import cluster_pb2, node_pb2, partition_pb2, reservation_pb2
from rowel.proto.common_pb2 import Receipt
from rowel.proto.wire import from_wire, to_wire

_CHUNK_NODES = 500


async def create_reservation(
    context: Context, request: reservation_pb2.ChangeReservationRequest, user: User
) -> Receipt:
    rule = await reservation_rule(context, reservations.create, request, user)
    return await context.change("create reservation", request, user, rule)


async def update_reservation(
    context: Context, request: reservation_pb2.ChangeReservationRequest, user: User
) -> Receipt:
    rule = await reservation_rule(context, reservations.update, request, user)
    return await context.change("update reservation", request, user, rule)


async def delete_reservation(
    context: Context, request: reservation_pb2.DeleteReservationRequest, user: User
) -> Receipt:
    rule = partial(reservations.delete, name=request.name)
    return await context.change("delete reservation", request, user, rule)


async def list_reservations(
    context: Context, request: reservation_pb2.ListReservationsRequest, user: User
) -> reservation_pb2.Reservations:
    state, now = context.state, context.clock()
    if (moment := (state.position, now)) not in context.reservations_at:
        listed = [views.reservation_view(state, each, now) for each in state.reservations.values()]
        answer = to_wire(reservation_pb2.Reservations, reservations=listed)
        context.reservations_at = {moment: answer}
    return context.reservations_at[moment]


async def update_nodes(
    context: Context, request: node_pb2.UpdateNodesRequest, user: User
) -> Receipt:
    changes = from_wire(request.changes, NodeChanges)
    rule = partial(nodes.update, pattern=request.nodes, changes=changes)
    return await context.change("update nodes", request, user, rule)


async def list_nodes(
    context: Context, request: node_pb2.ListNodesRequest, user: User
) -> AsyncIterator[node_pb2.Nodes]:
    state, presence = context.state, context.presence
    names = [name for name in unique(request.names) or state.nodes if name in state.nodes]
    planned = context.scheduling.planned_nodes
    now = context.clock()
    listed = views.node_views(state, names, now, presence.silent, planned, presence.readings)
    also = views.partition_views(state, user) if request.with_partitions else []
    for _ in range(0, len(names) or 1, _CHUNK_NODES):
        yield to_wire(node_pb2.Nodes, nodes=list(islice(listed, _CHUNK_NODES)), partitions=also)
        also = []


async def create_partition(
    context: Context, request: partition_pb2.ChangePartitionRequest, user: User
) -> Receipt:
    changes = from_wire(request.changes, PartitionChanges)
    rule = partial(partitions.create, name=request.name, changes=changes)
    return await context.change("create partition", request, user, rule)


async def update_partition(
    context: Context, request: partition_pb2.ChangePartitionRequest, user: User
) -> Receipt:
    changes = from_wire(request.changes, PartitionChanges)
    rule = partial(partitions.update, name=request.name, changes=changes)
    return await context.change("update partition", request, user, rule)


async def delete_partition(
    context: Context, request: partition_pb2.DeletePartitionRequest, user: User
) -> Receipt:
    rule = partial(partitions.delete, name=request.name)
    return await context.change("delete partition", request, user, rule)


async def list_partitions(
    context: Context, request: partition_pb2.ListPartitionsRequest, user: User
) -> partition_pb2.Partitions:
    return to_wire(partition_pb2.Partitions, partitions=views.partition_views(context.state, user))


async def describe_cluster(
    context: Context, request: cluster_pb2.DescribeClusterRequest, user: User
) -> cluster_pb2.ClusterInfo:
    state, settings = context.state, context.state.settings
    host = Endpoint.parse(next(iter(settings.controller_hosts), socket.gethostname())).name
    info = ClusterInfo(
        settings.cluster_name,
        host,
        context.start_time,
        state.next_job_id,
        context.scheduling.fault,
        context.scheduling.last_pass_time,
        tuple(Setting(*pair) for pair in shown_settings(settings).items()),
        views.license_views(state, context.clock()),
    )
    return to_wire(cluster_pb2.ClusterInfo, info)


async def reconfigure(
    context: Context, request: cluster_pb2.ReconfigureRequest, user: User
) -> Receipt:
    # An error in the file quotes it, so nobody else may have it read.
    context.state.require_administrator(user, "reconfigure the cluster")
    config = await asyncio.to_thread(context.load_config)
    rule = partial(configuration.reconfigure, config=config)
    return await context.change("reconfigure", request, user, rule)


async def reservation_rule(
    context: Context,
    rule: Callable[[Transaction, str, ReservationChanges, reservations.Directory], Answer | None],
    request: reservation_pb2.ChangeReservationRequest,
    user: User,
) -> Rule:
    changes, known = from_wire(request.changes, ReservationChanges), reservations.Directory({}, {})
    if context.state.is_administrator(user.uid):  # the rule refuses anyone else
        known = await asyncio.to_thread(identity.look_up, changes)
        if changes.named_zone:
            known = known._replace(zone=await asyncio.to_thread(find_zone, changes.named_zone))
    return lambda tx: rule(tx, request.name, changes, known)
