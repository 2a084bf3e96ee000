"""The controller's calls: each is authenticated, handled, and its error given a code."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from grpc_health.v1 import health, health_pb2

from rowel.controller.service.handlers import HANDLERS
from rowel.controller.service.identity import Users
from rowel.controller.service.role import Role
from rowel.controller.state.state import State
from rowel.model.identity import User
from rowel.proto import wire
from rowel.transport.serving import Call, translating

_HEALTH_SECONDS = 1.0

# Finds who calls, or refuses them. Returns the parsed request, with their uid and gid.
Gate = Callable[[State, MethodDescriptor, bytes, Call], tuple[Any, int, int]]


def method_handlers(role: Role, gate: Gate) -> "dict[str, grpc.RpcMethodHandler[Any, Any]]":
    users = Users()
    return {each.name: _Method(role, gate, users, each).handler() for each in wire.SERVICE.methods}


class _Method:
    def __init__(self, role: Role, gate: Gate, users: Users, method: MethodDescriptor) -> None:
        self._role, self._gate, self._users, self._method = role, gate, users, method
        self._handle = HANDLERS[method.name]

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
            return await self._handle(context, *await self._opened(context.state, data, call))

    async def _stream(self, data: bytes, call: Call) -> None:
        async with (
            translating(call, self._method.name, "controller"),
            self._role.serving() as context,
        ):
            messages = self._handle(context, *await self._opened(context.state, data, call))
            async with aclosing(messages):
                async for message in messages:
                    await call.write(message)

    async def _opened(self, state: State, data: bytes, call: Call) -> tuple[Any, User]:
        request, uid, gid = self._gate(state, self._method, data, call)
        return request, await self._users.describe(uid, gid)


async def report_health(checks: health.aio.HealthServicer, role: Role) -> None:
    """The controller is serving for as long as it leads and its scheduling passes run."""
    answer, told = health_pb2.HealthCheckResponse, None
    while True:
        well = role.leading and not role.context().scheduling.fault
        status = answer.SERVING if well else answer.NOT_SERVING
        if status != told:
            for service in ("", wire.SERVICE.full_name):
                await checks.set(service, told := status)
        await asyncio.sleep(_HEALTH_SECONDS)
