"""Three controllers on etcd, two compute hosts and a login host, each with its own network."""

import json
import signal
import subprocess

import psutil
import pytest

from support.cluster import BIN, PATIENCE, eventually
from support.etcd import Etcd
from support.network import Network, require_namespaces
from support.site import Site

CONTROLLERS = ["c1", "c2", "c3"]
SETTINGS = "SlurmdTimeout=8\nReturnToService=1\n"


@pytest.fixture
def site(tmp_path):
    require_namespaces()
    with (
        Network() as network,
        Etcd(tmp_path, [network.host(name) for name in CONTROLLERS]) as etcd,
        Site(CONTROLLERS, ["n1", "n2"], ["door"], SETTINGS + etcd.settings, network) as running,
    ):
        try:
            yield running
        finally:
            network.heal()


def test_a_cluster_of_six_hosts(site):
    """One test, since starting the cluster costs more than all that is done with it."""
    for scene in (
        every_controller_answers_a_ping,
        a_job_spans_both_compute_hosts,
        reservations_are_changed_from_the_login_host,
        a_step_fails_whole_if_one_of_its_hosts_cannot_reach_srun,
        a_paused_leader_is_left_behind_and_its_spent_tokens_stay_spent,
        a_run_that_was_given_up_is_ended_and_noted_when_its_node_returns,
    ):
        scene(site, site["door"])


def every_controller_answers_a_ping(site, door):
    door.await_output(
        "scontrol ping",
        "Slurmctld(primary) at c1 is UP\n"
        "Slurmctld(backup1) at c2 is UP\n"
        "Slurmctld(backup2) at c3 is UP",
    )


def a_job_spans_both_compute_hosts(site, door):
    job = door.submit("-N2 -o both.out --wrap 'srun -l hostname | sort'")
    door.await_job(job, "COMPLETED")
    door.await_file("both.out", "0: n1\n1: n2\n")
    result = door.shell("srun -N2 sh -c 'read word; echo $word $(hostname)' | sort", "hello\n")
    assert result[:2] == (0, "hello n1\nhello n2\n")


def reservations_are_changed_from_the_login_host(site, door):
    door.out("scontrol create res=works nodes=n1 users=root start=now+1day duration=60")
    door.out("scontrol update res=works nodes=n[1-2]")
    assert "Nodes=n[1-2] " in site["n2"].out("scontrol show res works")
    door.out("scontrol delete res=works")
    assert "works" not in site["c3"].out("scontrol show res")


def a_step_fails_whole_if_one_of_its_hosts_cannot_reach_srun(site, door):
    site["n2"].host.set_up("ip route add unreachable $1", door.ip)
    result = door.shell("srun -N2 hostname")
    site["n2"].host.set_up("ip route del unreachable $1", door.ip)
    assert (result.status, result.out) == (1, "")
    assert "cannot reach srun on door(" in door.out("scontrol show job")


def a_paused_leader_is_left_behind_and_its_spent_tokens_stay_spent(site, door):
    token, guest, thief = site.invite("guest", "--login"), *map(site.machine, ("guest", "thief"))
    assert guest.shell("rowel join -", token).status == 0
    with door.popen([BIN / "srun", "cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as srun:
        door.await_output("squeue -hs -o %j", "cat")
        old = site.leader()
        old.daemons["controller"].send_signal(signal.SIGSTOP)
        eventually(door.answers, True)
        door.out("scontrol create res=after nodes=n1 users=root start=now+1day duration=60")
        assert srun.communicate(b"still here", PATIENCE)[0] == b"still here"
    pings = json.loads(door.out("scontrol --json ping"))["pings"]
    assert [(each["hostname"], each["primary"], each["responding"]) for each in pings] == [
        (name, name == "c1", name != old.name) for name in CONTROLLERS
    ]
    assert "has been used already" in thief.shell("rowel join - --as guest", token).err
    old.daemons["controller"].send_signal(signal.SIGCONT)
    every_controller_answers_a_ping(site, door)
    assert "ReservationName=after " in old.out("scontrol show res")


def a_run_that_was_given_up_is_ended_and_noted_when_its_node_returns(site, door):
    door.await_output("sinfo -h -o %t", "idle")
    job = door.submit("--wrap 'echo $$ > $(hostname).pid; exec sleep 600'")
    door.await_job(job, "RUNNING n1", "%T %N")
    pid_file = site.work / "n1.pid"
    eventually(lambda: pid_file.exists() and pid_file.read_text().endswith("\n"), True)
    first_run = psutil.Process(int(pid_file.read_text()))
    argv = [BIN / "srun", "-w", "n1", "sh", "-c", "echo begun; exec sleep 600"]
    with door.popen(argv, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as srun:
        assert srun.stdout.readline() == b"begun\n"
        site.network.cut(site["n1"].host)
        door.await_job(job, "RUNNING n2", "%T %N")
        assert b"ended before all of its tasks had run" in srun.communicate(timeout=PATIENCE)[1]
    assert first_run.is_running()

    site.network.heal()
    eventually(first_run.is_running, False)
    note = "SystemComment=a run that had been given up was alive on n1 at"
    eventually(lambda: note in door.out(f"scontrol show job {job}"), True)
    assert "while the job ran again" in site.leader().log("controller")
    door.await_output("sinfo -hN -o '%N %t'", "n1 idle\nn2 mix")
