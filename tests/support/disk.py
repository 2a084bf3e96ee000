"""A small real file system, in a mount namespace that only a cluster's daemons enter."""

import os
import shlex
from contextlib import suppress
from pathlib import Path

from support.network import Namespaces


class SmallDisk:
    def __init__(self, mount_point):
        self._mount_point, self._space = mount_point, Namespaces()
        mount_point.mkdir()
        self._space.set_up('mount -t tmpfs -o size=16m,mode=755 small "$1"', mount_point)
        self.path = Path(f"/proc/{self._space.pid}/root{mount_point}")  # as seen from outside

    def entering(self, line, cwd):
        return shlex.join(self._space.command(["sh", "-c", line], cwd))

    def fill(self):
        with (self.path / "rowel.filler").open("ab", buffering=0) as file, suppress(OSError):
            while file.write(bytes(1 << 16)):
                continue
        assert os.statvfs(self.path).f_bavail == 0

    def free(self):
        (self.path / "rowel.filler").unlink()

    def close(self):
        self._space.close()
