from rowel.proto import common_pb2 as _common_pb2
from rowel.proto import job_pb2 as _job_pb2
from rowel.proto import reservation_pb2 as _reservation_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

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

class ExplainJobRequest(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: _job_pb2.JobId
    def __init__(self, job: _Optional[_Union[_job_pb2.JobId, _Mapping]] = ...) -> None: ...

class Obstacle(_message.Message):
    __slots__ = ("kind", "name", "nodes", "start", "end", "user", "note")
    KIND_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    kind: str
    name: str
    nodes: _containers.RepeatedScalarFieldContainer[str]
    start: int
    end: int
    user: str
    note: str
    def __init__(self, kind: _Optional[str] = ..., name: _Optional[str] = ..., nodes: _Optional[_Iterable[str]] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., user: _Optional[str] = ..., note: _Optional[str] = ...) -> None: ...

class Obstacles(_message.Message):
    __slots__ = ("obstacles",)
    OBSTACLES_FIELD_NUMBER: _ClassVar[int]
    obstacles: _containers.RepeatedCompositeFieldContainer[Obstacle]
    def __init__(self, obstacles: _Optional[_Iterable[_Union[Obstacle, _Mapping]]] = ...) -> None: ...

class CommandLine(_message.Message):
    __slots__ = ("words",)
    WORDS_FIELD_NUMBER: _ClassVar[int]
    words: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, words: _Optional[_Iterable[str]] = ...) -> None: ...

class Remedy(_message.Message):
    __slots__ = ("effect", "commands", "needs", "starts_now")
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    COMMANDS_FIELD_NUMBER: _ClassVar[int]
    NEEDS_FIELD_NUMBER: _ClassVar[int]
    STARTS_NOW_FIELD_NUMBER: _ClassVar[int]
    effect: str
    commands: _containers.RepeatedCompositeFieldContainer[CommandLine]
    needs: str
    starts_now: bool
    def __init__(self, effect: _Optional[str] = ..., commands: _Optional[_Iterable[_Union[CommandLine, _Mapping]]] = ..., needs: _Optional[str] = ..., starts_now: bool = ...) -> None: ...

class Explanation(_message.Message):
    __slots__ = ("job", "name", "user", "state", "reason", "summary", "tasks", "expected", "start", "end", "partition", "nodes", "caveat", "obstacles", "more_obstacles", "remedies", "complete")
    JOB_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    SUMMARY_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    EXPECTED_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    CAVEAT_FIELD_NUMBER: _ClassVar[int]
    OBSTACLES_FIELD_NUMBER: _ClassVar[int]
    MORE_OBSTACLES_FIELD_NUMBER: _ClassVar[int]
    REMEDIES_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    job: str
    name: str
    user: str
    state: str
    reason: str
    summary: str
    tasks: str
    expected: bool
    start: int
    end: int
    partition: str
    nodes: _containers.RepeatedScalarFieldContainer[str]
    caveat: str
    obstacles: _containers.RepeatedCompositeFieldContainer[Obstacle]
    more_obstacles: int
    remedies: _containers.RepeatedCompositeFieldContainer[Remedy]
    complete: bool
    def __init__(self, job: _Optional[str] = ..., name: _Optional[str] = ..., user: _Optional[str] = ..., state: _Optional[str] = ..., reason: _Optional[str] = ..., summary: _Optional[str] = ..., tasks: _Optional[str] = ..., expected: bool = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., partition: _Optional[str] = ..., nodes: _Optional[_Iterable[str]] = ..., caveat: _Optional[str] = ..., obstacles: _Optional[_Iterable[_Union[Obstacle, _Mapping]]] = ..., more_obstacles: _Optional[int] = ..., remedies: _Optional[_Iterable[_Union[Remedy, _Mapping]]] = ..., complete: bool = ...) -> None: ...

class ListOffersRequest(_message.Message):
    __slots__ = ("partitions", "account", "submit_host")
    PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    SUBMIT_HOST_FIELD_NUMBER: _ClassVar[int]
    partitions: _containers.RepeatedScalarFieldContainer[str]
    account: str
    submit_host: str
    def __init__(self, partitions: _Optional[_Iterable[str]] = ..., account: _Optional[str] = ..., submit_host: _Optional[str] = ...) -> None: ...

class Offer(_message.Message):
    __slots__ = ("partition", "reservation", "nodes", "cpus", "memory", "gpus", "time_limit", "options", "note")
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    RESERVATION_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    CPUS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    GPUS_FIELD_NUMBER: _ClassVar[int]
    TIME_LIMIT_FIELD_NUMBER: _ClassVar[int]
    OPTIONS_FIELD_NUMBER: _ClassVar[int]
    NOTE_FIELD_NUMBER: _ClassVar[int]
    partition: str
    reservation: str
    nodes: int
    cpus: int
    memory: int
    gpus: int
    time_limit: int
    options: _containers.RepeatedScalarFieldContainer[str]
    note: str
    def __init__(self, partition: _Optional[str] = ..., reservation: _Optional[str] = ..., nodes: _Optional[int] = ..., cpus: _Optional[int] = ..., memory: _Optional[int] = ..., gpus: _Optional[int] = ..., time_limit: _Optional[int] = ..., options: _Optional[_Iterable[str]] = ..., note: _Optional[str] = ...) -> None: ...

class Offers(_message.Message):
    __slots__ = ("offers", "complete")
    OFFERS_FIELD_NUMBER: _ClassVar[int]
    COMPLETE_FIELD_NUMBER: _ClassVar[int]
    offers: _containers.RepeatedCompositeFieldContainer[Offer]
    complete: bool
    def __init__(self, offers: _Optional[_Iterable[_Union[Offer, _Mapping]]] = ..., complete: bool = ...) -> None: ...

class AffectedJob(_message.Message):
    __slots__ = ("job", "effect", "user", "name", "before", "after")
    JOB_FIELD_NUMBER: _ClassVar[int]
    EFFECT_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    BEFORE_FIELD_NUMBER: _ClassVar[int]
    AFTER_FIELD_NUMBER: _ClassVar[int]
    job: str
    effect: str
    user: str
    name: str
    before: int
    after: int
    def __init__(self, job: _Optional[str] = ..., effect: _Optional[str] = ..., user: _Optional[str] = ..., name: _Optional[str] = ..., before: _Optional[int] = ..., after: _Optional[int] = ...) -> None: ...

class Impact(_message.Message):
    __slots__ = ("refusal", "reservation", "added_nodes", "removed_nodes", "conflicts", "running", "more_running", "pending", "more_pending", "unplanned", "reserved_cpu_hours", "idle_cpu_hours")
    REFUSAL_FIELD_NUMBER: _ClassVar[int]
    RESERVATION_FIELD_NUMBER: _ClassVar[int]
    ADDED_NODES_FIELD_NUMBER: _ClassVar[int]
    REMOVED_NODES_FIELD_NUMBER: _ClassVar[int]
    CONFLICTS_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    MORE_RUNNING_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    MORE_PENDING_FIELD_NUMBER: _ClassVar[int]
    UNPLANNED_FIELD_NUMBER: _ClassVar[int]
    RESERVED_CPU_HOURS_FIELD_NUMBER: _ClassVar[int]
    IDLE_CPU_HOURS_FIELD_NUMBER: _ClassVar[int]
    refusal: _common_pb2.Failure
    reservation: _reservation_pb2.Reservation
    added_nodes: _containers.RepeatedScalarFieldContainer[str]
    removed_nodes: _containers.RepeatedScalarFieldContainer[str]
    conflicts: _containers.RepeatedCompositeFieldContainer[Obstacle]
    running: _containers.RepeatedCompositeFieldContainer[Obstacle]
    more_running: int
    pending: _containers.RepeatedCompositeFieldContainer[AffectedJob]
    more_pending: int
    unplanned: int
    reserved_cpu_hours: float
    idle_cpu_hours: float
    def __init__(self, refusal: _Optional[_Union[_common_pb2.Failure, _Mapping]] = ..., reservation: _Optional[_Union[_reservation_pb2.Reservation, _Mapping]] = ..., added_nodes: _Optional[_Iterable[str]] = ..., removed_nodes: _Optional[_Iterable[str]] = ..., conflicts: _Optional[_Iterable[_Union[Obstacle, _Mapping]]] = ..., running: _Optional[_Iterable[_Union[Obstacle, _Mapping]]] = ..., more_running: _Optional[int] = ..., pending: _Optional[_Iterable[_Union[AffectedJob, _Mapping]]] = ..., more_pending: _Optional[int] = ..., unplanned: _Optional[int] = ..., reserved_cpu_hours: _Optional[float] = ..., idle_cpu_hours: _Optional[float] = ...) -> None: ...
