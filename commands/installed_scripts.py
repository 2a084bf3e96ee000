"""Making the commands' scripts quick, which a package cannot ask its installer to do.

The script that pip 23 writes imports `re`, and any script starts with `site`. Together they take
longer than all the rest of a small request.
"""

import os
import re
from contextlib import suppress
from pathlib import Path

import rowel
from rowel.commands import MODULES

# For an interpreter whose path is long or has a space, installers write a shell script instead.
_FIRST_LINE = re.compile(r"#!(?P<python>/\S*/python[^/\s]*)(?: -(?P<flags>[A-Za-z]+))?\n")
_QUICK_SCRIPT = """\
#!{python} -{flags}PS
import sys

sys.path.append({packages!a})
from rowel.commands.launcher import launch

launch("{name}")
"""


def finish(folder: Path) -> None:
    """A script that cannot be written stays as it is, and works as it is."""
    if not _installed_by_hand():
        return
    for name in MODULES:
        with suppress(OSError):
            if text := _quick(name, os.fsdecode((folder / name).read_bytes())):
                _replace(folder / name, os.fsencode(text))


def _installed_by_hand() -> bool:
    """A system's package manager checks its files, and an editable install needs `site`."""
    with suppress(OSError):
        record = Path(_packages(), f"rowel-{rowel.__version__}.dist-info", "INSTALLER")
        return record.read_bytes().strip() in (b"pip", b"uv")
    return False


def _packages() -> str:
    return str(Path(rowel.__file__).parents[1])


def _quick(name: str, script: str) -> str | None:
    found = _FIRST_LINE.match(script)
    if not found or f"\nfrom rowel.commands.launcher import {name}\n" not in script:
        return None
    return _QUICK_SCRIPT.format(name=name, packages=_packages(), **found.groupdict(""))


def _replace(path: Path, content: bytes) -> None:
    """In one step, since users may be starting it."""
    draft, found = path.with_name(f".{path.name}.{os.getpid()}"), path.stat()
    try:
        draft.write_bytes(content)
        os.chown(draft, found.st_uid, found.st_gid)
        draft.chmod(found.st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
