"""What the controller's server and a host's gateway have in common."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Iterable
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import grpc
import msgspec
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import DecodeError
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection

from rowel.model.errors import InvalidArgument, RowelError
from rowel.model.limits import MAX_MESSAGE_BYTES
from rowel.proto import wire
from rowel.transport.minting import minting
from rowel.transport.refusals import as_status
from rowel.transport.tokens import Tokens

logger = logging.getLogger(__name__)

Call = grpc.aio.ServicerContext[Any, Any]

_HEALTH_SECONDS = 1.0
_OPTIONS = [
    ("grpc.so_reuseport", 0),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    # Clients ping to tell a slow controller from a stopped one.
    ("grpc.http2.min_ping_interval_without_data_ms", 500),
    ("grpc.http2.max_ping_strikes", 0),
]


def new_server(
    handlers: "dict[str, grpc.RpcMethodHandler[Any, Any]]",
    checks: health_pb2_grpc.HealthServicer,
    options: Iterable[tuple[str, int]] = (),
) -> grpc.aio.Server:
    """Of the Controller service, with health and reflection. It has no port yet."""
    server = grpc.aio.server(options=[*_OPTIONS, *options])
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler(wire.SERVICE.full_name, handlers)]
    )
    health_pb2_grpc.add_HealthServicer_to_server(checks, server)
    services = (wire.SERVICE.full_name, health.SERVICE_NAME, reflection.SERVICE_NAME)
    reflection.enable_server_reflection(services, server)
    return server


@asynccontextmanager
async def on_sockets(server: grpc.aio.Server, tokens: Tokens, folder: str) -> AsyncIterator[None]:
    """Answer this host's users, on the two sockets."""
    names = (wire.CONTROLLER_SOCKET, wire.IDENTITY_SOCKET)
    with ExitStack() as stack:
        calls, identities = (
            stack.enter_context(wire.socket_address(folder, name)) for name in names
        )
        server.add_insecure_port(f"unix:{quote(calls)}")
        await server.start()
        try:
            stack.enter_context(minting(tokens, identities))
            for name in names:
                Path(folder, name).chmod(0o666)
            yield
        finally:
            await server.stop(None)


def metadata(call: Call, key: str) -> bytes:
    sent: Any = call.invocation_metadata() or ()
    return bytes(dict(sent).get(key, b""))


def local_caller(
    tokens: Tokens, method: MethodDescriptor, request: bytes, call: Call
) -> tuple[int, int]:
    """The uid and gid that the kernel gave."""
    return tokens.redeem(metadata(call, wire.TOKEN_KEY), wire.call_digest(method, request))


@asynccontextmanager
async def translating(call: Call, method: str, daemon: str) -> AsyncIterator[None]:
    """Answers the call with each error's code, and goes on after the block."""
    try:
        yield
    except Exception as error:
        refusal = _refusal(error, method, daemon)
        _let_go(error)
        try:
            if refusal:
                await call.abort(*as_status(refusal))
        except grpc.aio.AbortError as abortion:  # the call keeps it, and raises it again
            _let_go(abortion)


def _refusal(error: Exception, method: str, daemon: str) -> RowelError | None:
    if isinstance(error, RowelError):
        return error
    if isinstance(error, msgspec.ValidationError | DecodeError):
        return InvalidArgument(f"malformed request: {error}")
    if isinstance(error, grpc.aio.BaseError | grpc.RpcError):
        return None  # the caller has hung up
    logger.error("%s failed", method, exc_info=error)
    return RowelError(f"the {daemon} met a fault; its log has the details")


def _let_go(error: BaseException | None) -> None:
    """An error holds its frames, and they the request and often the error itself. The collector
    counts objects and not bytes, and so would leave gigabytes of such cycles.
    """
    while error is not None:
        error.__traceback__, error = None, error.__context__


async def report_health(checks: health.aio.HealthServicer, healthy: Callable[[], bool]) -> None:
    answer, told = health_pb2.HealthCheckResponse, None
    while True:
        status = answer.SERVING if healthy() else answer.NOT_SERVING
        if status != told:
            for service in ("", wire.SERVICE.full_name):
                await checks.set(service, told := status)
        await asyncio.sleep(_HEALTH_SECONDS)
