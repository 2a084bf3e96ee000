"""Mending the commands' scripts where pip has written a first line that the kernel cannot read.

pip allows for a long path, or one with a space, in the script of an entry point such as `rowel`,
but not in the scripts that a package brings.
"""

import os
import re
import shlex
import sys
from contextlib import suppress
from pathlib import Path

from rowel.commands import MODULES

_MAX_FIRST_LINE = 255
_OURS = re.compile(rb"#!(/.*)\n(from rowel\.commands\.launcher import launch\n[\s\S]*)")


def mend(folder: Path) -> None:
    if " " not in sys.executable and len(os.fsencode(sys.executable)) < _MAX_FIRST_LINE - 2:
        return
    for name in MODULES:
        with suppress(OSError):
            if found := _OURS.fullmatch((folder / name).read_bytes()):
                # A command to the shell, and a string to Python.
                line = f"'''exec' {shlex.quote(os.fsdecode(found[1]))} \"$0\" \"$@\"\n' '''\n"
                (folder / name).write_bytes(b"#!/bin/sh\n" + os.fsencode(line) + found[2])
