"""Bad input gets a message and Slurm's exit code, and changes nothing."""

import os
import signal

import pytest

from support.cluster import Cluster

BOOK = "scontrol create reservation ReservationName=x Duration=60 Users=root"
SOON = f"{BOOK} StartTime=2035-01-01"


@pytest.fixture(scope="module")
def shared():
    with Cluster() as running:
        running.submit("-H -J 'evil\x1b[2J' --wrap true")
        yield running


def everything(cluster):
    lines = (
        "scontrol show res",
        "scontrol show part",
        "sinfo -N -o '%t %w %E'",
        "squeue -t all -o '%i %j %T %l %r'",
    )
    return [cluster.out(line) for line in lines]


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        (f"{SOON} Nodes=n1 Flags=SIDEWAYS", 1, "Error parsing flags SIDEWAYS"),
        (f"{SOON} Nodes=n1 Flags=DAILY,WEEKLY", 1, "multiple reoccurring flags"),
        (f"{SOON} Nodes=n1 BurstBuffer=1G", 1, "BurstBuffer is not supported"),
        (f"{SOON} Nodes=n9", 1, "Invalid node name specified"),
        (f"{SOON} Nodes=n[1-9999999999]", 1, "Invalid node name specified"),
        (f"{SOON} NodeCnt=1 PartitionName=gpu", 1, "Invalid partition name specified"),
        (f"{BOOK} Nodes=n1 StartTime=2035-02-30", 1, "Invalid start time"),
        (f"{BOOK} Nodes=n1 StartTime=now+99999999999999weeks", 1, "Invalid start time"),
        ("scontrol create-reservation --name 'a b' --nodes n1 --duration 5", 1, "'a b'"),
        (
            "scontrol create-reservation --name x --nodes n1 --duration 5 --users ''",
            1,
            "--users needs a value",
        ),
        (
            "scontrol create-reservation --name x --nodes n1 --duration 5 --users nobody-here",
            1,
            "nobody-here",
        ),
        ("scontrol create-reservation --name x --nodes n1 --duration 0", 1, "no time"),
        ("scontrol update NodeName=n1,n9 State=DRAIN Reason=x", 1, "Invalid node name specified"),
        ("scontrol update NodeName=n1 Weight=99999999999", 1, "Invalid value"),
        ("scontrol update PartitionName=batch MaxTime=5 MinNodes=3 MaxNodes=2", 1, "Node count"),
        (
            "scontrol update JobId=1 TimeLimit=5 Partition=gpu",
            1,
            "Invalid partition name specified",
        ),
        ("scontrol update JobId=1 Deadline=2020-01-01", 1, "Invalid time specified"),
        ("scontrol update PartitionName=batch MaxTime=0", 1, "MaxTime"),
        ("scontrol update PartitionName=batch Max=5", 1, "not supported: Max=5"),
        ("scontrol hold JobName=nobody", 1, "Invalid job id specified"),
        ("scontrol top 1", 1, "top is not supported"),
        ("scancel -u ''", 1, "--user is empty"),
        ("scancel ''", 1, "Invalid job id"),
        ("sbatch -p gpu --wrap true", 1, "invalid partition specified: gpu"),
        ("sbatch -t soon --wrap true", 255, "Invalid --time specification"),
        ("sbatch -n 99999999999 --wrap true", 1, "Invalid numeric value"),
        ("sbatch -J caf\udce9 --wrap true", 1, "not valid UTF-8"),
        (f"sbatch -J {'x' * 2000} --wrap true", 1, "longer than 1024"),
        ("squeue -o %99999999i", 1, "at most"),
        (f"sacct -o {'JobID%131072,' * 9}", 1, "a line is at most"),
        ("squeue -S !", 1, "Invalid sort specification: !"),
        ("squeue -M other", 1, "'other' can't be reached"),
        ("squeue --controller ''", 1, "the controller's address is empty"),
        ("squeue --controller /nowhere", 1, "Unable to contact slurm controller"),
        ("sinfo -n 'n[1-'", 1, "invalid entry"),
        ("smd -i 0", 1, "invalid --interval"),
    ],
)
def test_refusal(shared, line, status, message):
    before = everything(shared)
    result = shared.run(line)
    assert (result.status, message in result.err) == (status, True), result
    assert everything(shared) == before


@pytest.mark.parametrize(
    "line", ["squeue -u ''", "squeue -n ''", "squeue -t ,", "sinfo -N -n ''", "sinfo -N -t '&'"]
)
def test_an_empty_list_selects_nothing(shared, line):
    assert shared.out(f"{line} -h") == ""


@pytest.mark.parametrize("length", ["long", "9" * 5000])
def test_a_bad_variable_is_named(shared, length):
    result = shared.run("squeue", SLURM_BITSTR_LEN=length)
    assert (result.status, result.out, "SLURM_BITSTR_LEN" in result.err) == (1, "", True)


def test_a_closed_pipe_is_silent(shared):
    assert shared.shell("squeue -o '%130000i%130000j' | head -c 5") == (0, "JOBID", "")


def test_a_full_disk_is_an_error(shared):
    result = shared.shell("squeue > /dev/full")
    assert (result.status, result.err) == (1, "squeue: error: [Errno 28] No space left on device\n")


@pytest.mark.parametrize("line", ["squeue", "squeue -o %j", "scontrol show job 1"])
def test_users_text_cannot_steer_a_terminal(shared, line):
    assert "evil\x1b[2J" in shared.out(line)
    assert "evil\\x1b" in shared.out(line, terminal=True)


def test_states_have_colour_on_a_terminal_unless_it_is_refused(shared):
    line = "squeue -h -o '%4t|'"
    assert shared.out(line, terminal=True) == "\x1b[33mPD  \x1b[0m|"
    assert shared.out(line, terminal=True, NO_COLOR="1") == shared.out(line) == "PD  |"


def test_a_controller_that_does_not_answer_is_an_error_and_never_an_empty_list(cluster):
    pid = cluster.pid("controller")
    os.kill(pid, signal.SIGSTOP)
    try:
        result = cluster.run("squeue -h")
    finally:
        os.kill(pid, signal.SIGCONT)
    assert result == (1, "", "slurm_load_jobs error: Socket timed out on send/recv operation\n")


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("sbatch -F /dev/zero --wrap true", "sbatch: error: Invalid --nodefile specification"),
        ("scontrol show hostlist /dev/zero", "Invalid hostlist: /dev/zero"),
        ("scontrol show hostlist - </dev/zero", "Invalid hostlist: -"),
    ],
)
def test_an_endless_file_of_hosts_is_not_read_to_its_end(shared, line, complaint):
    assert shared.shell(f"ulimit -d 500000; ROWEL_RESIDENT=0 {line}").err == f"{complaint}\n"


def test_sacct_alone_gives_no_advice_after_a_bad_option(shared):
    assert shared.run("sacct --bogus") == (1, "", "sacct: unrecognized option '--bogus'\n")


def test_rowels_help_is_whole_and_a_mistake_points_to_the_subcommands_own(shared):
    result = shared.shell("rowel --help; rowel why")
    assert "why a job waits" in result.out and "...\n" not in result.out.partition("Commands:")[2]
    assert result.err.endswith('Try "rowel why --help" for more information\n')
