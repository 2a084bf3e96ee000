"""rowel wait and rowel watch."""

import io
import json
import os
import shlex
import subprocess
from contextlib import contextmanager

import pytest

from rowel.commands.invocation import Invocation
from rowel.commands.rowel import app

from support.cluster import BIN, Cluster, Result, Terminal


@pytest.fixture(scope="module")
def shared():
    with Cluster() as running:
        yield running


def rowel(cluster, line, stream=io.BytesIO):
    out, err = stream(), stream()
    world = cluster.environment, str(cluster.work), io.BytesIO(), out, err, os.geteuid()
    status = app.run(Invocation("rowel", shlex.split(line), *world))
    return Result(status, out.getvalue().decode(), err.getvalue().decode())


@contextmanager
def started(cluster, line):
    command, pipes = [BIN / "rowel", *line.split()], dict.fromkeys(("stdout", "stderr"), -1)
    with subprocess.Popen(command, env=cluster.environment, text=True, **pipes) as process:
        try:
            yield process
        finally:
            process.kill()


def table(result):
    return [line.split() for line in result.out.splitlines()[1:]]


def test_wait_exits_with_the_highest_code_and_groups_an_arrays_tasks(shared):
    lone = shared.submit("-J one --wrap true")
    array = shared.submit("-J many -a 1-4 --wrap 'exit $((SLURM_ARRAY_TASK_ID / 4 * 7))'")
    result = rowel(shared, f"wait {array} {lone}")
    assert (result.status, result.err) == (7, "")
    assert table(result) == [
        [f"{lone}", "one", "COMPLETED", "0:0", "1"],
        [f"{array}_[1-3]", "many", "COMPLETED", "0:0", "3"],
        [f"{array}_4", "many", "FAILED", "7:0", "1"],
    ]
    assert rowel(shared, f"wait -q {array}_[1-2]") == (0, "", "")


def test_wait_for_one_task_while_the_others_wait(shared):
    array = shared.submit("-H -a 1-9 --wrap true")
    with started(shared, f"wait --json {array}_5") as waiting:
        shared.out(f"scontrol release {array}_5")
        (job,) = json.load(waiting.stdout)["jobs"]
        assert (waiting.wait(), job["label"], job["state"]) == (0, f"{array}_5", "COMPLETED")
    shared.out(f"scancel {array}")
    assert rowel(shared, f"wait -q {array}").status == 1


def test_wait_shows_progress_on_a_terminal_and_gives_up_in_time(shared):
    array = shared.submit("-H -a 1-9 -J '[red]\x1b[2J' --wrap true")
    shared.out(f"scancel {array}_[1-3]")
    result = rowel(shared, f"wait --timeout 0 {array}", Terminal)
    assert result.status == 124
    assert "3/9" in result.err
    assert result.err.endswith("rowel: after 0 seconds: 6 pending (JobHeldUser), 3 cancelled\n")
    assert "[red]\\x1b[2J" in result.out
    shared.out(f"scancel {array}")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("wait", "Missing argument"),
        ("wait x", "'x' is not a job id"),
        ("wait ''", "'' is not a job id"),
        ("wait 9999", "there is no job 9999"),
        ("wait 1.0", "1.0 is a step"),
        ("wait --timeout=-1 1", "--timeout"),
        ("wait 1 --controller /nowhere", "no controller at /nowhere"),
        ("watch 9999", "there is no job 9999"),
        ("watch -u ''", "there is no user ''"),
    ],
)
def test_bad_input(shared, line, complaint):
    result = rowel(shared, line)
    assert (result.status, result.out, complaint in result.err) == (1, "", True), result.err


def test_both_outlive_the_controller(shared):
    job = shared.submit("-H -J late --wrap 'exit 3'")
    with started(shared, f"wait -q {job}") as waiting, started(shared, "watch --json") as watching:

        def see(*expected):
            while True:
                seen = json.loads(watching.stdout.readline())
                if (seen["kind"], seen["name"], seen["state"]) == expected:
                    return seen["detail"]

        assert see("job", str(job), "PENDING").endswith("late (JobHeldUser)")
        shared.out("scontrol update NodeName=n2 State=DRAIN Reason=fan")
        assert see("node", "n2", "DRAIN") == "fan"
        shared.crash("controller")
        shared.out("scontrol update NodeName=n2 State=RESUME")
        assert json.loads(watching.stdout.readline())["state"] == "IN_SERVICE"  # nothing twice
        shared.out("scontrol create-reservation --name r --nodes n2 --duration 5")
        assert see("reservation", "r", "ACTIVE").startswith("n2 from ")
        shared.out("scontrol delete-reservation r")
        see("reservation", "r", "GONE")
        shared.out(f"scontrol release {job}")
        assert see("job", str(job), "FAILED").endswith("exit 3:0")
        assert waiting.wait() == 3


def test_wait_knows_the_outcome_of_jobs_that_have_been_purged():
    with Cluster("MinJobAge=1") as cluster:
        cluster.submit("-J a -H -a 1-9 --wrap 'exit 5'")
        cluster.out("scancel 1_[2-9]")
        cluster.out("scontrol release 1")
        cluster.await_output("squeue -h -t all", "")
        result = rowel(cluster, "wait 1_[1-3]")
    assert (result.status, table(result)) == (
        5,
        [["1_1", "a", "FAILED", "5:0", "1"], ["1_[2-3]", "a", "CANCELLED", "0:0", "2"]],
    )
