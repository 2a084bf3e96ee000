"""The caller's time zone, in words that the controller's host understands."""

from datetime import UTC
from pathlib import Path

from rowel.commands.timezone import zone_of


def zone_name(setting: str | None) -> str:
    """From TZ: a name, or for a file that has none, the POSIX rule on its last line."""
    name = "/etc/localtime" if setting is None else setting.removeprefix(":")
    if zone_of(setting) is UTC:
        return "UTC"
    if not name.startswith("/"):
        return name
    _, linked, key = str(Path(name).resolve()).rpartition("/zoneinfo/")
    if linked and zone_of(key) is not UTC:
        return key
    return Path(name).read_bytes().rstrip(b"\n").rpartition(b"\n")[2].decode("ascii", "replace")
