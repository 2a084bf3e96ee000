"""A reservation."""

from rowel.formatting.documents.values import ZERO, Object, number
from rowel.model import hostlist
from rowel.model.reservation import ReservationView

# The schema's order, which is not that of scontrol's text. Any other flag follows these.
_FLAGS = ("MAINT", "IGNORE_JOBS", "PART_NODES", "OVERLAP", "SPEC_NODES", "ALL_NODES")


def reservation_object(reservation: ReservationView) -> Object:
    flags = reservation.flags
    return {
        "name": reservation.name,
        "start_time": number(reservation.start),
        "end_time": number(reservation.end),
        "flags": [*(f for f in _FLAGS if f in flags), *(f for f in flags if f not in _FLAGS)],
        "node_list": hostlist.fold(reservation.nodes),
        "node_count": len(reservation.nodes),
        "core_count": reservation.cores,
        "tres": f"cpu={reservation.cpus}",
        "partition": reservation.partition,
        "features": reservation.features,
        "users": reservation.users,
        "groups": reservation.groups,
        "accounts": reservation.accounts,
        "burst_buffer": "",
        "core_specializations": [],
        "licenses": "",
        "max_start_delay": 0,
        "purge_completed": {"time": ZERO},
    }
