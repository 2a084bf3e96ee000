"""What both ends of a call must agree on, besides the messages."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import msgspec
from google.protobuf.descriptor import Descriptor, MethodDescriptor
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from rowel.proto import controller_pb2

SERVICE = controller_pb2.DESCRIPTOR.services_by_name["Controller"]
CONTROLLER_SOCKET = "controller.sock"
IDENTITY_SOCKET = "identity.sock"
TOKEN_KEY = "rowel-token-bin"
ERROR_KEY = "rowel-error-bin"
DIGEST_BYTES = 32

_MAX_SOCKET_PATH = 107
_SCALARS = frozenset((str, bytes, int, float, bool))

Value = TypeVar("Value")
Wire = TypeVar("Wire", bound=Message)


def method_path(method: MethodDescriptor) -> str:
    return f"/{method.containing_service.full_name}/{method.name}"


def message_class(descriptor: Descriptor) -> Any:
    return GetMessageClass(descriptor)


def call_digest(method: MethodDescriptor, request: bytes) -> bytes:
    """What a token is bound to, so that it is good for one call alone."""
    return hashlib.sha256(method_path(method).encode() + b"\0" + request).digest()


@contextmanager
def socket_address(folder: str, name: str) -> Iterator[str]:
    """A path to a socket that the kernel accepts, however deep its folder lies."""
    path = f"{folder}/{name}"
    if len(os.fsencode(path)) <= _MAX_SOCKET_PATH:
        yield path
        return
    handle = os.open(folder, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{handle}/{name}"
    finally:
        os.close(handle)


def to_wire(message_type: type[Wire], record: msgspec.Struct | None = None, **fields: Any) -> Wire:
    """Build a message from a record, or from fields that hold records. Names must agree."""
    return message_type(**_plain(fields if record is None else record))


def from_wire(message: Message, record_type: type[Value]) -> Value:
    """Raises `msgspec.ValidationError` for a name that is no member of its enum."""
    return msgspec.convert(_fields(message), record_type)


def _plain(value: Any) -> Any:
    if isinstance(value, msgspec.Struct):
        value = msgspec.structs.asdict(value)
    elif isinstance(value, tuple | list):
        return [item if type(item) in _SCALARS else _plain(item) for item in value]
    elif not isinstance(value, dict):
        return value
    return {
        name: item if type(item) in _SCALARS else _plain(item)
        for name, item in value.items()
        if item is not None and item != ()
    }


@cache
def _layout(descriptor: Descriptor) -> tuple[dict[str, Any], dict[Any, tuple[str, Any]]]:
    """What a message holds where nothing was sent, and each field's name and converter."""
    empty = message_class(descriptor)()
    absent, readers = {}, {}
    for each in descriptor.fields:
        value = getattr(empty, each.name)
        convert: Any = None if type(value) in _SCALARS else list
        if each.message_type:
            convert = _fields if each.has_presence else lambda items: list(map(_fields, items))
        if not each.has_presence:
            absent[each.name] = () if convert else value
        readers[each] = each.name, convert
    return absent, readers


def _fields(message: Any) -> dict[str, Any]:
    absent, readers = _layout(message.DESCRIPTOR)
    fields = absent.copy()
    for each, value in message.ListFields():
        name, convert = readers[each]
        fields[name] = convert(value) if convert else value
    return fields
