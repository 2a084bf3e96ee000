"""The controller's calls: each is authenticated, handled, and its error given a code."""

from collections.abc import Callable, Mapping
from contextlib import aclosing
from typing import Any, Protocol

import grpc
from google.protobuf.descriptor import MethodDescriptor

from rowel.controller.service.context import Context
from rowel.controller.service.entrance import request_sizes
from rowel.controller.service.entrance.allowances import Allowance
from rowel.controller.service.identity import Users
from rowel.controller.service.role import Role
from rowel.controller.state.state import State
from rowel.model.identity import User
from rowel.proto import agent_pb2, wire
from rowel.transport.serving import Call, translating

Handler = Callable[..., Any]

# These streams mostly wait. Every other is a listing.
_FOLLOWED = ("WatchJob", "Watch", "WatchNode")
# These answer in one message, and may take as long as a listing does.
_LONG_CALLS = ("ListOccurrences", "ListAssociations", "SubmitJobs")


class Gate(Protocol):
    def open(
        self, state: State, method: MethodDescriptor, data: bytes, call: Call
    ) -> tuple[Any, int, int]:
        """Finds who calls, or refuses them. Returns the parsed request, and their uid and gid."""

    def hold(self, state: State, call: Call) -> None:
        """Refuses a caller who may no longer follow their stream."""


def method_handlers(
    role: Role, gate: Gate, handlers: Mapping[str, Handler]
) -> "dict[str, grpc.RpcMethodHandler[Any, Any]]":
    users = Users()
    return {
        method.name: _Method(role, gate, users, method, handlers[method.name]).handler()
        for method in wire.SERVICE.methods
    }


class _Method:
    def __init__(
        self, role: Role, gate: Gate, users: Users, method: MethodDescriptor, handle: Handler
    ) -> None:
        self._role, self._gate, self._users, self._method = role, gate, users, method
        self._handle = handle

    def handler(self) -> "grpc.RpcMethodHandler[Any, Any]":
        """Requests arrive as bytes, because it is the bytes that a token is bound to."""
        serialize = wire.message_class(self._method.output_type).SerializeToString
        if self._method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(self._stream, None, serialize)
        return grpc.unary_unary_rpc_method_handler(self._unary, None, serialize)

    async def _unary(self, data: bytes, call: Call) -> Any:
        async with (
            translating(call, self._method.name, "controller"),
            self._role.serving() as context,
        ):
            request, user = await self._opened(context.state, data, call)
            allowance = self._allowance(context, user)
            with allowance.holding(len(data)):
                async with allowance.reads if self._method.name in _LONG_CALLS else allowance.calls:
                    return await self._handle(context, request, user)

    async def _stream(self, data: bytes, call: Call) -> None:
        async with (
            translating(call, self._method.name, "controller"),
            self._role.serving() as context,
        ):
            request, user = await self._opened(context.state, data, call)
            allowance = self._allowance(context, user)
            with allowance.holding(len(data)):
                messages = self._handle(context, request, user)
                if self._method.name not in _FOLLOWED:
                    messages = allowance.listing(messages)
                async with aclosing(messages):
                    async for message in messages:
                        self._gate.hold(context.state, call)
                        await call.write(message)

    async def _opened(self, state: State, data: bytes, call: Call) -> tuple[Any, User]:
        request_sizes.check_bytes(self._method, data)
        request, uid, gid = self._gate.open(state, self._method, data, call)
        request_sizes.check_lists(request)
        return request, await self._users.describe(uid, gid)

    def _allowance(self, context: Context, user: User) -> Allowance:
        """Each call of an agent's has one to itself, and so never waits and is never refused."""
        for_node = self._method.input_type.file is agent_pb2.DESCRIPTOR
        if for_node and user.uid == context.state.settings.owner_uid:
            return Allowance()
        return context.allowances[user.uid]


def healthy(role: Role) -> bool:
    """The controller is serving for as long as it leads and its scheduling passes run."""
    return role.leading and not role.context().scheduling.fault
