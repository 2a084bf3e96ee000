"""The gRPC server: every call is authenticated, handled, and its error given a code."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager
from typing import Any

import grpc
import msgspec
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from rowel.controller.service.context import Context
from rowel.controller.service.handlers import HANDLERS
from rowel.controller.service.identity import Tokens, Users
from rowel.controller.service.scheduling import Scheduling
from rowel.model.errors import InvalidArgument, RowelError
from rowel.model.identity import User
from rowel.model.limits import MAX_MESSAGE_BYTES
from rowel.proto import error_pb2, wire

logger = logging.getLogger(__name__)

# Metadata is small, and a refusal may quote a long value.
_MAX_DETAIL = 500
_HEALTH_SECONDS = 1.0


_Call = grpc.aio.ServicerContext[Any, Any]


def build_server(
    context: Context, tokens: Tokens, checks: health.aio.HealthServicer
) -> grpc.aio.Server:
    server = grpc.aio.server(
        options=[
            ("grpc.so_reuseport", 0),
            ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
            # Clients ping to tell a slow controller from a stopped one.
            ("grpc.http2.min_ping_interval_without_data_ms", 500),
            ("grpc.http2.max_ping_strikes", 0),
        ]
    )
    users = Users()
    handlers = {m.name: _Method(context, tokens, users, m).handler() for m in wire.SERVICE.methods}
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(wire.SERVICE.full_name, handlers)]
    )
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    services = (wire.SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME)
    reflection.enable_server_reflection(services, server)
    return server


class _Method:
    def __init__(
        self, context: Context, tokens: Tokens, users: Users, method: MethodDescriptor
    ) -> None:
        self._context, self._tokens, self._users, self._method = context, tokens, users, method
        self._handle = HANDLERS[method.name]

    def handler(self) -> "grpc.RpcMethodHandler[Any, Any]":
        """Requests arrive as bytes, because it is the bytes that a token is bound to."""
        serialize = wire.message_class(self._method.output_type).SerializeToString
        if self._method.server_streaming:
            return grpc.unary_stream_rpc_method_handler(self._stream, None, serialize)
        return grpc.unary_unary_rpc_method_handler(self._unary, None, serialize)

    async def _unary(self, data: bytes, call: _Call) -> Any:
        async with self._translating(call):
            return await self._handle(self._context, *await self._opened(data, call))

    async def _stream(self, data: bytes, call: _Call) -> None:
        async with self._translating(call):
            messages = self._handle(self._context, *await self._opened(data, call))
            async with aclosing(messages):
                async for message in messages:
                    await call.write(message)

    async def _opened(self, data: bytes, call: _Call) -> tuple[Any, User]:
        metadata: Any = call.invocation_metadata() or ()
        token = dict(metadata).get(wire.TOKEN_KEY, b"")
        uid, gid = self._tokens.redeem(token, wire.call_digest(self._method, data))
        request = wire.message_class(self._method.input_type).FromString(data)
        return request, await self._users.describe(uid, gid)

    @asynccontextmanager
    async def _translating(self, call: _Call) -> AsyncIterator[None]:
        try:
            yield
        except RowelError as error:
            await _refuse(call, error)
        except (msgspec.ValidationError, DecodeError) as error:
            await _refuse(call, InvalidArgument(f"malformed request: {error}"))
        except (grpc.aio.BaseError, grpc.RpcError):
            pass  # the caller has hung up
        except Exception:
            logger.exception("%s failed", self._method.name)
            await _refuse(call, RowelError("the controller met a fault; its log has the details"))


async def _refuse(call: _Call, error: RowelError) -> None:
    text, note = error.detail[:_MAX_DETAIL], error.note[:_MAX_DETAIL]
    detail = error_pb2.ErrorDetail(cause=error.cause.name, detail=text, note=note)
    metadata = ((wire.ERROR_KEY, detail.SerializeToString()),)
    await call.abort(
        grpc.StatusCode[error.status], text.encode("ascii", "replace").decode(), metadata
    )


async def report_health(checks: health.aio.HealthServicer, scheduling: Scheduling) -> None:
    """The controller is serving for as long as its scheduling passes run."""
    answer, told = health_pb2.HealthCheckResponse, None
    while True:
        status = answer.NOT_SERVING if scheduling.fault else answer.SERVING
        if status != told:
            for service in ("", wire.SERVICE.full_name):
                await checks.set(service, told := status)
        await asyncio.sleep(_HEALTH_SECONDS)
