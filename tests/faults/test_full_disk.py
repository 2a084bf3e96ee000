"""The state, spools, logs and pid files are on a disk that fills. The sockets are elsewhere."""

import os
import signal

import pytest

from support.cluster import Cluster, eventually
from support.disk import SmallDisk
from support.network import require_namespaces

SETTINGS = """\
RowelSocketDir={folder}/run
SlurmctldPidFile={folder}/state/controller.pid
SlurmdTimeout=12
Prolog={folder}/prolog
Epilog=/bin/true
"""
NODES = "NodeName=n1 NodeHostname=localhost CPUs=4\nPartitionName=batch Nodes=ALL Default=YES\n"
PROLOG = """#!/bin/sh
touch {work}/preparing
while [ -e {work}/hold ]; do sleep 0.1; done
echo ready
"""
WAITS = "--mem=1 --wrap 'echo $SLURM_JOB_ID >>ran; until [ -e go ]; do sleep 0.1; done; exit 3'"


class OnSmallDisk(Cluster):
    def __init__(self, small, settings=""):
        super().__init__(SETTINGS + settings, NODES)
        self.disk = SmallDisk(self.folder / small)
        (prolog := self.folder / "prolog").write_text(PROLOG.format(work=self.work))
        prolog.chmod(0o755)

    def shell(self, script, **keywords):
        return super().shell(self.disk.entering(script, self.work), **keywords)

    def __exit__(self, *_):
        super().shell("rowel down --cancel-jobs")
        self.disk.close()
        super().__exit__()


@pytest.fixture(autouse=True)
def _namespaces():
    require_namespaces()


def test_a_full_state_disk_refuses_changes_answers_reads_and_recovers():
    with OnSmallDisk("state") as cluster:
        disk, pid_file = cluster.disk, cluster.disk.path / "controller.pid"
        running = cluster.submit(f"-t1 {WAITS}")
        cluster.await_file("ran", f"{running}\n")
        held = cluster.submit("-H --mem=1 --wrap true")
        disk.fill()  # as a rule, before the ledger has written that job

        def check_full():
            refused = cluster.run("sbatch --mem=1 --wrap true")
            assert (refused.status, "rowel.db: its disk is full" in refused.err) == (1, True)
            assert cluster.out("squeue -h -o '%i %T'") == f"{held} PENDING\n{running} RUNNING"
            assert cluster.out(f"sacct -nPX -o jobid -j {running},{held}") == f"{running}\n{held}"
            assert cluster.out("sinfo -h -o %N") == "n1"

        check_full()
        (cluster.work / "go").touch()
        eventually(lambda: len(list(disk.path.glob("spool/*/job*/batch/outcome"))), 1)
        pid = int(pid_file.read_text())
        pid_file.unlink()
        disk.fill()
        os.kill(pid, signal.SIGKILL)
        check_full()
        assert cluster.shell("rowel backup saved").status == 0

        disk.free()
        cluster.await_output(f"sacct -nPXD -j {running} -o state,exitcode", "FAILED|3:0")
        assert cluster.submit("--mem=1 --wrap true") == held + 1
        cluster.await_job(held + 1, "COMPLETED")
        assert (cluster.work / "ran").read_text() == f"{running}\n"
        cluster.await_output("sinfo -h -o %t", "idle")

        assert cluster.shell("rowel down").status == 0
        disk.fill()
        refused = cluster.shell("rowel up")
        assert (refused.status, "disk is full" in refused.err) == (1, True), refused
        assert "restore" not in refused.err


def test_jobs_wait_for_room_in_the_spool_and_no_node_is_drained():
    with OnSmallDisk("spool", "SlurmdSpoolDir={folder}/spool\n") as cluster:
        cluster.disk.fill()
        (cluster.work / "go").touch()
        job = cluster.submit(f"--no-requeue {WAITS}")
        log = cluster.folder / "state/log/agents.log"
        eventually(lambda: "waits for room" in log.read_text(), True)
        (cluster.work / "hold").touch()
        cluster.disk.free()
        eventually((cluster.work / "preparing").exists, True)
        cluster.disk.fill()
        (cluster.work / "hold").unlink()
        eventually(lambda: len(list(cluster.disk.path.glob("*/job*/prolog/outcome"))), 1)
        cluster.disk.free()
        cluster.await_output(f"sacct -nPXD -j {job} -o state,exitcode", "FAILED|3:0")
        assert (cluster.work / "ran").read_text() == f"{job}\n"
        cluster.await_output("sinfo -h -o %t", "idle")
