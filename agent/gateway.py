"""Serves this host's two sockets in a cluster of several hosts.

It learns each caller from the kernel, vouches for them, and passes their call's bytes to the
leader. So users need no key, and commands and node agents need not know who leads.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from functools import partial
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor
from grpc_health.v1 import health

from rowel.agent.controllers import Controllers
from rowel.proto import host_pb2, wire
from rowel.transport import serving, tls
from rowel.transport.tokens import Tokens


class Gateway:
    def __init__(self, controllers: Controllers) -> None:
        self._controllers, self._tokens = controllers, Tokens()

    @asynccontextmanager
    async def on_sockets(self, folder: str) -> AsyncIterator[None]:
        checks = health.aio.HealthServicer()
        handlers = {method.name: self._handler(method) for method in wire.SERVICE.methods}
        handlers["PingControllers"] = grpc.unary_unary_rpc_method_handler(self._ping)
        async with serving.on_sockets(serving.new_server(handlers, checks), self._tokens, folder):
            reporting = asyncio.create_task(
                serving.report_health(checks, lambda: self._controllers.healthy)
            )
            try:
                yield
            finally:
                reporting.cancel()

    def _handler(self, method: MethodDescriptor) -> "grpc.RpcMethodHandler[Any, Any]":
        translating = partial(serving.translating, method=method.name, daemon="agent")

        async def unary(data: bytes, call: serving.Call) -> Any:
            async with translating(call), self._forwarding(method, data, call) as answer:
                return await answer

        async def stream(data: bytes, call: serving.Call) -> None:
            async with translating(call), self._forwarding(method, data, call) as messages:
                async for message in messages:
                    await call.write(message)

        if method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(stream)
        return grpc.unary_unary_rpc_method_handler(unary)

    def _forwarding(
        self, method: MethodDescriptor, data: bytes, call: serving.Call
    ) -> AbstractAsyncContextManager[Any]:
        caller = tls.CALLER.pack(*serving.local_caller(self._tokens, method, data, call))

        def start(channel: grpc.aio.Channel) -> Any:
            kind: Any = channel.unary_stream if method.server_streaming else channel.unary_unary
            return kind(wire.method_path(method))(data, metadata=((tls.CALLER_KEY, caller),))

        return self._controllers.calling(start, call.time_remaining())

    async def _ping(self, data: bytes, call: serving.Call) -> bytes:
        method = wire.SERVICE.methods_by_name["PingControllers"]
        async with serving.translating(call, method.name, "agent"):
            serving.local_caller(self._tokens, method, data, call)
            pings = await self._controllers.ping()
            return wire.to_wire(host_pb2.Pings, pings=pings).SerializeToString()
