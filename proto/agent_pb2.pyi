from rowel.proto import common_pb2 as _common_pb2
from rowel.proto import node_pb2 as _node_pb2
from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WatchNodeRequest(_message.Message):
    __slots__ = ("node", "readings")
    NODE_FIELD_NUMBER: _ClassVar[int]
    READINGS_FIELD_NUMBER: _ClassVar[int]
    node: str
    readings: _node_pb2.Readings
    def __init__(self, node: _Optional[str] = ..., readings: _Optional[_Union[_node_pb2.Readings, _Mapping]] = ...) -> None: ...

class Signal(_message.Message):
    __slots__ = ("serial", "number", "steps", "shell_only")
    SERIAL_FIELD_NUMBER: _ClassVar[int]
    NUMBER_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    SHELL_ONLY_FIELD_NUMBER: _ClassVar[int]
    serial: int
    number: int
    steps: _containers.RepeatedScalarFieldContainer[str]
    shell_only: bool
    def __init__(self, serial: _Optional[int] = ..., number: _Optional[int] = ..., steps: _Optional[_Iterable[str]] = ..., shell_only: bool = ...) -> None: ...

class MemoryLimit(_message.Message):
    __slots__ = ("resident", "swap")
    RESIDENT_FIELD_NUMBER: _ClassVar[int]
    SWAP_FIELD_NUMBER: _ClassVar[int]
    resident: int
    swap: int
    def __init__(self, resident: _Optional[int] = ..., swap: _Optional[int] = ...) -> None: ...

class Containment(_message.Message):
    __slots__ = ("cpus", "memory", "cgroups", "controllers")
    CPUS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    CGROUPS_FIELD_NUMBER: _ClassVar[int]
    CONTROLLERS_FIELD_NUMBER: _ClassVar[int]
    cpus: bool
    memory: bool
    cgroups: bool
    controllers: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, cpus: bool = ..., memory: bool = ..., cgroups: bool = ..., controllers: _Optional[_Iterable[str]] = ...) -> None: ...

class AssignedStep(_message.Message):
    __slots__ = ("id", "cancelled", "deadline", "memory")
    ID_FIELD_NUMBER: _ClassVar[int]
    CANCELLED_FIELD_NUMBER: _ClassVar[int]
    DEADLINE_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    id: str
    cancelled: bool
    deadline: int
    memory: MemoryLimit
    def __init__(self, id: _Optional[str] = ..., cancelled: bool = ..., deadline: _Optional[int] = ..., memory: _Optional[_Union[MemoryLimit, _Mapping]] = ...) -> None: ...

class Assignment(_message.Message):
    __slots__ = ("job_id", "run", "start", "steps", "signals", "suspended", "ending", "variables", "cpus", "memory")
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    START_FIELD_NUMBER: _ClassVar[int]
    STEPS_FIELD_NUMBER: _ClassVar[int]
    SIGNALS_FIELD_NUMBER: _ClassVar[int]
    SUSPENDED_FIELD_NUMBER: _ClassVar[int]
    ENDING_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    CPUS_FIELD_NUMBER: _ClassVar[int]
    MEMORY_FIELD_NUMBER: _ClassVar[int]
    job_id: int
    run: int
    start: int
    steps: _containers.RepeatedCompositeFieldContainer[AssignedStep]
    signals: _containers.RepeatedCompositeFieldContainer[Signal]
    suspended: bool
    ending: str
    variables: _containers.RepeatedScalarFieldContainer[str]
    cpus: _containers.RepeatedScalarFieldContainer[int]
    memory: MemoryLimit
    def __init__(self, job_id: _Optional[int] = ..., run: _Optional[int] = ..., start: _Optional[int] = ..., steps: _Optional[_Iterable[_Union[AssignedStep, _Mapping]]] = ..., signals: _Optional[_Iterable[_Union[Signal, _Mapping]]] = ..., suspended: bool = ..., ending: _Optional[str] = ..., variables: _Optional[_Iterable[str]] = ..., cpus: _Optional[_Iterable[int]] = ..., memory: _Optional[_Union[MemoryLimit, _Mapping]] = ...) -> None: ...

class NodeOrders(_message.Message):
    __slots__ = ("assignments", "heartbeat_interval", "kill_wait", "prolog", "epilog", "prolog_timeout", "health_check_program", "health_check_interval", "containment")
    ASSIGNMENTS_FIELD_NUMBER: _ClassVar[int]
    HEARTBEAT_INTERVAL_FIELD_NUMBER: _ClassVar[int]
    KILL_WAIT_FIELD_NUMBER: _ClassVar[int]
    PROLOG_FIELD_NUMBER: _ClassVar[int]
    EPILOG_FIELD_NUMBER: _ClassVar[int]
    PROLOG_TIMEOUT_FIELD_NUMBER: _ClassVar[int]
    HEALTH_CHECK_PROGRAM_FIELD_NUMBER: _ClassVar[int]
    HEALTH_CHECK_INTERVAL_FIELD_NUMBER: _ClassVar[int]
    CONTAINMENT_FIELD_NUMBER: _ClassVar[int]
    assignments: _containers.RepeatedCompositeFieldContainer[Assignment]
    heartbeat_interval: float
    kill_wait: int
    prolog: str
    epilog: str
    prolog_timeout: int
    health_check_program: str
    health_check_interval: int
    containment: Containment
    def __init__(self, assignments: _Optional[_Iterable[_Union[Assignment, _Mapping]]] = ..., heartbeat_interval: _Optional[float] = ..., kill_wait: _Optional[int] = ..., prolog: _Optional[str] = ..., epilog: _Optional[str] = ..., prolog_timeout: _Optional[int] = ..., health_check_program: _Optional[str] = ..., health_check_interval: _Optional[int] = ..., containment: _Optional[_Union[Containment, _Mapping]] = ...) -> None: ...

class GetLaunchRequest(_message.Message):
    __slots__ = ("node", "job_id", "run", "step")
    NODE_FIELD_NUMBER: _ClassVar[int]
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    node: str
    job_id: int
    run: int
    step: str
    def __init__(self, node: _Optional[str] = ..., job_id: _Optional[int] = ..., run: _Optional[int] = ..., step: _Optional[str] = ...) -> None: ...

class User(_message.Message):
    __slots__ = ("uid", "gid", "name", "group", "gids", "groups")
    UID_FIELD_NUMBER: _ClassVar[int]
    GID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    GROUP_FIELD_NUMBER: _ClassVar[int]
    GIDS_FIELD_NUMBER: _ClassVar[int]
    GROUPS_FIELD_NUMBER: _ClassVar[int]
    uid: int
    gid: int
    name: str
    group: str
    gids: _containers.RepeatedScalarFieldContainer[int]
    groups: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, uid: _Optional[int] = ..., gid: _Optional[int] = ..., name: _Optional[str] = ..., group: _Optional[str] = ..., gids: _Optional[_Iterable[int]] = ..., groups: _Optional[_Iterable[str]] = ...) -> None: ...

class Task(_message.Message):
    __slots__ = ("rank", "variables", "stdin", "stdout", "stderr")
    RANK_FIELD_NUMBER: _ClassVar[int]
    VARIABLES_FIELD_NUMBER: _ClassVar[int]
    STDIN_FIELD_NUMBER: _ClassVar[int]
    STDOUT_FIELD_NUMBER: _ClassVar[int]
    STDERR_FIELD_NUMBER: _ClassVar[int]
    rank: int
    variables: _containers.RepeatedScalarFieldContainer[str]
    stdin: str
    stdout: str
    stderr: str
    def __init__(self, rank: _Optional[int] = ..., variables: _Optional[_Iterable[str]] = ..., stdin: _Optional[str] = ..., stdout: _Optional[str] = ..., stderr: _Optional[str] = ...) -> None: ...

class Launch(_message.Message):
    __slots__ = ("user", "tasks", "script", "arguments", "environment", "login_environment", "umask", "work_dir", "append", "pty", "relay_address", "relay_host")
    USER_FIELD_NUMBER: _ClassVar[int]
    TASKS_FIELD_NUMBER: _ClassVar[int]
    SCRIPT_FIELD_NUMBER: _ClassVar[int]
    ARGUMENTS_FIELD_NUMBER: _ClassVar[int]
    ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    LOGIN_ENVIRONMENT_FIELD_NUMBER: _ClassVar[int]
    UMASK_FIELD_NUMBER: _ClassVar[int]
    WORK_DIR_FIELD_NUMBER: _ClassVar[int]
    APPEND_FIELD_NUMBER: _ClassVar[int]
    PTY_FIELD_NUMBER: _ClassVar[int]
    RELAY_ADDRESS_FIELD_NUMBER: _ClassVar[int]
    RELAY_HOST_FIELD_NUMBER: _ClassVar[int]
    user: User
    tasks: _containers.RepeatedCompositeFieldContainer[Task]
    script: bytes
    arguments: _containers.RepeatedScalarFieldContainer[bytes]
    environment: _containers.RepeatedScalarFieldContainer[bytes]
    login_environment: bool
    umask: int
    work_dir: str
    append: bool
    pty: bool
    relay_address: str
    relay_host: str
    def __init__(self, user: _Optional[_Union[User, _Mapping]] = ..., tasks: _Optional[_Iterable[_Union[Task, _Mapping]]] = ..., script: _Optional[bytes] = ..., arguments: _Optional[_Iterable[bytes]] = ..., environment: _Optional[_Iterable[bytes]] = ..., login_environment: bool = ..., umask: _Optional[int] = ..., work_dir: _Optional[str] = ..., append: bool = ..., pty: bool = ..., relay_address: _Optional[str] = ..., relay_host: _Optional[str] = ...) -> None: ...

class Report(_message.Message):
    __slots__ = ("job_id", "run", "event", "step", "exit", "failure", "time", "usage")
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    RUN_FIELD_NUMBER: _ClassVar[int]
    EVENT_FIELD_NUMBER: _ClassVar[int]
    STEP_FIELD_NUMBER: _ClassVar[int]
    EXIT_FIELD_NUMBER: _ClassVar[int]
    FAILURE_FIELD_NUMBER: _ClassVar[int]
    TIME_FIELD_NUMBER: _ClassVar[int]
    USAGE_FIELD_NUMBER: _ClassVar[int]
    job_id: int
    run: int
    event: str
    step: str
    exit: _common_pb2.ExitStatus
    failure: str
    time: int
    usage: _common_pb2.Usage
    def __init__(self, job_id: _Optional[int] = ..., run: _Optional[int] = ..., event: _Optional[str] = ..., step: _Optional[str] = ..., exit: _Optional[_Union[_common_pb2.ExitStatus, _Mapping]] = ..., failure: _Optional[str] = ..., time: _Optional[int] = ..., usage: _Optional[_Union[_common_pb2.Usage, _Mapping]] = ...) -> None: ...

class ReportNodeRequest(_message.Message):
    __slots__ = ("node", "readings", "reports")
    NODE_FIELD_NUMBER: _ClassVar[int]
    READINGS_FIELD_NUMBER: _ClassVar[int]
    REPORTS_FIELD_NUMBER: _ClassVar[int]
    node: str
    readings: _node_pb2.Readings
    reports: _containers.RepeatedCompositeFieldContainer[Report]
    def __init__(self, node: _Optional[str] = ..., readings: _Optional[_Union[_node_pb2.Readings, _Mapping]] = ..., reports: _Optional[_Iterable[_Union[Report, _Mapping]]] = ...) -> None: ...
