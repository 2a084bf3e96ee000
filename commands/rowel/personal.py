"""The configuration that `rowel up` writes when it is given none."""

from pathlib import Path

import psutil

from rowel.model.errors import InvalidArgument

CONF_FILE = "slurm.conf"
NODES_FILE = "nodes.conf"

_SETTINGS = """\
# Written by the first `rowel up`, and yours to edit: `scontrol reconfigure` reads it again.
ClusterName=rowel
StateSaveLocation="{folder}"
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU={memory_per_cpu}
ReturnToService=1
SchedulerParameters=requeue_delay=1

Include {nodes_file}
PartitionName=batch Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""
_NODES = """\
# Written by `rowel up`, and written anew by `rowel up --nodes N`.
NodeName={names} NodeHostname=localhost CPUs={cpus} RealMemory={memory}
"""


def write_config(folder: Path, host: str, nodes: int | None) -> Path:
    """This machine as one node, or as many that each have all its CPUs and memory."""
    if '"' in str(folder) or not str(folder).isprintable():
        raise InvalidArgument(f"slurm.conf cannot name the folder {str(folder)!r}")
    cpus, memory = len(psutil.Process().cpu_affinity()), psutil.virtual_memory().total >> 20
    conf, nodes_file = folder / CONF_FILE, folder / NODES_FILE
    if nodes or not nodes_file.exists():
        names = f"n[01-{nodes:02}]" if nodes else host
        nodes_file.write_text(_NODES.format(names=names, cpus=cpus, memory=memory))
    if not conf.exists():
        quoted = str(folder).replace("#", "\\#")
        conf.write_text(
            _SETTINGS.format(folder=quoted, memory_per_cpu=memory // cpus, nodes_file=NODES_FILE)
        )
    return conf
