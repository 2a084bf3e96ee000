"""rowel.client, against a real cluster."""

import dataclasses
import re
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

import rowel.client
from rowel.client import InvalidArgument, NotFound, Unavailable, connect

from support.cluster import Cluster

MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text()


@pytest.fixture(scope="module")
def shared():
    with Cluster() as running:
        yield running


@pytest.fixture
def client(shared, monkeypatch):
    monkeypatch.chdir(shared.work)
    with connect(shared.address) as connected:
        yield connected


def test_the_manuals_example_prints_what_the_manual_says(shared):
    code, printed = re.findall(r"```\w+\n(.*?)```", MANUAL, re.DOTALL)
    assert shared.shell(f"{sys.executable} -", stdin=code) == (0, printed, "")


def test_importing_it_adds_no_variable_that_jobs_would_inherit(shared):
    code = "import os; old = {**os.environ}; from rowel.client import *; print(os.environ == old)"
    assert shared.shell(f"{sys.executable} -", stdin=code) == (0, "True\n", "")


def test_the_manual_names_every_public_name_and_field():
    records = (rowel.client.Job, rowel.client.Node, rowel.client.Reservation)
    fields = [field.name for record in records for field in dataclasses.fields(record)]
    calls = [name for name in vars(rowel.client.Cluster) if not name.startswith("_")]
    names = [name for name in rowel.client.__all__ if getattr(rowel.client, name)]
    assert [name for name in (*names, *calls, *fields) if f"`{name}" not in MANUAL] == []


def test_the_package_loads_nothing_until_it_is_used():
    code = (
        "import sys, rowel; a = set(sys.modules); import rowel.client; print(set(sys.modules) - a)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "{'rowel.client'}\n"


def test_arguments_reach_the_program_untouched(client, shared):
    job_id = client.submit(
        ["sh", "-c", 'echo "$1 $WORD"', "-", "$(id); 'x'"],
        output="said",
        environment={"WORD": "hello", "PATH": "/usr/bin:/bin"},
        cpus_per_task=2,
        memory_mb=300,
        time_limit=timedelta(seconds=61),
    )
    (job,) = client.wait(job_id)
    assert (shared.work / "said").read_text() == "$(id); 'x' hello\n"
    assert (job.succeeded, job.cpus, job.memory_mb, job.nodes) == (True, 2, 300, ("n1",))
    assert job.time_limit == timedelta(minutes=2)
    assert job.submitted <= job.started <= job.ended <= datetime.now(UTC)


def test_waiting_too_long_and_cancelling(client):
    start = datetime(2035, 6, 1, tzinfo=UTC)
    client.reserve("later", nodes=["n1", "n2"], start=start, duration=timedelta(days=1))
    (later,) = client.reservations()
    assert (later.active, later.start, later.nodes) == (False, start, ("n1", "n2"))
    array = client.submit("true", array="1-50", reservation="later")
    with pytest.raises(TimeoutError, match=rf"{array}_\[1-50\] is PENDING"):
        client.wait(array, timeout=0.1)
    (job,) = client.jobs(states="PENDING", mine=True)
    assert (job.count, job.array_id, job.array_task, job.started) == (50, array, None, None)
    client.cancel(job)
    client.cancel(job)
    assert [(job.state, job.exit_status) for job in client.wait(array)] == [("CANCELLED", 1)]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (lambda client: client.submit(""), InvalidArgument),
        (lambda client: client.submit("true", nodes=0), InvalidArgument),
        (lambda client: client.submit("true", tasks=1 << 40), InvalidArgument),
        (lambda client: client.submit("true", time_limit=timedelta()), InvalidArgument),
        (lambda client: client.submit("true", partition="none"), InvalidArgument),
        (lambda client: client.jobs(states=["asleep"]), InvalidArgument),
        (lambda client: client.wait(), InvalidArgument),
        (lambda client: client.cancel(), InvalidArgument),
        (lambda client: client.wait(9999), NotFound),
        (lambda client: client.cancel(9999), NotFound),
        (lambda client: connect("/nowhere").nodes(), Unavailable),
    ],
)
def test_refusals_are_typed(client, call, error):
    with pytest.raises(error):
        call(client)
