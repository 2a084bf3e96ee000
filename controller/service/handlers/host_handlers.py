"""The calls about hosts that need no key. entrance/invitations.py has the others."""

from collections import defaultdict
from typing import NoReturn

from rowel.controller.service.context import Context
from rowel.model import hostlist
from rowel.model.errors import FailedPrecondition
from rowel.model.host import Host, HostView, host_of
from rowel.model.identity import User
from rowel.proto import host_pb2 as pb
from rowel.proto.wire import to_wire


async def list_hosts(context: Context, request: pb.ListHostsRequest, user: User) -> pb.Hosts:
    state, nodes = context.state, defaultdict(list)
    for spec in state.config.nodes:
        nodes[host_of(spec, state.settings)].append(spec.name)
    listed = [_view(state.hosts[name], nodes[name]) for name in hostlist.in_order(state.hosts)]
    return to_wire(pb.Hosts, hosts=listed)


async def ping_controllers(
    context: Context, request: pb.PingControllersRequest, user: User
) -> pb.Pings:
    """Where there are other controllers to ping, the caller's gateway answers this call."""
    return pb.Pings()


async def on_one_machine(context: Context, request: object, user: User) -> NoReturn:
    raise FailedPrecondition(
        "a cluster under `rowel up` has no other hosts; they need `rowel controller`"
    )


def _view(host: Host, nodes: list[str]) -> HostView:
    expiry = host.invitation.expiry if host.invitation and not host.key else host.certificate_expiry
    return HostView(host.name, host.role, bool(host.key), expiry, hostlist.fold(nodes))
