"""gRPC over mutual TLS, between a host and the controllers."""

import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

import grpc

from rowel.model.errors import RowelError, Unauthenticated
from rowel.model.limits import MAX_MESSAGE_BYTES
from rowel.proto import host_pb2
from rowel.transport import certificates
from rowel.transport.certificates import Subject
from rowel.transport.keys import Credentials
from rowel.transport.serving import Call

MEMBERSHIP = host_pb2.DESCRIPTOR.services_by_name["Membership"]
# The user for whom a host vouches: their uid and gid.
CALLER_KEY = "rowel-caller-bin"
CALLER = struct.Struct("!II")


def _pings(every: int, patience: int) -> list[tuple[str, int]]:
    """A peer that is paused or cut off closes no connection."""
    return [
        ("grpc.keepalive_time_ms", every * 1000),
        ("grpc.keepalive_timeout_ms", patience * 1000),
        ("grpc.http2.ping_timeout_ms", patience * 1000),
        ("grpc.http2.max_pings_without_data", 0),
    ]


SERVER_OPTIONS = _pings(10, 20)
_CHANNEL_OPTIONS = [
    *_pings(2, 4),
    ("grpc.ssl_target_name_override", certificates.CONTROLLER_NAME),
    ("grpc.max_receive_message_length", MAX_MESSAGE_BYTES),
    ("grpc.use_local_subchannel_pool", 1),
    ("grpc.enable_http_proxy", 0),
    ("grpc.service_config_disable_resolution", 1),
]


def open_channel(target: str, own: Credentials) -> grpc.aio.Channel:
    credentials = grpc.ssl_channel_credentials(own.authority, own.key, own.certificate)
    return grpc.aio.secure_channel(f"dns:///{target}", credentials, _CHANNEL_OPTIONS)


def server_credentials(read: Callable[[], Credentials]) -> grpc.ServerCredentials:
    """`read` is asked before each handshake, so that a renewal needs no restart."""
    in_use = read()

    def configuration() -> grpc.ServerCertificateConfiguration:
        pairs = [(in_use.key, in_use.certificate)]
        return grpc.ssl_server_certificate_configuration(pairs, in_use.authority)

    def if_changed() -> Any:
        nonlocal in_use
        with suppress(RowelError):
            if (found := read()) != in_use:
                in_use = found
                return configuration()
        return None

    return grpc.dynamic_ssl_server_credentials(
        configuration(), if_changed, require_client_authentication=True
    )


def peer(call: Call) -> Subject:
    """TLS has checked the certificate's signature and its dates."""
    shown: Any = call.auth_context().get("x509_pem_cert")
    if not shown:
        raise Unauthenticated("the caller has no certificate")
    return certificates.subject_of(shown[0])


def peer_address(call: Call) -> str:
    """From gRPC's `ipv4:10.0.0.1:5000` or `ipv6:[::1]:5000`."""
    return unquote(call.peer()).partition(":")[2].rpartition(":")[0].strip("[]")
