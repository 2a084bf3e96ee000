"""A real cluster in a temporary folder, and the commands that talk to it."""

import io
import os
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from rowel.client.client import Client
from rowel.client.connection import Connection
from rowel.commands.invocation import Invocation
from rowel.commands.launcher import command_named

BIN = Path(sys.executable).parent
PATIENCE = 60

SETTINGS = """\
ClusterName=testbed
StateSaveLocation={folder}/state
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/agent-%n.pid
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=requeue_delay=0
DefMemPerCPU=100
KillWait=1
MailProg=/bin/true
"""
NODES = """\
NodeName=n[1-2] NodeHostname=localhost CPUs=4 RealMemory=8000 Features=intel
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10 MaxTime=2-0
"""


class Result(NamedTuple):
    status: int
    out: str
    err: str


class Terminal(io.BytesIO):
    def isatty(self):
        return True


class Cluster:
    def __init__(self, settings="", nodes=NODES):
        # Not under pytest's own folder, which other users cannot enter.
        self.folder = Path(tempfile.mkdtemp(prefix="rowel-test-"))
        self.folder.chmod(0o755)
        self.work = self.folder / "work"
        self.work.mkdir()
        self.work.chmod(0o1777)
        self.conf = self.folder / "slurm.conf"
        self.configure(settings, nodes)
        self.address = f"{self.folder}/state/run"
        self.client = Client(Connection(self.address))
        self.environment = {
            "PATH": f"{BIN}:{os.defpath}",
            "HOME": str(self.work),
            "TZ": "UTC",
            "SLURM_CONF": str(self.conf),
            "XDG_RUNTIME_DIR": os.environ.get("XDG_RUNTIME_DIR", ""),
        }

    def __enter__(self):
        self.up()
        return self

    def __exit__(self, *_):
        self.shell("rowel down --cancel-jobs")
        self.client.connection.close()
        shutil.rmtree(self.folder)

    def configure(self, settings="", nodes=NODES):
        text = SETTINGS + settings + "\n" + nodes
        self.conf.write_text(text.replace("{folder}", str(self.folder)))
        self.conf.chmod(0o644)

    def up(self):
        result = self.shell("rowel up")
        assert result.status == 0, result.err

    def shell(self, script, stdin="", **variables):
        """Run installed commands as a user would, in real processes."""
        done = subprocess.run(
            ["/bin/sh", "-c", script],
            env=self.environment | variables,
            cwd=self.work,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=2 * PATIENCE,
        )
        return Result(done.returncode, done.stdout, done.stderr)

    def run(self, line, stdin="", terminal=False, sleep=time.sleep, **variables):
        """Run one of Slurm's commands in this process, which is much the quicker."""
        program, *arguments = shlex.split(line)
        out, err = (Terminal() if terminal else io.BytesIO() for _ in range(2))
        invocation = Invocation(
            program,
            arguments,
            self.environment | variables,
            str(self.work),
            io.BytesIO(stdin.encode()),
            out,
            err,
            os.geteuid(),
            sleep=sleep,
        )
        try:
            status = command_named(program).main(invocation)
        finally:
            if "client" in vars(invocation):
                invocation.client.connection.close()
        return Result(status, *(each.getvalue().decode(errors="replace") for each in (out, err)))

    def out(self, line, **keywords):
        """The output of a command that must succeed, less its last newline."""
        result = self.run(line, **keywords)
        assert result.status == 0, result
        return result.out.removesuffix("\n")

    def submit(self, options):
        return int(self.out(f"sbatch --parsable {options}"))

    def job(self, job_id, fields="%T"):
        return self.out(f"squeue -h -t all -j {job_id} -o '{fields}'")

    def await_job(self, job_id, expected, fields="%T"):
        eventually(lambda: self.job(job_id, fields), expected)

    def await_output(self, line, expected):
        eventually(lambda: self.run(line).out.removesuffix("\n"), expected)

    def await_file(self, name, expected):
        path = self.work / name
        eventually(lambda: path.exists() and path.read_text(), expected)

    def pid(self, daemon):
        """Of `controller` or `agent-n1`."""
        return int((self.folder / f"{daemon}.pid").read_text())

    def crash(self, daemon):
        """Kill a daemon, and return once the supervisor has started another."""
        old = self.pid(daemon)
        os.kill(old, signal.SIGKILL)
        pid_file = self.folder / f"{daemon}.pid"
        eventually(lambda: pid_file.read_text() not in ("", f"{old}\n"), True)


def eventually(observe, expected):
    deadline = time.monotonic() + PATIENCE
    while (seen := observe()) != expected and time.monotonic() < deadline:
        time.sleep(0.05)
    assert seen == expected
