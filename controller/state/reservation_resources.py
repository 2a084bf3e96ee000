"""Reading what a reservation asks for besides whole nodes: cores, TRES and licenses."""

from rowel.controller.state.transaction import Transaction
from rowel.model.errors import Cause, InvalidArgument
from rowel.model.limits import check_text
from rowel.model.record import replace
from rowel.model.reservation import Flag, Reservation, ReservationChanges
from rowel.model.reservation_amounts import CORES, CPUS, Amounts, Tres, invalid_tres, parse_tres
from rowel.model.resources import Counted, format_counted, parse_licenses


def with_resources(
    tx: Transaction, reservation: Reservation, changes: ReservationChanges
) -> tuple[Reservation, ReservationChanges]:
    """As in Slurm, what TRES says overrides NodeCnt, CoreCnt and Licenses."""
    tres, per_node = (_parsed(tx, text) for text in (changes.tres, changes.tres_per_node))
    if per_node.nodes or per_node.licenses:
        raise invalid_tres("a node has only CPUs and generic resources")
    licenses = format_counted(tres.licenses) or changes.licenses
    if licenses is not None:
        check_text("the licenses", licenses)
        reservation = replace(reservation, licenses=licenses if parse_licenses(licenses) else "")
    if Flag.ANY_NODES in reservation.flags and not reservation.licenses:
        cause = Cause.INVALID_RESERVATION if licenses is None else Cause.INVALID_LICENSE
        raise InvalidArgument("ANY_NODES is for a reservation of licenses", cause)

    amounts = _amounts(reservation.amounts or Amounts(), changes, tres, per_node)
    if amounts and changes.earliest:
        raise InvalidArgument("the earliest start is found for whole nodes", Cause.NOT_SUPPORTED)
    if amounts != reservation.amounts:
        reservation = replace(reservation, amounts=amounts, portions=())
    return reservation, replace(changes, node_count=tres.nodes or changes.node_count)


def _parsed(tx: Transaction, text: str | None) -> Tres:
    check_text("the TRES", text or "")
    tres = parse_tres(text or "")
    offered = (item for kind, _ in tx.state.demands.inventory.kinds for item in kind.gres)
    known = {CPUS} | {name for item in offered for name in (item.name, item.kind)}
    for each in tres.on_nodes:
        if each.name not in known:
            raise invalid_tres(f"no node has a {each.name}")
    return tres


def _amounts(old: Amounts, changes: ReservationChanges, tres: Tres, each: Tres) -> Amounts | None:
    """A new count of cores or CPUs replaces the old, however that was given."""
    if 0 in changes.cores:
        raise InvalidArgument("a count of cores is zero", Cause.INVALID_CORE_COUNT)
    totals = tres.on_nodes if tres.on_nodes or changes.tres == "" else old.totals
    per_node = old.per_node if changes.tres_per_node is None else each.on_nodes
    by_node = () if changes.tres == "" else old.cores_by_node
    if _has_cpus(tres.on_nodes) or _has_cpus(each.on_nodes):
        by_node = ()
        totals = totals if tres.on_nodes else _without_cpus(totals)
        per_node = per_node if each.on_nodes else _without_cpus(per_node)
    elif changes.cores:
        totals, per_node, by_node = _without_cpus(totals), _without_cpus(per_node), changes.cores
        if len(by_node) == 1:
            totals, by_node = (Counted(CORES, by_node[0]), *totals), ()
    if both := {item.kind for item in totals} & {item.kind for item in per_node}:
        raise invalid_tres(f"{min(both)} is asked for both in all and for each node")
    return Amounts(totals, per_node, by_node) if totals or per_node or by_node else None


def _has_cpus(items: tuple[Counted, ...]) -> bool:
    return items != _without_cpus(items)


def _without_cpus(items: tuple[Counted, ...]) -> tuple[Counted, ...]:
    return tuple(item for item in items if item.name not in (CORES, CPUS))
