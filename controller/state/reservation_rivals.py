"""The other reservations and the running jobs that want what a reservation wants."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from rowel.controller.state.transaction import Transaction
from rowel.model.errors import Cause, FailedPrecondition, InvalidArgument
from rowel.model.job import Job
from rowel.model.reservation import Flag, Reservation
from rowel.model.resources import parse_licenses


def others(tx: Transaction, reservation: Reservation) -> list[Reservation]:
    """Those that float are taken where they are now."""
    everyone = tx.state.reservations.values()
    return [each.standing(tx.now) for each in everyone if each.serial != reservation.serial]


def concurrent(
    tx: Transaction, reservation: Reservation, nodes: Collection[str]
) -> list[Reservation]:
    """The others that have one of these nodes during any of its windows."""
    names, standing = set(nodes), reservation.standing(tx.now)
    sharing = (each for each in others(tx, reservation) if not names.isdisjoint(each.nodes))
    return list(filter(standing.meets, sharing))


def clashing(
    tx: Transaction, reservation: Reservation, nodes: Collection[str]
) -> list[Reservation]:
    """Those of them with which it may not share."""
    found = [] if reservation.layer else concurrent(tx, reservation, nodes)
    return [each for each in found if not each.layer]


def jobs_in_window(
    tx: Transaction, reservation: Reservation, nodes: Iterable[str]
) -> Iterator[tuple[str, Job]]:
    for name in nodes:
        for job in tx.state.jobs_on(name):
            if job.active and reservation.occurrence(tx.now, job.expected_end(tx.now)):
                yield name, job


def check_free(tx: Transaction, reservation: Reservation) -> None:
    """It must be able to have its nodes whole."""
    if found := clashing(tx, reservation, reservation.nodes):
        raise overlap(reservation, found[0])
    if Flag.IGNORE_JOBS not in reservation.flags:
        for name, job in jobs_in_window(tx, reservation, reservation.nodes):
            if job.reservation_serial != reservation.serial:
                detail = f"node {name} is busy with job {job.id}; IGNORE_JOBS books it regardless"
                raise FailedPrecondition(detail, Cause.NODES_BUSY)


def overlap(reservation: Reservation, other: Reservation) -> FailedPrecondition:
    node = min(set(reservation.nodes).intersection(other.nodes))
    detail = f"reservation {other.name} has node {node} at that time"
    return FailedPrecondition(detail, Cause.RESERVATION_OVERLAP)


def check_licenses(tx: Transaction, reservation: Reservation) -> None:
    holders = (each for each in others(tx, reservation) if each.licenses and reservation.licenses)
    rivals = filter(reservation.standing(tx.now).clashes_in_time, holders)
    if shortage := license_shortage(tx, reservation, rivals):
        raise InvalidArgument(shortage, Cause.INVALID_LICENSE)


def license_shortage(
    tx: Transaction, reservation: Reservation, rivals: Iterable[Reservation]
) -> str:
    spare = Counter({each.name: each.count for each in tx.state.settings.licenses})
    for each in (each for rival in rivals for each in parse_licenses(rival.licenses)):
        spare[each.name] -= each.count
    for each in parse_licenses(reservation.licenses):
        if each.name not in spare or each.count > spare[each.name]:
            return f"{max(spare[each.name], 0)} {each.name} licenses can be had at that time"
    return ""
