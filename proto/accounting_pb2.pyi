from rowel.proto import job_pb2 as _job_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class Bounds(_message.Message):
    __slots__ = ("least", "most")
    LEAST_FIELD_NUMBER: _ClassVar[int]
    MOST_FIELD_NUMBER: _ClassVar[int]
    least: int
    most: int
    def __init__(self, least: _Optional[int] = ..., most: _Optional[int] = ...) -> None: ...

class JobSearch(_message.Message):
    __slots__ = ("ids", "start", "end", "states", "uids", "gids", "names", "accounts", "association_ids", "partitions", "qos", "wckeys", "reasons", "nodes", "features", "node_count", "cpus", "time_limit", "with_steps", "every_run")
    IDS_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    END_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    UIDS_FIELD_NUMBER: _ClassVar[int]
    GIDS_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    ACCOUNTS_FIELD_NUMBER: _ClassVar[int]
    ASSOCIATION_IDS_FIELD_NUMBER: _ClassVar[int]
    PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    QOS_FIELD_NUMBER: _ClassVar[int]
    WCKEYS_FIELD_NUMBER: _ClassVar[int]
    REASONS_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    CPUS_FIELD_NUMBER: _ClassVar[int]
    TIME_LIMIT_FIELD_NUMBER: _ClassVar[int]
    WITH_STEPS_FIELD_NUMBER: _ClassVar[int]
    EVERY_RUN_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedCompositeFieldContainer[_job_pb2.JobId]
    start: int
    end: int
    states: _containers.RepeatedScalarFieldContainer[str]
    uids: _containers.RepeatedScalarFieldContainer[int]
    gids: _containers.RepeatedScalarFieldContainer[int]
    names: _containers.RepeatedScalarFieldContainer[str]
    accounts: _containers.RepeatedScalarFieldContainer[str]
    association_ids: _containers.RepeatedScalarFieldContainer[int]
    partitions: _containers.RepeatedScalarFieldContainer[str]
    qos: _containers.RepeatedScalarFieldContainer[str]
    wckeys: _containers.RepeatedScalarFieldContainer[str]
    reasons: _containers.RepeatedScalarFieldContainer[str]
    nodes: _containers.RepeatedScalarFieldContainer[str]
    features: _containers.RepeatedScalarFieldContainer[str]
    node_count: Bounds
    cpus: Bounds
    time_limit: Bounds
    with_steps: bool
    every_run: bool
    def __init__(self, ids: _Optional[_Iterable[_Union[_job_pb2.JobId, _Mapping]]] = ..., start: _Optional[int] = ..., end: _Optional[int] = ..., states: _Optional[_Iterable[str]] = ..., uids: _Optional[_Iterable[int]] = ..., gids: _Optional[_Iterable[int]] = ..., names: _Optional[_Iterable[str]] = ..., accounts: _Optional[_Iterable[str]] = ..., association_ids: _Optional[_Iterable[int]] = ..., partitions: _Optional[_Iterable[str]] = ..., qos: _Optional[_Iterable[str]] = ..., wckeys: _Optional[_Iterable[str]] = ..., reasons: _Optional[_Iterable[str]] = ..., nodes: _Optional[_Iterable[str]] = ..., features: _Optional[_Iterable[str]] = ..., node_count: _Optional[_Union[Bounds, _Mapping]] = ..., cpus: _Optional[_Union[Bounds, _Mapping]] = ..., time_limit: _Optional[_Union[Bounds, _Mapping]] = ..., with_steps: bool = ..., every_run: bool = ...) -> None: ...

class SearchJobsRequest(_message.Message):
    __slots__ = ("search", "columns")
    SEARCH_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    search: JobSearch
    columns: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, search: _Optional[_Union[JobSearch, _Mapping]] = ..., columns: _Optional[_Iterable[str]] = ...) -> None: ...

class Column(_message.Message):
    __slots__ = ("texts", "numbers")
    TEXTS_FIELD_NUMBER: _ClassVar[int]
    NUMBERS_FIELD_NUMBER: _ClassVar[int]
    texts: _containers.RepeatedScalarFieldContainer[str]
    numbers: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, texts: _Optional[_Iterable[str]] = ..., numbers: _Optional[_Iterable[int]] = ...) -> None: ...

class JobRows(_message.Message):
    __slots__ = ("rows", "columns", "cluster")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    rows: int
    columns: _containers.RepeatedCompositeFieldContainer[Column]
    cluster: str
    def __init__(self, rows: _Optional[int] = ..., columns: _Optional[_Iterable[_Union[Column, _Mapping]]] = ..., cluster: _Optional[str] = ...) -> None: ...

class GetHistoryRequest(_message.Message):
    __slots__ = ("subject", "name")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    subject: str
    name: str
    def __init__(self, subject: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class Difference(_message.Message):
    __slots__ = ("field", "old", "new", "is_time")
    FIELD_FIELD_NUMBER: _ClassVar[int]
    OLD_FIELD_NUMBER: _ClassVar[int]
    NEW_FIELD_NUMBER: _ClassVar[int]
    IS_TIME_FIELD_NUMBER: _ClassVar[int]
    field: str
    old: str
    new: str
    is_time: bool
    def __init__(self, field: _Optional[str] = ..., old: _Optional[str] = ..., new: _Optional[str] = ..., is_time: bool = ...) -> None: ...

class HistoryEvent(_message.Message):
    __slots__ = ("subject", "name", "time", "uid", "action", "differences")
    SUBJECT_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    UID_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    DIFFERENCES_FIELD_NUMBER: _ClassVar[int]
    subject: str
    name: str
    time: int
    uid: int
    action: str
    differences: _containers.RepeatedCompositeFieldContainer[Difference]
    def __init__(self, subject: _Optional[str] = ..., name: _Optional[str] = ..., time: _Optional[int] = ..., uid: _Optional[int] = ..., action: _Optional[str] = ..., differences: _Optional[_Iterable[_Union[Difference, _Mapping]]] = ...) -> None: ...

class ReservationUse(_message.Message):
    __slots__ = ("created", "reserved_cpu_seconds", "used_cpu_seconds", "jobs")
    CREATED_FIELD_NUMBER: _ClassVar[int]
    RESERVED_CPU_SECONDS_FIELD_NUMBER: _ClassVar[int]
    USED_CPU_SECONDS_FIELD_NUMBER: _ClassVar[int]
    JOBS_FIELD_NUMBER: _ClassVar[int]
    created: int
    reserved_cpu_seconds: int
    used_cpu_seconds: int
    jobs: int
    def __init__(self, created: _Optional[int] = ..., reserved_cpu_seconds: _Optional[int] = ..., used_cpu_seconds: _Optional[int] = ..., jobs: _Optional[int] = ...) -> None: ...

class History(_message.Message):
    __slots__ = ("events", "uses")
    EVENTS_FIELD_NUMBER: _ClassVar[int]
    USES_FIELD_NUMBER: _ClassVar[int]
    events: _containers.RepeatedCompositeFieldContainer[HistoryEvent]
    uses: _containers.RepeatedCompositeFieldContainer[ReservationUse]
    def __init__(self, events: _Optional[_Iterable[_Union[HistoryEvent, _Mapping]]] = ..., uses: _Optional[_Iterable[_Union[ReservationUse, _Mapping]]] = ...) -> None: ...

class Account(_message.Message):
    __slots__ = ("name", "id", "parent", "description", "organization", "shares")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    ORGANIZATION_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    name: str
    id: int
    parent: str
    description: str
    organization: str
    shares: int
    def __init__(self, name: _Optional[str] = ..., id: _Optional[int] = ..., parent: _Optional[str] = ..., description: _Optional[str] = ..., organization: _Optional[str] = ..., shares: _Optional[int] = ...) -> None: ...

class Association(_message.Message):
    __slots__ = ("account", "id", "shares")
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    account: str
    id: int
    shares: int
    def __init__(self, account: _Optional[str] = ..., id: _Optional[int] = ..., shares: _Optional[int] = ...) -> None: ...

class Member(_message.Message):
    __slots__ = ("name", "uid", "default_account", "associations", "admin_level")
    NAME_FIELD_NUMBER: _ClassVar[int]
    UID_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    ASSOCIATIONS_FIELD_NUMBER: _ClassVar[int]
    ADMIN_LEVEL_FIELD_NUMBER: _ClassVar[int]
    name: str
    uid: int
    default_account: str
    associations: _containers.RepeatedCompositeFieldContainer[Association]
    admin_level: str
    def __init__(self, name: _Optional[str] = ..., uid: _Optional[int] = ..., default_account: _Optional[str] = ..., associations: _Optional[_Iterable[_Union[Association, _Mapping]]] = ..., admin_level: _Optional[str] = ...) -> None: ...

class Consumption(_message.Message):
    __slots__ = ("account", "uid", "cpu_seconds")
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    UID_FIELD_NUMBER: _ClassVar[int]
    CPU_SECONDS_FIELD_NUMBER: _ClassVar[int]
    account: str
    uid: int
    cpu_seconds: int
    def __init__(self, account: _Optional[str] = ..., uid: _Optional[int] = ..., cpu_seconds: _Optional[int] = ...) -> None: ...

class ListAssociationsRequest(_message.Message):
    __slots__ = ("consumption_seconds",)
    CONSUMPTION_SECONDS_FIELD_NUMBER: _ClassVar[int]
    consumption_seconds: int
    def __init__(self, consumption_seconds: _Optional[int] = ...) -> None: ...

class Associations(_message.Message):
    __slots__ = ("cluster", "accounts", "members", "consumption")
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    ACCOUNTS_FIELD_NUMBER: _ClassVar[int]
    MEMBERS_FIELD_NUMBER: _ClassVar[int]
    CONSUMPTION_FIELD_NUMBER: _ClassVar[int]
    cluster: str
    accounts: _containers.RepeatedCompositeFieldContainer[Account]
    members: _containers.RepeatedCompositeFieldContainer[Member]
    consumption: _containers.RepeatedCompositeFieldContainer[Consumption]
    def __init__(self, cluster: _Optional[str] = ..., accounts: _Optional[_Iterable[_Union[Account, _Mapping]]] = ..., members: _Optional[_Iterable[_Union[Member, _Mapping]]] = ..., consumption: _Optional[_Iterable[_Union[Consumption, _Mapping]]] = ...) -> None: ...

class AssociationChanges(_message.Message):
    __slots__ = ("change", "users", "accounts", "parent", "description", "organization", "default_account", "admin_level", "shares")
    CHANGE_FIELD_NUMBER: _ClassVar[int]
    USERS_FIELD_NUMBER: _ClassVar[int]
    ACCOUNTS_FIELD_NUMBER: _ClassVar[int]
    PARENT_FIELD_NUMBER: _ClassVar[int]
    DESCRIPTION_FIELD_NUMBER: _ClassVar[int]
    ORGANIZATION_FIELD_NUMBER: _ClassVar[int]
    DEFAULT_ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    ADMIN_LEVEL_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    change: str
    users: _containers.RepeatedScalarFieldContainer[str]
    accounts: _containers.RepeatedScalarFieldContainer[str]
    parent: str
    description: str
    organization: str
    default_account: str
    admin_level: str
    shares: int
    def __init__(self, change: _Optional[str] = ..., users: _Optional[_Iterable[str]] = ..., accounts: _Optional[_Iterable[str]] = ..., parent: _Optional[str] = ..., description: _Optional[str] = ..., organization: _Optional[str] = ..., default_account: _Optional[str] = ..., admin_level: _Optional[str] = ..., shares: _Optional[int] = ...) -> None: ...

class ChangeAssociationsRequest(_message.Message):
    __slots__ = ("request_id", "changes")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    changes: AssociationChanges
    def __init__(self, request_id: _Optional[str] = ..., changes: _Optional[_Union[AssociationChanges, _Mapping]] = ...) -> None: ...

class GetStatisticsRequest(_message.Message):
    __slots__ = ("reset",)
    RESET_FIELD_NUMBER: _ClassVar[int]
    reset: bool
    def __init__(self, reset: bool = ...) -> None: ...

class Cycles(_message.Message):
    __slots__ = ("count", "last", "longest", "total", "last_time", "last_depth", "total_depth")
    COUNT_FIELD_NUMBER: _ClassVar[int]
    LAST_FIELD_NUMBER: _ClassVar[int]
    LONGEST_FIELD_NUMBER: _ClassVar[int]
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    LAST_TIME_FIELD_NUMBER: _ClassVar[int]
    LAST_DEPTH_FIELD_NUMBER: _ClassVar[int]
    TOTAL_DEPTH_FIELD_NUMBER: _ClassVar[int]
    count: int
    last: int
    longest: int
    total: int
    last_time: int
    last_depth: int
    total_depth: int
    def __init__(self, count: _Optional[int] = ..., last: _Optional[int] = ..., longest: _Optional[int] = ..., total: _Optional[int] = ..., last_time: _Optional[int] = ..., last_depth: _Optional[int] = ..., total_depth: _Optional[int] = ...) -> None: ...

class Statistics(_message.Message):
    __slots__ = ("since", "submitted", "started", "completed", "cancelled", "failed", "backfilled", "backfilled_since_start", "decisions", "forecasts", "pending", "running", "threads", "ledger_backlog")
    SINCE_FIELD_NUMBER: _ClassVar[int]
    SUBMITTED_FIELD_NUMBER: _ClassVar[int]
    STARTED_FIELD_NUMBER: _ClassVar[int]
    COMPLETED_FIELD_NUMBER: _ClassVar[int]
    CANCELLED_FIELD_NUMBER: _ClassVar[int]
    FAILED_FIELD_NUMBER: _ClassVar[int]
    BACKFILLED_FIELD_NUMBER: _ClassVar[int]
    BACKFILLED_SINCE_START_FIELD_NUMBER: _ClassVar[int]
    DECISIONS_FIELD_NUMBER: _ClassVar[int]
    FORECASTS_FIELD_NUMBER: _ClassVar[int]
    PENDING_FIELD_NUMBER: _ClassVar[int]
    RUNNING_FIELD_NUMBER: _ClassVar[int]
    THREADS_FIELD_NUMBER: _ClassVar[int]
    LEDGER_BACKLOG_FIELD_NUMBER: _ClassVar[int]
    since: int
    submitted: int
    started: int
    completed: int
    cancelled: int
    failed: int
    backfilled: int
    backfilled_since_start: int
    decisions: Cycles
    forecasts: Cycles
    pending: int
    running: int
    threads: int
    ledger_backlog: int
    def __init__(self, since: _Optional[int] = ..., submitted: _Optional[int] = ..., started: _Optional[int] = ..., completed: _Optional[int] = ..., cancelled: _Optional[int] = ..., failed: _Optional[int] = ..., backfilled: _Optional[int] = ..., backfilled_since_start: _Optional[int] = ..., decisions: _Optional[_Union[Cycles, _Mapping]] = ..., forecasts: _Optional[_Union[Cycles, _Mapping]] = ..., pending: _Optional[int] = ..., running: _Optional[int] = ..., threads: _Optional[int] = ..., ledger_backlog: _Optional[int] = ...) -> None: ...
