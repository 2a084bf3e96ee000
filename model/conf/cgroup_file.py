"""cgroup.conf, which says what `TaskPlugin=task/cgroup` confines."""

import re
from collections.abc import Sequence
from functools import partial
from typing import Any

from rowel.model.conf.keys import Key, any_of, by_name, names, parse_number
from rowel.model.conf.side_files import Unused, values_of
from rowel.model.conf.syntax import Line, blaming
from rowel.model.containment import CgroupSettings, has_plugin
from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_MEGABYTES
from rowel.model.values import parse_choice, parse_yes_no

FILE_NAME = "cgroup.conf"

_PERCENT = re.compile(r"[0-9]{1,4}(\.[0-9]*)?")
_PLUGINS = ("autodetect", "cgroup/v2", "cgroup/v1", "disabled")


def _percent(text: str) -> float:
    if not _PERCENT.fullmatch(text):
        raise InvalidArgument(f"{text!r} is not a number from 0 to 9999")
    return float(text)


_KEYS = by_name(
    Key(
        "CgroupPlugin",
        "disabled",
        lambda text: parse_choice(text, _PLUGINS) == "disabled",
        unused=any_of("cgroup/v1"),
    ),
    Key("ConstrainCores", "cores", parse_yes_no),
    Key("ConstrainRAMSpace", "memory", parse_yes_no),
    Key("ConstrainSwapSpace", "swap", parse_yes_no),
    Key("AllowedRAMSpace", "memory_percent", _percent),
    Key("AllowedSwapSpace", "swap_percent", _percent),
    Key("MinRAMSpace", "least_memory", partial(parse_number, least=0, most=MAX_MEGABYTES)),
)
_INERT = names("""
    AllowedDevicesFile AllowedKmemSpace CgroupAutomount CgroupMountpoint CgroupReleaseAgentDir
    CgroupSlice ConstrainDevices ConstrainKmemSpace EnableControllers EnableExtraControllers
    IgnoreSystemd IgnoreSystemdOnFailure MaxKmemPercent MaxRAMPercent MaxSwapPercent
    MemorySwappiness MinKmemSpace SignalChildrenProcesses SystemdTimeout TaskAffinity
""")


def read_cgroup_settings(
    lines: Sequence[Line], task_plugins: Sequence[str], unused: Unused
) -> CgroupSettings:
    values: dict[str, Any] = {}
    for line in lines:
        with blaming(line.place):
            own = values_of(line, _KEYS, _INERT, unused)
        values |= own
        for key in _KEYS.values():
            asks = key.name.startswith("Constrain") and own.get(key.field)
            if asks and not has_plugin(task_plugins, "cgroup"):
                unused(line.place, f"{key.name} (slurm.conf lacks TaskPlugin=task/cgroup)")
    return CgroupSettings(**values)
