"""The keys of a `NodeName=` line."""

import re
from functools import partial
from typing import Any

from rowel.model import hostlist
from rowel.model.conf.keys import Key, by_name, names
from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_MEGABYTES, check_name
from rowel.model.node import NodeAction, NodeSpec
from rowel.model.resources import parse_gres
from rowel.model.values import parse_choice, parse_integer, split_list

MAX_WEIGHT = (1 << 32) - 2

_count = partial(parse_integer, least=1, most=65533)
_megabytes = partial(parse_integer, most=MAX_MEGABYTES)
_SOCKET_AFFINITY = re.compile(r"\(S:[^)]*\)")


def _ports(text: str) -> list[int]:
    return [parse_integer(port, 1, 65535) for port in hostlist.expand(f"[{text.strip('[]')}]")]


def _initial_state(text: str) -> NodeAction | None:
    word = parse_choice(
        text, ("UNKNOWN", "IDLE", "CLOUD", "DOWN", "DRAIN", "FAIL", "FAILING", "FUTURE")
    )
    # Rowel powers no node up, so a cloud node is one that does not exist yet.
    word = {"CLOUD": "FUTURE", "FAILING": "FAIL"}.get(word, word)
    return None if word in ("UNKNOWN", "IDLE") else NodeAction(word)


STATE_KEYS = (Key("State", "state", _initial_state), Key("Reason", "reason"))

KEYS = by_name(
    Key("NodeHostname", "hostname", hostlist.expand),
    Key("NodeAddr", "address", hostlist.expand),
    Key("Port", "port", _ports),
    Key("CPUs", "cpus", _count),
    Key("Procs", "cpus", _count),
    Key("Boards", "boards", _count),
    Key("Sockets", "sockets", _count),
    Key("SocketsPerBoard", "sockets_per_board", _count),
    Key("CoresPerSocket", "cores", _count),
    Key("ThreadsPerCore", "threads", _count),
    Key("RealMemory", "memory", _megabytes),
    Key("TmpDisk", "tmp_disk", _megabytes),
    Key("Weight", "weight", partial(parse_integer, most=MAX_WEIGHT)),
    Key("Features", "features", split_list),
    Key("Feature", "features", split_list),
    Key("Gres", "gres", lambda text: parse_gres(_SOCKET_AFFINITY.sub("", text))),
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
    """Fill in whichever of the CPUs and the sockets is missing."""
    boards, cores, threads = (values.get(field, 1) for field in ("boards", "cores", "threads"))
    sockets = values.get("sockets") or values.get("sockets_per_board", 0) * boards
    sockets = sockets or max(values.get("cpus", 0) // (cores * threads), boards)
    cpus = values.get("cpus", sockets * cores * threads)
    if cpus > 65533:
        raise InvalidArgument(f"a node cannot have {cpus} CPUs")
    return {"cpus": cpus, "boards": boards, "sockets": sockets, "cores": cores, "threads": threads}
