"""rowel up, down, status, check and demo."""

import os
import signal
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import psutil
import pytest

from support.cluster import BIN, NODES, Cluster, eventually

BOOK = "scontrol create reservation StartTime=2035-06-01T08:00 Duration=60 Nodes=n1 Users=root"


@pytest.fixture
def stopped():
    """A cluster that has not been started."""
    cluster = Cluster()
    yield cluster
    cluster.__exit__()


@pytest.fixture
def personal(stopped):
    del stopped.environment["SLURM_CONF"]
    return stopped


def processes_under(folder):
    found = psutil.process_iter(["cmdline", "cwd"])
    return [p for p in found if str(folder) in f"{p.info['cmdline']} {p.info['cwd']}"]


def test_with_no_configuration_this_machine_is_the_node(personal):
    assert personal.shell("rowel up").status == 0
    hardware = f"{len(os.sched_getaffinity(0))} {psutil.virtual_memory().total >> 20}"
    assert personal.shell("sinfo -h -o '%D %t %c %m'").out == f"1 idle {hardware}\n"
    assert personal.shell("srun echo hello").out == "hello\n"
    assert (personal.work / ".local/state/rowel/rowel.db").exists()
    assert "1 idle" in personal.shell("rowel status").out


def test_nodes_are_made_on_this_host_and_kept(personal):
    personal.environment["XDG_STATE_HOME"] = str(personal.work / ("a deep #folder" * 8))
    assert personal.shell("rowel up --nodes 3").status == 0
    second = personal.shell("rowel up --nodes 2")
    assert (second.status, "already running" in second.err) == (1, True)
    assert personal.shell("rowel down && rowel up").status == 0
    assert personal.shell("sinfo -h -o '%N %t'").out == "n[01-03] idle\n"
    assert personal.shell("sbatch -W -w n03 --wrap true").status == 0


def test_a_reservation_returns_by_replay_alone(cluster):
    cluster.out(f"{BOOK} ReservationName=works Flags=MAINT")
    before = cluster.out("scontrol show reservation")
    cluster.crash("controller")
    assert cluster.out("scontrol show reservation") == before
    assert cluster.shell("rowel down").status == 0
    with closing(sqlite3.connect(cluster.folder / "state/rowel.db")) as db:
        assert db.execute("SELECT count(*) FROM snapshot").fetchone() == (0,)
    cluster.up()
    assert cluster.out("scontrol show reservation") == before


def test_a_crash_does_not_read_a_half_edited_file_and_reconfigure_does(cluster):
    cluster.configure(nodes=NODES + "NodeName=n3 NodeHostname=localhost CPUs=many\n")
    cluster.crash("controller")
    refused = cluster.run("scontrol reconfigure")
    assert refused.status == 1
    assert f"{cluster.conf}:13: CPUs: 'many'" in refused.err
    cluster.configure(nodes=NODES + "NodeName=n3 NodeHostname=localhost\n")
    cluster.out("scontrol reconfigure")
    cluster.await_output("sinfo -h -o '%N %t'", "n[1-3] idle")


def test_down_leaves_nothing_and_commands_then_fail_at_once(cluster):
    assert cluster.shell("rowel down") == (0, "The cluster is down.\n", "")
    assert processes_under(cluster.folder) == []
    message = "slurm_load_jobs error: Unable to contact slurm controller (connect failure)\n"
    assert cluster.run("squeue") == (1, "", message)
    assert cluster.shell("rowel status").status == cluster.shell("rowel down").status == 1


def test_in_the_foreground_it_stays_and_its_daemons_end_with_it(stopped):
    command = [BIN / "rowel", "up", "--foreground"]
    for ending in (signal.SIGKILL, signal.SIGTERM):
        with subprocess.Popen(command, env=stopped.environment, stdout=subprocess.PIPE) as up:
            assert b"is up" in up.stdout.readline()
            up.send_signal(ending)
        eventually(lambda: processes_under(stopped.folder), [])
    assert up.returncode == 0


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("KillWait=soon", "slurm.conf:10: KillWait: 'soon'"),
        ("PrivateData=jobs", "add RowelIgnore=PrivateData"),
        ("SlurmctldPidFile=/dev/null/pid", "/dev/null/pid"),
    ],
)
def test_a_bad_configuration_starts_nothing(stopped, settings, complaint):
    stopped.configure(settings)
    result = stopped.shell("rowel up")
    assert (result.status, complaint in result.err) == (1, True), result
    eventually(lambda: processes_under(stopped.folder), [])


def test_another_programs_state_is_refused_untouched(stopped):
    state = stopped.folder / "state"
    state.mkdir()
    (state / "job_state").touch()
    result = stopped.shell("rowel up")
    assert (result.status, "another program's files, such as job_state" in result.err) == (1, True)
    assert os.listdir(state) == ["job_state"]


def test_a_newer_state_is_refused_with_advice(cluster):
    cluster.shell("rowel down")
    with closing(sqlite3.connect(cluster.folder / "state/rowel.db")) as db:
        db.execute("PRAGMA user_version = 9")
    result = cluster.shell("rowel up")
    assert (result.status, "run the newer Rowel" in result.err) == (1, True)


def test_a_newer_spool_is_refused_untouched(cluster):
    cluster.shell("rowel down")
    marker = cluster.folder / "state/spool/rowel.n2/format"
    assert marker.read_text() == "1\n"
    marker.write_text("9\n")
    result = cluster.shell("rowel up")
    assert (result.status, "run the newer Rowel" in result.err) == (1, True)
    assert marker.read_text() == "9\n"
    eventually(lambda: processes_under(cluster.folder), [])


def test_settings_without_effect_are_listed_by_check_and_at_the_start(stopped):
    stopped.configure("AuthType=auth/munge\nFirstJobId=500")
    line = f"{stopped.conf}:10: AuthType\n"
    assert line in stopped.shell("rowel check").out
    assert stopped.shell("rowel up").err.count(line) == 1
    assert stopped.submit("-H --wrap true") == 500


def test_the_demo_shows_it_all_and_touches_no_other_cluster(cluster):
    scratch = cluster.folder / "scratch"
    scratch.mkdir()
    result = cluster.shell("rowel demo", TMPDIR=str(scratch))
    assert result.status == 0, result
    before, after = result.out.split("kill -9")
    for shown in ("Reserved for maintenance", " maint n02", " resv n03", "project     n04"):
        assert shown in before
    assert "upgrade    INACTIVE" in after
    assert (processes_under(scratch), list(Path(scratch).iterdir())) == ([], [])
    assert cluster.out("sinfo -T") == "No reservations in the system"
