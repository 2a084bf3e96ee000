"""Names, comments and reasons stay text wherever they are shown, and scripts stay private."""

import io
import json
import os
import shlex
import stat
from pathlib import Path

import icalendar
import psutil
import pytest
import yaml

from rowel.commands.completion import shells
from rowel.commands.invocation import Invocation
from rowel.commands.rowel import app
from rowel.model.job_spec import JobSpec, Payload
from rowel.model.step import StepSpec

from support.cluster import Cluster, Result, Terminal, eventually

CONTROLS = ("\x1b]", "\x07", "\x9b", "\u202e", "\r\nF", "\r\\n", "\nFORGED")
NASTY = (
    "EVIL\x1b]0;t\x07\x9b2J\u202e\r\nFORGED:1'); DROP TABLE jobs;--\" \\ [/bold] {0} %s"
    " $(touch ran) `touch ran` <b>é"
)
QUOTED = shlex.quote(NASTY)
RUNNING, WAITING, BLOCKED = 1, 2, 3

SHOWN = [
    "squeue",
    "squeue -o %all",
    "squeue -s -o %j",
    "squeue -O Name:99,Comment:99,WCKey:99,Account:99,StdOut:200,WorkDir:200",
    "sinfo -R",
    "sinfo -N -o %all",
    "sinfo -O Reason:99,Comment:99,Extra:99",
    "smd",
    *(f"scontrol {how}show {what}" for how in ("", "-o ") for what in ("job", "node", "res")),
    "scontrol show step",
    "scontrol --dry-run create res Nodes=n1 Users=root StartTime=now Duration=9 Flags=IGNORE_JOBS",
    "sacct -a -o ALL",
    "sacct -a -p -o ALL",
    "sacctmgr show account",
    "sacctmgr -p show account",
    f"rowel why {WAITING}",
    f"rowel why {BLOCKED}",
    "rowel watch --timeout 0",
    *(f"rowel calendar {how}" for how in ("--ics", "--motd")),
    *(f"rowel history {what}" for what in (f"job {WAITING}", "node n2", "reservation works")),
]
# These may show it, or may cut it off.
OTHERS = [
    "rowel calendar",
    "rowel timeline",
    "rowel timeline --chart",
    "rowel avail",
    "rowel status",
    f"rowel wait --timeout 0 {WAITING}",
    f"scancel -v -i {WAITING}",
    "sshare -a",
]
DOCUMENTS = [
    *("squeue", "squeue -s", "sinfo", "sacct -a"),
    *("scontrol show job", "scontrol show node"),
]
REPORTS = [
    *(f"rowel why {WAITING}", "rowel calendar", "rowel timeline", "smd"),
    *(f"rowel history job {WAITING}", "rowel history node n2"),
]


@pytest.fixture(scope="module")
def shared():
    with Cluster("AccountingStoreFlags=job_comment\n") as cluster:
        texts = " ".join(f"--{name}={QUOTED}" for name in ("job-name", "comment", "wckey"))
        cluster.submit(f"{texts} -w n1 --exclusive -o /dev/null --wrap 'exec sleep 600'")
        cluster.await_job(RUNNING, "RUNNING")
        step = StepSpec(NASTY, work_dir="/", stdout="/dev/null")
        cluster.client.create_step(RUNNING, step, Payload((b"/bin/sleep", b"600")))
        cluster.submit(f"{texts} -A {QUOTED} -o {QUOTED} -D {QUOTED} -w n1 --wrap true")
        for line in (
            f"scontrol update JobId={WAITING} Comment={QUOTED} AdminComment={QUOTED}",
            f"scontrol update NodeName=n2 State=DRAIN Reason={QUOTED} Comment={QUOTED}",
            "scontrol create reservation ReservationName=works Nodes=n2 Users=root Flags=MAINT"
            f" StartTime=now+1hour Duration=60 Comment={QUOTED}",
            f"sacctmgr -i add account lab Description={QUOTED}",
        ):
            cluster.out(line)
        cluster.submit("-w n2 -t 120 --wrap true")
        eventually(lambda: "None" in cluster.out("squeue -h -t PD -o %r"), False)
        yield cluster


def run(cluster, line, terminal=False, **variables):
    program, *arguments = shlex.split(line)
    if program != "rowel" and not variables:
        return cluster.run(line, stdin="n\n", terminal=terminal)
    out, err = (Terminal() if terminal else io.BytesIO() for _ in range(2))
    environment = cluster.environment | {"COLUMNS": "300"} | variables
    invocation = Invocation(
        program, arguments, environment, "/", io.BytesIO(), out, err, os.geteuid()
    )
    status = (shells.answer if variables else app.run)(invocation)
    invocation.client.connection.close()
    return Result(status, out.getvalue().decode(), err.getvalue().decode())


def controls_in(text):
    return [each for each in CONTROLS if each in text]


def strings_in(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)
    else:
        yield value


@pytest.mark.parametrize("line", SHOWN + OTHERS)
def test_it_cannot_steer_a_terminal(shared, line):
    result = run(shared, line, terminal=True)
    assert controls_in(result.out + result.err) == []
    assert result.status in (0, 124), result
    assert line in OTHERS or "evil" in result.out.lower()


@pytest.mark.parametrize(
    "line",
    [f"{each} --{form}" for each in DOCUMENTS for form in ("json", "yaml")]
    + [f"{each} --json" for each in REPORTS],
)
def test_a_document_holds_it_whole(shared, line):
    for terminal in (False, True):
        text = run(shared, line, terminal).out
        assert NASTY in strings_in((json.loads if "json" in line else yaml.safe_load)(text))
    assert controls_in(text) == []


def test_it_is_a_value_in_sql(shared):
    found = shared.out(f"sacct -a -X -n -P -o JobID,JobName,Comment --name={QUOTED}")
    assert found == "\n".join(f"{job}|{NASTY}|{NASTY}" for job in (RUNNING, WAITING))
    for option in ("--account", "--partition", "--wckeys", "--constraints", "--reason"):
        assert shared.run(f"sacct -a -n {option}=\"x' OR '1'='1\"").out == ""


def test_it_adds_no_line_to_a_calendar(shared):
    (event,) = icalendar.Calendar.from_ical(run(shared, "rowel calendar").out).walk("VEVENT")
    assert "FORGED" not in event
    assert "DROP TABLE jobs;" in event["description"]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_it_adds_no_completion(shared, shell):
    variables = {"ROWEL_COMPLETE": shell, "ROWEL_COMPLETE_LEFT": "scontrol hold "}
    lines = run(shared, "scontrol", **variables).out.split("\n")[2:-1]
    assert [line.partition("\t")[0] for line in sorted(lines)] == ["1", "2", "3"]
    assert controls_in("\n".join(lines)) == []


def test_it_forges_no_line_in_a_log_and_reaches_no_shell(shared):
    job = shared.submit(f"-J {QUOTED} -w n1 -o /dev/null/{QUOTED} -H --wrap true")
    shared.out(f"scancel {job}")
    logs = list((shared.folder / "state/log").iterdir())
    assert logs
    assert [controls_in(each.read_bytes().decode()) for each in logs] == [[]] * len(logs)
    assert list(shared.folder.rglob("ran")) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root runs other users' jobs")
def test_no_file_or_process_gives_a_script_or_an_environment_away(cluster):
    secret, nobody = b"open-sesame", 65534
    script = b"#!/bin/sh\n# " + secret + b"\necho begun; exec /bin/sleep 600\n"
    spec = JobSpec(batch=True, work_dir=str(cluster.work), stdout="out")
    os.seteuid(nobody)
    try:
        cluster.client.submit(spec, script, Payload((), (b"KEY=" + secret,)))
    finally:
        os.seteuid(0)
    cluster.await_file("out", "begun\n")
    assert cluster.shell("umask 0; rowel backup backup; squeue", KEY=secret.decode()).status == 0

    folders = (cluster.folder, Path(cluster.environment["XDG_RUNTIME_DIR"]))
    files = [path for folder in folders for path in folder.rglob("*") if path.is_file()]
    holders = [path for path in files if path.name == "backup" or secret in path.read_bytes()]
    assert {"backup", "slurm_script"} < {path.name for path in holders}
    for path in holders:
        found = path.stat()
        assert (found.st_uid in (0, nobody), stat.S_IMODE(found.st_mode) & 0o077) == (True, 0), path
    supervisor = psutil.Process(cluster.pid("controller")).parent()
    for process in supervisor.children(recursive=True):
        assert secret.decode() not in " ".join(process.cmdline())
