"""What the controller says of the cluster as a whole: its licenses, and that it is there."""

from rowel.formatting.documents.values import Object
from rowel.model.cluster_info import License
from rowel.model.errors import Cause
from rowel.model.host import Ping


def license_object(each: License) -> Object:
    return {
        "LicenseName": each.name,
        "Total": each.total,
        "Used": each.used,
        "Free": each.free,
        "Remote": False,
        "Reserved": each.reserved,
        "LastConsumed": 0,
        "LastDeficit": 0,
        "LastUpdate": 0,
        "Nodes": "",
    }


def ping_object(ping: Ping, primary: bool) -> Object:
    return {
        "hostname": ping.host,
        "responding": ping.responding,
        "latency": max(round(ping.seconds * 1e6), 0),
        "primary": primary,
        "status": "No error" if ping.responding else Cause.UNREACHABLE.value,
    }
