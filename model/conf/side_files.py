"""What is common to the files that lie beside slurm.conf: gres.conf and cgroup.conf."""

import glob
import posixpath
from collections.abc import Callable
from typing import Any

from rowel.model.conf.keys import Key, close_key
from rowel.model.conf.syntax import Line, Machine, read_lines
from rowel.model.errors import InvalidArgument

# Told the place of a setting that has no effect, and the setting.
Unused = Callable[[str, str], None]


def lines_beside(slurm_conf: str, name: str, machine: Machine) -> list[Line]:
    """There are none if there is no such file."""
    path = posixpath.join(posixpath.dirname(slurm_conf), name)
    return read_lines(path, machine) if machine.matching(glob.escape(path)) else []


def values_of(
    line: Line, keys: dict[str, Key], inert: dict[str, str], unused: Unused
) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for name, text in line.pairs:
        if key := keys.get(name.lower()):
            value = key.read(text)
            if values.setdefault(key.field, value) != value:
                raise InvalidArgument(f"{key.name} is given twice")
            for part in key.unused(text):
                unused(line.place, f"{key.name}={part}")
        elif name.lower() in inert:
            unused(line.place, inert[name.lower()])
        else:
            close = close_key(name, keys, inert)
            raise InvalidArgument(
                f"unknown setting {name}" + (close and f"; did you mean {close}?")
            )
    return values
