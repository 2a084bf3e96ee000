"""The caller's time zone, from their own TZ and not from this process's."""

import io
import re
import struct
from contextlib import suppress
from datetime import UTC, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

# A zone file with no transitions. Its last line is a POSIX rule, which zoneinfo then applies.
_EMPTY_ZONE = b"TZif2" + bytes(15) + struct.pack(">6l", 0, 0, 0, 0, 1, 1) + bytes(7)
_DEFAULT_DAYLIGHT_RULE = ",M3.2.0,M11.1.0"
_NAME = "(?:[A-Za-z]{3,}|<[A-Za-z0-9+-]{3,}>)"
# datetime allows no offset of a whole day, and daylight saving adds an hour.
_OFFSET = "[+-]?(?:2[0-2]|[01]?[0-9])(?::[0-5][0-9]){0,2}"
_RULE = re.compile(f"(?P<standard>{_NAME}{_OFFSET})(?:{_NAME}(?:{_OFFSET})?(?:,.*)?)?")
_MAX_FILE_BYTES = 1 << 20
# zoneinfo has no one error for a name or a file that it cannot use.
_UNUSABLE = (OSError, ValueError, LookupError, TypeError, AssertionError, struct.error)


def zone_of(setting: str | None) -> tzinfo:
    """As the C library reads TZ: a name, a file or a rule, and UTC for anything else."""
    name = "/etc/localtime" if setting is None else setting.removeprefix(":")
    with suppress(*_UNUSABLE):
        if not name.startswith("/"):
            return ZoneInfo.no_cache(name)  # the resident process may outlive a zone's rules
        with Path(name).open("rb") as file:
            return _decoded(file.read(_MAX_FILE_BYTES))
    if match := _RULE.fullmatch(name):
        for rule in (name, name + _DEFAULT_DAYLIGHT_RULE, match["standard"]):
            with suppress(*_UNUSABLE):
                return _decoded(2 * _EMPTY_ZONE + f"\n{rule}\n".encode())
    return UTC


def _decoded(data: bytes) -> tzinfo:
    return ZoneInfo.from_file(_WholeReads(data))


class _WholeReads(io.BytesIO):
    """In a file that is cut short, zoneinfo would look for the last newline for ever."""

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        if len(data) < (size or 0):
            raise ValueError("the zone file is cut short")
        return data
