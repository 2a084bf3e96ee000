from rowel.proto import partition_pb2 as _partition_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class DescribeClusterRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class License(_message.Message):
    __slots__ = ("name", "total", "used", "reserved")
    NAME_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    USED_FIELD_NUMBER: _ClassVar[int]
    RESERVED_FIELD_NUMBER: _ClassVar[int]
    name: str
    total: int
    used: int
    reserved: int
    def __init__(self, name: _Optional[str] = ..., total: _Optional[int] = ..., used: _Optional[int] = ..., reserved: _Optional[int] = ...) -> None: ...

class ClusterInfo(_message.Message):
    __slots__ = ("name", "controller_host", "start_time", "next_job_id", "scheduler_fault", "last_pass_time", "settings", "licenses")
    NAME_FIELD_NUMBER: _ClassVar[int]
    CONTROLLER_HOST_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    NEXT_JOB_ID_FIELD_NUMBER: _ClassVar[int]
    SCHEDULER_FAULT_FIELD_NUMBER: _ClassVar[int]
    LAST_PASS_TIME_FIELD_NUMBER: _ClassVar[int]
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    LICENSES_FIELD_NUMBER: _ClassVar[int]
    name: str
    controller_host: str
    start_time: int
    next_job_id: int
    scheduler_fault: str
    last_pass_time: int
    settings: _containers.RepeatedCompositeFieldContainer[_partition_pb2.Setting]
    licenses: _containers.RepeatedCompositeFieldContainer[License]
    def __init__(self, name: _Optional[str] = ..., controller_host: _Optional[str] = ..., start_time: _Optional[int] = ..., next_job_id: _Optional[int] = ..., scheduler_fault: _Optional[str] = ..., last_pass_time: _Optional[int] = ..., settings: _Optional[_Iterable[_Union[_partition_pb2.Setting, _Mapping]]] = ..., licenses: _Optional[_Iterable[_Union[License, _Mapping]]] = ...) -> None: ...

class ReconfigureRequest(_message.Message):
    __slots__ = ("request_id",)
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    def __init__(self, request_id: _Optional[str] = ...) -> None: ...
