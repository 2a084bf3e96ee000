"""The manual's examples are true.

Every `console` block is run, a page at a time and from the top, and must print what it shows, but
for times and the user's name. A command whose comment is `# exits N` must end with that status, and
any other with 0. An `sh` block is a synopsis, or installs, or needs several hosts, and is not run.
"""

import re
import time
from pathlib import Path
from typing import NamedTuple

import pytest

from support.cluster import PATIENCE, Cluster

ROOT = Path(__file__).parents[2]
NODES = """\
NodeName=n[1-3] NodeHostname=localhost CPUs=4 RealMemory=8000
NodeName=n4 NodeHostname=localhost CPUs=4 RealMemory=8000 Features=bigmem Gres=gpu:2
PartitionName=batch Nodes=ALL Default=YES MaxTime=2-0
"""
# These change nothing, so they are asked again until the cluster has caught up.
QUESTION = re.compile(
    r"squeue|sinfo|sacct |rowel (why|avail|history|timeline)|.*--(dry-run|test-only)"
)
TIME = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d"


class Example(NamedTuple):
    command: str
    output: str


def examples(page):
    return [
        Example(*found)
        for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S)
        for found in re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.M)
    ]


def first_job(page):
    found = re.search(r"^Submitted batch job (\d+)", page.read_text(), re.M)
    return int(found[1]) if found else 0


def masked(text, user):
    text = re.sub(rf"\b({re.escape(user)}|alice)\b", "<user>", re.sub(TIME, "<time>", text))
    # A name of another length moves the columns after it.
    return [" ".join(line.split()) for line in text.splitlines()]


def follow(page, cluster, user):
    for command, output in examples(page):
        deadline = time.monotonic() + (PATIENCE if QUESTION.match(command) else 0)
        while True:
            status, printed, _ = cluster.shell(f"exec 2>&1; {command}", USER=user)
            if masked(printed, user) == masked(output, user) or time.monotonic() > deadline:
                break
            time.sleep(0.5)
        assert masked(printed, user) == masked(output, user), f"$ {command}\n{printed}"
        assert status == int(command.partition("# exits ")[2] or 0), f"$ {command}"


@pytest.fixture(scope="module")
def shared():
    with Cluster(nodes=NODES) as cluster:
        (cluster.work / "job.sh").write_text("#!/bin/sh\nsleep 600\n")
        yield cluster


def test_the_readme(me):
    cluster = Cluster()
    del cluster.environment["SLURM_CONF"]  # it starts a cluster of its own
    try:
        follow(ROOT / "README.md", cluster, me)
    finally:
        cluster.__exit__()


# The pages share a cluster, so each has a hundred job ids of its own and they run in that order.
PAGES = sorted(filter(examples, (ROOT / "docs").glob("*.md")), key=lambda p: (first_job(p), p))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_a_page(page, shared, me):
    shared.out(f"scancel -u {me}")
    shared.await_output("squeue -h", "")
    for name in re.findall(r"ReservationName=(\S+)", shared.out("scontrol show reservations")):
        shared.out(f"scontrol delete ReservationName={name}")
    shared.configure(f"FirstJobId={first_job(page) or 1}", NODES)
    shared.out("scontrol reconfigure")
    follow(page, shared, me)
