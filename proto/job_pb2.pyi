from rowel.proto import common_pb2 as _common_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class GpuRequest(_message.Message):
    __slots__ = ("total", "per_node", "per_socket", "per_task", "cpus_each", "memory_each", "tasks_each", "binding")
    TOTAL_FIELD_NUMBER: _ClassVar[int]
    PER_NODE_FIELD_NUMBER: _ClassVar[int]
    PER_SOCKET_FIELD_NUMBER: _ClassVar[int]
    PER_TASK_FIELD_NUMBER: _ClassVar[int]
    CPUS_EACH_FIELD_NUMBER: _ClassVar[int]
    MEMORY_EACH_FIELD_NUMBER: _ClassVar[int]
    TASKS_EACH_FIELD_NUMBER: _ClassVar[int]
    BINDING_FIELD_NUMBER: _ClassVar[int]
    total: str
    per_node: str
    per_socket: str
    per_task: str
    cpus_each: int
    memory_each: int
    tasks_each: int
    binding: str
    def __init__(self, total: _Optional[str] = ..., per_node: _Optional[str] = ..., per_socket: _Optional[str] = ..., per_task: _Optional[str] = ..., cpus_each: _Optional[int] = ..., memory_each: _Optional[int] = ..., tasks_each: _Optional[int] = ..., binding: _Optional[str] = ...) -> None: ...

class Shape(_message.Message):
    __slots__ = ("min_nodes", "max_nodes", "tasks", "cpus_per_task", "tasks_per_node", "min_cpus", "memory_per_node", "memory_per_cpu", "tmp_disk", "sockets_per_node", "cores_per_socket", "threads_per_core", "exclusive", "contiguous", "overcommit", "features", "prefer", "required_nodes", "excluded_nodes", "gres", "licenses", "gpus")
    MIN_NODES_FIELD_NUMBER: _ClassVar[int]
    MAX_NODES_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    CPUS_PER_TASK_FIELD_NUMBER: _ClassVar[int]
    TASKS_PER_NODE_FIELD_NUMBER: _ClassVar[int]
    MIN_CPUS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_PER_NODE_FIELD_NUMBER: _ClassVar[int]
    MEMORY_PER_CPU_FIELD_NUMBER: _ClassVar[int]
    TMP_DISK_FIELD_NUMBER: _ClassVar[int]
    SOCKETS_PER_NODE_FIELD_NUMBER: _ClassVar[int]
    CORES_PER_SOCKET_FIELD_NUMBER: _ClassVar[int]
    THREADS_PER_CORE_FIELD_NUMBER: _ClassVar[int]
    EXCLUSIVE_FIELD_NUMBER: _ClassVar[int]
    CONTIGUOUS_FIELD_NUMBER: _ClassVar[int]
    OVERCOMMIT_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    PREFER_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_NODES_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_NODES_FIELD_NUMBER: _ClassVar[int]
    GRES_FIELD_NUMBER: _ClassVar[int]
    LICENSES_FIELD_NUMBER: _ClassVar[int]
    GPUS_FIELD_NUMBER: _ClassVar[int]
    min_nodes: int
    max_nodes: int
    tasks: int
    cpus_per_task: int
    tasks_per_node: int
    min_cpus: int
    memory_per_node: int
    memory_per_cpu: int
    tmp_disk: int
    sockets_per_node: int
    cores_per_socket: int
    threads_per_core: int
    exclusive: bool
    contiguous: bool
    overcommit: bool
    features: str
    prefer: str
    required_nodes: str
    excluded_nodes: str
    gres: str
    licenses: str
    gpus: GpuRequest
    def __init__(self, min_nodes: _Optional[int] = ..., max_nodes: _Optional[int] = ..., tasks: _Optional[int] = ..., cpus_per_task: _Optional[int] = ..., tasks_per_node: _Optional[int] = ..., min_cpus: _Optional[int] = ..., memory_per_node: _Optional[int] = ..., memory_per_cpu: _Optional[int] = ..., tmp_disk: _Optional[int] = ..., sockets_per_node: _Optional[int] = ..., cores_per_socket: _Optional[int] = ..., threads_per_core: _Optional[int] = ..., exclusive: bool = ..., contiguous: bool = ..., overcommit: bool = ..., features: _Optional[str] = ..., prefer: _Optional[str] = ..., required_nodes: _Optional[str] = ..., excluded_nodes: _Optional[str] = ..., gres: _Optional[str] = ..., licenses: _Optional[str] = ..., gpus: _Optional[_Union[GpuRequest, _Mapping]] = ...) -> None: ...

class EndWarning(_message.Message):
    __slots__ = ("signal", "seconds", "batch_only", "yields")
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    BATCH_ONLY_FIELD_NUMBER: _ClassVar[int]
    YIELDS_FIELD_NUMBER: _ClassVar[int]
    signal: int
    seconds: int
    batch_only: bool
    yields: bool
    def __init__(self, signal: _Optional[int] = ..., seconds: _Optional[int] = ..., batch_only: bool = ..., yields: bool = ...) -> None: ...

class JobSpec(_message.Message):
    __slots__ = ("name", "shape", "partitions", "reservation", "account", "qos", "wckey", "comment", "admin_comment", "time_limit", "time_min", "begin", "deadline", "warning", "hold", "nice", "priority", "dependency", "kill_on_invalid_dependency", "requeue", "array", "batch", "attended", "command", "work_dir", "stdin", "stdout", "stderr", "append", "submit_line", "submit_dir", "submit_host", "submit_session", "tasks_per_core", "tasks_per_socket", "oversubscribe", "mail_user", "mail_types")
    NAME_FIELD_NUMBER: _ClassVar[int]
    SHAPE_FIELD_NUMBER: _ClassVar[int]
    PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    RESERVATION_FIELD_NUMBER: _ClassVar[int]
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    QOS_FIELD_NUMBER: _ClassVar[int]
    WCKEY_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    ADMIN_COMMENT_FIELD_NUMBER: _ClassVar[int]
    TIME_LIMIT_FIELD_NUMBER: _ClassVar[int]
    TIME_MIN_FIELD_NUMBER: _ClassVar[int]
    BEGIN_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    WARNING_FIELD_NUMBER: _ClassVar[int]
    HOLD_FIELD_NUMBER: _ClassVar[int]
    NICE_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    DEPENDENCY_FIELD_NUMBER: _ClassVar[int]
    KILL_ON_INVALID_DEPENDENCY_FIELD_NUMBER: _ClassVar[int]
    REQUEUE_FIELD_NUMBER: _ClassVar[int]
    ARRAY_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    ATTENDED_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    WORK_DIR_FIELD_NUMBER: _ClassVar[int]
    STDIN_FIELD_NUMBER: _ClassVar[int]
    STDOUT_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    APPEND_FIELD_NUMBER: _ClassVar[int]
    SUBMIT_LINE_FIELD_NUMBER: _ClassVar[int]
    SUBMIT_DIR_FIELD_NUMBER: _ClassVar[int]
    SUBMIT_HOST_FIELD_NUMBER: _ClassVar[int]
    SUBMIT_SESSION_FIELD_NUMBER: _ClassVar[int]
    TASKS_PER_CORE_FIELD_NUMBER: _ClassVar[int]
    TASKS_PER_SOCKET_FIELD_NUMBER: _ClassVar[int]
    OVERSUBSCRIBE_FIELD_NUMBER: _ClassVar[int]
    MAIL_USER_FIELD_NUMBER: _ClassVar[int]
    MAIL_TYPES_FIELD_NUMBER: _ClassVar[int]
    name: str
    shape: Shape
    partitions: _containers.RepeatedScalarFieldContainer[str]
    reservation: str
    account: str
    qos: str
    wckey: str
    comment: str
    admin_comment: str
    time_limit: int
    time_min: int
    begin: int
    deadline: int
    warning: EndWarning
    hold: bool
    nice: int
    priority: int
    dependency: str
    kill_on_invalid_dependency: bool
    requeue: bool
    array: str
    batch: bool
    attended: bool
    command: str
    work_dir: str
    stdin: str
    stdout: str
    stderr: str
    append: bool
    submit_line: str
    submit_dir: str
    submit_host: str
    submit_session: int
    tasks_per_core: int
    tasks_per_socket: int
    oversubscribe: bool
    mail_user: str
    mail_types: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, name: _Optional[str] = ..., shape: _Optional[_Union[Shape, _Mapping]] = ..., partitions: _Optional[_Iterable[str]] = ..., reservation: _Optional[str] = ..., account: _Optional[str] = ..., qos: _Optional[str] = ..., wckey: _Optional[str] = ..., comment: _Optional[str] = ..., admin_comment: _Optional[str] = ..., time_limit: _Optional[int] = ..., time_min: _Optional[int] = ..., begin: _Optional[int] = ..., deadline: _Optional[int] = ..., warning: _Optional[_Union[EndWarning, _Mapping]] = ..., hold: bool = ..., nice: _Optional[int] = ..., priority: _Optional[int] = ..., dependency: _Optional[str] = ..., kill_on_invalid_dependency: bool = ..., requeue: bool = ..., array: _Optional[str] = ..., batch: bool = ..., attended: bool = ..., command: _Optional[str] = ..., work_dir: _Optional[str] = ..., stdin: _Optional[str] = ..., stdout: _Optional[str] = ..., stderr: _Optional[str] = ..., append: bool = ..., submit_line: _Optional[str] = ..., submit_dir: _Optional[str] = ..., submit_host: _Optional[str] = ..., submit_session: _Optional[int] = ..., tasks_per_core: _Optional[int] = ..., tasks_per_socket: _Optional[int] = ..., oversubscribe: bool = ..., mail_user: _Optional[str] = ..., mail_types: _Optional[_Iterable[str]] = ...) -> None: ...

class Payload(_message.Message):
    __slots__ = ("arguments", "environment", "umask", "login_environment")
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    UMASK_FIELD_NUMBER: _ClassVar[int]
    LOGIN_ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    arguments: _containers.RepeatedScalarFieldContainer[bytes]
    environment: _containers.RepeatedScalarFieldContainer[bytes]
    umask: int
    login_environment: bool
    def __init__(self, arguments: _Optional[_Iterable[bytes]] = ..., environment: _Optional[_Iterable[bytes]] = ..., umask: _Optional[int] = ..., login_environment: bool = ...) -> None: ...

class SubmitJobRequest(_message.Message):
    __slots__ = ("request_id", "spec", "script", "payload")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    SCRIPT_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    spec: JobSpec
    script: bytes
    payload: Payload
    def __init__(self, request_id: _Optional[str] = ..., spec: _Optional[_Union[JobSpec, _Mapping]] = ..., script: _Optional[bytes] = ..., payload: _Optional[_Union[Payload, _Mapping]] = ...) -> None: ...

class SubmitJobsRequest(_message.Message):
    __slots__ = ("request_id", "submissions")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    SUBMISSIONS_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    submissions: _containers.RepeatedCompositeFieldContainer[SubmitJobRequest]
    def __init__(self, request_id: _Optional[str] = ..., submissions: _Optional[_Iterable[_Union[SubmitJobRequest, _Mapping]]] = ...) -> None: ...

class JobId(_message.Message):
    __slots__ = ("id", "tasks", "step")
    ID_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    id: int
    tasks: str
    step: str
    def __init__(self, id: _Optional[int] = ..., tasks: _Optional[str] = ..., step: _Optional[str] = ...) -> None: ...

class JobFilter(_message.Message):
    __slots__ = ("ids", "states", "uids", "other_than_uid", "names", "names_in_any_case", "partitions", "accounts", "qos", "wckeys", "reservations", "licenses", "nodes", "running_over", "running_under")
    IDS_FIELD_NUMBER: _ClassVar[int]
    STATES_FIELD_NUMBER: _ClassVar[int]
    UIDS_FIELD_NUMBER: _ClassVar[int]
    OTHER_THAN_UID_FIELD_NUMBER: _ClassVar[int]
    NAMES_FIELD_NUMBER: _ClassVar[int]
    NAMES_IN_ANY_CASE_FIELD_NUMBER: _ClassVar[int]
    PARTITIONS_FIELD_NUMBER: _ClassVar[int]
    ACCOUNTS_FIELD_NUMBER: _ClassVar[int]
    QOS_FIELD_NUMBER: _ClassVar[int]
    WCKEYS_FIELD_NUMBER: _ClassVar[int]
    RESERVATIONS_FIELD_NUMBER: _ClassVar[int]
    LICENSES_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    RUNNING_OVER_FIELD_NUMBER: _ClassVar[int]
    RUNNING_UNDER_FIELD_NUMBER: _ClassVar[int]
    ids: _containers.RepeatedCompositeFieldContainer[JobId]
    states: _containers.RepeatedScalarFieldContainer[str]
    uids: _containers.RepeatedScalarFieldContainer[int]
    other_than_uid: int
    names: _containers.RepeatedScalarFieldContainer[str]
    names_in_any_case: bool
    partitions: _containers.RepeatedScalarFieldContainer[str]
    accounts: _containers.RepeatedScalarFieldContainer[str]
    qos: _containers.RepeatedScalarFieldContainer[str]
    wckeys: _containers.RepeatedScalarFieldContainer[str]
    reservations: _containers.RepeatedScalarFieldContainer[str]
    licenses: _containers.RepeatedScalarFieldContainer[str]
    nodes: _containers.RepeatedScalarFieldContainer[str]
    running_over: int
    running_under: int
    def __init__(self, ids: _Optional[_Iterable[_Union[JobId, _Mapping]]] = ..., states: _Optional[_Iterable[str]] = ..., uids: _Optional[_Iterable[int]] = ..., other_than_uid: _Optional[int] = ..., names: _Optional[_Iterable[str]] = ..., names_in_any_case: bool = ..., partitions: _Optional[_Iterable[str]] = ..., accounts: _Optional[_Iterable[str]] = ..., qos: _Optional[_Iterable[str]] = ..., wckeys: _Optional[_Iterable[str]] = ..., reservations: _Optional[_Iterable[str]] = ..., licenses: _Optional[_Iterable[str]] = ..., nodes: _Optional[_Iterable[str]] = ..., running_over: _Optional[int] = ..., running_under: _Optional[int] = ...) -> None: ...

class JobAction(_message.Message):
    __slots__ = ("verb", "signal", "reach")
    VERB_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    REACH_FIELD_NUMBER: _ClassVar[int]
    verb: str
    signal: int
    reach: str
    def __init__(self, verb: _Optional[str] = ..., signal: _Optional[int] = ..., reach: _Optional[str] = ...) -> None: ...

class ControlJobsRequest(_message.Message):
    __slots__ = ("request_id", "filter", "action")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    ACTION_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    filter: JobFilter
    action: JobAction
    def __init__(self, request_id: _Optional[str] = ..., filter: _Optional[_Union[JobFilter, _Mapping]] = ..., action: _Optional[_Union[JobAction, _Mapping]] = ...) -> None: ...

class JobChanges(_message.Message):
    __slots__ = ("spec", "fields", "time_limit_change", "end_time", "array_throttle")
    SPEC_FIELD_NUMBER: _ClassVar[int]
    FIELDS_FIELD_NUMBER: _ClassVar[int]
    TIME_LIMIT_CHANGE_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    ARRAY_THROTTLE_FIELD_NUMBER: _ClassVar[int]
    spec: JobSpec
    fields: _containers.RepeatedScalarFieldContainer[str]
    time_limit_change: int
    end_time: int
    array_throttle: int
    def __init__(self, spec: _Optional[_Union[JobSpec, _Mapping]] = ..., fields: _Optional[_Iterable[str]] = ..., time_limit_change: _Optional[int] = ..., end_time: _Optional[int] = ..., array_throttle: _Optional[int] = ...) -> None: ...

class UpdateJobsRequest(_message.Message):
    __slots__ = ("request_id", "filter", "changes")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    FILTER_FIELD_NUMBER: _ClassVar[int]
    CHANGES_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    filter: JobFilter
    changes: JobChanges
    def __init__(self, request_id: _Optional[str] = ..., filter: _Optional[_Union[JobFilter, _Mapping]] = ..., changes: _Optional[_Union[JobChanges, _Mapping]] = ...) -> None: ...

class SortKey(_message.Message):
    __slots__ = ("column", "descending")
    COLUMN_FIELD_NUMBER: _ClassVar[int]
    DESCENDING_FIELD_NUMBER: _ClassVar[int]
    column: str
    descending: bool
    def __init__(self, column: _Optional[str] = ..., descending: bool = ...) -> None: ...

class ListJobsRequest(_message.Message):
    __slots__ = ("filter", "columns", "order", "include_hidden", "row_per_task", "row_per_partition", "row_per_step", "ids_must_exist")
    FILTER_FIELD_NUMBER: _ClassVar[int]
    COLUMNS_FIELD_NUMBER: _ClassVar[int]
    ORDER_FIELD_NUMBER: _ClassVar[int]
    INCLUDE_HIDDEN_FIELD_NUMBER: _ClassVar[int]
    ROW_PER_TASK_FIELD_NUMBER: _ClassVar[int]
    ROW_PER_PARTITION_FIELD_NUMBER: _ClassVar[int]
    ROW_PER_STEP_FIELD_NUMBER: _ClassVar[int]
    IDS_MUST_EXIST_FIELD_NUMBER: _ClassVar[int]
    filter: JobFilter
    columns: _containers.RepeatedScalarFieldContainer[str]
    order: _containers.RepeatedCompositeFieldContainer[SortKey]
    include_hidden: bool
    row_per_task: bool
    row_per_partition: bool
    row_per_step: bool
    ids_must_exist: bool
    def __init__(self, filter: _Optional[_Union[JobFilter, _Mapping]] = ..., columns: _Optional[_Iterable[str]] = ..., order: _Optional[_Iterable[_Union[SortKey, _Mapping]]] = ..., include_hidden: bool = ..., row_per_task: bool = ..., row_per_partition: bool = ..., row_per_step: bool = ..., ids_must_exist: bool = ...) -> None: ...

class Share(_message.Message):
    __slots__ = ("node", "tasks", "cpus", "memory", "gres", "cpu_ids")
    NODE_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    CPUS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    GRES_FIELD_NUMBER: _ClassVar[int]
    CPU_IDS_FIELD_NUMBER: _ClassVar[int]
    node: str
    tasks: int
    cpus: int
    memory: int
    gres: _containers.RepeatedCompositeFieldContainer[_common_pb2.Counted]
    cpu_ids: str
    def __init__(self, node: _Optional[str] = ..., tasks: _Optional[int] = ..., cpus: _Optional[int] = ..., memory: _Optional[int] = ..., gres: _Optional[_Iterable[_Union[_common_pb2.Counted, _Mapping]]] = ..., cpu_ids: _Optional[str] = ...) -> None: ...

class Shares(_message.Message):
    __slots__ = ("shares",)
    SHARES_FIELD_NUMBER: _ClassVar[int]
    shares: _containers.RepeatedCompositeFieldContainer[Share]
    def __init__(self, shares: _Optional[_Iterable[_Union[Share, _Mapping]]] = ...) -> None: ...

class JobColumns(_message.Message):
    __slots__ = ("rows", "id", "array_id", "array_task", "array_tasks", "array_throttle", "name", "user", "uid", "group", "gid", "cluster", "account", "qos", "wckey", "comment", "admin_comment", "state", "base_state", "reason", "priority", "nice", "dependency", "partition", "reservation", "nodes", "batch_host", "planned_nodes", "shares", "allocated", "node_count", "max_node_count", "cpus", "memory", "tasks", "requested_node_count", "requested_cpus", "requested_memory", "cpus_per_task", "tasks_per_node", "tasks_per_core", "tasks_per_socket", "cpus_per_node", "memory_per_node", "memory_per_cpu", "tmp_disk", "sockets_per_node", "cores_per_socket", "threads_per_core", "exclusive", "oversubscribe", "contiguous", "features", "prefer", "required_nodes", "excluded_nodes", "gres", "licenses", "time_limit", "time_min", "time_used", "time_pending", "time_before_suspend", "submit_time", "eligible_time", "start_time", "end_time", "deadline", "suspend_time", "preempt_time", "evaluated_time", "backfilled", "requeue", "restarts", "batch", "exit_code", "exit_signal", "step_exit_code", "step_exit_signal", "command", "submit_line", "submit_host", "submit_session", "work_dir", "stdin", "stdout", "stderr", "mail_user", "mail_types", "step", "step_name", "step_nodes", "step_node_count", "step_tasks", "step_cpus", "step_start_time", "step_time_limit", "step_time_used", "system_comment", "requested_gres", "held_gres", "gpus", "gpus_per_socket", "gpus_per_task", "cpus_per_gpu", "memory_per_gpu", "tasks_per_gpu", "gpu_binding", "step_held_gres", "step_gres", "step_gpus", "step_gpus_per_task")
    ROWS_FIELD_NUMBER: _ClassVar[int]
    ID_FIELD_NUMBER: _ClassVar[int]
    ARRAY_ID_FIELD_NUMBER: _ClassVar[int]
    ARRAY_TASK_FIELD_NUMBER: _ClassVar[int]
    ARRAY_TASKS_FIELD_NUMBER: _ClassVar[int]
    ARRAY_THROTTLE_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    USER_FIELD_NUMBER: _ClassVar[int]
    UID_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    GID_FIELD_NUMBER: _ClassVar[int]
    CLUSTER_FIELD_NUMBER: _ClassVar[int]
    ACCOUNT_FIELD_NUMBER: _ClassVar[int]
    QOS_FIELD_NUMBER: _ClassVar[int]
    WCKEY_FIELD_NUMBER: _ClassVar[int]
    COMMENT_FIELD_NUMBER: _ClassVar[int]
    ADMIN_COMMENT_FIELD_NUMBER: _ClassVar[int]
    STATE_FIELD_NUMBER: _ClassVar[int]
    BASE_STATE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    PRIORITY_FIELD_NUMBER: _ClassVar[int]
    NICE_FIELD_NUMBER: _ClassVar[int]
    DEPENDENCY_FIELD_NUMBER: _ClassVar[int]
    PARTITION_FIELD_NUMBER: _ClassVar[int]
    RESERVATION_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    BATCH_HOST_FIELD_NUMBER: _ClassVar[int]
    PLANNED_NODES_FIELD_NUMBER: _ClassVar[int]
    SHARES_FIELD_NUMBER: _ClassVar[int]
    ALLOCATED_FIELD_NUMBER: _ClassVar[int]
    NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    MAX_NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    CPUS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    REQUESTED_NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    REQUESTED_CPUS_FIELD_NUMBER: _ClassVar[int]
    REQUESTED_MEMORY_FIELD_NUMBER: _ClassVar[int]
    CPUS_PER_TASK_FIELD_NUMBER: _ClassVar[int]
    TASKS_PER_NODE_FIELD_NUMBER: _ClassVar[int]
    TASKS_PER_CORE_FIELD_NUMBER: _ClassVar[int]
    TASKS_PER_SOCKET_FIELD_NUMBER: _ClassVar[int]
    CPUS_PER_NODE_FIELD_NUMBER: _ClassVar[int]
    MEMORY_PER_NODE_FIELD_NUMBER: _ClassVar[int]
    MEMORY_PER_CPU_FIELD_NUMBER: _ClassVar[int]
    TMP_DISK_FIELD_NUMBER: _ClassVar[int]
    SOCKETS_PER_NODE_FIELD_NUMBER: _ClassVar[int]
    CORES_PER_SOCKET_FIELD_NUMBER: _ClassVar[int]
    THREADS_PER_CORE_FIELD_NUMBER: _ClassVar[int]
    EXCLUSIVE_FIELD_NUMBER: _ClassVar[int]
    OVERSUBSCRIBE_FIELD_NUMBER: _ClassVar[int]
    CONTIGUOUS_FIELD_NUMBER: _ClassVar[int]
    FEATURES_FIELD_NUMBER: _ClassVar[int]
    PREFER_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_NODES_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_NODES_FIELD_NUMBER: _ClassVar[int]
    GRES_FIELD_NUMBER: _ClassVar[int]
    LICENSES_FIELD_NUMBER: _ClassVar[int]
    TIME_LIMIT_FIELD_NUMBER: _ClassVar[int]
    TIME_MIN_FIELD_NUMBER: _ClassVar[int]
    TIME_USED_FIELD_NUMBER: _ClassVar[int]
    TIME_PENDING_FIELD_NUMBER: _ClassVar[int]
    TIME_BEFORE_SUSPEND_FIELD_NUMBER: _ClassVar[int]
    SUBMIT_TIME_FIELD_NUMBER: _ClassVar[int]
    ELIGIBLE_TIME_FIELD_NUMBER: _ClassVar[int]
    START_TIME_FIELD_NUMBER: _ClassVar[int]
    END_TIME_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    SUSPEND_TIME_FIELD_NUMBER: _ClassVar[int]
    PREEMPT_TIME_FIELD_NUMBER: _ClassVar[int]
    EVALUATED_TIME_FIELD_NUMBER: _ClassVar[int]
    BACKFILLED_FIELD_NUMBER: _ClassVar[int]
    REQUEUE_FIELD_NUMBER: _ClassVar[int]
    RESTARTS_FIELD_NUMBER: _ClassVar[int]
    BATCH_FIELD_NUMBER: _ClassVar[int]
    EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    EXIT_SIGNAL_FIELD_NUMBER: _ClassVar[int]
    STEP_EXIT_CODE_FIELD_NUMBER: _ClassVar[int]
    STEP_EXIT_SIGNAL_FIELD_NUMBER: _ClassVar[int]
    COMMAND_FIELD_NUMBER: _ClassVar[int]
    SUBMIT_LINE_FIELD_NUMBER: _ClassVar[int]
    SUBMIT_HOST_FIELD_NUMBER: _ClassVar[int]
    SUBMIT_SESSION_FIELD_NUMBER: _ClassVar[int]
    WORK_DIR_FIELD_NUMBER: _ClassVar[int]
    STDIN_FIELD_NUMBER: _ClassVar[int]
    STDOUT_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    MAIL_USER_FIELD_NUMBER: _ClassVar[int]
    MAIL_TYPES_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    STEP_NAME_FIELD_NUMBER: _ClassVar[int]
    STEP_NODES_FIELD_NUMBER: _ClassVar[int]
    STEP_NODE_COUNT_FIELD_NUMBER: _ClassVar[int]
    STEP_TASKS_FIELD_NUMBER: _ClassVar[int]
    STEP_CPUS_FIELD_NUMBER: _ClassVar[int]
    STEP_START_TIME_FIELD_NUMBER: _ClassVar[int]
    STEP_TIME_LIMIT_FIELD_NUMBER: _ClassVar[int]
    STEP_TIME_USED_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_COMMENT_FIELD_NUMBER: _ClassVar[int]
    REQUESTED_GRES_FIELD_NUMBER: _ClassVar[int]
    HELD_GRES_FIELD_NUMBER: _ClassVar[int]
    GPUS_FIELD_NUMBER: _ClassVar[int]
    GPUS_PER_SOCKET_FIELD_NUMBER: _ClassVar[int]
    GPUS_PER_TASK_FIELD_NUMBER: _ClassVar[int]
    CPUS_PER_GPU_FIELD_NUMBER: _ClassVar[int]
    MEMORY_PER_GPU_FIELD_NUMBER: _ClassVar[int]
    TASKS_PER_GPU_FIELD_NUMBER: _ClassVar[int]
    GPU_BINDING_FIELD_NUMBER: _ClassVar[int]
    STEP_HELD_GRES_FIELD_NUMBER: _ClassVar[int]
    STEP_GRES_FIELD_NUMBER: _ClassVar[int]
    STEP_GPUS_FIELD_NUMBER: _ClassVar[int]
    STEP_GPUS_PER_TASK_FIELD_NUMBER: _ClassVar[int]
    rows: int
    id: _containers.RepeatedScalarFieldContainer[int]
    array_id: _containers.RepeatedScalarFieldContainer[int]
    array_task: _containers.RepeatedScalarFieldContainer[int]
    array_tasks: _containers.RepeatedScalarFieldContainer[str]
    array_throttle: _containers.RepeatedScalarFieldContainer[int]
    name: _containers.RepeatedScalarFieldContainer[str]
    user: _containers.RepeatedScalarFieldContainer[str]
    uid: _containers.RepeatedScalarFieldContainer[int]
    group: _containers.RepeatedScalarFieldContainer[str]
    gid: _containers.RepeatedScalarFieldContainer[int]
    cluster: _containers.RepeatedScalarFieldContainer[str]
    account: _containers.RepeatedScalarFieldContainer[str]
    qos: _containers.RepeatedScalarFieldContainer[str]
    wckey: _containers.RepeatedScalarFieldContainer[str]
    comment: _containers.RepeatedScalarFieldContainer[str]
    admin_comment: _containers.RepeatedScalarFieldContainer[str]
    state: _containers.RepeatedScalarFieldContainer[str]
    base_state: _containers.RepeatedScalarFieldContainer[str]
    reason: _containers.RepeatedScalarFieldContainer[str]
    priority: _containers.RepeatedScalarFieldContainer[int]
    nice: _containers.RepeatedScalarFieldContainer[int]
    dependency: _containers.RepeatedScalarFieldContainer[str]
    partition: _containers.RepeatedScalarFieldContainer[str]
    reservation: _containers.RepeatedScalarFieldContainer[str]
    nodes: _containers.RepeatedScalarFieldContainer[str]
    batch_host: _containers.RepeatedScalarFieldContainer[str]
    planned_nodes: _containers.RepeatedScalarFieldContainer[str]
    shares: _containers.RepeatedCompositeFieldContainer[Shares]
    allocated: _containers.RepeatedScalarFieldContainer[bool]
    node_count: _containers.RepeatedScalarFieldContainer[int]
    max_node_count: _containers.RepeatedScalarFieldContainer[int]
    cpus: _containers.RepeatedScalarFieldContainer[int]
    memory: _containers.RepeatedScalarFieldContainer[int]
    tasks: _containers.RepeatedScalarFieldContainer[int]
    requested_node_count: _containers.RepeatedScalarFieldContainer[int]
    requested_cpus: _containers.RepeatedScalarFieldContainer[int]
    requested_memory: _containers.RepeatedScalarFieldContainer[int]
    cpus_per_task: _containers.RepeatedScalarFieldContainer[int]
    tasks_per_node: _containers.RepeatedScalarFieldContainer[int]
    tasks_per_core: _containers.RepeatedScalarFieldContainer[int]
    tasks_per_socket: _containers.RepeatedScalarFieldContainer[int]
    cpus_per_node: _containers.RepeatedScalarFieldContainer[int]
    memory_per_node: _containers.RepeatedScalarFieldContainer[int]
    memory_per_cpu: _containers.RepeatedScalarFieldContainer[int]
    tmp_disk: _containers.RepeatedScalarFieldContainer[int]
    sockets_per_node: _containers.RepeatedScalarFieldContainer[int]
    cores_per_socket: _containers.RepeatedScalarFieldContainer[int]
    threads_per_core: _containers.RepeatedScalarFieldContainer[int]
    exclusive: _containers.RepeatedScalarFieldContainer[bool]
    oversubscribe: _containers.RepeatedScalarFieldContainer[bool]
    contiguous: _containers.RepeatedScalarFieldContainer[bool]
    features: _containers.RepeatedScalarFieldContainer[str]
    prefer: _containers.RepeatedScalarFieldContainer[str]
    required_nodes: _containers.RepeatedScalarFieldContainer[str]
    excluded_nodes: _containers.RepeatedScalarFieldContainer[str]
    gres: _containers.RepeatedScalarFieldContainer[str]
    licenses: _containers.RepeatedScalarFieldContainer[str]
    time_limit: _containers.RepeatedScalarFieldContainer[int]
    time_min: _containers.RepeatedScalarFieldContainer[int]
    time_used: _containers.RepeatedScalarFieldContainer[int]
    time_pending: _containers.RepeatedScalarFieldContainer[int]
    time_before_suspend: _containers.RepeatedScalarFieldContainer[int]
    submit_time: _containers.RepeatedScalarFieldContainer[int]
    eligible_time: _containers.RepeatedScalarFieldContainer[int]
    start_time: _containers.RepeatedScalarFieldContainer[int]
    end_time: _containers.RepeatedScalarFieldContainer[int]
    deadline: _containers.RepeatedScalarFieldContainer[int]
    suspend_time: _containers.RepeatedScalarFieldContainer[int]
    preempt_time: _containers.RepeatedScalarFieldContainer[int]
    evaluated_time: _containers.RepeatedScalarFieldContainer[int]
    backfilled: _containers.RepeatedScalarFieldContainer[bool]
    requeue: _containers.RepeatedScalarFieldContainer[bool]
    restarts: _containers.RepeatedScalarFieldContainer[int]
    batch: _containers.RepeatedScalarFieldContainer[bool]
    exit_code: _containers.RepeatedScalarFieldContainer[int]
    exit_signal: _containers.RepeatedScalarFieldContainer[int]
    step_exit_code: _containers.RepeatedScalarFieldContainer[int]
    step_exit_signal: _containers.RepeatedScalarFieldContainer[int]
    command: _containers.RepeatedScalarFieldContainer[str]
    submit_line: _containers.RepeatedScalarFieldContainer[str]
    submit_host: _containers.RepeatedScalarFieldContainer[str]
    submit_session: _containers.RepeatedScalarFieldContainer[int]
    work_dir: _containers.RepeatedScalarFieldContainer[str]
    stdin: _containers.RepeatedScalarFieldContainer[str]
    stdout: _containers.RepeatedScalarFieldContainer[str]
    stderr: _containers.RepeatedScalarFieldContainer[str]
    mail_user: _containers.RepeatedScalarFieldContainer[str]
    mail_types: _containers.RepeatedScalarFieldContainer[str]
    step: _containers.RepeatedScalarFieldContainer[str]
    step_name: _containers.RepeatedScalarFieldContainer[str]
    step_nodes: _containers.RepeatedScalarFieldContainer[str]
    step_node_count: _containers.RepeatedScalarFieldContainer[int]
    step_tasks: _containers.RepeatedScalarFieldContainer[int]
    step_cpus: _containers.RepeatedScalarFieldContainer[int]
    step_start_time: _containers.RepeatedScalarFieldContainer[int]
    step_time_limit: _containers.RepeatedScalarFieldContainer[int]
    step_time_used: _containers.RepeatedScalarFieldContainer[int]
    system_comment: _containers.RepeatedScalarFieldContainer[str]
    requested_gres: _containers.RepeatedScalarFieldContainer[str]
    held_gres: _containers.RepeatedScalarFieldContainer[str]
    gpus: _containers.RepeatedScalarFieldContainer[str]
    gpus_per_socket: _containers.RepeatedScalarFieldContainer[str]
    gpus_per_task: _containers.RepeatedScalarFieldContainer[str]
    cpus_per_gpu: _containers.RepeatedScalarFieldContainer[int]
    memory_per_gpu: _containers.RepeatedScalarFieldContainer[int]
    tasks_per_gpu: _containers.RepeatedScalarFieldContainer[int]
    gpu_binding: _containers.RepeatedScalarFieldContainer[str]
    step_held_gres: _containers.RepeatedScalarFieldContainer[str]
    step_gres: _containers.RepeatedScalarFieldContainer[str]
    step_gpus: _containers.RepeatedScalarFieldContainer[str]
    step_gpus_per_task: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, rows: _Optional[int] = ..., id: _Optional[_Iterable[int]] = ..., array_id: _Optional[_Iterable[int]] = ..., array_task: _Optional[_Iterable[int]] = ..., array_tasks: _Optional[_Iterable[str]] = ..., array_throttle: _Optional[_Iterable[int]] = ..., name: _Optional[_Iterable[str]] = ..., user: _Optional[_Iterable[str]] = ..., uid: _Optional[_Iterable[int]] = ..., group: _Optional[_Iterable[str]] = ..., gid: _Optional[_Iterable[int]] = ..., cluster: _Optional[_Iterable[str]] = ..., account: _Optional[_Iterable[str]] = ..., qos: _Optional[_Iterable[str]] = ..., wckey: _Optional[_Iterable[str]] = ..., comment: _Optional[_Iterable[str]] = ..., admin_comment: _Optional[_Iterable[str]] = ..., state: _Optional[_Iterable[str]] = ..., base_state: _Optional[_Iterable[str]] = ..., reason: _Optional[_Iterable[str]] = ..., priority: _Optional[_Iterable[int]] = ..., nice: _Optional[_Iterable[int]] = ..., dependency: _Optional[_Iterable[str]] = ..., partition: _Optional[_Iterable[str]] = ..., reservation: _Optional[_Iterable[str]] = ..., nodes: _Optional[_Iterable[str]] = ..., batch_host: _Optional[_Iterable[str]] = ..., planned_nodes: _Optional[_Iterable[str]] = ..., shares: _Optional[_Iterable[_Union[Shares, _Mapping]]] = ..., allocated: _Optional[_Iterable[bool]] = ..., node_count: _Optional[_Iterable[int]] = ..., max_node_count: _Optional[_Iterable[int]] = ..., cpus: _Optional[_Iterable[int]] = ..., memory: _Optional[_Iterable[int]] = ..., tasks: _Optional[_Iterable[int]] = ..., requested_node_count: _Optional[_Iterable[int]] = ..., requested_cpus: _Optional[_Iterable[int]] = ..., requested_memory: _Optional[_Iterable[int]] = ..., cpus_per_task: _Optional[_Iterable[int]] = ..., tasks_per_node: _Optional[_Iterable[int]] = ..., tasks_per_core: _Optional[_Iterable[int]] = ..., tasks_per_socket: _Optional[_Iterable[int]] = ..., cpus_per_node: _Optional[_Iterable[int]] = ..., memory_per_node: _Optional[_Iterable[int]] = ..., memory_per_cpu: _Optional[_Iterable[int]] = ..., tmp_disk: _Optional[_Iterable[int]] = ..., sockets_per_node: _Optional[_Iterable[int]] = ..., cores_per_socket: _Optional[_Iterable[int]] = ..., threads_per_core: _Optional[_Iterable[int]] = ..., exclusive: _Optional[_Iterable[bool]] = ..., oversubscribe: _Optional[_Iterable[bool]] = ..., contiguous: _Optional[_Iterable[bool]] = ..., features: _Optional[_Iterable[str]] = ..., prefer: _Optional[_Iterable[str]] = ..., required_nodes: _Optional[_Iterable[str]] = ..., excluded_nodes: _Optional[_Iterable[str]] = ..., gres: _Optional[_Iterable[str]] = ..., licenses: _Optional[_Iterable[str]] = ..., time_limit: _Optional[_Iterable[int]] = ..., time_min: _Optional[_Iterable[int]] = ..., time_used: _Optional[_Iterable[int]] = ..., time_pending: _Optional[_Iterable[int]] = ..., time_before_suspend: _Optional[_Iterable[int]] = ..., submit_time: _Optional[_Iterable[int]] = ..., eligible_time: _Optional[_Iterable[int]] = ..., start_time: _Optional[_Iterable[int]] = ..., end_time: _Optional[_Iterable[int]] = ..., deadline: _Optional[_Iterable[int]] = ..., suspend_time: _Optional[_Iterable[int]] = ..., preempt_time: _Optional[_Iterable[int]] = ..., evaluated_time: _Optional[_Iterable[int]] = ..., backfilled: _Optional[_Iterable[bool]] = ..., requeue: _Optional[_Iterable[bool]] = ..., restarts: _Optional[_Iterable[int]] = ..., batch: _Optional[_Iterable[bool]] = ..., exit_code: _Optional[_Iterable[int]] = ..., exit_signal: _Optional[_Iterable[int]] = ..., step_exit_code: _Optional[_Iterable[int]] = ..., step_exit_signal: _Optional[_Iterable[int]] = ..., command: _Optional[_Iterable[str]] = ..., submit_line: _Optional[_Iterable[str]] = ..., submit_host: _Optional[_Iterable[str]] = ..., submit_session: _Optional[_Iterable[int]] = ..., work_dir: _Optional[_Iterable[str]] = ..., stdin: _Optional[_Iterable[str]] = ..., stdout: _Optional[_Iterable[str]] = ..., stderr: _Optional[_Iterable[str]] = ..., mail_user: _Optional[_Iterable[str]] = ..., mail_types: _Optional[_Iterable[str]] = ..., step: _Optional[_Iterable[str]] = ..., step_name: _Optional[_Iterable[str]] = ..., step_nodes: _Optional[_Iterable[str]] = ..., step_node_count: _Optional[_Iterable[int]] = ..., step_tasks: _Optional[_Iterable[int]] = ..., step_cpus: _Optional[_Iterable[int]] = ..., step_start_time: _Optional[_Iterable[int]] = ..., step_time_limit: _Optional[_Iterable[int]] = ..., step_time_used: _Optional[_Iterable[int]] = ..., system_comment: _Optional[_Iterable[str]] = ..., requested_gres: _Optional[_Iterable[str]] = ..., held_gres: _Optional[_Iterable[str]] = ..., gpus: _Optional[_Iterable[str]] = ..., gpus_per_socket: _Optional[_Iterable[str]] = ..., gpus_per_task: _Optional[_Iterable[str]] = ..., cpus_per_gpu: _Optional[_Iterable[int]] = ..., memory_per_gpu: _Optional[_Iterable[int]] = ..., tasks_per_gpu: _Optional[_Iterable[int]] = ..., gpu_binding: _Optional[_Iterable[str]] = ..., step_held_gres: _Optional[_Iterable[str]] = ..., step_gres: _Optional[_Iterable[str]] = ..., step_gpus: _Optional[_Iterable[str]] = ..., step_gpus_per_task: _Optional[_Iterable[str]] = ...) -> None: ...

class GetScriptRequest(_message.Message):
    __slots__ = ("job",)
    JOB_FIELD_NUMBER: _ClassVar[int]
    job: JobId
    def __init__(self, job: _Optional[_Union[JobId, _Mapping]] = ...) -> None: ...

class Script(_message.Message):
    __slots__ = ("text",)
    TEXT_FIELD_NUMBER: _ClassVar[int]
    text: bytes
    def __init__(self, text: _Optional[bytes] = ...) -> None: ...

class WatchJobRequest(_message.Message):
    __slots__ = ("job_id",)
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    job_id: int
    def __init__(self, job_id: _Optional[int] = ...) -> None: ...

class JobStatus(_message.Message):
    __slots__ = ("state", "reason", "finished", "exit", "variables", "steps", "step_count", "configuring")
    STATE_FIELD_NUMBER: _ClassVar[int]
    REASON_FIELD_NUMBER: _ClassVar[int]
    FINISHED_FIELD_NUMBER: _ClassVar[int]
    EXIT_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    STEP_COUNT_FIELD_NUMBER: _ClassVar[int]
    CONFIGURING_FIELD_NUMBER: _ClassVar[int]
    state: str
    reason: str
    finished: bool
    exit: _common_pb2.ExitStatus
    variables: _containers.RepeatedScalarFieldContainer[str]
    steps: _containers.RepeatedScalarFieldContainer[str]
    step_count: int
    configuring: bool
    def __init__(self, state: _Optional[str] = ..., reason: _Optional[str] = ..., finished: bool = ..., exit: _Optional[_Union[_common_pb2.ExitStatus, _Mapping]] = ..., variables: _Optional[_Iterable[str]] = ..., steps: _Optional[_Iterable[str]] = ..., step_count: _Optional[int] = ..., configuring: bool = ...) -> None: ...

class StepSpec(_message.Message):
    __slots__ = ("name", "min_nodes", "max_nodes", "tasks", "cpus_per_task", "tasks_per_node", "memory_per_node", "required_nodes", "excluded_nodes", "exact", "overlap", "overcommit", "cyclic", "time_limit", "work_dir", "stdin", "stdout", "stderr", "append", "pty", "relay_address", "relay_host", "gres", "gpus", "preserve_environment", "memory_per_cpu")
    NAME_FIELD_NUMBER: _ClassVar[int]
    MIN_NODES_FIELD_NUMBER: _ClassVar[int]
    MAX_NODES_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    CPUS_PER_TASK_FIELD_NUMBER: _ClassVar[int]
    TASKS_PER_NODE_FIELD_NUMBER: _ClassVar[int]
    MEMORY_PER_NODE_FIELD_NUMBER: _ClassVar[int]
    REQUIRED_NODES_FIELD_NUMBER: _ClassVar[int]
    EXCLUDED_NODES_FIELD_NUMBER: _ClassVar[int]
    EXACT_FIELD_NUMBER: _ClassVar[int]
    OVERLAP_FIELD_NUMBER: _ClassVar[int]
    OVERCOMMIT_FIELD_NUMBER: _ClassVar[int]
    CYCLIC_FIELD_NUMBER: _ClassVar[int]
    TIME_LIMIT_FIELD_NUMBER: _ClassVar[int]
    WORK_DIR_FIELD_NUMBER: _ClassVar[int]
    STDIN_FIELD_NUMBER: _ClassVar[int]
    STDOUT_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    APPEND_FIELD_NUMBER: _ClassVar[int]
    PTY_FIELD_NUMBER: _ClassVar[int]
    RELAY_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    RELAY_HOST_FIELD_NUMBER: _ClassVar[int]
    GRES_FIELD_NUMBER: _ClassVar[int]
    GPUS_FIELD_NUMBER: _ClassVar[int]
    PRESERVE_ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    MEMORY_PER_CPU_FIELD_NUMBER: _ClassVar[int]
    name: str
    min_nodes: int
    max_nodes: int
    tasks: int
    cpus_per_task: int
    tasks_per_node: int
    memory_per_node: int
    required_nodes: str
    excluded_nodes: str
    exact: bool
    overlap: bool
    overcommit: bool
    cyclic: bool
    time_limit: int
    work_dir: str
    stdin: str
    stdout: str
    stderr: str
    append: bool
    pty: bool
    relay_address: str
    relay_host: str
    gres: str
    gpus: GpuRequest
    preserve_environment: bool
    memory_per_cpu: int
    def __init__(self, name: _Optional[str] = ..., min_nodes: _Optional[int] = ..., max_nodes: _Optional[int] = ..., tasks: _Optional[int] = ..., cpus_per_task: _Optional[int] = ..., tasks_per_node: _Optional[int] = ..., memory_per_node: _Optional[int] = ..., required_nodes: _Optional[str] = ..., excluded_nodes: _Optional[str] = ..., exact: bool = ..., overlap: bool = ..., overcommit: bool = ..., cyclic: bool = ..., time_limit: _Optional[int] = ..., work_dir: _Optional[str] = ..., stdin: _Optional[str] = ..., stdout: _Optional[str] = ..., stderr: _Optional[str] = ..., append: bool = ..., pty: bool = ..., relay_address: _Optional[str] = ..., relay_host: _Optional[str] = ..., gres: _Optional[str] = ..., gpus: _Optional[_Union[GpuRequest, _Mapping]] = ..., preserve_environment: bool = ..., memory_per_cpu: _Optional[int] = ...) -> None: ...

class CreateStepRequest(_message.Message):
    __slots__ = ("request_id", "job_id", "spec", "payload")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    SPEC_FIELD_NUMBER: _ClassVar[int]
    PAYLOAD_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    job_id: int
    spec: StepSpec
    payload: Payload
    def __init__(self, request_id: _Optional[str] = ..., job_id: _Optional[int] = ..., spec: _Optional[_Union[StepSpec, _Mapping]] = ..., payload: _Optional[_Union[Payload, _Mapping]] = ...) -> None: ...

class RelinquishRequest(_message.Message):
    __slots__ = ("request_id", "job_id", "exit")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    EXIT_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    job_id: int
    exit: _common_pb2.ExitStatus
    def __init__(self, request_id: _Optional[str] = ..., job_id: _Optional[int] = ..., exit: _Optional[_Union[_common_pb2.ExitStatus, _Mapping]] = ...) -> None: ...
