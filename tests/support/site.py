"""A cluster of several hosts, set up as docs/deployment.md says.

On a `Network` the hosts share one slurm.conf, and each has its own StateSaveLocation mounted.
Without one they are addresses on loopback, each with a slurm.conf of its own, and need no root.
"""

import io
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

from rowel.client.client import Client
from rowel.client.connection import Connection
from rowel.commands.invocation import Invocation
from rowel.commands.rowel import app
from rowel.model.errors import Unavailable
from rowel.transport.keys import KeyFolder

from support.cluster import BIN, PATIENCE, Cluster, Result, eventually
from support.etcd import free_ports

SETTINGS = """\
ClusterName=testbed
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=requeue_delay=0
DefMemPerCPU=100
KillWait=1
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10 MaxTime=2-0
"""


class Machine(Cluster):
    """One host. `run`, `out` and `rowel` run in this process, on the host's own sockets."""

    def __init__(self, site, name, ip):
        self.name, self.work, self.daemons = name, site.work, {}
        self.host = site.network.host(name) if site.network else None
        self.ip = self.host.address if self.host else ip
        self.folder = site.folder / name
        self.state = self.folder / "state"
        for folder in (self.folder, self.state):
            folder.mkdir()
            folder.chmod(0o755)
        self.conf = self.folder / "slurm.conf"
        self.conf.write_text(f"Include {site.conf}\nStateSaveLocation={self.state}\n")
        self.conf.chmod(0o644)
        self.keys = KeyFolder(str(self.state))
        self.address = f"{self.state}/run"
        self.client = Client(Connection(self.address))
        self.environment = {
            "PATH": f"{BIN}:{os.defpath}",
            "HOME": str(self.work),
            "TZ": "UTC",
            "SLURM_CONF": str(self.conf),
            "XDG_RUNTIME_DIR": os.environ.get("XDG_RUNTIME_DIR", ""),
        }
        self._inside = {}
        if self.host:
            self.host.mount(self.state, site.folder / "state")
            self._inside = {"SLURM_CONF": str(site.conf)}

    def popen(self, argv, **keywords):
        """A real process on this host."""
        keywords |= {"env": self.environment | self._inside, "cwd": self.work}
        return (self.host.popen if self.host else subprocess.Popen)(argv, **keywords)

    def shell(self, script, stdin=""):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        with self.popen(["/bin/sh", "-c", script], text=True, **pipes) as process:
            try:
                out, err = process.communicate(stdin, 2 * PATIENCE)
            finally:
                process.kill()
        return Result(process.returncode, out, err)

    def rowel(self, line, stdin=""):
        out, err = io.BytesIO(), io.BytesIO()
        streams = io.BytesIO(stdin.encode()), out, err
        words = shlex.split(line)
        invocation = Invocation(
            "rowel", words, self.environment, str(self.work), *streams, os.geteuid()
        )
        try:
            status = app.run(invocation)
        finally:
            if "client" in vars(invocation):
                invocation.client.connection.close()
        return Result(status, out.getvalue().decode(), err.getvalue().decode())

    def start(self, kind):
        """`controller` or `agent`. It does not wait."""
        with (self.folder / f"{kind}.log").open("ab") as log:
            self.daemons[kind] = self.popen([BIN / "rowel", kind], stderr=log)
        return self.daemons[kind]

    def stop(self, kind, number=signal.SIGTERM):
        daemon = self.daemons.pop(kind)
        daemon.send_signal(number)
        daemon.send_signal(signal.SIGCONT)
        try:
            return daemon.wait(PATIENCE)
        finally:
            daemon.kill()

    def log(self, kind):
        return (self.folder / f"{kind}.log").read_text()

    def answers(self):
        """Whether a call from this host reaches a leader."""
        for kind, daemon in self.daemons.items():
            assert daemon.poll() is None, self.log(kind)
        try:
            return bool(self.client.describe())
        except Unavailable:
            return False


class Site:
    """Each of `computes` has one node, which is named after it."""

    def __init__(self, controllers, computes, logins=(), settings="", network=None):
        self.network = network
        self.folder = Path(tempfile.mkdtemp(prefix="rowel-test-"))
        self.folder.chmod(0o755)
        self.conf, self.work = self.folder / "slurm.conf", self.folder / "work"
        for folder in (self.work, self.folder / "state"):
            folder.mkdir()
        self.work.chmod(0o1777)
        self.machines = {}
        self.controllers, self.computes, self.logins = (
            [self.machine(name) for name in names] for names in (controllers, computes, logins)
        )
        lines = [SETTINGS, f"StateSaveLocation={self.folder}/state", settings]
        if network:
            lines += (f"SlurmctldHost={each.name}" for each in self.controllers)
            lines += (f"NodeName={each.name} CPUs=4 RealMemory=8000" for each in self.computes)
        else:
            lines += map("{}={}".format, ("SlurmctldPort", "SlurmdPort"), free_ports(2))
            lines += (f"SlurmctldHost={each.name}({each.ip})" for each in self.controllers)
            lines += (
                f"NodeName={each.name} NodeAddr={each.ip} CPUs=4 RealMemory=8000"
                for each in self.computes
            )
        self.conf.write_text("\n".join(lines) + "\n")
        self.conf.chmod(0o644)

    def __enter__(self):
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        try:
            self._end_jobs()
        finally:
            for machine in reversed(self.machines.values()):
                machine.client.connection.close()
                for kind in sorted(machine.daemons):
                    machine.stop(kind)
            shutil.rmtree(self.folder)

    def __getitem__(self, name):
        return self.machines[name]

    def machine(self, name):
        """A host that has not joined."""
        self.machines[name] = Machine(self, name, f"127.0.0.{len(self.machines) + 2}")
        return self.machines[name]

    def invite(self, name, options=""):
        invited = self.controllers[0].rowel(f"invite {name} {options}")
        assert invited.status == 0, invited.err
        return invited.out.strip()

    def leader(self):
        """As the last host sees it, or None."""
        pings = (self.logins or self.controllers)[-1].client.ping_controllers()
        return next((self[ping.host] for ping in pings if ping.leading), None)

    def _start(self):
        first, *others = self.machines.values()
        founded = first.rowel(f"init --as {first.name}")
        assert founded.status == 0, founded.err
        first.start("controller")
        first.start("agent")
        eventually(first.answers, True)
        for machine in others:
            token = self.invite(machine.name, "--login" * (machine in self.logins))
            if machine.host:
                joined = machine.shell("rowel join -", token)
            else:
                joined = machine.rowel(f"join {token} --as {machine.name}")
            assert joined.status == 0, joined.err
            if machine in self.controllers:
                machine.start("controller")
            machine.start("agent")
        for machine in others:
            eventually(machine.answers, True)
        first.await_output("sinfo -h -o %t", "idle")

    def _end_jobs(self):
        """They would outlive the daemons."""
        first = self.controllers[0]
        if "agent" in first.daemons and (jobs := first.run("squeue -h -o %A").out.split()):
            first.run(f"scancel {' '.join(jobs)}")
            first.await_output("squeue -h", "")
