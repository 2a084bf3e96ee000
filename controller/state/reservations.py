"""Creating, changing, deleting and expiring reservations."""

from collections.abc import Mapping
from typing import NamedTuple

from rowel.controller.state import lifecycle, reservation_nodes
from rowel.controller.state.transaction import Transaction
from rowel.model.durations import planned_length
from rowel.model.edits import ListEdit
from rowel.model.errors import AlreadyExists, Cause, FailedPrecondition, InvalidArgument, NotFound
from rowel.model.job import Job
from rowel.model.job_control import Receipt
from rowel.model.limits import LAST_TIME, check_name, check_text
from rowel.model.record import replace
from rowel.model.reservation import (
    AccessList,
    Flag,
    Reservation,
    ReservationChanges,
    ordered_flags,
    parse_flag,
)

# A time of "now" is a little past by the time it arrives, or is read from a clock that is behind.
_CLOCK_SLACK = 600


class Directory(NamedTuple):
    """The ids of those users and groups in a request that exist."""

    uids: Mapping[str, int]
    gids: Mapping[str, int]


def create(tx: Transaction, name: str, changes: ReservationChanges, known: Directory) -> Receipt:
    tx.require_administrator("create a reservation")
    if changes.start is None or (changes.end is None and changes.duration is None):
        raise InvalidArgument("a reservation needs a start, and an end or a duration")
    if changes.start < tx.now - _CLOCK_SLACK:
        raise InvalidArgument("the start time is in the past", Cause.INVALID_TIME)
    blank = Reservation(name, tx.new_reservation_serial(), changes.start, changes.start)
    reservation = _edited(tx, blank, changes, known)
    if reservation.end == reservation.start:
        raise InvalidArgument("the reservation would last no time", Cause.INVALID_TIME)
    name = name or _generated_name(tx, reservation)
    check_name("the reservation name", name)
    if name in tx.state.reservations:
        raise AlreadyExists(f"reservation {name} exists", Cause.DUPLICATE_RESERVATION)
    tx.put_reservation(reservation_nodes.placed(tx, replace(reservation, name=name), changes))
    return Receipt(name=name)


def update(tx: Transaction, name: str, changes: ReservationChanges, known: Directory) -> None:
    tx.require_administrator("change a reservation")
    old = _existing(tx, name)
    if changes.start not in (None, old.start):
        if old.start <= tx.now:
            raise FailedPrecondition(f"reservation {name} has started", Cause.RESERVATION_STARTED)
        if (changes.start or 0) < tx.now - _CLOCK_SLACK:
            raise InvalidArgument("the start time is in the past", Cause.INVALID_TIME)
    reservation = _edited(tx, old, changes, known)
    if _has_lists(old) and not _has_lists(reservation):
        detail = f"reservation {name} would be left with no user, group or account"
        raise InvalidArgument(detail, Cause.RESERVATION_EMPTY)
    reservation = reservation_nodes.placed(tx, reservation, changes)
    tx.put_reservation(reservation)
    for job in _jobs_of(tx, reservation):
        if job.pending and not reservation.admits(job.user, job.spec.account):
            tx.put_job(lifecycle.without_reservation(job, held=True))


def delete(tx: Transaction, name: str) -> None:
    tx.require_administrator("delete a reservation")
    reservation = _existing(tx, name)
    if busy := [job for job in _jobs_of(tx, reservation) if job.active]:
        detail = f"reservation {name} is busy with job {busy[0].id}"
        raise FailedPrecondition(detail, Cause.RESERVATION_IN_USE)
    _turn_out_jobs(tx, reservation)
    tx.remove(reservation)


def expire(tx: Transaction, reservation: Reservation) -> None:
    """Its pending jobs lose it at once. It stays until its last job has gone."""
    _turn_out_jobs(tx, reservation)
    if not any(job.active for job in _jobs_of(tx, reservation)):
        tx.remove(reservation)


def _turn_out_jobs(tx: Transaction, reservation: Reservation) -> None:
    held = lifecycle.holds_jobs(reservation)
    for job in _jobs_of(tx, reservation):
        if job.pending:
            tx.put_job(lifecycle.without_reservation(job, held=held))
        elif job.finished and not held:  # so that it is not held if it is requeued
            tx.put_job(replace(job, reservation_serial=0))


def _jobs_of(tx: Transaction, reservation: Reservation) -> list[Job]:
    return [job for job in tx.state.jobs.values() if job.reservation_serial == reservation.serial]


def _existing(tx: Transaction, name: str) -> Reservation:
    if name not in tx.state.reservations:
        raise NotFound(f"there is no reservation {name}", Cause.INVALID_RESERVATION)
    return tx.state.reservations[name]


def _has_lists(reservation: Reservation) -> bool:
    return any(each.names for each in (reservation.users, reservation.groups, reservation.accounts))


def _generated_name(tx: Transaction, reservation: Reservation) -> str:
    owners = (*reservation.accounts.names, *reservation.users.names, *reservation.groups.names)
    stem, number = owners[0] if owners else "resv", reservation.serial
    while f"{stem}_{number}" in tx.state.reservations:
        number += 1
    return f"{stem}_{number}"


def _edited(
    tx: Transaction, old: Reservation, changes: ReservationChanges, known: Directory
) -> Reservation:
    """All but the nodes."""
    start, end = _window(tx, old, changes)
    new = replace(
        old,
        start=start,
        end=end,
        flags=_flags(old.flags, changes.flags),
        users=_access(old.users, changes.users, known.uids, "user", Cause.INVALID_USER),
        groups=_access(old.groups, changes.groups, known.gids, "group", Cause.INVALID_GROUP),
        accounts=_access(old.accounts, changes.accounts, None, "account", Cause.INVALID_ACCOUNT),
        partition=old.partition if changes.partition is None else changes.partition,
        features=old.features if changes.features is None else changes.features,
        comment=old.comment if changes.comment is None else changes.comment,
    )
    check_text("the comment", new.comment)
    check_text("the features", new.features)
    if new.users.names and new.groups.names:
        raise InvalidArgument("a reservation has users or groups, not both", Cause.USERS_AND_GROUPS)
    if changes.partition and changes.partition not in tx.state.partitions:
        raise InvalidArgument(f"there is no partition {changes.partition}", Cause.INVALID_PARTITION)
    return new


def _window(tx: Transaction, old: Reservation, changes: ReservationChanges) -> tuple[int, int]:
    """Moving the start keeps the duration."""
    start = old.start if changes.start is None else changes.start
    length = old.end - old.start if changes.duration is None else planned_length(changes.duration)
    end = start + length + changes.duration_change
    if changes.end is not None:
        if (changes.duration is not None or changes.duration_change) and changes.end != end:
            raise InvalidArgument(
                "the start and the duration do not give the end", Cause.INVALID_TIME
            )
        end = changes.end
    if end < start or end >= LAST_TIME:
        raise InvalidArgument("the end is before the start, or too far off", Cause.INVALID_TIME)
    if end != old.end and end < tx.now - _CLOCK_SLACK:
        raise InvalidArgument("the end time is in the past", Cause.INVALID_TIME)
    return start, end


def _flags(flags: tuple[Flag, ...], edit: ListEdit | None) -> tuple[Flag, ...]:
    """As in Slurm, a plain `Flags=` adds."""
    if edit is None:
        return flags
    return ordered_flags({*flags, *map(parse_flag, edit.add)} - set(map(parse_flag, edit.remove)))


def _access(
    old: AccessList, edit: ListEdit | None, ids: Mapping[str, int] | None, noun: str, cause: Cause
) -> AccessList:
    """On a list of denials, a minus denies one more and a plus lifts a denial."""
    if edit is None:
        return old
    if ids is None:
        edit = ListEdit(
            edit.clear, *(tuple(map(str.lower, each)) for each in (edit.add, edit.remove))
        )
    resolved = dict(zip(old.names, old.ids, strict=False)) | dict(ids or {})
    for name in (*edit.add, *edit.remove):
        check_name(f"the {noun}", name)
        if ids is not None and name not in resolved:
            raise InvalidArgument(f"there is no {noun} {name}", cause)
    if edit.clear or not old.names:
        if edit.add and edit.remove:
            raise InvalidArgument(f"a list of {noun}s either allows or denies", cause)
        old = AccessList(deny=bool(edit.remove))
    add, remove = (edit.remove, edit.add) if old.deny else (edit.add, edit.remove)
    if ids is not None:  # a name and a number may be the same user
        gone = {resolved[name] for name in remove}
        remove = tuple(name for name, each in resolved.items() if each in gone)
    names = ListEdit(add=add, remove=remove).applied_to(old.names)
    numbers = () if ids is None else tuple(resolved[name] for name in names)
    return AccessList(names, numbers, old.deny and bool(names))
