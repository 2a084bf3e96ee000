"""One channel to the controller, with identity, deadlines and retries."""

import asyncio
import os
import socket
import threading
import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import ExitStack
from typing import Any, TypeVar
from urllib.parse import quote

# Left alone, gRPC writes its own diagnostics among the bytes that scripts parse. The setting
# stays out of os.environ, which the Python client's jobs inherit.
os.putenv("GRPC_VERBOSITY", os.environ.get("GRPC_VERBOSITY", "NONE"))

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from rowel.model.errors import Cause, RowelError, Unavailable
from rowel.model.limits import MAX_MESSAGE_BYTES
from rowel.proto import wire
from rowel.transport import refusals

# Long enough to outlast a restart of the controller, and short of the ten seconds within
# which a command must have given up.
PATIENCE = 7.0
_RETRY_PAUSE = 0.1
_OPTIONS = [
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 100),
]
# A stream has no deadline, since its reader may be slow. Pings find a stopped controller.
_PINGS = [
    ("grpc.keepalive_time_ms", 2000),
    ("grpc.keepalive_timeout_ms", 4000),
    ("grpc.http2.ping_timeout_ms", 4000),
    ("grpc.http2.max_pings_without_data", 0),
]
_TRANSIENT = (
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.DEADLINE_EXCEEDED,
    grpc.StatusCode.UNAUTHENTICATED,  # the token came from a controller that has since restarted
)

Result = TypeVar("Result")


class Connection:
    """Calls may be made from several threads."""

    def __init__(self, address: str, patience: float = PATIENCE) -> None:
        self.address, self.patience = address, patience
        self._opening = threading.Lock()
        self._channel: grpc.Channel | None = None
        self._resources = ExitStack()

    def call(self, name: str, request: Message) -> Any:
        method, data = wire.SERVICE.methods_by_name[name], request.SerializeToString()

        def attempt(seconds: float) -> Any:
            metadata = self._credentials(method, data, seconds)
            self._before_sending()
            stub: Any = self._open().unary_unary(wire.method_path(method), None, _parser(method))
            return stub(data, timeout=seconds, metadata=metadata)

        return self._with_retries(attempt)

    def stream(self, name: str, request: Message) -> Iterator[Any]:
        """Retries until the first message has come. A stream that breaks later is an error."""
        method, data = wire.SERVICE.methods_by_name[name], request.SerializeToString()

        def attempt(seconds: float) -> tuple[Any, Any]:
            metadata = self._credentials(method, data, seconds)
            self._before_sending()
            stub: Any = self._open().unary_stream(wire.method_path(method), None, _parser(method))
            messages = stub(data, metadata=metadata)
            return next(messages), messages

        first, rest = self._with_retries(attempt)
        try:
            yield first
            yield from rest
        except grpc.RpcError as error:
            raise self._translated(error) from None
        finally:
            rest.cancel()

    async def follow(self, name: str, request: Message) -> AsyncIterator[Any]:
        """A stream that is mostly silent, tried once. While it waits it costs nothing, whereas
        gRPC's blocking streams wake many times a second.
        """
        method, data = wire.SERVICE.methods_by_name[name], request.SerializeToString()
        try:
            metadata = await asyncio.to_thread(self._credentials, method, data, self.patience)
            with wire.socket_address(self.address, wire.CONTROLLER_SOCKET) as path:
                async with grpc.aio.insecure_channel(_target(path), _OPTIONS) as channel:
                    stub: Any = channel.unary_stream(
                        wire.method_path(method), None, _parser(method)
                    )
                    async for message in stub(data, metadata=metadata):
                        yield message
        except (OSError, grpc.RpcError) as error:
            raise self._translated(error) from None

    def close(self) -> None:
        self._resources.close()
        self._channel = None

    def _with_retries(self, attempt: Callable[[float], Result]) -> Result:
        deadline = time.monotonic() + self.patience
        while True:
            try:
                return attempt(max(deadline - time.monotonic(), _RETRY_PAUSE))
            except (OSError, grpc.RpcError) as error:
                refused = isinstance(error, grpc.RpcError) and error.code() not in _TRANSIENT
                if not refused:
                    self._after_failure()
                # `rowel down` takes the folder away, and a crash leaves it.
                stopped = isinstance(error, OSError) and not os.access(self.address, os.X_OK)
                if refused or stopped or time.monotonic() + _RETRY_PAUSE > deadline:
                    raise self._translated(error) from None
            time.sleep(_RETRY_PAUSE)

    def _before_sending(self) -> None:
        """For a subclass, which may raise to give the call up."""

    def _after_failure(self) -> None:
        """For a subclass: the controller was not reached, or did not know the caller."""

    def _credentials(
        self, method: MethodDescriptor, data: bytes, seconds: float
    ) -> tuple[tuple[str, bytes]]:
        with (
            wire.socket_address(self.address, wire.IDENTITY_SOCKET) as path,
            socket.socket(socket.AF_UNIX) as mint,
        ):
            mint.settimeout(seconds)
            mint.connect(path)
            mint.sendall(wire.call_digest(method, data))
            return ((wire.TOKEN_KEY, b"".join(iter(lambda: mint.recv(256), b""))),)

    def _open(self) -> grpc.Channel:
        with self._opening:
            if self._channel is None:
                address = wire.socket_address(self.address, wire.CONTROLLER_SOCKET)
                target = _target(self._resources.enter_context(address))
                channel = grpc.insecure_channel(target, _OPTIONS + _PINGS)
                self._channel = self._resources.enter_context(channel)
            return self._channel

    def _translated(self, error: OSError | grpc.RpcError) -> RowelError:
        silent = f"the controller at {self.address} does not answer"
        if isinstance(error, OSError):
            if isinstance(error, TimeoutError):
                return Unavailable(silent, Cause.TIMED_OUT)
            return Unavailable(
                f"no controller at {self.address}: {error.strerror}", Cause.UNREACHABLE
            )
        late = error.code() is grpc.StatusCode.DEADLINE_EXCEEDED
        return refusals.from_status(error, _TRANSIENT) or Unavailable(
            silent, Cause.TIMED_OUT if late else Cause.UNREACHABLE
        )


def _parser(method: MethodDescriptor) -> Any:
    return wire.message_class(method.output_type).FromString


def _target(path: str) -> str:
    return f"unix:{quote(path)}"
