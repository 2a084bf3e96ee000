"""srun and salloc, in real processes."""

import signal
import subprocess

import pytest

from support.cluster import BIN, Cluster


@pytest.fixture(scope="module")
def shared():
    with Cluster() as running:
        yield running


def test_tasks_are_spread_over_the_nodes_and_labelled(shared):
    result = shared.shell("srun -l -N2 -n4 printenv SLURMD_NODENAME | sort")
    assert result == (0, "0: n1\n1: n1\n2: n1\n3: n2\n", "")


def test_every_task_gets_the_input(shared):
    assert shared.shell("srun -n2 cat", stdin="line\n") == (0, "line\nline\n", "")


def test_a_large_stream_arrives_whole(shared):
    assert shared.shell("head -c 5000000 /dev/zero | srun cat | wc -c").out == "5000000\n"


def test_the_status_is_the_worst_of_the_tasks(shared):
    result = shared.shell("srun -n2 sh -c 'exit $((SLURM_PROCID * 3))'")
    assert (result.status, result.err) == (3, "srun: error: n1: task 1: Exited with exit code 3\n")


def test_steps_run_inside_an_allocation_which_ends_with_its_command(shared):
    result = shared.shell("salloc -N2 sh -c 'srun printenv SLURM_STEP_ID; exit 4'")
    assert (result.status, result.out) == (4, "0\n0\n")
    shared.await_output("squeue -h", "")


def test_a_waiting_srun_says_so_and_takes_its_job_along_when_it_is_ended(shared):
    command = [BIN / "srun", "--begin=now+1hour", "true"]
    with subprocess.Popen(command, env=shared.environment, stderr=subprocess.PIPE) as srun:
        assert b"queued and waiting for resources" in srun.stderr.readline()
        srun.send_signal(signal.SIGTERM)
    shared.await_output("squeue -h", "")


def test_srun_outlives_the_controller(cluster):
    command = [BIN / "srun", "cat"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with subprocess.Popen(command, env=cluster.environment, cwd=cluster.work, **pipes) as srun:
        srun.stdin.write(b"before\n")
        assert srun.stdout.readline() == b"before\n"
        cluster.crash("controller")
        assert srun.communicate(b"after\n")[0] == b"after\n"
    assert srun.returncode == 0


def test_srun_gives_its_tasks_status_even_if_the_controller_has_gone(cluster):
    result = cluster.shell("srun sh -c 'rowel down > /dev/null'")
    assert (result.status, "Unable to release job 1" in result.err) == (0, True)
    cluster.up()


def test_a_step_may_begin_at_a_later_node_and_keep_the_jobs_counts(shared):
    steps = (
        "srun -r1 printenv SLURMD_NODENAME; srun -E --mpi=none -N1 -n1 printenv SLURM_NNODES;"
        " srun -r1 -N2 true"
    )
    result = shared.shell(f"salloc -Q -N2 sh -c '{steps}'")
    assert (result.out, result.err.endswith("allocated nodes (1+2>2)\n")) == ("n2\n2\n", True)


def test_the_other_tasks_are_ended_some_time_after_the_first(shared):
    result = shared.shell("srun -n2 -W1 sh -c '[ $SLURM_PROCID = 0 ] || exec sleep 600'")
    assert result.status > 128
    assert result.err.startswith("srun: First task exited 1s ago\n")


def test_each_task_may_have_its_own_program(shared):
    (shared.work / "programs").write_text("# ranks\n1 echo one\n0,2 echo %t %o\n")
    result = shared.shell("srun -l --multi-prog programs more | sort")
    assert result == (0, "0: 0 0 more\n1: one more\n2: 2 1 more\n", "")


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--mpi=pmix", "Invalid MPI type 'pmix'"),
        ("-r1", "--relative option invalid for job allocation request"),
        ("-W soon", "Invalid --wait specification"),
        ("--multi-prog", "Could not open multi_prog config file true"),
    ],
)
def test_refused_before_anything_is_submitted(shared, options, complaint):
    before = shared.client.describe().next_job_id
    assert complaint in shared.run(f"srun {options} true").err
    assert shared.client.describe().next_job_id == before


def test_sallocs_command_waits_for_prolog_on_every_node():
    cluster = Cluster("Prolog={folder}/prolog")
    prolog = cluster.folder / "prolog"
    prolog.write_text(f"#!/bin/sh\nsleep 0.5; touch {cluster.work}/$SLURMD_NODENAME\n")
    prolog.chmod(0o755)
    with cluster:
        result = cluster.shell("salloc -N2 ls n1 n2")
    assert (result.status, "Nodes n[1-2] are ready for job" in result.err) == (0, True)
