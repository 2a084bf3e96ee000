"""Looking up a time zone, before the rule that stores it runs."""

import re
from contextlib import suppress
from importlib.resources import files
from pathlib import Path
from zoneinfo import TZPATH

from rowel.model.zones import UNUSABLE, Zone, decoded, zone_of_rule

_KEY = re.compile(r"[\w+-]+(?:/[\w+-]+){0,3}", re.ASCII)
_MAX_NAME_LENGTH = 100


def find_zone(name: str) -> Zone | None:
    """By its name in the system's database or in tzdata's, or from a POSIX rule."""
    if len(name) > _MAX_NAME_LENGTH or not name.isprintable() or " " in name:
        return None
    if name == Zone().name:
        return Zone()
    if _KEY.fullmatch(name):
        for folder in (*map(Path, TZPATH), files("tzdata") / "zoneinfo"):
            with suppress(*UNUSABLE):
                data = folder.joinpath(name).read_bytes()
                decoded(data)
                return Zone(name, data)
    return zone_of_rule(name)
