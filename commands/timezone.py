"""The caller's time zone, from their own TZ and not from this process's."""

from contextlib import suppress
from datetime import UTC, tzinfo
from pathlib import Path
from zoneinfo import ZoneInfo

from rowel.model.zones import UNUSABLE, decoded, zone_of_rule

_MAX_FILE_BYTES = 1 << 20


def zone_of(setting: str | None) -> tzinfo:
    """As the C library reads TZ: a name, a file or a rule, and UTC for anything else."""
    name = "/etc/localtime" if setting is None else setting.removeprefix(":")
    with suppress(*UNUSABLE):
        if not name.startswith("/"):
            return ZoneInfo.no_cache(name)  # the resident process may outlive a zone's rules
        with Path(name).open("rb") as file:
            return decoded(file.read(_MAX_FILE_BYTES))
    zone = zone_of_rule(name)
    return zone.info if zone else UTC
