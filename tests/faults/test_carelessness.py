"""What an administrator may do to a cluster that is up."""

import os
import shutil
import signal
import time

import psutil
import pytest

from support.cluster import Cluster, eventually

NODES = "NodeName=n1 NodeHostname=localhost CPUs=4\nPartitionName=batch Nodes=ALL Default=YES\n"
WAITS = "--mem=1 --wrap 'echo $SLURM_JOB_ID >>ran; until [ -e go ]; do sleep 0.1; done; exit 3'"
TIMEOUT = 4


@pytest.fixture(scope="module")
def shared():
    with Cluster(nodes=NODES) as cluster:
        yield cluster


@pytest.fixture
def busy(shared):
    """Whatever the test does, the job that runs meanwhile runs once, and so does the next."""
    job = shared.submit(WAITS)
    shared.await_file("ran", f"{job}\n")
    yield shared
    (shared.work / "go").touch()
    shared.await_output(f"sacct -nPXD -j {job} -o state,exitcode", "FAILED|3:0")
    shared.await_job(shared.submit(WAITS), "FAILED")
    assert (shared.work / "ran").read_text() == f"{job}\n{job + 1}\n"
    for name in ("go", "ran"):
        (shared.work / name).unlink()


def test_the_spool_is_removed(busy):
    shutil.rmtree(busy.folder / "state/spool")


def test_the_sockets_and_logs_are_removed(busy):
    old = busy.pid("controller")
    for name in ("log", "run"):
        (busy.folder / "state" / name).rename(busy.folder / f"old-{name}")
    eventually(lambda: psutil.pid_exists(old), False)
    busy.await_output("squeue -h -o %T", "RUNNING")
    assert "Restarts" in busy.shell("rowel status").out


def test_a_stopped_controller_blames_no_node_and_one_without_its_folder_ends():
    with Cluster(f"SlurmdTimeout={TIMEOUT}", NODES) as cluster:
        job = cluster.submit(WAITS)
        cluster.await_file("ran", f"{job}\n")
        # With the agent stopped too, no heartbeat is waiting when the controller goes on.
        daemons = cluster.pid("controller"), cluster.pid("agent-n1")
        for pid in daemons:
            os.kill(pid, signal.SIGSTOP)
        time.sleep(TIMEOUT + 0.5)
        for pid in daemons:
            os.kill(pid, signal.SIGCONT)
            assert cluster.job(job, "%T") == "RUNNING"
        assert cluster.out("sinfo -h -o %E") == "none"

        # Daemons that outlived their folder would serve the next cluster's nodes a second time.
        cluster.out(f"scancel {job}")
        cluster.await_output("squeue -h", "")
        (cluster.folder / "state").rename(cluster.folder / "moved")
        eventually(lambda: any(map(psutil.pid_exists, daemons)), False)
        said = (cluster.folder / "moved/log/supervisor.log").read_text()
        assert "rowel.lock has been removed, so the cluster stops" in said
