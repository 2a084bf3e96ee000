from google.protobuf.internal import containers as _containers
from google.protobuf import descriptor as _descriptor
from google.protobuf import message as _message
from typing import ClassVar as _ClassVar, Iterable as _Iterable, Mapping as _Mapping, Optional as _Optional, Union as _Union

DESCRIPTOR: _descriptor.FileDescriptor

class WatchLeadershipRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Leadership(_message.Message):
    __slots__ = ("leading", "healthy")
    LEADING_FIELD_NUMBER: _ClassVar[int]
    HEALTHY_FIELD_NUMBER: _ClassVar[int]
    leading: bool
    healthy: bool
    def __init__(self, leading: bool = ..., healthy: bool = ...) -> None: ...

class JoinRequest(_message.Message):
    __slots__ = ("signing_request",)
    SIGNING_REQUEST_FIELD_NUMBER: _ClassVar[int]
    signing_request: bytes
    def __init__(self, signing_request: _Optional[bytes] = ...) -> None: ...

class RenewRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Certificate(_message.Message):
    __slots__ = ("certificate", "authority_key")
    CERTIFICATE_FIELD_NUMBER: _ClassVar[int]
    AUTHORITY_KEY_FIELD_NUMBER: _ClassVar[int]
    certificate: bytes
    authority_key: bytes
    def __init__(self, certificate: _Optional[bytes] = ..., authority_key: _Optional[bytes] = ...) -> None: ...

class InviteHostRequest(_message.Message):
    __slots__ = ("name", "role", "lifetime")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    LIFETIME_FIELD_NUMBER: _ClassVar[int]
    name: str
    role: str
    lifetime: int
    def __init__(self, name: _Optional[str] = ..., role: _Optional[str] = ..., lifetime: _Optional[int] = ...) -> None: ...

class JoinToken(_message.Message):
    __slots__ = ("token", "role", "expiry")
    TOKEN_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    EXPIRY_FIELD_NUMBER: _ClassVar[int]
    token: str
    role: str
    expiry: int
    def __init__(self, token: _Optional[str] = ..., role: _Optional[str] = ..., expiry: _Optional[int] = ...) -> None: ...

class RemoveHostRequest(_message.Message):
    __slots__ = ("request_id", "name")
    REQUEST_ID_FIELD_NUMBER: _ClassVar[int]
    NAME_FIELD_NUMBER: _ClassVar[int]
    request_id: str
    name: str
    def __init__(self, request_id: _Optional[str] = ..., name: _Optional[str] = ...) -> None: ...

class ListHostsRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Host(_message.Message):
    __slots__ = ("name", "role", "joined", "expiry", "nodes")
    NAME_FIELD_NUMBER: _ClassVar[int]
    ROLE_FIELD_NUMBER: _ClassVar[int]
    JOINED_FIELD_NUMBER: _ClassVar[int]
    EXPIRY_FIELD_NUMBER: _ClassVar[int]
    NODES_FIELD_NUMBER: _ClassVar[int]
    name: str
    role: str
    joined: bool
    expiry: int
    nodes: str
    def __init__(self, name: _Optional[str] = ..., role: _Optional[str] = ..., joined: bool = ..., expiry: _Optional[int] = ..., nodes: _Optional[str] = ...) -> None: ...

class Hosts(_message.Message):
    __slots__ = ("hosts",)
    HOSTS_FIELD_NUMBER: _ClassVar[int]
    hosts: _containers.RepeatedCompositeFieldContainer[Host]
    def __init__(self, hosts: _Optional[_Iterable[_Union[Host, _Mapping]]] = ...) -> None: ...

class PingControllersRequest(_message.Message):
    __slots__ = ()
    def __init__(self) -> None: ...

class Ping(_message.Message):
    __slots__ = ("host", "responding", "leading", "seconds")
    HOST_FIELD_NUMBER: _ClassVar[int]
    RESPONDING_FIELD_NUMBER: _ClassVar[int]
    LEADING_FIELD_NUMBER: _ClassVar[int]
    SECONDS_FIELD_NUMBER: _ClassVar[int]
    host: str
    responding: bool
    leading: bool
    seconds: float
    def __init__(self, host: _Optional[str] = ..., responding: bool = ..., leading: bool = ..., seconds: _Optional[float] = ...) -> None: ...

class Pings(_message.Message):
    __slots__ = ("pings",)
    PINGS_FIELD_NUMBER: _ClassVar[int]
    pings: _containers.RepeatedCompositeFieldContainer[Ping]
    def __init__(self, pings: _Optional[_Iterable[_Union[Ping, _Mapping]]] = ...) -> None: ...
