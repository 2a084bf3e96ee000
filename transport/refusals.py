"""A `RowelError` on the wire: its type is the gRPC code, and the rest is trailing metadata."""

from typing import Any

import grpc

from rowel.model.errors import Cause, RowelError
from rowel.proto import error_pb2, wire

# Metadata is small, and a refusal may quote a long value.
_MAX_DETAIL = 500
_ERROR_TYPES = {each.status: each for each in RowelError.__subclasses__()}


def as_status(error: RowelError) -> tuple[grpc.StatusCode, str, tuple[tuple[str, bytes]]]:
    text, note = error.detail[:_MAX_DETAIL], error.note[:_MAX_DETAIL]
    detail = error_pb2.ErrorDetail(cause=error.cause.name, detail=text, note=note)
    trailer = ((wire.ERROR_KEY, detail.SerializeToString()),)
    return grpc.StatusCode[error.status], text.encode("ascii", "replace").decode(), trailer


def from_status(failure: grpc.RpcError, broken: tuple[grpc.StatusCode, ...]) -> RowelError | None:
    """None if no daemon has refused the call, and its code is one of those for a `broken` one."""
    error_type = _ERROR_TYPES.get(failure.code().name, RowelError)
    trailer: Any = failure.trailing_metadata() or ()
    if encoded := dict(tuple(trailer)).get(wire.ERROR_KEY):
        sent = error_pb2.ErrorDetail.FromString(encoded)
        known = error_pb2.ErrorDetail.Cause.DESCRIPTOR.values_by_number.get(sent.cause)
        return error_type(sent.detail, Cause[known.name] if known else Cause.OTHER, sent.note)
    if failure.code() in broken:
        return None
    return error_type(failure.details() or failure.code().name)
