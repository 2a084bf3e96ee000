from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Optional as _Optional

DESCRIPTOR: _descriptor.FileDescriptor

class Estimate(_message.Message):
    __slots__ = ("job_id", "start", "partition", "nodes", "cpus", "hint")
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    CPUS_FIELD_NUMBER: _ClassVar[int]
    HINT_FIELD_NUMBER: _ClassVar[int]
    job_id: int
    start: int
    partition: str
    nodes: _containers.RepeatedScalarFieldContainer[str]
    cpus: int
    hint: str
    def __init__(self, job_id: _Optional[int] = ..., start: _Optional[int] = ..., partition: _Optional[str] = ..., nodes: _Optional[_Iterable[str]] = ..., cpus: _Optional[int] = ..., hint: _Optional[str] = ...) -> None: ...
