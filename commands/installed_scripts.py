"""Finishing the commands' scripts, whose first line an installer writes and a package cannot.

pip writes a line that the kernel cannot read if the interpreter's path is long or has a space.
And it drops the line's options, though `site` takes a quarter of the interpreter's start.
"""

import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path

import rowel
from rowel.commands import MODULES

_MAX_FIRST_LINE = 255
_AS_INSTALLED = re.compile(
    r"#!(?P<python>/.*?)(?: -(?P<flags>[A-Za-z]+))?\n"
    r"(?P<body>from rowel\.commands\.launcher import launch\n[\s\S]*)"
)


def finish(folder: Path) -> None:
    """A script that cannot be written stays as it is."""
    for path in (folder / name for name in MODULES):
        with suppress(OSError):
            if text := _finished(os.fsdecode(path.read_bytes())):
                draft = path.with_name(f".{path.name}.{os.getpid()}")
                try:
                    draft.write_bytes(os.fsencode(text))
                    found = path.stat()
                    os.chown(draft, found.st_uid, found.st_gid)
                    draft.chmod(found.st_mode)
                    draft.replace(path)
                finally:
                    draft.unlink(missing_ok=True)


def _finished(script: str) -> str | None:
    found = _AS_INSTALLED.fullmatch(script)
    if not found:
        return None
    line = f"#!{found['python']} -{found['flags'] or ''}PS"
    if " " in found["python"] or len(os.fsencode(line)) > _MAX_FIRST_LINE:
        # A command to the shell, and a string to Python.
        start = f"'''exec' {shlex.quote(found['python'])} \"$0\" \"$@\"\n' '''"
        return f"#!/bin/sh\n{start}\n{found['body']}"
    # Outside a virtual environment the files may be a package manager's, which checks them.
    if not Path(rowel.__file__).is_relative_to(sys.prefix) or sys.prefix == sys.base_prefix:
        return None
    packages = str(Path(rowel.__file__).parents[1])
    return f"{line}\nimport sys\n\nsys.path.append({packages!a})\n{found['body']}"
