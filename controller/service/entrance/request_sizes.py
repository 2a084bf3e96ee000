"""The limits that every request meets, before any handler turns it into records."""

from contextlib import suppress
from functools import cache
from typing import Any

from google.protobuf.descriptor import Descriptor, MethodDescriptor
from google.protobuf.message import Message

from rowel.model import arrays, limits
from rowel.model.errors import InvalidArgument
from rowel.proto import job_pb2

_SCALARS = (str, bytes, int, float)
# protobuf's wire types. The marks around a group have no bytes.
_WITH_LENGTH, _FIXED_BYTES = 2, {1: 8, 3: 0, 4: 0, 5: 4}
_MOST_ITEMS = {
    "ids": limits.MAX_JOB_IDS,
    **dict.fromkeys(("add", "remove", "users", "accounts"), limits.MAX_EDIT_ITEMS),
    **dict.fromkeys(("columns", "fields", "settings", "mail_types"), limits.MAX_COLUMNS),
    "submissions": limits.MAX_SUBMISSIONS,
    "order": limits.MAX_SORT_KEYS,
}


def check_bytes(method: MethodDescriptor, data: bytes) -> None:
    starts_work = "payload" in method.input_type.fields_by_name
    most = limits.MAX_SUBMISSION_BYTES if starts_work else limits.MAX_REQUEST_BYTES
    if len(data) > most:
        raise InvalidArgument(f"the request is larger than {most} bytes")


def check_count(method: MethodDescriptor, data: bytes) -> None:
    """Before it is parsed, since two bytes of a list can become a hundred."""
    if len(data) > 2 * (room := limits.MAX_REQUEST_VALUES):
        with suppress(IndexError):  # it is cut short, as the parser will say
            _count_down(method.input_type, data, 0, len(data), room)


def _count_down(message: Descriptor, data: bytes, at: int, end: int, room: int) -> int:
    """The room that is left after the values of a message. protobuf cannot stop at a count."""
    nested = _nested(message)
    while at < end:
        if (room := room - 1) < 0:
            raise InvalidArgument(f"the request has more than {limits.MAX_REQUEST_VALUES} values")
        key, at = _varint(data, at)
        if key & 7 in _FIXED_BYTES:
            at += _FIXED_BYTES[key & 7]
            continue
        number, at = _varint(data, at)
        if key & 7 == _WITH_LENGTH and number:
            if key >> 3 in nested:
                room = _count_down(nested[key >> 3], data, at, at + number, room)
            at += number
    return room


@cache
def _nested(message: Descriptor) -> dict[int, Descriptor]:
    return {each.number: each.message_type for each in message.fields if each.message_type}


def _varint(data: bytes, at: int) -> tuple[int, int]:
    if data[at] < 128:
        return data[at], at + 1
    value = shift = 0
    while (byte := data[at]) > 127 and shift < 63:
        value, shift, at = value | (byte - 128) << shift, shift + 7, at + 1
    return value | byte << shift, at + 1


def check_lists(message: Message) -> None:
    value: Any
    for field, value in message.ListFields():
        if isinstance(value, _SCALARS):
            continue
        if isinstance(value, Message):
            check_lists(value)
        elif len(value) > (most := _MOST_ITEMS.get(field.name, limits.MAX_LIST_ITEMS)):
            raise InvalidArgument(f"the request's list of {field.name} has more than {most} items")
        elif field.message_type is job_pb2.JobId.DESCRIPTOR:
            arrays.check_together(each.tasks for each in value)
        elif field.message_type is job_pb2.SubmitJobRequest.DESCRIPTOR:
            for each in value:
                check_lists(each)
