"""The version of a node's spool: its files, and what is said to the shepherds found there.

Jobs outlive an upgrade, so an agent may meet the shepherds of an earlier release.
"""

import sysconfig
from pathlib import Path

from rowel.model.errors import FailedPrecondition, newer_format

FORMAT_VERSION = 1
FORMAT_FILE = "format"
COMMANDS_FOLDER = "bin"
_SCRIPT_HEAD_BYTES = 1024


def claim(spool: Path) -> None:
    marker = spool / FORMAT_FILE
    found = marker.read_text(errors="replace").strip() if marker.exists() else ""
    if not found:
        marker.write_text(f"{FORMAT_VERSION}\n")
    elif not (found.isascii() and found.isdigit()):
        raise FailedPrecondition(f"{marker} is damaged; remove it, and the jobs beside it are kept")
    elif found != str(FORMAT_VERSION):
        raise newer_format(spool, repr(found), FORMAT_VERSION)
    _link_commands(spool / COMMANDS_FOLDER)


def remake_if_gone(spool: Path) -> None:
    """Else each job that came to the node would fail."""
    missing = [folder for folder in (*reversed(spool.parents), spool) if not folder.exists()]
    for folder in missing:
        folder.mkdir(exist_ok=True)
        folder.chmod(0o755)
    if missing:
        claim(spool)


def _link_commands(folder: Path) -> None:
    """For a job that starts from a login environment, whose PATH may lack Rowel or have Slurm.

    The folder in which they are installed would not do: its python would hide the user's.
    """
    folder.mkdir(exist_ok=True)
    folder.chmod(0o755)
    for script in filter(_is_a_command, Path(sysconfig.get_path("scripts")).glob("[rs]*")):
        link = folder / script.name
        if link.resolve() != script.resolve():
            link.unlink(missing_ok=True)
            link.symlink_to(script)


def _is_a_command(script: Path) -> bool:
    try:
        with script.open("rb") as file:
            return b"from rowel.commands" in file.read(_SCRIPT_HEAD_BYTES)
    except OSError:
        return False
