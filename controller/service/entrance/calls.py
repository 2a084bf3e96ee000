"""The controller's calls: each is authenticated, handled, and its error given a code."""

from collections.abc import Callable, Coroutine, Mapping
from contextlib import aclosing
from functools import partial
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
_Answer = Callable[[Context, User, Allowance, bytes, Call], Coroutine[Any, Any, Any]]

# These streams mostly wait. Every other is a listing.
_FOLLOWED = ("WatchJob", "Watch", "WatchNode")
# These answer in one message, and may take as long as a listing does.
_LONG_CALLS = ("ListOccurrences", "ListAssociations", "SubmitJobs")


class Gate(Protocol):
    def caller(
        self, state: State, method: MethodDescriptor, data: bytes, call: Call
    ) -> tuple[int, int]:
        """Their uid and gid."""

    def admit(self, state: State, method: MethodDescriptor, request: Any, call: Call) -> None:
        """Refuses what may not come from where the call does, and fills in where that is."""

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
            streaming = partial(self._serve, self._stream)
            return grpc.unary_stream_rpc_method_handler(streaming, None, serialize)
        return grpc.unary_unary_rpc_method_handler(
            partial(self._serve, self._unary), None, serialize
        )

    async def _serve(self, answer: _Answer, data: bytes, call: Call) -> Any:
        async with (
            translating(call, self._method.name, "controller"),
            self._role.serving() as context,
        ):
            request_sizes.check_bytes(self._method, data)
            caller = self._gate.caller(context.state, self._method, data, call)
            user = await self._users.describe(*caller)
            allowance = self._allowance(context, user)
            with allowance.holding(len(data)):
                return await allowance.pace.run(answer(context, user, allowance, data, call))

    async def _unary(
        self, context: Context, user: User, allowance: Allowance, data: bytes, call: Call
    ) -> Any:
        async with allowance.reads if self._method.name in _LONG_CALLS else allowance.calls:
            return await self._handle(context, self._request(context.state, data, call), user)

    async def _stream(
        self, context: Context, user: User, allowance: Allowance, data: bytes, call: Call
    ) -> None:
        messages = self._handle(context, self._request(context.state, data, call), user)
        if self._method.name not in _FOLLOWED:
            messages = allowance.listing(messages)
        async with aclosing(messages):
            async for message in messages:
                self._gate.hold(context.state, call)
                await call.write(message)

    def _request(self, state: State, data: bytes, call: Call) -> Any:
        request_sizes.check_count(self._method, data)
        request = wire.message_class(self._method.input_type).FromString(data)
        request_sizes.check_lists(request)
        self._gate.admit(state, self._method, request, call)
        return request

    def _allowance(self, context: Context, user: User) -> Allowance:
        """Each call of an agent's has one to itself, and so never waits and is never refused."""
        for_node = self._method.input_type.file is agent_pb2.DESCRIPTOR
        if for_node and user.uid == context.state.settings.owner_uid:
            return Allowance()
        return context.allowances[user.uid]


def healthy(role: Role) -> bool:
    """The controller is serving for as long as it leads and its scheduling passes run."""
    return role.leading and not role.context().scheduling.fault
