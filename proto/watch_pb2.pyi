from rowel.proto import job_pb2 as _job_pb2
from rowel.proto import node_pb2 as _node_pb2
from rowel.proto import reservation_pb2 as _reservation_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WatchRequest(_message.Message):
    __slots__ = ("filter", "columns", "with_cluster", "seconds")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    WITH_CLUSTER_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    filter: _job_pb2.JobFilter
    columns: _containers.RepeatedScalarFieldContainer[str]
    with_cluster: bool
    seconds: float
    def __init__(self, filter: _Optional[_Union[_job_pb2.JobFilter, _Mapping]] = ..., columns: _Optional[_Iterable[str]] = ..., with_cluster: bool = ..., seconds: _Optional[float] = ...) -> None: ...

class Changes(_message.Message):
    __slots__ = ("afresh", "last", "jobs", "gone_jobs", "nodes", "reservations")
    AFRESH_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    GONE_JOBS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    RESERVATIONS_FIELD_NUMBER: _ClassVar[int]
    afresh: bool
    last: bool
    jobs: _job_pb2.JobColumns
    gone_jobs: _containers.RepeatedScalarFieldContainer[int]
    nodes: _containers.RepeatedCompositeFieldContainer[_node_pb2.NodeRecord]
    reservations: _reservation_pb2.Reservations
    def __init__(self, afresh: bool = ..., last: bool = ..., jobs: _Optional[_Union[_job_pb2.JobColumns, _Mapping]] = ..., gone_jobs: _Optional[_Iterable[int]] = ..., nodes: _Optional[_Iterable[_Union[_node_pb2.NodeRecord, _Mapping]]] = ..., reservations: _Optional[_Union[_reservation_pb2.Reservations, _Mapping]] = ...) -> None: ...
