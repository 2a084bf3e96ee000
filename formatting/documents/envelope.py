"""What follows the records in a document: who asked, who answered, and when."""

from collections.abc import Sequence

import rowel
from rowel.formatting.documents.values import Object, number
from rowel.model.cluster_info import ClusterInfo

PARSER = "data_parser/v0.0.45"

_UNDATED_KINDS = ("sinfo", "pings", "job_states", "past_jobs")


def envelope(
    kind: str, cluster: ClusterInfo | None, now: int, command: Sequence[str], user: str, group: str
) -> Object:
    """`cluster` is None if the controller does not answer."""
    times = {}
    if cluster and kind == "jobs":
        times["last_backfill"] = number(cluster.last_pass_time)
    if kind not in _UNDATED_KINDS:
        times["last_update"] = number(now)
    major, minor, micro = rowel.SLURM_RELEASE.split(".")
    meta = {
        "plugin": {"type": "", "name": "", "data_parser": PARSER, "accounting_storage": ""},
        "client": {"source": "", "user": _valid(user), "group": _valid(group)},
        "command": [_valid(word) for word in command],
        "slurm": {
            "version": {"major": major, "micro": micro, "minor": minor},
            "release": rowel.SLURM_RELEASE,
            "cluster": cluster.name if cluster else "",
        },
    }
    return {**times, "meta": meta, "errors": [], "warnings": []}


def _valid(text: str) -> str:
    """The system's words are bytes, while a document holds only Unicode."""
    return text.encode(errors="surrogateescape").decode(errors="replace")
