"""Every option has an effect, is refused by name, or is on the manual's list of those with none."""

import re
import shlex
from pathlib import Path

import pytest

from rowel.commands.launcher import MODULES, command_named
from rowel.commands.options import Support
from rowel.model.job_spec import JobSpec
from rowel.model.partition import PartitionChanges, Setting

from support.cluster import Cluster
from support.controller import Controller

MANUAL = (Path(__file__).parents[2] / "docs/compatibility.md").read_text()
READERS = ("squeue", "sinfo", "scontrol", "smd")
NEED_OTHER_USERS = ("all", "hide", "me")
NODES = """\
Licenses=matlab:4
NodeName=n1 NodeHostname=localhost CPUs=4 RealMemory=8000
NodeName=n2 NodeHostname=localhost CPUs=8 RealMemory=8000
NodeName=far NodeHostname=elsewhere.invalid
NodeName=later NodeHostname=elsewhere.invalid State=FUTURE
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10
PartitionName=secret Nodes=n2 Hidden=YES
"""

# For each option: its value, and what else must be on the line for its effect to show.
COMMON = {
    "controller": ("/nowhere", ""),
    "clusters": ("other", ""),
    "format": ("%P", ""),
    "Format": ("Partition", ""),
    "iterate": ("1", ""),
    "partition": ("secret", ""),
    "hide": ("", "--all"),
}
EXAMPLES = {
    "squeue": COMMON
    | {
        "account": ("physics", ""),
        "jobs": ("1", ""),
        "licenses": ("matlab", ""),
        "name": ("runs", ""),
        "qos": ("high", ""),
        "reservation": ("lab", ""),
        "states": ("R", ""),
        "user": ("4242", ""),
        "nodelist": ("n1", ""),
        "running-over": ("60", ""),
        "running-under": ("60", ""),
        "notme": ("", "-o %i"),
        "sort": ("-i", ""),
        "noconvert": ("", "-o %m"),
        "expand-patterns": ("", "-O StdOut:"),
    },
    "sinfo": COMMON
    | {"nodes": ("n1", ""), "states": ("mix", ""), "exact": ("", "-o %c"), "sort": ("t", "")},
    "scontrol": {name: (value, f"{rest} show partition") for name, (value, rest) in COMMON.items()}
    | {
        **dict.fromkeys(("all", "oneliner", "json", "yaml"), ("", "show partition")),
        "details": ("", "show job 1"),
        "dry-run": ("", "delete ReservationName=absent"),
        "future": ("", "show nodes"),
        "quiet": ("", "show job 99"),
        "verbose": ("", "-Q show job 99"),
    },
    "smd": COMMON | {"interval": ("1", "")},
}


class Repeats(Exception):
    pass


def options(support, commands=MODULES):
    return [
        pytest.param(name, each, id=f"{name} --{each.name}")
        for name in commands
        for each in command_named(name).options
        if each.support is support
    ]


@pytest.fixture(scope="module")
def observe():
    """What a line prints, less all that varies by itself."""
    with Cluster(nodes=NODES) as cluster:
        cluster.out("scontrol create-reservation --name lab --nodes n2 --duration 60")
        cluster.await_job(
            cluster.submit(
                "-J runs -w n1 -A physics -q high -L matlab --mem 1G --wrap 'exec sleep 600'"
            ),
            "RUNNING",
        )
        cluster.submit("-H -a 1-2 -p batch,secret --reservation lab --wrap true")
        cluster.submit("-H -p secret --wrap true")

        def run(line):
            try:
                result = cluster.run(line, sleep=repeat)
            except Repeats:
                return "repeats"
            return re.sub(r"\d+(:\d\d)+|(LOAD|Load|FreeMem)\S*|\d+\.\d+ +\d+ +", "", str(result))

        yield run


@pytest.fixture
def someone_elses(tmp_path, monkeypatch):
    """The address of a cluster where we are no administrator, and own none of the jobs."""
    with Controller(tmp_path, monkeypatch) as controller:
        controller.client.create_partition("secret", PartitionChanges((Setting("Hidden", "YES"),)))
        with controller.acting_as(4242):
            for name in ("batch", "secret"):
                controller.client.submit(JobSpec(partitions=(name,), hold=True, work_dir="/"))
            yield controller.address


def repeat(seconds):
    raise Repeats


@pytest.mark.parametrize(("command", "option"), options(Support.IMPLEMENTED, READERS))
def test_it_has_an_effect(observe, request, command, option):
    value, rest = EXAMPLES[command].get(option.name, ("", ""))
    if option.name in NEED_OTHER_USERS:
        rest = f"--controller {request.getfixturevalue('someone_elses')} {rest}"
    word = f"--{option.name}" + (value and f"={shlex.quote(value)}")
    without, given = observe(f"{command} {rest}"), observe(f"{command} {rest} {word}")
    assert given != without == observe(f"{command} {rest}")
    assert "for more information" not in given


@pytest.mark.parametrize(("command", "option"), options(Support.REFUSED))
def test_it_is_refused_by_name(observe, command, option):
    word = f"--{option.name}" + ("=1" if option.value else "")
    assert f"error: --{option.name} is not supported by Rowel" in observe(f"{command} {word}")


@pytest.mark.parametrize("command", MODULES)
def test_the_manual_lists_just_those_without_effect(command):
    section = MANUAL.partition("## Accepted without effect")[2].partition("\n## ")[0]
    rows = [row.split("|") for row in section.splitlines() if row.startswith("|")]
    listed = {
        name for row in rows if command in row[1] for name in re.findall(r"--([\w-]+)", row[2])
    }
    found = (each for each in command_named(command).options if each.support is Support.NO_EFFECT)
    assert listed == {each.name for each in found}


@pytest.mark.parametrize("command", MODULES)
def test_no_letter_or_name_has_two_meanings(command):
    rows = command_named(command).options
    words = [word for each in rows for word in (*each.names, each.letter) if word]
    assert len(words) == len(set(words))
