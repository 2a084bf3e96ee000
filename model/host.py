"""The hosts of a cluster that spans machines, and which nodes each of them has."""

import re
from collections.abc import Iterable
from enum import StrEnum
from typing import NamedTuple

from rowel.model.conf.replication_keys import is_loopback
from rowel.model.conf.settings import Settings
from rowel.model.durations import DAY
from rowel.model.errors import InvalidArgument
from rowel.model.node import NodeSpec
from rowel.model.record import Record
from rowel.model.values import parse_integer

LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
MAX_INVITATION_SECONDS = 30 * DAY
# A certificate's common name holds 64 characters.
_HOST_NAME = re.compile(r"\w[\w.-]{0,63}", re.ASCII)
_ADDRESS = re.compile(r"(?:[\w:-]{1,63}\.)*[\w:-]{1,63}\.?", re.ASCII)


class HostRole(StrEnum):
    """Every role vouches for the host's users."""

    CONTROLLER = "controller"  # holds the authority's key, and may have nodes
    COMPUTE = "compute"
    LOGIN = "login"


class Invitation(Record, frozen=True):
    key: str
    role: HostRole
    expiry: int
    used: bool = False


class Host(Record, frozen=True):
    """Keys are known by their fingerprints. A host has none until it has joined."""

    name: str
    role: HostRole
    key: str = ""
    certificate_expiry: int = 0
    invitation: Invitation | None = None


class HostView(Record, frozen=True):
    name: str
    role: HostRole
    joined: bool
    expiry: int  # of its certificate, or else of its invitation
    nodes: str


class Ping(Record, frozen=True):
    host: str
    responding: bool = False
    leading: bool = False
    seconds: float = 0.0


class Endpoint(NamedTuple):
    """Written as SlurmctldHost is: `name`, or `name(address)`."""

    name: str
    address: str

    @classmethod
    def parse(cls, text: str) -> "Endpoint":
        name, _, address = text.removesuffix(")").partition("(")
        return cls(name, address or name)

    def __str__(self) -> str:
        return f"{self.name}({self.address})"

    def target(self, port: int) -> str:
        return f"[{self.address}]:{port}" if ":" in self.address else f"{self.address}:{port}"

    @property
    def on_loopback(self) -> bool:
        """As written. Many a host resolves its own name to loopback, and must still be reached."""
        return is_loopback(self.address)


def check_host_name(name: str) -> None:
    if not _HOST_NAME.fullmatch(name):
        raise InvalidArgument(f"{name[:80]!r} is not a host name of at most 64 characters")


def check_controllers(settings: Settings) -> None:
    """`rowel up` has no use for these lines, so they are checked only where they count."""
    if not settings.controller_hosts:
        raise InvalidArgument("several hosts need a SlurmctldHost line")
    controller_port(settings)
    names = [each.name for each in controllers(settings)]
    for text, (name, address) in zip(settings.controller_hosts, controllers(settings), strict=True):
        whole = text in (name, f"{name}({address})")
        if not (whole and _HOST_NAME.fullmatch(name) and _ADDRESS.fullmatch(address)):
            raise InvalidArgument(f"SlurmctldHost={text[:80]} is not NAME or NAME(ADDRESS)")
        if names.count(name) > 1:
            raise InvalidArgument(f"SlurmctldHost={name} is given twice")


def controllers(settings: Settings) -> list[Endpoint]:
    return [Endpoint.parse(text) for text in settings.controller_hosts]


def controller_port(settings: Settings) -> int:
    """Of a range, the first."""
    try:
        return parse_integer(settings.controller_port.partition("-")[0], 1, 65535)
    except InvalidArgument as error:
        raise InvalidArgument(f"SlurmctldPort: {error.detail}") from None


def host_of(node: NodeSpec, settings: Settings) -> str:
    """Nodes on `localhost` are the first controller's, as they are under `rowel up`."""
    if settings.controller_hosts and {node.hostname, node.address}.intersection(LOOPBACK_NAMES):
        return Endpoint.parse(settings.controller_hosts[0]).name
    return node.hostname


def nodes_of(host: str, nodes: Iterable[NodeSpec], settings: Settings) -> list[NodeSpec]:
    return [node for node in nodes if host_of(node, settings) == host]


def configured(
    host: str, nodes: Iterable[NodeSpec], settings: Settings
) -> tuple[HostRole, Endpoint | None]:
    """What slurm.conf says of a host. It does not name login hosts."""
    for controller in controllers(settings):
        if controller.name == host:
            return HostRole.CONTROLLER, controller
    for node in nodes_of(host, nodes, settings):
        return HostRole.COMPUTE, Endpoint(host, node.address)
    return HostRole.LOGIN, None
