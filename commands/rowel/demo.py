"""`rowel demo`: a tour of a real cluster, in a temporary folder."""

import os
import pwd
import shlex
import signal
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.text import Text

from rowel.commands.invocation import Invocation
from rowel.commands.launcher import MODULES
from rowel.commands.refusals import Exit

_CONF = """\
ClusterName=demo
StateSaveLocation="{folder}/state"
SlurmctldPidFile="{folder}/controller.pid"
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=500
KillWait=2
NodeName=n[01-04] NodeHostname=localhost CPUs=4 RealMemory=8000
PartitionName=batch Nodes=ALL Default=YES MaxTime=1-00:00:00
"""
_QUEUE = "squeue -S i -o '%.3i %8j %.2t %.8l %11v %R'"
_FOREIGN_VARIABLES = ("SLURM", "SBATCH_", "SCANCEL_", "SCONTROL_", "SINFO_", "SQUEUE_", "ROWEL_")
_PATIENCE = 60


def demo(invocation: Invocation) -> None:
    # Even when it is told to stop, it leaves nothing running.
    invocation.catch_signals([signal.SIGTERM, signal.SIGHUP], _interrupt)
    with tempfile.TemporaryDirectory(
        prefix="rowel-demo-", dir=invocation.environment.get("TMPDIR")
    ) as folder:
        tour = _Tour(invocation, Path(folder))
        try:
            tour.give()
        finally:
            tour.quietly("rowel down --cancel-jobs")


def _interrupt(number: int) -> None:
    raise KeyboardInterrupt


class _Tour:
    def __init__(self, invocation: Invocation, folder: Path) -> None:
        self._invocation, self._folder = invocation, folder
        self._console = Console(
            force_terminal=invocation.style().colour, soft_wrap=True, highlight=False
        )
        folder.chmod(0o711)
        (folder / "slurm.conf").write_text(_CONF.format(folder=folder))
        own = {
            k: v for k, v in invocation.environment.items() if not k.startswith(_FOREIGN_VARIABLES)
        }
        self._environment = own | {"SLURM_CONF": str(folder / "slurm.conf")}

    def give(self) -> None:
        try:
            user = pwd.getpwuid(self._invocation.uid).pw_name
        except KeyError:
            raise Exit(
                f"rowel: error: the demo needs a name for user {self._invocation.uid}"
            ) from None
        book = "scontrol create reservation"
        self._chapter("Start a cluster of four nodes on this machine.", "rowel up", "sinfo")
        self._chapter(
            "Book a maintenance of every node in two hours, and n04 for a project from now.",
            f"{book} ReservationName=upgrade StartTime=now+2hours Duration=4:00:00 Nodes=ALL"
            f" Users={user} Flags=MAINT",
            "scontrol create-reservation --name project --nodes n04 --duration 90 --users"
            f" {user} --flags no_hold_jobs",
            "sinfo -T",
        )
        self._chapter(
            "Submit a job that would run into the maintenance, a short one, and one for the"
            " project.",
            "sbatch -J long -t 8:00:00 --wrap 'sleep 600'",
            "sbatch -J short -t 30 --wrap 'sleep 600'",
            "sbatch -J member -t 30 --reservation project --wrap 'sleep 600'",
        )
        self._await("squeue -h -S i -o %t", "PD\nR\nR\n")
        self._chapter(
            "The short job passes the long one, which says why it waits, and until when.",
            _QUEUE,
            "squeue --start -o '%.3i %8j %S'",
        )
        self._chapter(
            "Take n02 for repairs at once, and n03 for a course. Idle reserved nodes show it.",
            f"{book} ReservationName=repair StartTime=now Duration=30 Nodes=n02 Users={user}"
            " Flags=MAINT",
            f"{book} ReservationName=course StartTime=now Duration=60 Nodes=n03 Users={user}",
            "sinfo",
            "smd",
        )
        pid = int((self._folder / "controller.pid").read_text())
        self._chapter("Kill the controller. It comes back with every reservation and job.")
        self._print(f"$ kill -9 {pid}", "bold")
        os.kill(pid, signal.SIGKILL)
        self._await("sinfo -h -d -o %N", "")
        self._chapter("", "sinfo -T", _QUEUE)
        self._chapter(
            "Call the maintenance off, and the long job starts.",
            "scontrol delete ReservationName=upgrade",
        )
        self._await("squeue -h -n long -o %t", "R\n")
        self._chapter("", _QUEUE)
        self._chapter(
            "Stop everything. `rowel up` starts a cluster of your own.", "rowel down --cancel-jobs"
        )

    def quietly(self, line: str) -> "subprocess.CompletedProcess[bytes]":
        program, *words = shlex.split(line)
        module = (
            ["rowel.commands.launcher", program]
            if program in MODULES
            else ["rowel.commands.rowel.app"]
        )
        return subprocess.run(
            [sys.executable, "-P", "-m", *module, *words],
            env=self._environment,
            cwd=self._folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            start_new_session=True,  # so that Ctrl-C cannot catch the cluster half started
        )

    def _chapter(self, comment: str, *lines: str) -> None:
        if comment:
            self._print(f"\n# {comment}", "cyan")
        for line in lines:
            self._print(f"$ {line}", "bold")
            done = self.quietly(line)
            self._invocation.write(done.stdout)
            if done.returncode:
                raise Exit(
                    f"rowel: error: the demo's last command ended with status {done.returncode}"
                )

    def _await(self, line: str, output: str) -> None:
        deadline = self._invocation.clock() + _PATIENCE
        while (seen := self.quietly(line).stdout.decode()) != output:
            if self._invocation.clock() > deadline:
                raise Exit(f"rowel: error: `{line}` still prints {seen!r}")

    def _print(self, text: str, style: str) -> None:
        with self._console.capture() as captured:
            self._console.print(Text(text, style))
        self._invocation.write(captured.get())
        self._invocation.stdout.flush()
