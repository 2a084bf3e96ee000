"""The keys of a `NodeName=` line."""

import re
from functools import partial
from typing import Any

from rowel.model import hostlist
from rowel.model.conf.keys import Key, any_of, by_name, names, parse_number, parse_number_or_most
from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_MEGABYTES, check_name
from rowel.model.node import NodeAction, NodeSpec
from rowel.model.resources import Counted, parse_gres
from rowel.model.values import parse_choice, parse_integer, split_list

MAX_WEIGHT = (1 << 32) - 2

_MAX_CPUS = 65533

_count = partial(parse_number, least=1, most=_MAX_CPUS)
_megabytes = partial(parse_number, least=0, most=MAX_MEGABYTES)
_SOCKET_AFFINITY = re.compile(r"\(S:[0-9,-]*\)")
_NO_CONSUME = re.compile(r":no_consume(?![^:,])", re.IGNORECASE)
_STATES = {
    **dict.fromkeys(("UNKNOWN", "IDLE")),
    "DOWN": NodeAction.DOWN,
    **dict.fromkeys(("DRAIN", "DRAINED", "DRAINING"), NodeAction.DRAIN),
    **dict.fromkeys(("FAIL", "FAILING"), NodeAction.FAIL),
    # Rowel powers no node up, so a cloud node is one that does not exist yet.
    **dict.fromkeys(("FUTURE", "CLOUD"), NodeAction.FUTURE),
}


def _ports(text: str) -> list[int]:
    return [parse_integer(port, 1, 65535) for port in hostlist.expand(f"[{text.strip('[]')}]")]


def _gres(text: str) -> tuple[Counted, ...]:
    return parse_gres(_NO_CONSUME.sub("", _SOCKET_AFFINITY.sub("", text)))


def _shared_gres(text: str) -> list[str]:
    return ["no_consume"] if _NO_CONSUME.search(text) else []


STATE_KEYS = (
    Key(
        "State", "state", lambda text: _STATES[parse_choice(text, _STATES)], unused=any_of("CLOUD")
    ),
    Key("Reason", "reason"),
)

KEYS = by_name(
    Key("NodeHostname", "hostname", hostlist.expand),
    Key("NodeAddr", "address", hostlist.expand),
    Key("Port", "port", _ports),
    Key("CPUs", "cpus", _count),
    Key("Procs", "cpus", _count),
    Key("Boards", "boards", _count),
    Key("Sockets", "sockets_per_board", _count),
    Key("SocketsPerBoard", "sockets_per_board", _count),
    Key("CoresPerSocket", "cores", _count),
    Key("ThreadsPerCore", "threads", _count),
    Key("RealMemory", "memory", _megabytes),
    Key("TmpDisk", "tmp_disk", _megabytes),
    Key("Weight", "weight", partial(parse_number_or_most, least=0, most=MAX_WEIGHT)),
    Key("Features", "features", split_list),
    Key("Feature", "features", split_list),
    Key("Gres", "gres", _gres, unused=_shared_gres),
    *STATE_KEYS,
)

INERT = names("""
    BcastAddr CoreSpecCount CpuBind CpuSpecList MemSpecLimit Parameters RestrictedCoresPerGPU
    Topology TRESWeights
""")


def node_specs(pattern: str, values: dict[str, Any], default_port: int) -> list[NodeSpec]:
    """The nodes of one line, from its values by field."""
    nodes = hostlist.expand(pattern)
    if not nodes:
        raise InvalidArgument("NodeName names no node")
    hosts = _one_each(values.get("hostname") or nodes, nodes, "NodeHostname")
    addresses = _one_each(values.get("address") or hosts, nodes, "NodeAddr")
    ports = _one_each(values.get("port") or [default_port], nodes, "Port")
    shared = _processors(values) | {"active_features": values.get("features", ())}
    shared |= {
        field: values[field]
        for field in ("memory", "tmp_disk", "weight", "features", "gres")
        if field in values
    }
    for name in nodes:
        check_name("the node name", name)
        if name.upper() == "ALL":
            raise InvalidArgument("a node cannot be called ALL")
    return [NodeSpec(*each, **shared) for each in zip(nodes, hosts, addresses, ports, strict=True)]


def _one_each(values: list[Any], nodes: list[str], key: str) -> list[Any]:
    if len(values) not in (1, len(nodes)):
        raise InvalidArgument(f"{key} gives {len(values)} values for {len(nodes)} nodes")
    return values if len(values) == len(nodes) else values * len(nodes)


def _processors(values: dict[str, Any]) -> dict[str, Any]:
    """Fill in whichever of the CPUs and the sockets is missing.

    As in Slurm, CPUs that count neither sockets, cores nor threads give way to the threads.
    """
    boards, cores, threads = (values.get(field, 1) for field in ("boards", "cores", "threads"))
    cpus = values.get("cpus", 0)
    sockets = values.get("sockets_per_board", 0) * boards or max(cpus // (cores * threads), boards)
    if cpus not in (sockets, sockets * cores):
        cpus = sockets * cores * threads
    if cpus > _MAX_CPUS:
        raise InvalidArgument(f"a node cannot have {cpus} CPUs")
    return {"cpus": cpus, "boards": boards, "sockets": sockets, "cores": cores, "threads": threads}
