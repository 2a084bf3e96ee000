from rowel.proto import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Reservation(_message.Message):
    __slots__ = ("name", "start", "end", "state", "nodes", "flags", "users", "groups", "accounts", "partition", "features", "comment", "cores", "cpus")
    NAME_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    FLAGS_FIELD_NUMBER: _ClassVar[int]
    USERS_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    ACCOUNTS_FIELD_NUMBER: _ClassVar[int]
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    CORES_FIELD_NUMBER: _ClassVar[int]
    CPUS_FIELD_NUMBER: _ClassVar[int]
    name: str
    start: int
    end: int
    state: str
    nodes: _containers.RepeatedScalarFieldContainer[str]
    flags: _containers.RepeatedScalarFieldContainer[str]
    users: str
    groups: str
    accounts: str
    partition: str
    features: str
    comment: str
    cores: int
    cpus: int
    def __init__(self, name: _Optional[str] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., state: _Optional[str] = ..., nodes: _Optional[_Iterable[str]] = ..., flags: _Optional[_Iterable[str]] = ..., users: _Optional[str] = ..., groups: _Optional[str] = ..., accounts: _Optional[str] = ..., partition: _Optional[str] = ..., features: _Optional[str] = ..., comment: _Optional[str] = ..., cores: _Optional[int] = ..., cpus: _Optional[int] = ...) -> None: ...

class ListReservationsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Reservations(_message.Message):
    __slots__ = ("reservations",)
    RESERVATIONS_FIELD_NUMBER: _ClassVar[int]
    reservations: _containers.RepeatedCompositeFieldContainer[Reservation]
    def __init__(self, reservations: _Optional[_Iterable[_Union[Reservation, _Mapping]]] = ...) -> None: ...

class ReservationChanges(_message.Message):
    __slots__ = ("start", "end", "duration", "duration_change", "nodes", "node_count", "partition", "features", "flags", "users", "groups", "accounts", "comment")
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    DURATION_FIELD_NUMBER: _ClassVar[int]
    DURATION_CHANGE_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    FLAGS_FIELD_NUMBER: _ClassVar[int]
    USERS_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    ACCOUNTS_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    start: int
    end: int
    duration: int
    duration_change: int
    nodes: _common_pb2.ListEdit
    node_count: int
    partition: str
    features: str
    flags: _common_pb2.ListEdit
    users: _common_pb2.ListEdit
    groups: _common_pb2.ListEdit
    accounts: _common_pb2.ListEdit
    comment: str
    def __init__(self, start: _Optional[int] = ..., end: _Optional[int] = ..., duration: _Optional[int] = ..., duration_change: _Optional[int] = ..., nodes: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ..., node_count: _Optional[int] = ..., partition: _Optional[str] = ..., features: _Optional[str] = ..., flags: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ..., users: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ..., groups: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ..., accounts: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ..., comment: _Optional[str] = ...) -> None: ...

class ChangeReservationRequest(_message.Message):
    __slots__ = ("request_id", "name", "changes")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    name: str
    changes: ReservationChanges
    def __init__(self, request_id: _Optional[str] = ..., name: _Optional[str] = ..., changes: _Optional[_Union[ReservationChanges, _Mapping]] = ...) -> None: ...

class DeleteReservationRequest(_message.Message):
    __slots__ = ("request_id", "name")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    name: str
    def __init__(self, request_id: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...
