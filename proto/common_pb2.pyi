from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class ListEdit(_message.Message):
    __slots__ = ("clear", "add", "remove")
    CLEAR_FIELD_NUMBER: _ClassVar[int]
    ADD_FIELD_NUMBER: _ClassVar[int]
    REMOVE_FIELD_NUMBER: _ClassVar[int]
    clear: bool
    add: _containers.RepeatedScalarFieldContainer[str]
    remove: _containers.RepeatedScalarFieldContainer[str]
    def __init__(self, clear: bool = ..., add: _Optional[_Iterable[str]] = ..., remove: _Optional[_Iterable[str]] = ...) -> None: ...

class Counted(_message.Message):
    __slots__ = ("name", "count", "ids")
    NAME_FIELD_NUMBER: _ClassVar[int]
    COUNT_FIELD_NUMBER: _ClassVar[int]
    IDS_FIELD_NUMBER: _ClassVar[int]
    name: str
    count: int
    ids: _containers.RepeatedScalarFieldContainer[int]
    def __init__(self, name: _Optional[str] = ..., count: _Optional[int] = ..., ids: _Optional[_Iterable[int]] = ...) -> None: ...

class ExitStatus(_message.Message):
    __slots__ = ("code", "signal")
    CODE_FIELD_NUMBER: _ClassVar[int]
    SIGNAL_FIELD_NUMBER: _ClassVar[int]
    code: int
    signal: int
    def __init__(self, code: _Optional[int] = ..., signal: _Optional[int] = ...) -> None: ...

class Usage(_message.Message):
    __slots__ = ("user_milliseconds", "system_milliseconds", "peak_kilobytes")
    USER_MILLISECONDS_FIELD_NUMBER: _ClassVar[int]
    SYSTEM_MILLISECONDS_FIELD_NUMBER: _ClassVar[int]
    PEAK_KILOBYTES_FIELD_NUMBER: _ClassVar[int]
    user_milliseconds: int
    system_milliseconds: int
    peak_kilobytes: int
    def __init__(self, user_milliseconds: _Optional[int] = ..., system_milliseconds: _Optional[int] = ..., peak_kilobytes: _Optional[int] = ...) -> None: ...

class Failure(_message.Message):
    __slots__ = ("job", "cause", "detail")
    JOB_FIELD_NUMBER: _ClassVar[int]
    CAUSE_FIELD_NUMBER: _ClassVar[int]
    DETAIL_FIELD_NUMBER: _ClassVar[int]
    job: str
    cause: str
    detail: str
    def __init__(self, job: _Optional[str] = ..., cause: _Optional[str] = ..., detail: _Optional[str] = ...) -> None: ...

class Receipt(_message.Message):
    __slots__ = ("job_id", "name", "failures", "hint", "step_nodes", "step_tasks")
    JOB_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    FAILURES_FIELD_NUMBER: _ClassVar[int]
    HINT_FIELD_NUMBER: _ClassVar[int]
    STEP_NODES_FIELD_NUMBER: _ClassVar[int]
    STEP_TASKS_FIELD_NUMBER: _ClassVar[int]
    job_id: int
    name: str
    failures: _containers.RepeatedCompositeFieldContainer[Failure]
    hint: str
    step_nodes: int
    step_tasks: int
    def __init__(self, job_id: _Optional[int] = ..., name: _Optional[str] = ..., failures: _Optional[_Iterable[_Union[Failure, _Mapping]]] = ..., hint: _Optional[str] = ..., step_nodes: _Optional[int] = ..., step_tasks: _Optional[int] = ...) -> None: ...
