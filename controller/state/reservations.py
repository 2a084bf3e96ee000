"""Creating, changing, deleting and expiring reservations."""

from collections.abc import Mapping
from typing import NamedTuple

from rowel.controller.scheduler.membership import names_several
from rowel.controller.state import associations, lifecycle, reservation_nodes, reservation_times
from rowel.controller.state.reservation_resources import with_resources
from rowel.controller.state.transaction import Transaction
from rowel.model.edits import ListEdit
from rowel.model.errors import AlreadyExists, Cause, FailedPrecondition, InvalidArgument, NotFound
from rowel.model.job import Job
from rowel.model.job_control import Receipt
from rowel.model.limits import MAX_DURATION, UNLIMITED, check_name, check_text
from rowel.model.record import replace
from rowel.model.reservation import AccessList, Flag, Reservation, ReservationChanges
from rowel.model.reservation_flags import (
    DEFAULT_PURGE_TIME,
    ordered_flags,
    parse_flag,
    parse_purge_time,
)
from rowel.model.zones import Zone


class Directory(NamedTuple):
    """Of the users, groups and time zone in a request, those that exist."""

    uids: Mapping[str, int]
    gids: Mapping[str, int]
    zone: Zone | None = None


def create(tx: Transaction, name: str, changes: ReservationChanges, known: Directory) -> Receipt:
    tx.require_administrator("create a reservation")
    has_start = changes.start is not None or changes.earliest
    if not has_start or (changes.end is None and changes.duration is None):
        raise InvalidArgument("a reservation needs a start, and an end or a duration")
    if changes.skip:
        raise InvalidArgument("a new reservation has nothing to skip")
    start = tx.now if changes.start is None else changes.start
    blank = Reservation(name, tx.new_reservation_serial(), start, start)
    reservation = _edited(tx, blank, changes, known)
    reservation = reservation_times.timed(tx, None, reservation, changes, known.zone)
    name = name or _generated_name(tx, reservation)
    check_name("the reservation name", name)
    if name in tx.state.reservations:
        raise AlreadyExists(f"reservation {name} exists", Cause.DUPLICATE_RESERVATION)
    tx.put_reservation(_placed(tx, replace(reservation, name=name), changes))
    return Receipt(name=name)


def update(tx: Transaction, name: str, changes: ReservationChanges, known: Directory) -> None:
    tx.require_administrator("change a reservation")
    old = _existing(tx, name)
    if changes.skip:
        rest = reservation_times.skipped(old, tx.now)
        if old.is_active(tx.now):
            _check_unused(tx, old)
        old = rest
        if changes == ReservationChanges(skip=True):  # whatever else is in its way
            tx.put_reservation(old)
            return
    reservation = _edited(tx, old, changes, known)
    reservation = reservation_times.timed(tx, old, reservation, changes, known.zone)
    if _has_lists(old) and not _has_lists(reservation):
        detail = f"reservation {name} would be left with no user, group or account"
        raise InvalidArgument(detail, Cause.RESERVATION_EMPTY)
    reservation = _placed(tx, reservation, changes)
    tx.put_reservation(reservation)
    if reservation.upcoming(tx.now):
        for job in _jobs_of(tx, reservation):
            if job.pending:
                tx.put_job(lifecycle.with_reservation_checked(tx, job))


def delete(tx: Transaction, name: str) -> None:
    if tx.by_administrator or not _user_may_delete(tx, name):
        tx.require_administrator("delete a reservation")
    reservation = _existing(tx, name)
    _check_unused(tx, reservation)
    expire(tx, reservation)


def expire(tx: Transaction, reservation: Reservation) -> None:
    """Its pending jobs lose it at once. It stays until its last job has gone."""
    _turn_out_jobs(tx, reservation)
    if not any(job.active for job in _jobs_of(tx, reservation)):
        tx.remove(reservation)


def _placed(tx: Transaction, reservation: Reservation, changes: ReservationChanges) -> Reservation:
    return reservation_nodes.placed(tx, *with_resources(tx, reservation, changes))


def _user_may_delete(tx: Transaction, name: str) -> bool:
    reservation, member = tx.state.reservations.get(name), tx.state.members.get(tx.user.uid)
    if reservation is None or Flag.USER_DELETE not in reservation.flags:
        return False
    lineages = [tx.state.lineage(each.account) for each in member.associations] if member else []
    if not reservation.accounts.names:
        return reservation.lists(tx.user, ())
    return any(reservation.lists(tx.user, each) for each in lineages)


def _check_unused(tx: Transaction, reservation: Reservation) -> None:
    if busy := [job for job in _jobs_of(tx, reservation) if job.active]:
        detail = f"reservation {reservation.name} is busy with job {busy[0].id}"
        raise FailedPrecondition(detail, Cause.RESERVATION_IN_USE)


def _turn_out_jobs(tx: Transaction, reservation: Reservation) -> None:
    held = lifecycle.holds_jobs(reservation)
    for job in _jobs_of(tx, reservation):
        if job.pending and names_several(job):
            tx.put_job(lifecycle.with_reservation_checked(tx, job, leaving=reservation.name))
        elif job.pending:
            tx.put_job(lifecycle.without_reservation(job, held=held))
        elif job.active and Flag.FLEX in reservation.flags:  # it runs on outside
            tx.put_job(lifecycle.without_reservation(job, held=False))
        elif job.finished and not held:  # so that it is not held if it is requeued
            tx.put_job(replace(job, reservation_serial=0))


def _jobs_of(tx: Transaction, reservation: Reservation) -> list[Job]:
    return [
        job
        for job in tx.state.jobs.values()
        if job.reservation_serial == reservation.serial
        or (names_several(job) and reservation.name in job.spec.reservations)
    ]


def _existing(tx: Transaction, name: str) -> Reservation:
    if name not in tx.state.reservations:
        raise NotFound(f"there is no reservation {name}", Cause.INVALID_RESERVATION)
    return tx.state.reservations[name]


def _has_lists(reservation: Reservation) -> bool:
    people = (reservation.users, reservation.groups, reservation.accounts)
    return any(each.names for each in (*people, reservation.allowed_partitions))


def _generated_name(tx: Transaction, reservation: Reservation) -> str:
    owners = (*reservation.accounts.names, *reservation.users.names, *reservation.groups.names)
    stem, number = owners[0] if owners else "resv", reservation.serial
    while f"{stem}_{number}" in tx.state.reservations:
        number += 1
    return f"{stem}_{number}"


def _edited(
    tx: Transaction, old: Reservation, changes: ReservationChanges, known: Directory
) -> Reservation:
    """All but its times and what it reserves."""
    delay, partitions = changes.max_start_delay, changes.allowed_partitions
    new = replace(
        _with_flags(old, changes.flags),
        max_start_delay=old.max_start_delay if delay is None else delay,
        allowed_partitions=_access(
            old.allowed_partitions, partitions, None, "partition", Cause.INVALID_PARTITION
        ),
        users=_access(old.users, changes.users, known.uids, "user", Cause.INVALID_USER),
        groups=_access(old.groups, changes.groups, known.gids, "group", Cause.INVALID_GROUP),
        accounts=_access(
            old.accounts, _lower(changes.accounts), None, "account", Cause.INVALID_ACCOUNT
        ),
        partition=old.partition if changes.partition is None else changes.partition,
        features=old.features if changes.features is None else changes.features,
        comment=old.comment if changes.comment is None else changes.comment,
    )
    check_text("the comment", new.comment)
    check_text("the features", new.features)
    if new.users.names and new.groups.names:
        raise InvalidArgument("a reservation has users or groups, not both", Cause.USERS_AND_GROUPS)
    if new.max_start_delay > MAX_DURATION:
        raise InvalidArgument("MaxStartDelay is at most 100 years", Cause.INVALID_TIME)
    added = set(new.allowed_partitions.names).difference(old.allowed_partitions.names)
    for name in filter(None, (changes.partition, *sorted(added))):
        if name not in tx.state.partitions:
            raise InvalidArgument(f"there is no partition {name}", Cause.INVALID_PARTITION)
    associations.check_accounts(tx.state, sorted({*new.accounts.names} - {*old.accounts.names}))
    return new


def _with_flags(old: Reservation, edit: ListEdit | None) -> Reservation:
    """As in Slurm, a plain `Flags=` adds."""
    if edit is None:
        return old
    flags = {*old.flags, *map(parse_flag, edit.add)} - set(map(parse_flag, edit.remove))
    new = replace(old, flags=ordered_flags(flags))
    if Flag.PURGE_COMP not in flags:
        return replace(new, purge_time=0, idle_since=0)
    given = next(filter(None, map(parse_purge_time, reversed(edit.add))), 0)
    since = old.idle_since if old.purge_time else UNLIMITED  # until its jobs have been counted
    return replace(new, purge_time=given or old.purge_time or DEFAULT_PURGE_TIME, idle_since=since)


def _lower(edit: ListEdit | None) -> ListEdit | None:
    if edit is None:
        return None
    return ListEdit(edit.clear, *(tuple(map(str.lower, each)) for each in (edit.add, edit.remove)))


def _access(
    old: AccessList, edit: ListEdit | None, ids: Mapping[str, int] | None, noun: str, cause: Cause
) -> AccessList:
    """On a list of denials, a minus denies one more and a plus lifts a denial."""
    if edit is None:
        return old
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
