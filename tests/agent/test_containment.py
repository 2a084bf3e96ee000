"""Jobs held to their CPUs and memory: by affinity and polling, and by cgroups if there are any."""

import os
import re
import shlex
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from rowel.agent import cgroups

from support.cluster import Cluster, eventually

HOG = f"{sys.executable} -S -c 'import time; x = b\"x\" * (90 << 20); time.sleep(600)'"
LIMITS = "ConstrainCores=yes\nConstrainRAMSpace=yes\nConstrainSwapSpace=yes\n"
NODES = """\
NodeName=n[1-2] NodeHostname=localhost CPUs=3 RealMemory=8000
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10
"""
needs_two_cpus = pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")


class Contained(Cluster):
    """Its daemons start in `cgroup`, as a service manager would start them."""

    def __init__(self, conf, cgroup=None):
        super().__init__("TaskPlugin=task/cgroup", NODES)
        (self.folder / "cgroup.conf").write_text(conf)
        self.cgroup = cgroup

    def up(self):
        enter = f"echo $$ > {self.cgroup}/cgroup.procs && " if self.cgroup else ""
        assert self.shell(f"{enter}exec rowel up").status == 0

    def await_containment(self, expected):
        def shown():
            return re.findall("Containment +(.*)", self.shell("rowel status").out)

        eventually(shown, [expected])

    def pid_in(self, name):
        eventually(
            lambda: (self.work / name).exists() and (self.work / name).read_text()[-1:], "\n"
        )
        return int((self.work / name).read_text())


@pytest.fixture(scope="module")
def polled():
    with Contained(f"{LIMITS}CgroupPlugin=disabled") as cluster:
        cluster.await_containment("processes by ancestry, CPUs by affinity, memory by polling")
        yield cluster


@pytest.fixture(scope="module")
def delegated():
    own = cgroups.own_cgroup()
    if not (own and os.access(own / "cgroup.procs", os.W_OK) and os.access(own, os.W_OK)):
        pytest.skip("this user may make no cgroup v2 here")
    cgroup = Path(tempfile.mkdtemp(prefix="rowel-test-", dir=own))
    try:
        with Contained(LIMITS, cgroup) as cluster:
            yield cluster
    finally:
        cgroups.destroy(cgroup)


@pytest.fixture(scope="module")
def controlled(delegated):
    if not {"cpuset", "memory"} <= {*(delegated.cgroup / "cgroup.controllers").read_text().split()}:
        pytest.skip("the tests' cgroup hands down no cpuset and memory controllers")
    delegated.await_containment("processes by cgroup, CPUs by cgroup, memory by cgroup")
    return delegated


@pytest.fixture(params=["polled", "controlled"])
def cluster(request):
    return request.getfixturevalue(request.param)


def test_a_job_that_takes_too_much_memory_is_told_so(cluster):
    job = cluster.submit(f"-o hog --mem=50 --wrap {shlex.quote(HOG)}")
    cluster.await_job(job, "OUT_OF_MEMORY OutOfMemory", "%T %r")
    assert "ExitCode=0:125" in cluster.out(f"scontrol show job {job}")
    assert "error: Exceeded job memory limit\n" in (cluster.work / "hog").read_text()


def test_a_step_has_its_own_limit_and_explains_its_jobs_failure(cluster):
    done = cluster.shell(f"salloc -Q -J step -w n1 --mem=1G srun --mem=50 {HOG}")
    assert (done.status, done.err.splitlines()[-1]) == (1, "srun: error: n1: task 0: Out Of Memory")
    cluster.await_output("squeue -h -t all -n step -o %T", "OUT_OF_MEMORY")


def test_a_steps_memory_may_be_given_by_the_cpu(cluster):
    def last_error(step):
        return cluster.shell(f"salloc -Q -w n1 -n2 --mem=1G srun {step}").err.splitlines()[-1]

    assert last_error("--mem-per-cpu=600 true").endswith("Memory required by task is not available")
    assert last_error(f"-n1 --mem-per-cpu=25 {HOG}") == "srun: error: n1: task 0: Out Of Memory"


def test_forked_workers_pay_once_for_what_they_share(cluster):
    work = 'import os, time; x = b"x" * (40 << 20); os.fork(); os.fork(); time.sleep(2)'
    assert cluster.shell(f"srun --mem=100 {sys.executable} -S -c '{work}'").status == 0


@needs_two_cpus
def test_jobs_have_their_own_cpus_and_move_when_resumed_on_others(cluster):
    def start(name, node):
        job = cluster.submit(f"-w {node} --wrap 'echo $$ > {name}; exec sleep 600'")
        return job, psutil.Process(cluster.pid_in(name))

    cluster.await_output("squeue -h", "")
    (job, first), (_, neighbour) = start("first", "n1"), start("neighbour", "n2")
    at_first = first.cpu_affinity()
    assert len(at_first) == 1
    assert neighbour.cpu_affinity() != at_first or len(os.sched_getaffinity(0)) == 3
    cluster.out(f"scontrol suspend {job}")
    assert start("second", "n1")[1].cpu_affinity() == at_first
    cluster.out(f"scontrol resume {job}")
    eventually(lambda: first.cpu_affinity() != at_first, True)
    cluster.out("scancel -p batch")


@needs_two_cpus
def test_a_job_cannot_leave_its_cpuset(controlled):
    widen = "import os; os.sched_setaffinity(0, range(999)); print(len(os.sched_getaffinity(0)))"
    assert controlled.shell(f"srun {sys.executable} -S -c '{widen}'").out == "1\n"


def test_nothing_outlives_a_killed_shepherd_and_no_cgroup_is_left(delegated):
    daemon = "setsid env -i sh -c 'echo $$ > daemon; exec sleep 600' &"
    script = f"{daemon} echo $PPID > shepherd; sleep 600"
    job = int(delegated.out("sbatch --parsable --no-requeue", stdin=f"#!/bin/sh\n{script}"))
    escaped = psutil.Process(delegated.pid_in("daemon"))
    assert f"/rowel-job{job}-" in Path(f"/proc/{escaped.pid}/cgroup").read_text()
    psutil.Process(delegated.pid_in("shepherd")).kill()
    delegated.await_job(job, "NODE_FAIL")
    eventually(lambda: escaped.is_running() and escaped.status() != psutil.STATUS_ZOMBIE, False)
    assert not list(delegated.cgroup.glob(f"rowel-job{job}-*"))
