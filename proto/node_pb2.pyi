from rowel.proto import common_pb2 as _common_pb2
from rowel.proto import partition_pb2 as _partition_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class NodeSpec(_message.Message):
    __slots__ = ("name", "hostname", "address", "port", "cpus", "boards", "sockets", "cores", "threads", "memory", "tmp_disk", "weight", "features", "active_features", "gres", "gpu_flags")
    NAME_FIELD_NUMBER: _ClassVar[int]
    HOSTNAME_FIELD_NUMBER: _ClassVar[int]
    ADDRESS_FIELD_NUMBER: _ClassVar[int]
    PORT_FIELD_NUMBER: _ClassVar[int]
    CPUS_FIELD_NUMBER: _ClassVar[int]
    BOARDS_FIELD_NUMBER: _ClassVar[int]
    SOCKETS_FIELD_NUMBER: _ClassVar[int]
    CORES_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    TMP_DISK_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_FEATURES_FIELD_NUMBER: _ClassVar[int]
    GRES_FIELD_NUMBER: _ClassVar[int]
    GPU_FLAGS_FIELD_NUMBER: _ClassVar[int]
    name: str
    hostname: str
    address: str
    port: int
    cpus: int
    boards: int
    sockets: int
    cores: int
    threads: int
    memory: int
    tmp_disk: int
    weight: int
    features: _containers.RepeatedScalarFieldContainer[str]
    active_features: _containers.RepeatedScalarFieldContainer[str]
    gres: _containers.RepeatedCompositeFieldContainer[_common_pb2.Counted]
    gpu_flags: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., hostname: _Optional[str] = ..., address: _Optional[str] = ..., port: _Optional[int] = ..., cpus: _Optional[int] = ..., boards: _Optional[int] = ..., sockets: _Optional[int] = ..., cores: _Optional[int] = ..., threads: _Optional[int] = ..., memory: _Optional[int] = ..., tmp_disk: _Optional[int] = ..., weight: _Optional[int] = ..., features: _Optional[_Iterable[str]] = ..., active_features: _Optional[_Iterable[str]] = ..., gres: _Optional[_Iterable[_Union[_common_pb2.Counted, _Mapping]]] = ..., gpu_flags: _Optional[_Iterable[str]] = ...) -> None: ...

class Outage(_message.Message):
    __slots__ = ("reason", "user", "uid", "time")
    REASON_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    UID_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    reason: str
    user: str
    uid: int
    time: int
    def __init__(self, reason: _Optional[str] = ..., user: _Optional[str] = ..., uid: _Optional[int] = ..., time: _Optional[int] = ...) -> None: ...

class NodeRecord(_message.Message):
    __slots__ = ("spec", "down", "drain", "fail", "future", "lost", "outage", "resume_at", "comment", "extra", "boot_time", "agent_start_time", "last_busy")
    SPEC_FIELD_NUMBER: _ClassVar[int]
    DOWN_FIELD_NUMBER: _ClassVar[int]
    DRAIN_FIELD_NUMBER: _ClassVar[int]
    FAIL_FIELD_NUMBER: _ClassVar[int]
    FUTURE_FIELD_NUMBER: _ClassVar[int]
    LOST_FIELD_NUMBER: _ClassVar[int]
    OUTAGE_FIELD_NUMBER: _ClassVar[int]
    RESUME_AT_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    EXTRA_FIELD_NUMBER: _ClassVar[int]
    BOOT_TIME_FIELD_NUMBER: _ClassVar[int]
    AGENT_START_TIME_FIELD_NUMBER: _ClassVar[int]
    LAST_BUSY_FIELD_NUMBER: _ClassVar[int]
    spec: NodeSpec
    down: bool
    drain: bool
    fail: bool
    future: bool
    lost: bool
    outage: Outage
    resume_at: int
    comment: str
    extra: str
    boot_time: int
    agent_start_time: int
    last_busy: int
    def __init__(self, spec: _Optional[_Union[NodeSpec, _Mapping]] = ..., down: bool = ..., drain: bool = ..., fail: bool = ..., future: bool = ..., lost: bool = ..., outage: _Optional[_Union[Outage, _Mapping]] = ..., resume_at: _Optional[int] = ..., comment: _Optional[str] = ..., extra: _Optional[str] = ..., boot_time: _Optional[int] = ..., agent_start_time: _Optional[int] = ..., last_busy: _Optional[int] = ...) -> None: ...

class Readings(_message.Message):
    __slots__ = ("load", "free_memory", "boot_time", "agent_start_time", "architecture", "operating_system", "version", "containment")
    LOAD_FIELD_NUMBER: _ClassVar[int]
    FREE_MEMORY_FIELD_NUMBER: _ClassVar[int]
    BOOT_TIME_FIELD_NUMBER: _ClassVar[int]
    AGENT_START_TIME_FIELD_NUMBER: _ClassVar[int]
    ARCHITECTURE_FIELD_NUMBER: _ClassVar[int]
    OPERATING_SYSTEM_FIELD_NUMBER: _ClassVar[int]
    VERSION_FIELD_NUMBER: _ClassVar[int]
    CONTAINMENT_FIELD_NUMBER: _ClassVar[int]
    load: float
    free_memory: int
    boot_time: int
    agent_start_time: int
    architecture: str
    operating_system: str
    version: str
    containment: str
    def __init__(self, load: _Optional[float] = ..., free_memory: _Optional[int] = ..., boot_time: _Optional[int] = ..., agent_start_time: _Optional[int] = ..., architecture: _Optional[str] = ..., operating_system: _Optional[str] = ..., version: _Optional[str] = ..., containment: _Optional[str] = ...) -> None: ...

class Node(_message.Message):
    __slots__ = ("record", "base_state", "flags", "partitions", "allocated_cpus", "allocated_memory", "allocated_gres", "active_reservation", "reservation_maint", "readings")
    RECORD_FIELD_NUMBER: _ClassVar[int]
    BASE_STATE_FIELD_NUMBER: _ClassVar[int]
    FLAGS_FIELD_NUMBER: _ClassVar[int]
    PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    ALLOCATED_CPUS_FIELD_NUMBER: _ClassVar[int]
    ALLOCATED_MEMORY_FIELD_NUMBER: _ClassVar[int]
    ALLOCATED_GRES_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_RESERVATION_FIELD_NUMBER: _ClassVar[int]
    RESERVATION_MAINT_FIELD_NUMBER: _ClassVar[int]
    READINGS_FIELD_NUMBER: _ClassVar[int]
    record: NodeRecord
    base_state: str
    flags: _containers.RepeatedScalarFieldContainer[str]
    partitions: _containers.RepeatedScalarFieldContainer[str]
    allocated_cpus: int
    allocated_memory: int
    allocated_gres: _containers.RepeatedCompositeFieldContainer[_common_pb2.Counted]
    active_reservation: str
    reservation_maint: bool
    readings: Readings
    def __init__(self, record: _Optional[_Union[NodeRecord, _Mapping]] = ..., base_state: _Optional[str] = ..., flags: _Optional[_Iterable[str]] = ..., partitions: _Optional[_Iterable[str]] = ..., allocated_cpus: _Optional[int] = ..., allocated_memory: _Optional[int] = ..., allocated_gres: _Optional[_Iterable[_Union[_common_pb2.Counted, _Mapping]]] = ..., active_reservation: _Optional[str] = ..., reservation_maint: bool = ..., readings: _Optional[_Union[Readings, _Mapping]] = ...) -> None: ...

class ListNodesRequest(_message.Message):
    __slots__ = ("names", "with_partitions")
    NAMES_FIELD_NUMBER: _ClassVar[int]
    WITH_PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    with_partitions: bool
    def __init__(self, names: _Optional[_Iterable[str]] = ..., with_partitions: bool = ...) -> None: ...

class Nodes(_message.Message):
    __slots__ = ("nodes", "partitions")
    NODES_FIELD_NUMBER: _ClassVar[int]
    PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    nodes: _containers.RepeatedCompositeFieldContainer[Node]
    partitions: _containers.RepeatedCompositeFieldContainer[_partition_pb2.Partition]
    def __init__(self, nodes: _Optional[_Iterable[_Union[Node, _Mapping]]] = ..., partitions: _Optional[_Iterable[_Union[_partition_pb2.Partition, _Mapping]]] = ...) -> None: ...

class NodeChanges(_message.Message):
    __slots__ = ("action", "reason", "resume_after", "weight", "comment", "extra", "features", "active_features")
    ACTION_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    RESUME_AFTER_FIELD_NUMBER: _ClassVar[int]
    WEIGHT_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    EXTRA_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    ACTIVE_FEATURES_FIELD_NUMBER: _ClassVar[int]
    action: str
    reason: str
    resume_after: int
    weight: int
    comment: str
    extra: str
    features: str
    active_features: str
    def __init__(self, action: _Optional[str] = ..., reason: _Optional[str] = ..., resume_after: _Optional[int] = ..., weight: _Optional[int] = ..., comment: _Optional[str] = ..., extra: _Optional[str] = ..., features: _Optional[str] = ..., active_features: _Optional[str] = ...) -> None: ...

class UpdateNodesRequest(_message.Message):
    __slots__ = ("request_id", "nodes", "changes")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    nodes: str
    changes: NodeChanges
    def __init__(self, request_id: _Optional[str] = ..., nodes: _Optional[str] = ..., changes: _Optional[_Union[NodeChanges, _Mapping]] = ...) -> None: ...
