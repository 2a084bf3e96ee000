from rowel.proto import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Memory(_message.Message):
    __slots__ = ("megabytes", "per_cpu")
    MEGABYTES_FIELD_NUMBER: _ClassVar[int]
    PER_CPU_FIELD_NUMBER: _ClassVar[int]
    megabytes: int
    per_cpu: bool
    def __init__(self, megabytes: _Optional[int] = ..., per_cpu: bool = ...) -> None: ...

class PartitionRecord(_message.Message):
    __slots__ = ("name", "nodes", "default", "state", "alternate", "hidden", "default_time", "max_time", "over_time_limit", "min_nodes", "max_nodes", "max_cpus_per_node", "default_memory", "max_memory", "allow_groups", "allow_accounts", "deny_accounts", "alloc_nodes", "root_only", "disable_root_jobs", "require_reservation", "priority_tier", "preempt_mode", "grace_time", "least_loaded", "oversubscribe", "priority_job_factor", "allow_qos", "deny_qos", "qos", "default_cpus_per_gpu", "default_memory_per_gpu")
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    ALTERNATE_FIELD_NUMBER: _ClassVar[int]
    HIDDEN_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_TIME_FIELD_NUMBER: _ClassVar[int]
    MAX_TIME_FIELD_NUMBER: _ClassVar[int]
    OVER_TIME_LIMIT_FIELD_NUMBER: _ClassVar[int]
    MIN_NODES_FIELD_NUMBER: _ClassVar[int]
    MAX_NODES_FIELD_NUMBER: _ClassVar[int]
    MAX_CPUS_PER_NODE_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_MEMORY_FIELD_NUMBER: _ClassVar[int]
    MAX_MEMORY_FIELD_NUMBER: _ClassVar[int]
    ALLOW_GROUPS_FIELD_NUMBER: _ClassVar[int]
    ALLOW_ACCOUNTS_FIELD_NUMBER: _ClassVar[int]
    DENY_ACCOUNTS_FIELD_NUMBER: _ClassVar[int]
    ALLOC_NODES_FIELD_NUMBER: _ClassVar[int]
    ROOT_ONLY_FIELD_NUMBER: _ClassVar[int]
    DISABLE_ROOT_JOBS_FIELD_NUMBER: _ClassVar[int]
    REQUIRE_RESERVATION_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_TIER_FIELD_NUMBER: _ClassVar[int]
    PREEMPT_MODE_FIELD_NUMBER: _ClassVar[int]
    GRACE_TIME_FIELD_NUMBER: _ClassVar[int]
    LEAST_LOADED_FIELD_NUMBER: _ClassVar[int]
    OVERSUBSCRIBE_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_JOB_FACTOR_FIELD_NUMBER: _ClassVar[int]
    ALLOW_QOS_FIELD_NUMBER: _ClassVar[int]
    DENY_QOS_FIELD_NUMBER: _ClassVar[int]
    QOS_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_CPUS_PER_GPU_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_MEMORY_PER_GPU_FIELD_NUMBER: _ClassVar[int]
    name: str
    nodes: _containers.RepeatedScalarFieldContainer[str]
    default: bool
    state: str
    alternate: str
    hidden: bool
    default_time: int
    max_time: int
    over_time_limit: int
    min_nodes: int
    max_nodes: int
    max_cpus_per_node: int
    default_memory: Memory
    max_memory: Memory
    allow_groups: _containers.RepeatedScalarFieldContainer[str]
    allow_accounts: _containers.RepeatedScalarFieldContainer[str]
    deny_accounts: _containers.RepeatedScalarFieldContainer[str]
    alloc_nodes: _containers.RepeatedScalarFieldContainer[str]
    root_only: bool
    disable_root_jobs: bool
    require_reservation: bool
    priority_tier: int
    preempt_mode: str
    grace_time: int
    least_loaded: bool
    oversubscribe: str
    priority_job_factor: int
    allow_qos: _containers.RepeatedScalarFieldContainer[str]
    deny_qos: _containers.RepeatedScalarFieldContainer[str]
    qos: str
    default_cpus_per_gpu: int
    default_memory_per_gpu: int
    def __init__(self, name: _Optional[str] = ..., nodes: _Optional[_Iterable[str]] = ..., default: bool = ..., state: _Optional[str] = ..., alternate: _Optional[str] = ..., hidden: bool = ..., default_time: _Optional[int] = ..., max_time: _Optional[int] = ..., over_time_limit: _Optional[int] = ..., min_nodes: _Optional[int] = ..., max_nodes: _Optional[int] = ..., max_cpus_per_node: _Optional[int] = ..., default_memory: _Optional[_Union[Memory, _Mapping]] = ..., max_memory: _Optional[_Union[Memory, _Mapping]] = ..., allow_groups: _Optional[_Iterable[str]] = ..., allow_accounts: _Optional[_Iterable[str]] = ..., deny_accounts: _Optional[_Iterable[str]] = ..., alloc_nodes: _Optional[_Iterable[str]] = ..., root_only: bool = ..., disable_root_jobs: bool = ..., require_reservation: bool = ..., priority_tier: _Optional[int] = ..., preempt_mode: _Optional[str] = ..., grace_time: _Optional[int] = ..., least_loaded: bool = ..., oversubscribe: _Optional[str] = ..., priority_job_factor: _Optional[int] = ..., allow_qos: _Optional[_Iterable[str]] = ..., deny_qos: _Optional[_Iterable[str]] = ..., qos: _Optional[str] = ..., default_cpus_per_gpu: _Optional[int] = ..., default_memory_per_gpu: _Optional[int] = ...) -> None: ...

class Partition(_message.Message):
    __slots__ = ("record", "preempt_mode", "total_cpus", "total_memory", "total_gres", "visible")
    RECORD_FIELD_NUMBER: _ClassVar[int]
    PREEMPT_MODE_FIELD_NUMBER: _ClassVar[int]
    TOTAL_CPUS_FIELD_NUMBER: _ClassVar[int]
    TOTAL_MEMORY_FIELD_NUMBER: _ClassVar[int]
    TOTAL_GRES_FIELD_NUMBER: _ClassVar[int]
    VISIBLE_FIELD_NUMBER: _ClassVar[int]
    record: PartitionRecord
    preempt_mode: str
    total_cpus: int
    total_memory: int
    total_gres: _containers.RepeatedCompositeFieldContainer[_common_pb2.Counted]
    visible: bool
    def __init__(self, record: _Optional[_Union[PartitionRecord, _Mapping]] = ..., preempt_mode: _Optional[str] = ..., total_cpus: _Optional[int] = ..., total_memory: _Optional[int] = ..., total_gres: _Optional[_Iterable[_Union[_common_pb2.Counted, _Mapping]]] = ..., visible: bool = ...) -> None: ...

class ListPartitionsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Partitions(_message.Message):
    __slots__ = ("partitions",)
    PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    partitions: _containers.RepeatedCompositeFieldContainer[Partition]
    def __init__(self, partitions: _Optional[_Iterable[_Union[Partition, _Mapping]]] = ...) -> None: ...

class Setting(_message.Message):
    __slots__ = ("key", "value")
    KEY_FIELD_NUMBER: _ClassVar[int]
    VALUE_FIELD_NUMBER: _ClassVar[int]
    key: str
    value: str
    def __init__(self, key: _Optional[str] = ..., value: _Optional[str] = ...) -> None: ...

class PartitionChanges(_message.Message):
    __slots__ = ("settings", "nodes")
    SETTINGS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    settings: _containers.RepeatedCompositeFieldContainer[Setting]
    nodes: _common_pb2.ListEdit
    def __init__(self, settings: _Optional[_Iterable[_Union[Setting, _Mapping]]] = ..., nodes: _Optional[_Union[_common_pb2.ListEdit, _Mapping]] = ...) -> None: ...

class ChangePartitionRequest(_message.Message):
    __slots__ = ("request_id", "name", "changes")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    name: str
    changes: PartitionChanges
    def __init__(self, request_id: _Optional[str] = ..., name: _Optional[str] = ..., changes: _Optional[_Union[PartitionChanges, _Mapping]] = ...) -> None: ...

class DeletePartitionRequest(_message.Message):
    __slots__ = ("request_id", "name")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    name: str
    def __init__(self, request_id: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...
