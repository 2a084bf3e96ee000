"""The caller's time zone, from their own TZ and not from this process's."""

import io
import struct
from contextlib import suppress
from datetime import UTC, tzinfo
from functools import lru_cache
from pathlib import Path
from zoneinfo import ZoneInfo

# A zone file with no transitions. Its last line is a POSIX rule, which zoneinfo then applies.
_EMPTY_ZONE = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 1, 1) + bytes(7)
_DEFAULT_DAYLIGHT_RULE = ",M3.2.0,M11.1.0"


@lru_cache
def zone_of(setting: str | None) -> tzinfo:
    """As the C library reads TZ: a name, a file or a rule, and UTC for anything else."""
    name = "/etc/localtime" if setting is None else setting.removeprefix(":")
    with suppress(OSError, ValueError, KeyError, struct.error):
        if not name.startswith("/"):
            return ZoneInfo(name)
        with Path(name).open("rb") as file:
            return ZoneInfo.from_file(file)
    for rule in (name, name + _DEFAULT_DAYLIGHT_RULE) if any(map(str.isdigit, name)) else ():
        with suppress(ValueError):
            return ZoneInfo.from_file(io.BytesIO(2 * _EMPTY_ZONE + f"\n{rule}\n".encode()))
    return UTC
