"""What a call from another host may do. The host is its certificate, and vouches for its user."""

from typing import Any

from google.protobuf.descriptor import MethodDescriptor

from rowel.controller.state import hosts
from rowel.controller.state.state import State
from rowel.model.errors import Cause, PermissionDenied, Unauthenticated
from rowel.model.host import Endpoint, HostRole, configured, host_of
from rowel.proto import agent_pb2
from rowel.transport import serving, tls
from rowel.transport.certificates import Subject

_FROM_CONTROLLERS_ONLY = ("InviteHost", "RemoveHost")


class HostGate:
    def caller(
        self, state: State, method: MethodDescriptor, data: bytes, call: serving.Call
    ) -> tuple[int, int]:
        self.hold(state, call)
        host, vouched = tls.peer(call), serving.metadata(call, tls.CALLER_KEY)
        if len(vouched) != tls.CALLER.size:
            raise Unauthenticated(f"host {host.name} vouches for no user")
        uid, gid = tls.CALLER.unpack(vouched)
        return uid, gid

    def admit(
        self, state: State, method: MethodDescriptor, request: Any, call: serving.Call
    ) -> None:
        self.hold(state, call)  # the call may have waited for its turn
        host = tls.peer(call)
        if method.input_type.file is agent_pb2.DESCRIPTOR:
            _check_node(state, host, request.node)
        elif method.name in _FROM_CONTROLLERS_ONLY and host.role != HostRole.CONTROLLER:
            raise PermissionDenied("hosts are invited and removed on a controller's host alone")
        elif method.name == "CreateStep":
            request.spec.relay_host = str(_endpoint(state, host, call))
        elif method.name in ("SubmitJob", "TestJob"):  # AllocNodes goes by it
            request.spec.submit_host = host.name
        elif method.name == "SubmitJobs":
            for each in request.submissions:
                each.spec.submit_host = host.name
        elif method.name == "ListOffers":
            request.submit_host = host.name

    def hold(self, state: State, call: serving.Call) -> None:
        host = tls.peer(call)
        if hosts.member(state, host.name, host.key).role != host.role:
            raise PermissionDenied(f"{host.name} is not a {host.role} host")


def _check_node(state: State, host: Subject, name: str) -> None:
    node = state.nodes.get(name)
    if host.role == HostRole.LOGIN or (node and host_of(node.spec, state.settings) != host.name):
        raise PermissionDenied(
            f"{host.role} host {host.name} may not speak for node {name}", Cause.ACCESS_DENIED
        )


def _endpoint(state: State, host: Subject, call: serving.Call) -> Endpoint:
    """Where the tasks' hosts find srun's. A login host is wherever its call came from."""
    if host.role != HostRole.LOGIN:
        # Most often the host's one node has its name, and no search is needed.
        namesake = [state.nodes[host.name].spec] if host.name in state.nodes else []
        for nodes in (namesake, state.config.nodes):
            if endpoint := configured(host.name, nodes, state.settings)[1]:
                return endpoint
    return Endpoint(host.name, tls.peer_address(call))
