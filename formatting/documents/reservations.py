"""A reservation."""

from rowel.formatting.documents.values import Object, number
from rowel.model import hostlist
from rowel.model.reservation import ReservationView

# The schema's order, which is not that of scontrol's text. Any other flag follows these.
_FLAGS = (
    *("MAINT", "DAILY", "WEEKLY", "IGNORE_JOBS", "ANY_NODES", "STATIC", "PART_NODES", "OVERLAP"),
    *("SPEC_NODES", "TIME_FLOAT", "REPLACE", "ALL_NODES", "PURGE_COMP", "WEEKDAY", "WEEKEND"),
    *("FLEX", "NO_HOLD_JOBS_AFTER_END", "REPLACE_DOWN", "MAGNETIC"),
)


def reservation_object(reservation: ReservationView) -> Object:
    flags, rule = reservation.flags, {"rule": reservation.rule, "time_zone": reservation.zone}
    return {
        "name": reservation.name,
        "start_time": number(reservation.start),
        "end_time": number(reservation.end),
        "flags": [*(f for f in _FLAGS if f in flags), *(f for f in flags if f not in _FLAGS)],
        "node_list": hostlist.fold(reservation.nodes),
        "node_count": len(reservation.nodes),
        "core_count": reservation.cores,
        "tres": reservation.tres,
        "partition": reservation.partition,
        "features": reservation.features,
        "users": reservation.users,
        "groups": reservation.groups,
        "accounts": reservation.accounts,
        "burst_buffer": "",
        "core_specializations": [{"node": c.node, "core": c.ids} for c in reservation.core_ids],
        "licenses": reservation.licenses,
        "allowed_partitions": reservation.allowed_partitions,
        "max_start_delay": reservation.max_start_delay,
        "purge_completed": {"time": number(reservation.purge_time)},
        **({"recurrence": rule} if reservation.rule else {}),
    }
