"""When a reservation is open: its window, how it repeats or floats, and how it moves on."""

from rowel.controller.state.transaction import Transaction
from rowel.model.durations import MINUTE, planned_length
from rowel.model.errors import Cause, FailedPrecondition, InvalidArgument
from rowel.model.limits import LAST_TIME, check_text
from rowel.model.record import replace
from rowel.model.recurrence import Recurrence
from rowel.model.recurrence_rules import by_rule
from rowel.model.reservation import Flag, Reservation, ReservationChanges
from rowel.model.reservation_flags import PERIODS, check_together
from rowel.model.zones import Zone

# A time of "now" is a little past by the time it arrives, or is read from a clock that is behind.
_CLOCK_SLACK = 600
_TRANSIT_SECONDS = 2


def timed(
    tx: Transaction,
    old: Reservation | None,
    new: Reservation,
    changes: ReservationChanges,
    zone: Zone | None,
) -> Reservation:
    """`new` has its flags already. `zone` is the one that the changes name, if it exists."""
    rule = (new.recurrence.rule if new.recurrence else "") if changes.rule is None else changes.rule
    check_together(new.flags, has_rule=bool(rule), is_new=old is None)
    floats, repeats = Flag.TIME_FLOAT in new.flags, bool(rule or PERIODS.intersection(new.flags))
    if old and floats != (old.lead is not None):
        raise InvalidArgument("TIME_FLOAT is neither added nor removed", Cause.INVALID_TIME)
    if changes.earliest and (floats or repeats or changes.start or changes.end):
        detail = "the earliest start goes with a duration, and not with repeating or floating"
        raise InvalidArgument(detail, Cause.INVALID_TIME)
    if changes.zone is not None and not repeats:
        raise InvalidArgument("only a reservation that repeats has a time zone")

    before = new.standing(tx.now)
    start = tx.now if changes.earliest else before.start if changes.start is None else changes.start
    moved = old is None or changes.earliest or start != before.start
    if old and moved and before.start <= tx.now:
        raise FailedPrecondition(f"reservation {old.name} has started", Cause.RESERVATION_STARTED)
    if moved and start < tx.now - _CLOCK_SLACK and Flag.FORCE_START not in new.flags:
        raise InvalidArgument("the start time is in the past", Cause.INVALID_TIME)
    end = _end(before, start, changes)
    if end == start and (old is None or repeats):
        raise InvalidArgument("the reservation would last no time", Cause.INVALID_TIME)
    if end != before.end and end < tx.now - _CLOCK_SLACK and not (repeats and moved):
        raise InvalidArgument("the end time is in the past", Cause.INVALID_TIME)

    new = replace(new, start=start, end=end)
    if floats:
        given_length = changes.duration is not None or changes.duration_change
        fixed_end = not given_length and (changes.end is not None or new.fixed_end)
        return replace(new, lead=_lead(start - tx.now), fixed_end=fixed_end)
    if not repeats:
        return replace(new, recurrence=None, spent=new.spent if end == before.end else 0)
    same_period = old and PERIODS.intersection(old.flags) == PERIODS.intersection(new.flags)
    if moved or not same_period or changes.rule is not None or changes.zone is not None:
        new = _repeating(new, rule, _zone(new, changes, zone))
    if new.upcoming(tx.now) is None:
        raise InvalidArgument("every occurrence is in the past", Cause.INVALID_TIME)
    return in_step(new, tx.now) if moved else new


def skipped(reservation: Reservation, now: int) -> Reservation:
    """Without the window that is open, or else the next."""
    window = reservation.upcoming(now)
    rest = replace(reservation, spent=window.start + 1, opened=False) if window else reservation
    if not (reservation.recurrence and rest.upcoming(now)):
        detail = f"reservation {reservation.name} has no later occurrence"
        raise FailedPrecondition(detail, Cause.RESERVATION_NOT_SKIPPABLE)
    return in_step(rest, now)


def in_step(reservation: Reservation, now: int) -> Reservation:
    """With its window where the clock is.

    A window that has opened and closed never returns. One that the clock leapt over does, if the
    clock is set back.
    """
    if reservation.end <= now and (reservation.opened or not reservation.recurrence):
        closed_at = reservation.end if reservation.recurrence else reservation.closed_at
        reservation = replace(
            reservation, spent=reservation.start + 1, opened=False, closed_at=closed_at
        )
    window = reservation.upcoming(now)
    if window is None:
        return reservation
    is_open = window.start <= now
    if reservation.recurrence:
        reservation = replace(reservation, start=window.start, end=window.end, opened=is_open)
    return replace(reservation, closed_at=0) if is_open else reservation


def _end(old: Reservation, start: int, changes: ReservationChanges) -> int:
    """Moving the start keeps the duration."""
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
    return end


def _lead(seconds: int) -> int:
    """`now+60minutes` lets a job of 60 minutes run, though it arrives a second late."""
    short = -seconds % MINUTE
    return max(0, seconds + (short if short <= _TRANSIT_SECONDS else 0))


def _zone(reservation: Reservation, changes: ReservationChanges, found: Zone | None) -> Zone:
    if changes.zone is None and reservation.recurrence:
        return reservation.recurrence.zone
    if found is None and changes.named_zone is not None:
        check_text("the time zone", changes.named_zone)
        raise InvalidArgument(f"there is no time zone {changes.named_zone!r}")
    return found or Zone()


def _repeating(reservation: Reservation, rule: str, zone: Zone) -> Reservation:
    """A new series, from its start."""
    if rule:
        recurrence = by_rule(rule, reservation.start, zone)
    else:
        (period,) = PERIODS.intersection(reservation.flags)
        recurrence = Recurrence.by_period(period, reservation.start, zone)
    start = recurrence.first
    end = start + reservation.end - reservation.start
    opened = reservation.opened and start == reservation.start
    return replace(reservation, recurrence=recurrence, start=start, end=end, spent=0, opened=opened)
