"""The version of a node's spool: its files, and what is said to the shepherds found there.

Jobs outlive an upgrade, so an agent may meet the shepherds of an earlier release.
"""

from pathlib import Path

from rowel.model.errors import FailedPrecondition

FORMAT_VERSION = 1
FORMAT_FILE = "format"


def claim(spool: Path) -> None:
    marker = spool / FORMAT_FILE
    found = marker.read_text(errors="replace").strip() if marker.exists() else ""
    if not found:
        marker.write_text(f"{FORMAT_VERSION}\n")
    elif found != str(FORMAT_VERSION):
        raise FailedPrecondition(
            f"{spool} has format {found!r}, and this release reads up to {FORMAT_VERSION};"
            " run the newer Rowel that wrote it"
        )
