"""Each call to the one resident process behaves as if it had a process of its own."""

import os
import pty
import resource
import signal
import time
import zoneinfo
from pathlib import Path

import pytest

from support.cluster import eventually

SCRIPT = b"#!/bin/sh\n#SBATCH -H -J scripted\ntrue\n"
LONG_LISTING = "squeue -h -r -n many -o '%2000i %j'"


@pytest.fixture(scope="module")
def many(regular):
    """The text of a listing that fits in no pipe or socket."""
    job = regular.cluster.submit("-H -J many -a 1-1000 --wrap true")
    yield regular.cluster.out(LONG_LISTING) + "\n"
    regular.cluster.out(f"scancel {job}")


def test_environment_directory_and_umask_are_the_callers(regular):
    for name, umask in (("one", 0o027), ("two", 0o002)):
        folder = regular.cluster.work / name
        folder.mkdir()
        regular.served(
            """sbatch -o out --wrap 'echo "$one|$two|$(umask)|$SLURM_SUBMIT_DIR"'""",
            variables={name: "a=b\nc"},
            cwd=folder,
            umask=umask,
        )
    work = regular.cluster.work
    regular.cluster.await_file("one/out", f"a=b\nc||0027|{work}/one\n")
    regular.cluster.await_file("two/out", f"|a=b\nc|0002|{work}/two\n")


@pytest.mark.parametrize(
    ("line", "shown"),
    [
        ("sbatch -QW -o locale --wrap 'echo ${LC_CTYPE-unset}'; cat locale", "unset"),
        ("LC_CTYPE=C srun printenv LC_CTYPE", "C"),
        ("LC_CTYPE=C.UTF-8 salloc -Q printenv LC_CTYPE", "C.UTF-8"),
    ],
)
def test_the_locale_is_the_callers_and_not_the_one_that_python_prefers(regular, line, shown):
    assert regular.shell(line) == (0, f"{shown}\n", "")


def test_a_job_that_is_waited_for_may_remove_its_script(regular):
    (regular.cluster.work / "fleeting").write_text("#!/bin/sh\nrm fleeting\nexit 3\n")
    assert regular.run("sbatch -QW fleeting") == ("itself", 3, "")


def test_limits_bind_their_own_caller_alone(newcomer):
    limited = newcomer.shell("ulimit -S -n 20; ulimit -S -f 0; sinfo >too-much")
    assert limited == (1, "", "sinfo: error: [Errno 27] File too large\n")
    assert newcomer.resident.rlimit(resource.RLIMIT_NOFILE)[0] > 20
    assert newcomer.shell("sinfo -h -o %a >enough; cat enough") == (0, "up\n", "")


def test_a_file_is_written_with_the_callers_umask(regular):
    job = regular.cluster.submit("-H --wrap true")
    assert regular.run(f"scontrol write batch_script {job} kept", umask=0o077)[:2] == ("itself", 0)
    assert (regular.cluster.work / "kept").stat().st_mode & 0o777 == 0o600


def test_time_zones_are_the_callers_and_are_read_anew(regular, tmp_path):
    job = regular.cluster.submit("-H --begin=2035-06-01T12:00 --wrap true")

    def start(zone):
        return regular.served(f"squeue -h -j {job} -o %S", variables={"TZ": zone})[11:16]

    assert (start("UTC"), start("JST-9")) == ("12:00", "21:00")
    for name, expected in (("Asia/Tokyo", "21:00"), ("America/New_York", "08:00")):
        (tmp_path / "zone").write_bytes(Path(zoneinfo.TZPATH[0], name).read_bytes())
        assert start(f"{tmp_path}/zone") == expected


def test_the_terminal_is_the_callers(regular):
    outer, inner = pty.openpty()
    regular.served("sinfo -h -o %a", stdout=inner)
    assert os.read(outer, 100) == b"\x1b[32mup\x1b[0m\r\n"
    assert regular.served("sinfo -h -o %a") == "up"
    os.close(outer)
    os.close(inner)


def test_errors_and_status_come_back(regular):
    refusal = "slurm_load_jobs error: Invalid job id specified\n"
    assert regular.run("squeue -j 9999") == ("resident", 1, refusal)


def test_completions_are_served(regular):
    asking = {"ROWEL_COMPLETE": "fish", "ROWEL_COMPLETE_LEFT": "srun -p b"}
    assert regular.served("srun --version", variables=asking) == "words\n\nbatch"


def test_input_is_read_only_by_a_command_that_reads_it(regular):
    assert regular.shell("sinfo -h -o %a; cat", stdin="mine").out == "up\nmine"
    job = regular.served("sbatch --parsable", stdin=SCRIPT)
    assert regular.cluster.job(job, "%j") == "scripted"


def test_input_that_was_read_is_not_lost_when_the_command_is_handed_back(regular):
    script = b"#!/bin/sh\n#SBATCH -W -J once -o /dev/null\nexit 3\n"
    runner, status, text = regular.run("sbatch --parsable", script)
    assert (runner, status) == ("itself", 3)
    assert regular.cluster.out("squeue -h -t all -n once -o %i") + "\n" == text


@pytest.mark.parametrize(
    "line",
    [
        "sbatch --parsable /dev/stdin <script",
        "sbatch --parsable /dev/fd/7 7<script",
        "ln -s /proc/self/cwd link; sbatch --parsable link/script",
        "SLURM_CONF=/dev/fd/4 sbatch --parsable script 4<../slurm.conf",
    ],
)
def test_a_path_means_what_it_means_to_the_caller(regular, line):
    (regular.cluster.work / "script").write_bytes(SCRIPT)
    assert regular.cluster.job(int(regular.shell(line).out), "%j") == "scripted"


def test_a_conversation_has_one_prompt_for_each_line(regular):
    text = "scontrol: show hostnames a\na\nscontrol: \n"
    assert regular.run("scontrol", b"show hostnames a\n") == ("itself", 0, text)


def test_closed_and_full_streams(regular):
    assert regular.shell("sinfo >&- <&-") == (0, "", "")
    full = (1, "", "sinfo: error: [Errno 28] No space left on device\n")
    assert regular.shell("sinfo >/dev/full") == full


def test_a_slow_reader_delays_nobody_and_a_closed_pipe_is_quiet(regular, many):
    slow, impatient = (regular.start(LONG_LISTING) for _ in range(2))
    assert os.read(impatient.stdout.fileno(), 1)
    assert regular.served("sinfo -h -o %a") == "up"
    impatient.stdout.close()
    assert regular.finish(impatient) == ("resident", 141, "")
    assert regular.finish(slow) == ("resident", 0, many)


def test_output_goes_on_where_a_killed_resident_left_off(regular, many):
    listing = regular.start(LONG_LISTING)
    first = os.read(listing.stdout.fileno(), 1).decode()
    regular.kill_resident()
    runner, status, rest = regular.finish(listing)
    assert (runner, status, first + rest) == ("itself", 0, many)


def test_ctrl_c_ends_a_command_for_good(regular):
    resident, controller = regular.resident, regular.cluster.pid("controller")
    regular.served("sinfo")
    time.sleep(0.2)  # for the last call's socket to close
    idle = resident.num_fds()

    def asks_for_a_token():
        before = resident.num_fds()
        time.sleep(0.1)  # a file is open only for a moment
        return min(before, resident.num_fds()) >= idle + 2

    os.kill(controller, signal.SIGSTOP)
    try:
        sbatch = regular.start("sbatch -H -J interrupted --wrap true")
        eventually(asks_for_a_token, True)
        sbatch.send_signal(signal.SIGINT)
        assert regular.finish(sbatch) == ("resident", 130, "")
    finally:
        os.kill(controller, signal.SIGCONT)
    eventually(lambda: resident.num_fds() <= idle, True)
    assert regular.cluster.out("squeue -h -t all -n interrupted") == ""


def test_an_edited_configuration_and_a_restarted_controller_are_found(regular, tmp_path):
    conf, included = tmp_path / "slurm.conf", tmp_path / "more.conf"
    conf.write_text("Include more.conf\n")
    for folder, status in ((regular.cluster.address, 0), (tmp_path / "none", 1)):
        included.write_text(f"RowelSocketDir={folder}\n")
        assert regular.run("sinfo", variables={"SLURM_CONF": str(conf)})[:2] == ("resident", status)
    regular.cluster.crash("controller")
    assert regular.served("sinfo -h -o %a") == "up"


def test_a_kept_channel_does_not_lead_to_a_controller_that_was_replaced(regular, cluster, tmp_path):
    """The old one still runs, behind a link that now leads elsewhere."""
    link = tmp_path / "run"
    cluster.submit("-H -J elsewhere --wrap true")
    for address, expected in ((regular.cluster.address, ""), (cluster.address, "elsewhere")):
        link.unlink(missing_ok=True)
        link.symlink_to(address)
        assert regular.served(f"squeue --controller={link} -h -n elsewhere -o %j") == expected
