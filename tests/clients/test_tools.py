"""Real workflow tools, unpatched, side by side on one cluster. `make test-clients` runs this.

Each must get its results, and see a failure and a cancellation for what they are.
"""

import json
import os
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from support.cluster import Cluster

DRIVERS = Path(__file__).with_name("drivers")
PATIENCE = 300
NODES = """\
NodeName=n[1-4] NodeHostname=localhost CPUs=16 RealMemory=64000
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10
"""


class Tools:
    def __init__(self, cluster, python):
        self._cluster, self._deadline = cluster, time.monotonic() + PATIENCE
        # The addresses on which the tools, or their jobs, were seen to listen.
        self.addresses = set()
        self._drivers = {
            path.stem.removeprefix("with_"): self._start(python, path)
            for path in DRIVERS.glob("with_*.py")
        }

    def seen_by(self, tool):
        driver, folder = self._drivers[tool], self._cluster.work / f"with_{tool}"
        while driver.poll() is None and time.monotonic() < self._deadline:
            self._note_listeners()
            time.sleep(0.5)
        assert driver.returncode == 0, (folder / "errors").read_text()
        return json.loads((folder / "seen").read_text().splitlines()[-1])

    def stop(self):
        for driver in self._drivers.values():
            if driver.poll() is None:
                os.killpg(driver.pid, signal.SIGKILL)
                driver.wait()

    def _start(self, python, path):
        folder = self._cluster.work / path.stem
        folder.mkdir()
        environment = self._cluster.environment | {"USER": psutil.Process().username()}
        environment["PATH"] = f"{python.parent}:{environment['PATH']}"
        with (folder / "seen").open("w") as out, (folder / "errors").open("w") as err:
            streams = {"stdin": subprocess.DEVNULL, "stdout": out, "stderr": err}
            return subprocess.Popen(
                [python, path], cwd=folder, env=environment, start_new_session=True, **streams
            )

    def _note_listeners(self):
        for each in psutil.net_connections("tcp"):
            if each.status == psutil.CONN_LISTEN and each.pid:
                with suppress(psutil.Error):
                    if Path(psutil.Process(each.pid).cwd()).is_relative_to(self._cluster.work):
                        self.addresses.add(each.laddr.ip.removeprefix("::ffff:"))


@pytest.fixture(scope="module")
def tools():
    python = Path(os.environ["CLIENTS_VENV"], "bin/python").absolute()
    with Cluster(nodes=NODES) as cluster:
        cluster.out("scontrol create-reservation --name tools --nodes n4 --duration 60")
        started = Tools(cluster, python)
        yield started
        started.stop()


def test_submitit(tools):
    seen = tools.seen_by("submitit")
    assert "ValueError: no convergence" in seen.pop("error")
    assert seen == {
        "cluster": "slurm",
        "results": [4, 9],
        "ranks": [0, 1],
        "states": ["COMPLETED", "COMPLETED", "FAILED", f"CANCELLED by {os.geteuid()}"],
    }


def test_dask_jobqueue(tools):
    seen = tools.seen_by("dask")
    assert seen.pop("error").startswith("ValueError")
    assert seen == {
        "results": [4, 9],
        "only the survivor is left": True,
        "after closing": ["CANCELLED", "CANCELLED"],
    }


def test_parsl_in_a_reservation(tools):
    assert tools.seen_by("parsl") == {
        "reservation": "tools",
        "exit code": 3,
        "states": ["COMPLETED", "FAILED", "CANCELLED"],
    }


def test_psij(tools):
    assert tools.seen_by("psij") == {
        "listed": True,
        "states": ["COMPLETED", "FAILED", "CANCELED"],
        "exit codes": [0, 3],
        "ranks": ["0", "1"],
    }


def test_snakemake_in_a_reservation(tools):
    assert tools.seen_by("snakemake") == {
        "statuses": [1, 1],
        "made": "tools\n",
        "errors": {"fail": "FAILED", "cancel": "CANCELLED"},
    }


def test_they_listened_on_loopback_alone(tools):
    for tool in ("dask", "parsl"):
        tools.seen_by(tool)
    assert tools.addresses == {"127.0.0.1"}
