from rowel.proto import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Reservation(_message.Message):
    __slots__ = ("name", "start", "end", "state", "nodes", "flags", "users", "groups", "accounts", "partition", "features", "comment", "cores", "cpus", "core_ids", "gres", "licenses", "allowed_partitions", "max_start_delay", "purge_time", "rule", "zone")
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
    CORE_IDS_FIELD_NUMBER: _ClassVar[int]
    GRES_FIELD_NUMBER: _ClassVar[int]
    LICENSES_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    MAX_START_DELAY_FIELD_NUMBER: _ClassVar[int]
    PURGE_TIME_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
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
    core_ids: _containers.RepeatedCompositeFieldContainer[CoreIds]
    gres: _containers.RepeatedCompositeFieldContainer[_common_pb2.Counted]
    licenses: str
    allowed_partitions: str
    max_start_delay: int
    purge_time: int
    rule: str
    zone: str
    def __init__(self, name: _Optional[str] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., state: _Optional[str] = ..., nodes: _Optional[_Iterable[str]] = ..., flags: _Optional[_Iterable[str]] = ..., users: _Optional[str] = ..., groups: _Optional[str] = ..., accounts: _Optional[str] = ..., partition: _Optional[str] = ..., features: _Optional[str] = ..., comment: _Optional[str] = ..., cores: _Optional[int] = ..., cpus: _Optional[int] = ..., core_ids: _Optional[_Iterable[_Union[CoreIds, _Mapping]]] = ..., gres: _Optional[_Iterable[_Union[_common_pb2.Counted, _Mapping]]] = ..., licenses: _Optional[str] = ..., allowed_partitions: _Optional[str] = ..., max_start_delay: _Optional[int] = ..., purge_time: _Optional[int] = ..., rule: _Optional[str] = ..., zone: _Optional[str] = ...) -> None: ...

class CoreIds(_message.Message):
    __slots__ = ("node", "ids")
    NODE_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    node: str
    ids: str
    def __init__(self, node: _Optional[str] = ..., ids: _Optional[str] = ...) -> None: ...

class ListReservationsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Reservations(_message.Message):
    __slots__ = ("reservations",)
    RESERVATIONS_FIELD_NUMBER: _ClassVar[int]
    reservations: _containers.RepeatedCompositeFieldContainer[Reservation]
    def __init__(self, reservations: _Optional[_Iterable[_Union[Reservation, _Mapping]]] = ...) -> None: ...

class ReservationChanges(_message.Message):
    __slots__ = ("start", "end", "duration", "duration_change", "nodes", "node_count", "partition", "features", "flags", "users", "groups", "accounts", "comment", "earliest", "skip", "rule", "zone", "caller_zone", "cores", "tres", "tres_per_node", "licenses", "allowed_partitions", "max_start_delay")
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
    EARLIEST_FIELD_NUMBER: _ClassVar[int]
    SKIP_FIELD_NUMBER: _ClassVar[int]
    RULE_FIELD_NUMBER: _ClassVar[int]
    ZONE_FIELD_NUMBER: _ClassVar[int]
    CALLER_ZONE_FIELD_NUMBER: _ClassVar[int]
    CORES_FIELD_NUMBER: _ClassVar[int]
    TRES_FIELD_NUMBER: _ClassVar[int]
    TRES_PER_NODE_FIELD_NUMBER: _ClassVar[int]
    LICENSES_FIELD_NUMBER: _ClassVar[int]
    ALLOWED_PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    MAX_START_DELAY_FIELD_NUMBER: _ClassVar[int]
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
    earliest: bool
    skip: bool
    rule: str
    zone: str
    caller_zone: str
    cores: _containers.RepeatedScalarFieldContainer[int]
    tres: str
    tres_per_node: str
    licenses: str
    allowed_partitions: _common_pb2.ListEdit
    max_start_delay: int
    def __init__(self, start: _Optional[int] = ..., end: _Optional[int] = ..., duration: _Optional[int] = ..., duration_change: _Optional[int] = ..., nodes: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ..., node_count: _Optional[int] = ..., partition: _Optional[str] = ..., features: _Optional[str] = ..., flags: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ..., users: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ..., groups: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ..., accounts: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ..., comment: _Optional[str] = ..., earliest: bool = ..., skip: bool = ..., rule: _Optional[str] = ..., zone: _Optional[str] = ..., caller_zone: _Optional[str] = ..., cores: _Optional[_Iterable[int]] = ..., tres: _Optional[str] = ..., tres_per_node: _Optional[str] = ..., licenses: _Optional[str] = ..., allowed_partitions: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ..., max_start_delay: _Optional[int] = ...) -> None: ...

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
