"""--test-only, rowel why, rowel avail and --dry-run, on a real cluster."""

import re

import pytest

from support.cluster import Cluster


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
