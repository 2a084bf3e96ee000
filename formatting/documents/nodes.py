"""A node, as scontrol shows it."""

from rowel.formatting import job_values
from rowel.formatting.documents.values import INFINITE, STYLE, ZERO, Object, number
from rowel.formatting.gres_values import gres_used
from rowel.formatting.node_fields import FLAG_ORDER
from rowel.formatting.records import allocated_tres
from rowel.model.node import Outage, Readings
from rowel.model.node_view import NodeView
from rowel.model.resources import format_counted

NO_OUTAGE = Outage(reason="", user="", uid=0, time=0)

_UNUSED: Object = {
    **dict.fromkeys(
        (
            *("burstbuffer_network_address", "cluster_name", "gpu_spec", "instance_id"),
            *("instance_type", "mcs_label", "owner", "specialized_cpus", "topology"),
        ),
        "",
    ),
    **dict.fromkeys(
        ("cpu_binding", "res_cores_per_gpu", "specialized_cores", "specialized_memory"), 0
    ),
    "cert_flags": [],
    "energy": {
        "average_watts": 0,
        "base_consumed_energy": 0,
        "consumed_energy": 0,
        "current_watts": ZERO,
        "previous_consumed_energy": 0,
        "last_collected": 0,
    },
    "gres_drained": "N/A",
    "next_state_after_reboot": ["INVALID"],
    "suspend_time": INFINITE,
    "tls_cert_last_renewal": ZERO,
}


def node_object(node: NodeView) -> Object:
    record, spec = node.record, node.record.spec
    readings, outage = node.readings or Readings(), record.outage or NO_OUTAGE
    return {
        "name": spec.name,
        "hostname": spec.hostname,
        "address": spec.address,
        "port": spec.port,
        "state": states(node),
        "reason": outage.reason,
        "reason_set_by_user": outage.user,
        "reason_changed_at": number(outage.time),
        "resume_after": number(record.resume_at),
        "partitions": list(node.partitions),
        "reservation": node.active_reservation,
        "comment": record.comment,
        "extra": record.extra,
        "boards": spec.boards,
        "sockets": spec.sockets,
        "cores": spec.cores,
        "threads": spec.threads,
        "cpus": spec.cpus,
        "effective_cpus": spec.cpus,
        "real_memory": spec.memory,
        "temporary_disk": spec.tmp_disk,
        "weight": spec.weight,
        "features": list(spec.features),
        "active_features": list(spec.active_features),
        "gres": format_counted(spec.gres),
        "tres": job_values.tres(STYLE, spec.cpus, spec.memory, gres=spec.gres),
        "alloc_cpus": node.allocated_cpus,
        "alloc_idle_cpus": max(spec.cpus - node.allocated_cpus, 0),
        "alloc_memory": node.allocated_memory,
        "gres_used": gres_used(node),
        "tres_used": allocated_tres(node, STYLE),
        "cpu_load": load_in_hundredths(readings),
        "free_mem": number(readings.free_memory if node.readings else None),
        "architecture": readings.architecture,
        "operating_system": readings.operating_system,
        "version": readings.version,
        "boot_time": number(record.boot_time),
        "slurmd_start_time": number(record.agent_start_time),
        "last_busy": number(record.last_busy),
        **_UNUSED,
    }


def states(node: NodeView) -> list[str]:
    return [node.base_state, *sorted(node.flags, key=FLAG_ORDER.index)]


def load_in_hundredths(readings: Readings) -> int:
    return round(readings.load * 100)
