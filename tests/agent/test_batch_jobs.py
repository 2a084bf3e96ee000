"""Jobs as real processes."""

import os
import signal
import time

import psutil
import pytest

from rowel.model.job_spec import JobSpec, Payload

from support.cluster import Cluster, eventually

FOR_EVER = "while :; do sleep 0.05; done 2>/dev/null"
UNTIL_GO = "until [ -e go ]; do sleep 0.05; done"


@pytest.fixture(scope="module")
def shared():
    with Cluster() as running:
        yield running


def pid_in(cluster, name):
    path = cluster.work / name
    eventually(lambda: path.exists() and path.read_text().endswith("\n"), True)
    return psutil.Process(int(path.read_text()))


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def script(cluster, name, body):
    path = cluster.folder / name
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def test_a_job_has_its_directory_environment_umask_and_arguments(shared):
    (shared.work / "sub").mkdir()
    body = 'echo "$PWD $A $SLURM_JOB_NAME $SLURMD_NODENAME $SLURM_CPUS_ON_NODE $(umask) $1"'
    script(shared, "show.sh", f"{body}; echo oops >&2")
    done = shared.shell(
        "umask 027; sbatch -W -D sub -w n2 -c 2 -o %x.out -e err ../show.sh 'a b'", A="$(x)"
    )
    assert done.status == 0
    assert (
        shared.work / "sub/show.sh.out"
    ).read_text() == f"{shared.work}/sub $(x) show.sh n2 2 0027 a b\n"
    assert (shared.work / "sub/err").read_text() == "oops\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="only root runs other users' jobs")
def test_a_job_runs_as_its_owner_and_opens_its_files_as_them(shared):
    (shared.folder / "roots").write_text("kept\n")
    (shared.work / "link").symlink_to(shared.folder / "roots")

    def submit_as_nobody(output):
        spec = JobSpec(name="id", batch=True, work_dir=str(shared.work), stdout=output)
        os.seteuid(65534)
        try:
            return shared.client.submit(spec, b"#!/bin/sh\n/usr/bin/id -u\n", Payload()).job_id
        finally:
            os.seteuid(0)

    shared.await_job(submit_as_nobody("id.out"), "COMPLETED")
    assert (shared.work / "id.out").read_text() == "65534\n"
    assert (shared.work / "id.out").stat().st_uid == 65534
    shared.await_job(submit_as_nobody("link"), "FAILED JobLaunchFailure", "%T %r")
    assert (shared.folder / "roots").read_text() == "kept\n"


@pytest.mark.parametrize(
    ("command", "ending"), [("true", "CD 0:0"), ("exit 3", "F 3:0"), ("kill -USR1 $$", "F 0:10")]
)
def test_exit_codes(shared, command, ending):
    job = shared.submit(f"--wrap '{command}'")
    shared.await_output(f"squeue -h -t all -j {job} -O 'StateCompact: ,exit_code:'", ending)


def test_an_unwritable_output_fails_the_job_with_the_cause_and_spares_the_node(shared):
    job = shared.submit("-w n1 -o /dev/null/out --wrap true")
    shared.await_job(job, "FAILED JobLaunchFailure", "%T %r")
    assert "/dev/null" in shared.out(f"squeue -h -t all -j {job} -O system_comment:")
    assert shared.out("sinfo -h -t drain -o %N") == ""


def test_a_daemon_that_a_job_leaves_behind_is_ended(shared):
    wait = "until [ -e leave ]; do sleep 0.05; done"
    job = shared.submit(f"--wrap '(setsid sleep 600 & echo $! > daemon); {wait}'")
    daemon = pid_in(shared, "daemon")
    (shared.work / "leave").touch()
    shared.await_job(job, "COMPLETED")
    assert is_gone(daemon)


def test_the_time_limit_sends_term_and_then_kill(shared):
    job = shared.submit(f"-o late --wrap 'trap \"echo TERM\" TERM; echo $$ > stubborn; {FOR_EVER}'")
    shell = pid_in(shared, "stubborn")
    shared.out(f"scontrol update JobId={job} EndTime=now+1")
    shared.await_job(job, "TIMEOUT TimeLimit", "%T %r")
    notice, heard = (shared.work / "late").read_text().splitlines()
    assert notice.endswith("DUE TO TIME LIMIT ***")
    assert (heard, is_gone(shell)) == ("TERM", True)


def test_suspending_stops_the_processes(shared):
    job = shared.submit("--wrap 'echo $$ > sleeper; exec sleep 600'")
    sleeper = pid_in(shared, "sleeper")
    shared.out(f"scontrol suspend {job}")
    eventually(sleeper.status, psutil.STATUS_STOPPED)
    shared.out(f"scontrol resume {job}")
    eventually(sleeper.status, psutil.STATUS_SLEEPING)
    shared.out(f"scancel {job}")


def test_a_job_whose_shepherd_is_killed_never_runs_twice_at_once(shared):
    job = shared.submit("--wrap 'echo $$ > run${SLURM_RESTART_COUNT:-0}; exec sleep 600'")
    first = pid_in(shared, "run0")
    first.parent().kill()
    pid_in(shared, "run1")
    assert is_gone(first)
    shared.out(f"scancel {job}")


@pytest.mark.parametrize("agent_is_there", [True, False])
def test_nor_does_one_whose_shepherd_an_earlier_agent_started(cluster, agent_is_there):
    cluster.submit("--wrap 'echo $$ > run${SLURM_RESTART_COUNT:-0}; exec sleep 600'")
    first = pid_in(cluster, "run0")
    cluster.shell("rowel down && rowel up" if agent_is_there else "rowel down")
    first.parent().kill()
    if not agent_is_there:
        cluster.up()
    pid_in(cluster, "run1")
    eventually(lambda: is_gone(first), True)


@pytest.mark.parametrize("daemon", ["agent-n1", "controller"])
def test_a_job_outlives_a_daemon_and_still_takes_signals(cluster, daemon):
    job = cluster.submit(
        f"-w n1 -o out --wrap 'trap \"echo USR1\" USR1; echo up; {UNTIL_GO}; exit 7'"
    )
    cluster.await_file("out", "up\n")
    cluster.out(f"scancel -b -s USR1 {job}")
    cluster.await_file("out", "up\nUSR1\n")
    cluster.crash(daemon)
    cluster.out(f"scancel -b -s USR1 {job}")
    cluster.await_file("out", "up\nUSR1\nUSR1\n")
    (cluster.work / "go").touch()
    cluster.await_output(f"squeue -h -t all -j {job} -O exit_code:", "7:0")
    assert (cluster.work / "out").read_text() == "up\nUSR1\nUSR1\n"


def test_jobs_end_and_limits_hold_while_no_daemon_runs(cluster):
    ends = cluster.submit(f"--wrap 'echo $$ > ends; {UNTIL_GO}'")
    overruns = cluster.submit(
        "--wrap 'trap \"touch told\" USR1; echo $$ > overruns; while :; do sleep 0.05; done'"
    )
    processes = [pid_in(cluster, name) for name in ("ends", "overruns")]
    cluster.out(f"scontrol update JobId={overruns} EndTime=now+5")
    cluster.out(f"scancel -b -s USR1 {overruns}")  # it arrives with the new limit, or after it
    eventually(lambda: (cluster.work / "told").exists() or is_gone(processes[1]), True)
    assert cluster.shell("rowel down").status == 0
    (cluster.work / "go").touch()
    eventually(lambda: all(map(is_gone, processes)), True)
    cluster.up()
    cluster.await_job(ends, "COMPLETED")
    cluster.await_job(overruns, "TIMEOUT")


def test_a_silent_node_goes_down_loses_its_job_and_returns():
    with Cluster("SlurmdTimeout=6\nReturnToService=1") as cluster:
        job = cluster.submit("--wrap 'echo $$ > on-$SLURMD_NODENAME; exec sleep 600'")
        first, agent = pid_in(cluster, "on-n1"), cluster.pid("agent-n1")
        os.kill(agent, signal.SIGSTOP)
        try:
            cluster.await_output("sinfo -h -n n1 -o '%t %E'", "down* Not responding")
            cluster.await_job(job, "R n2", "%t %N")
        finally:
            os.kill(agent, signal.SIGCONT)
        cluster.await_output("sinfo -h -n n1 -o '%t %E'", "idle none")
        eventually(lambda: is_gone(first), True)


def test_prolog_and_epilog_run_around_the_job_and_a_failure_drains_the_node():
    cluster = Cluster("Prolog={folder}/hook\nEpilog={folder}/hook")
    script(
        cluster,
        "hook",
        f"echo $SLURM_SCRIPT_CONTEXT $SLURM_JOB_ID >> {cluster.work}/order\n"
        'echo hi >&2; [ "$SLURM_JOB_NAME" != "$SLURM_SCRIPT_CONTEXT" ]',
    )
    with cluster:
        cluster.submit("-W --wrap 'echo job >> order'")
        assert (cluster.work / "order").read_text() == "prolog_slurmd 1\njob\nepilog_slurmd 1\n"
        cluster.submit("-W -J epilog_slurmd -w n1 --wrap true")
        held = cluster.submit("-J prolog_slurmd -w n2 --wrap 'touch ran'")
        cluster.await_job(held, "PD launch failed requeued held", "%t %r")
        assert (
            cluster.out("sinfo -h -N -o '%N %t %E'")
            == "n1 drain Epilog error\nn2 drain Prolog error"
        )
        assert not (cluster.work / "ran").exists()
        log = (cluster.folder / "state/log/agents.log").read_text()
        assert (
            log.count(f"n2: the prolog of job {held} exited with 1, and its output ends: 'hi'") == 1
        )


def test_a_health_check_can_drain_its_node():
    cluster = Cluster("HealthCheckProgram={folder}/check\nHealthCheckInterval=1")
    script(
        cluster,
        "check",
        f"[ ! -e {cluster.work}/bad-$SLURMD_NODENAME ] ||"
        " scontrol update NodeName=$SLURMD_NODENAME State=DRAIN Reason=sick",
    )
    with cluster:
        (cluster.work / "bad-n2").touch()
        cluster.await_output("sinfo -h -N -o '%N %t %E'", "n1 idle none\nn2 drain sick")


def test_the_agent_reports_its_host(shared):
    node = shared.client.nodes(["n1"])[0]
    assert 0 < node.readings.free_memory <= psutil.virtual_memory().total >> 20
    assert node.record.boot_time < node.record.agent_start_time <= time.time()
