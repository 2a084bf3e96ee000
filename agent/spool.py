"""The version of a node's spool: its files, and what is said to the shepherds found there.

Jobs outlive an upgrade, so an agent may meet the shepherds of an earlier release.
"""

from pathlib import Path

from rowel.model.errors import newer_format

FORMAT_VERSION = 1
FORMAT_FILE = "format"


def claim(spool: Path) -> None:
    marker = spool / FORMAT_FILE
    found = marker.read_text(errors="replace").strip() if marker.exists() else ""
    if not found:
        marker.write_text(f"{FORMAT_VERSION}\n")
    elif found != str(FORMAT_VERSION):
        raise newer_format(spool, repr(found), FORMAT_VERSION)
