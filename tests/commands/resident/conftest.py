import os
import shlex
import signal
import subprocess

import psutil
import pytest

from support import residents
from support.cluster import BIN, Cluster, eventually

# Python lists its imports on standard error, which shows whether a command ran in its own process.
_OWN_PROCESS = b"| rowel.commands.process"


class User:
    """Runs the installed commands, with resident processes that no other test shares."""

    def __init__(self, cluster):
        self.cluster, self.folder = cluster, residents.new_folder()
        self.environment = cluster.environment | {"XDG_RUNTIME_DIR": str(self.folder)}

    def shell(self, script, **keywords):
        return self.cluster.shell(script, **self.environment | keywords)

    def start(self, line, *, under=(), variables=None, **keywords):
        program, *words = shlex.split(line)
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(
            [*under, BIN / "python", "-X", "importtime", BIN / program, *words],
            env=self.environment | (variables or {}),
            **{"cwd": self.cluster.work} | streams | keywords,
        )

    def finish(self, process, stdin=b""):
        """Who ran it, its status, and its output with its errors."""
        out, err = process.communicate(stdin if process.stdin else None, 60)
        errors = [each for each in err.splitlines(True) if not each.startswith(b"import time:")]
        runner = "itself" if _OWN_PROCESS in err else "resident"
        return runner, process.returncode, b"".join([out or b"", *errors]).decode(errors="replace")

    def run(self, line, stdin=b"", **keywords):
        return self.finish(self.start(line, **keywords), stdin)

    def served(self, line, **keywords):
        runner, status, text = self.run(line, **keywords)
        assert (runner, status) == ("resident", 0), text
        return text.removesuffix("\n")

    @property
    def resident(self):
        self.run("squeue -V")
        (pid,) = residents.pids(self.folder)
        return psutil.Process(pid)

    def kill_resident(self):
        (pid,) = residents.pids(self.folder)
        os.kill(pid, signal.SIGKILL)
        eventually(lambda: residents.pids(self.folder), [])


@pytest.fixture(scope="package")
def regular():
    """Tests share this user's cluster and resident process."""
    with Cluster() as cluster:
        user = User(cluster)
        yield user
        residents.stop(user.folder)


@pytest.fixture
def newcomer(regular):
    user = User(regular.cluster)
    yield user
    residents.stop(user.folder)
