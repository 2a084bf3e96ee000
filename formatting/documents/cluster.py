"""What the controller says of the cluster as a whole: its licenses, and that it is there."""

from rowel.formatting.documents.values import Object
from rowel.model.cluster_info import License
from rowel.model.errors import Cause


def license_object(each: License) -> Object:
    return {
        "LicenseName": each.name,
        "Total": each.total,
        "Used": each.used,
        "Free": each.free,
        "Remote": False,
        "Reserved": 0,
        "LastConsumed": 0,
        "LastDeficit": 0,
        "LastUpdate": 0,
        "Nodes": "",
    }


def ping_object(host: str, seconds: float | None) -> Object:
    """`seconds` is how long the answer took, or None if there was none."""
    return {
        "hostname": host,
        "responding": seconds is not None,
        "latency": max(round((seconds or 0) * 1e6), 0),
        "primary": True,
        "status": Cause.UNREACHABLE.value if seconds is None else "No error",
    }
