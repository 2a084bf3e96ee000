"""Hosts in namespaces of their own, on a bridge that is in one too. It needs root.

Nothing here touches the machine's own network, and all of it goes when the processes in it do.
"""

import os
import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pytest

_TOOLS_PATH = f"{os.defpath}:/usr/sbin:/sbin"
_NOBODYS_MAC = "02:00:00:00:00:00"


def require_namespaces():
    """Skips the test where they cannot be had, but never in CI."""
    if obstacle := _obstacle():
        if os.environ.get("CI"):
            pytest.fail(f"CI must run this test, and {obstacle}")
        pytest.skip(obstacle)


@cache
def _obstacle():
    if os.geteuid():
        return "network namespaces need root"
    try:
        with Network() as network:
            network.host("trial")
    except (OSError, RuntimeError) as error:
        return f"network namespaces cannot be made here: {error}"
    return ""


class Namespaces:
    """A network, a host name and mounts, held open by a process that ends with its input."""

    def __init__(self):
        self._holder = subprocess.Popen(
            [_tool("unshare"), "--net", "--uts", "--mount", "sh", "-c", "echo; exec cat"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self.pid = self._holder.pid
        if not self._holder.stdout.readline():
            self.close()
            raise RuntimeError("unshare is refused")

    def command(self, argv, cwd="/"):
        """Each of these programs replaces itself with the next, so the pid stays the same."""
        enter = [_tool("nsenter"), f"--target={self.pid}", "--net", "--uts", "--mount"]
        return [*enter, _tool("env"), f"--chdir={cwd}", *map(str, argv)]

    def popen(self, argv, cwd="/", **keywords):
        return subprocess.Popen(self.command(argv, cwd), **keywords)

    def run(self, argv, cwd="/", **keywords):
        return subprocess.run(self.command(argv, cwd), capture_output=True, text=True, **keywords)

    def set_up(self, script, *arguments):
        done = self.run(["sh", "-ec", script, "sh", *arguments], env={"PATH": _TOOLS_PATH})
        if done.returncode:
            raise RuntimeError(done.stderr.strip())

    def close(self):
        self._holder.communicate()


class Host(Namespaces):
    def __init__(self, name, address):
        super().__init__()
        self.name, self.address = name, address

    def mount(self, source, target):
        """On this host alone, `target` shows what `source` holds."""
        self.set_up('mount --bind "$1" "$2"', source, target)


class Network:
    def __init__(self):
        self.hosts = {}
        self._cuts = set()

    def __enter__(self):
        self._hub = Namespaces()
        descriptor, names = tempfile.mkstemp(prefix="rowel-hosts-")
        os.close(descriptor)
        self._names = Path(names)
        self._names.chmod(0o644)
        self._names.write_text("127.0.0.1 localhost\n")
        try:
            self._hub.set_up("ip link add name hub up type bridge")
        except RuntimeError:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        for each in (*self.hosts.values(), self._hub):
            each.close()
        self._names.unlink()

    def host(self, name):
        """Makes it at the first asking. Every host can resolve its name."""
        if name not in self.hosts:
            number = len(self.hosts) + 1
            host = self.hosts[name] = Host(name, f"192.0.2.{number}")
            with self._names.open("a") as names:
                names.write(f"{host.address} {name}\n")
            self._hub.set_up(
                "ip link add name port$1 up master hub type veth peer name eth0 netns $2",
                *(number, host.pid),
            )
            host.set_up(
                'hostname "$1"; ip link set lo up; ip addr add $2/24 dev eth0; ip link set eth0 up',
                *(name, host.address),
            )
            host.mount(self._names, "/etc/hosts")
        return self.hosts[name]

    def cut(self, one, other=None):
        """Between two hosts, or one and all the rest. Packets vanish, and nobody is told."""
        others = [other] if other else [each for each in self.hosts.values() if each is not one]
        for each in others:
            for source, target in ((one, each), (each, one)):
                self._cuts.add(source)
                source.set_up(
                    "ip neigh replace $1 lladdr $2 nud permanent dev eth0",
                    *(target.address, _NOBODYS_MAC),
                )

    def heal(self):
        while self._cuts:
            self._cuts.pop().set_up("ip neigh flush dev eth0 nud permanent")


def _tool(name):
    return shutil.which(name, path=_TOOLS_PATH) or name
