"""--test-only, rowel why, rowel avail and --dry-run, on a real cluster."""

import io
import json
import os
import re
import shlex

import pytest

from rowel.commands.invocation import Invocation
from rowel.commands.rowel import app
from rowel.commands.scontrol.rehearsal import NO_DRY_RUN

from support.cluster import Cluster, Result, Terminal


@pytest.fixture(scope="module")
def running():
    with Cluster() as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    yield running
    running.run("scancel --partition batch")
    running.await_output("squeue -h", "")
    for each in running.client.reservations():
        running.client.delete_reservation(each.name)


class TestTestOnly:
    def test_it_answers_on_standard_error_and_submits_nothing(self, cluster):
        next_id = cluster.client.describe().next_job_id
        result = cluster.run("sbatch --test-only -w n2 -n 3 -b 2035-03-01T08:00 --wrap true")
        assert result == (
            0,
            "",
            f"sbatch: Job {next_id} to start at 2035-03-01T08:00:00 using 3 processors"
            " on nodes n2 in partition batch\n",
        )
        assert cluster.client.describe().next_job_id == next_id

    def test_it_waits_for_a_running_job(self, cluster):
        job = cluster.submit("-N 2 --exclusive -t 90 --wrap 'exec sleep 600'")
        cluster.await_job(job, "RUNNING")
        answer = cluster.run("sbatch --test-only -H -N 2 -c 2 --wrap true").err
        assert f"at {cluster.job(job, '%e')} using 4 processors on nodes n[1-2] in" in answer

    @pytest.mark.parametrize(
        ("options", "complaint"),
        [
            ("--mem 1T", "allocation failure: Requested node configuration is not available\n"),
            ("-N 3", "allocation failure: Requested node configuration is not available\n"),
            (
                "-p nope",
                "sbatch: error: invalid partition specified: nope\n"
                "allocation failure: Invalid partition name specified\n",
            ),
        ],
    )
    def test_refusals(self, cluster, options, complaint):
        assert cluster.run(f"sbatch --test-only {options} --wrap true") == (1, "", complaint)

    def test_a_limit_that_may_be_lifted_is_told_on_a_terminal(self, cluster):
        result = cluster.run("sbatch --test-only -t 3-0 --wrap true", terminal=True)
        assert re.fullmatch(r"sbatch: Job \d+ to start .*\n.*: PartitionTimeLimit\n", result.err)


WORKS = "ReservationName=works StartTime=now+2hours Duration=60 Nodes=ALL Users=root Flags=MAINT"
NASTY = "[bold]x\x1b]0;owned\x07\n$(touch owned)'"


def rowel(cluster, line, terminal=False):
    """In this process, as `Cluster.run` does for Slurm's commands."""
    out, err = (Terminal() if terminal else io.BytesIO() for _ in range(2))
    environment = cluster.environment | {"COLUMNS": "80", "NO_COLOR": "1"}
    invocation = Invocation(
        "rowel", shlex.split(line), environment, "/", io.BytesIO(), out, err, os.geteuid()
    )
    invocation.client = cluster.client
    return Result(app.run(invocation), out.getvalue().decode(), err.getvalue().decode())


class TestWhy:
    def test_its_suggestion_can_be_pasted_into_a_shell(self, cluster):
        cluster.out(f"scontrol create reservation {WORKS}")
        job = cluster.submit("-a 1-2 -t 4:00:00 --wrap 'exec sleep 600'")
        suggestion = cluster.shell(f"rowel why {job}").out.splitlines()[-1]
        assert suggestion.strip() == f"scontrol update 'JobId={job}_[1-2]' TimeLimit=1:55:00"
        assert cluster.shell(suggestion) == (0, "", "")
        cluster.await_job(job, "RUNNING\nRUNNING")

    def test_users_text_stays_text(self, cluster):
        cluster.out(f"scontrol create reservation {WORKS} Comment={shlex.quote(NASTY)}")
        job = cluster.submit(f"-J {shlex.quote(NASTY)} -t 4:00:00 --wrap true")
        for terminal in (True, False):
            shown = rowel(cluster, f"why {job}", terminal).out
            assert shown.count(r"[bold]x\x1b]0;") == 2
            assert all(line.isprintable() for line in shown.split("\n"))
            answer = json.loads(rowel(cluster, f"why --json {job}", terminal).out)
            assert answer["name"] == answer["obstacles"][0]["note"] == NASTY
        assert max(map(len, rowel(cluster, f"why {job}", terminal=True).out.split("\n"))) <= 80

    @pytest.mark.parametrize(
        ("line", "complaint"),
        [
            ("why 99999", "there is no job 99999"),
            ("why x", "'x' is not a job id"),
            ("why 1.0", "1.0 is a step: ask about its job"),
            ("avail -p nope", "there is no partition nope"),
            ("avail -p ,", "--partition is empty"),
        ],
    )
    def test_bad_input(self, cluster, line, complaint):
        assert rowel(cluster, line) == (1, "", f"rowel: error: {complaint}\n")

    def test_sbatch_warns_of_a_maintenance_on_a_terminal_alone(self, cluster):
        cluster.out(f"scontrol create reservation {WORKS}")
        line = "sbatch -t 4:00:00 --wrap true"
        assert re.fullmatch(
            r"sbatch: the job cannot start until maintenance works ends, .*; see: rowel why \d+\n",
            cluster.run(line, terminal=True).err,
        )
        assert cluster.run(line).err == ""
        assert cluster.run("sbatch -t 5 --wrap true", terminal=True).err == ""


def test_what_avail_offers_can_be_submitted(cluster):
    cluster.out(f"scontrol create reservation {WORKS}")
    command = rowel(cluster, "avail", terminal=True).out.splitlines()[-1].strip()
    assert command == "sbatch -p batch -N 2 -c 4 --mem=8000M -t 1:55:00"
    assert rowel(cluster, "avail").out.endswith(f"{command}\n")
    cluster.await_job(cluster.out(f"{command} --parsable --wrap 'exec sleep 600'"), "RUNNING")
    assert json.loads(rowel(cluster, "avail --json").out)["offers"][0]["options"] == []


class TestDryRun:
    @pytest.mark.parametrize(
        ("line", "verb"),
        [
            (f"create reservation {WORKS} --dry-run", "works would be created"),
            ("--dry-run update ReservationName=lab Duration=90", "lab would be updated"),
            ("--dry-run delete ReservationName=lab", "lab would be deleted"),
            ("create-reservation --name x --nodes n1 --duration 5 --dry-run", "x would be created"),
            ("--dry-run update-reservation --name lab --add-nodes n1", "lab would be updated"),
            ("delete-reservation lab --dry-run", "lab would be deleted"),
        ],
    )
    def test_nothing_changes(self, cluster, line, verb):
        cluster.out("scontrol create-reservation --name lab --nodes n2 --duration 60")
        before = cluster.client.reservations()
        assert cluster.out(f"scontrol {line}").startswith(f"Reservation {verb}.\n")
        assert json.loads(cluster.out(f"scontrol --json {line}"))["refusal"] is None
        assert cluster.client.reservations() == before

    def test_it_takes_no_prefix_from_another_option(self, cluster):
        assert cluster.run("scontrol --d show partition") == cluster.run(
            "scontrol -d show partition"
        )

    def test_a_refusal_is_the_real_one(self, cluster):
        job = cluster.submit("-N 2 -t 4:00:00 --wrap 'exec sleep 600'")
        cluster.await_job(job, "RUNNING")
        line = f"scontrol create reservation {WORKS.replace('Nodes=ALL', 'NodeCnt=1')}"
        tried, real = cluster.run(f"{line} --dry-run --json"), cluster.run(line)
        assert (tried.status, tried.err) == (1, real.err)
        assert [each["name"] for each in json.loads(tried.out)["running"]] == [str(job)]

    @pytest.mark.parametrize(
        "line",
        [
            "update NodeName=n1 State=DRAIN Reason=x",
            "update JobId=1 Comment=x",
            "create PartitionName=new",
            "delete PartitionName=batch",
            "hold 1",
            "reconfigure",
            "show job",
        ],
    )
    def test_any_other_command_refuses_it(self, cluster, line):
        before = cluster.out("sinfo")
        assert cluster.run(f"scontrol --dry-run {line}") == (1, "", f"{NO_DRY_RUN}\n")
        assert cluster.out("sinfo") == before
