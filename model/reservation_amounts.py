"""What a reservation has of nodes that it does not have whole: cores and generic resources."""

from typing import NamedTuple

from rowel.model.arrays import TaskSet
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.node import NodeSpec
from rowel.model.record import Record
from rowel.model.resources import Counted, parse_gres
from rowel.model.values import parse_count, split_list

CORES = "core"
CPUS = "cpu"


class Portion(Record, frozen=True):
    """What a reservation has on one node."""

    node: str
    cores: TaskSet = TaskSet()
    cpus: int = 0
    gres: tuple[Counted, ...] = ()


class Amounts(Record, frozen=True):
    """What was asked for. Each name is CORES, CPUS, or that of a generic resource."""

    totals: tuple[Counted, ...] = ()
    per_node: tuple[Counted, ...] = ()
    cores_by_node: tuple[int, ...] = ()


class Tres(NamedTuple):
    nodes: int = 0
    on_nodes: tuple[Counted, ...] = ()
    licenses: tuple[Counted, ...] = ()


def cpus_per_core(node: NodeSpec) -> int:
    return max(1, node.cpus // (node.sockets * node.cores))


def parse_cores(text: str) -> tuple[int, ...]:
    return tuple(parse_count(each, 1) for each in text.split(","))


def parse_tres(text: str) -> Tres:
    """`cpu=8,node=2,gres/gpu:a100=2,license/solver=1`"""
    counts: dict[str, int] = {}
    for item in split_list(text):
        name, _, count = item.partition("=")
        kind, slash, rest = name.partition("/")
        name = kind.lower() + slash + rest
        if name in counts or kind.lower() not in (("gres", "license") if slash else (CPUS, "node")):
            raise invalid_tres(
                f"{name!r} is repeated, or is not cpu, node, gres/... or license/..."
            )
        try:
            counts[name] = parse_count(count, 1)
        except InvalidArgument:
            raise invalid_tres(f"{item!r} has no positive count") from None
    on_nodes = [Counted(CPUS, counts[CPUS])] if CPUS in counts else []
    licenses = []
    for name, amount in counts.items():
        kind, _, rest = name.partition("/")
        if kind == "gres":
            on_nodes += parse_gres(f"{rest}:{amount}")
        elif kind == "license":
            licenses.append(Counted(rest, amount))
    return Tres(counts.get("node", 0), tuple(on_nodes), tuple(licenses))


def invalid_tres(detail: str) -> InvalidArgument:
    return InvalidArgument(detail, Cause.INVALID_TRES)
