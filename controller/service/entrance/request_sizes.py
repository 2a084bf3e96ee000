"""The limits that every request meets, before any handler turns it into records."""

from typing import Any

from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message import Message

from rowel.model import arrays, limits
from rowel.model.errors import InvalidArgument
from rowel.proto import job_pb2

_SCALARS = (str, bytes, int, float)
_MOST_ITEMS = {
    "ids": limits.MAX_JOB_IDS,
    **dict.fromkeys(("add", "remove", "users", "accounts"), limits.MAX_EDIT_ITEMS),
    **dict.fromkeys(("columns", "fields", "settings", "mail_types"), limits.MAX_COLUMNS),
    "submissions": limits.MAX_SUBMISSIONS,
    "order": limits.MAX_SORT_KEYS,
}


def check_bytes(method: MethodDescriptor, data: bytes) -> None:
    """Before it is parsed, since two bytes of a list can become a hundred."""
    starts_work = "payload" in method.input_type.fields_by_name
    most = limits.MAX_SUBMISSION_BYTES if starts_work else limits.MAX_REQUEST_BYTES
    if len(data) > most:
        raise InvalidArgument(f"the request is larger than {most} bytes")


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
