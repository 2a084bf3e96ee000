"""sacct, sacctmgr, sshare, sdiag and `rowel history`, against one real cluster."""

import json
import re
import sys

import pytest

from rowel.commands.launcher import command_named
from rowel.commands.options import Support

from support.cluster import Cluster, eventually

WORK = f"{sys.executable} -c 'b = bytearray(40 << 20); sum(range(2000000))'"


@pytest.fixture(scope="module")
def site(me):
    """Job 1 has run a step in a reservation, 2 is a held array, and 3 has run twice."""
    with Cluster("AccountingStorageEnforce=associations") as cluster:
        cluster.out("sacctmgr -i add account science")
        cluster.out("sacctmgr -i add account optics parent=science Description='Light, mostly'")
        cluster.out(f"sacctmgr -i add user {me} account=optics defaultaccount=optics")
        cluster.out("scontrol create-reservation --name lab --nodes n2 --duration 60")
        options = "-J a-rather-long-name --reservation lab -C intel --mem 1G -o out-%j"
        cluster.submit(f'{options} --wrap "srun -J work {WORK}; sleep 1; exit 3"')
        cluster.submit("-H -J sweep -a 0-5%2 --wrap true")
        cluster.await_job(cluster.submit("-J again -t 5 --wrap true"), "COMPLETED")
        cluster.out("scontrol requeue 3")
        cluster.await_output("squeue -h -o %j", "sweep")
        cluster.out("scontrol delete-reservation lab")
        yield cluster


def words(site, line):
    return site.out(line).split()


def test_the_default_table(site):
    assert site.out("sacct -j 1").splitlines() == [
        "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode ",
        "------------ ---------- ---------- ---------- ---------- ---------- -------- ",
        "1            a-rather-+      batch     optics          1     FAILED      3:0 ",
        "1.batch           batch                optics          1     FAILED      3:0 ",
        "1.0                work                optics          1  COMPLETED      0:0 ",
    ]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-j 1 -P -o name,reserv,reqtres", "a-rather-long-name|lab|billing=1,cpu=1,mem=1G,node=1"),
        ("-j 1 -p --delimiter=% -o jobid -b", "1%1%FAILED%3:0%"),
        ("-j 1 -o jobid%3,nodelist%-4,jobname%0", "  1 n2   a-rather-long-name "),
        ("-j 1 -P --units=t -o reqmem", "0.00T"),
        ("-j 1 -P --noconvert -o reqmem", "1024M"),
        ("-j 2 -P -o jobid,start,nodelist,reason", "2_[0-5%2]|Unknown|None assigned|JobHeldUser"),
        ("-j 2_4 -P -o jobid", "2_4"),
        ("-j 2_[1,4] -P --array -o jobid", "2_1\n2_4"),
        ("-j 3 -D -P -o restarts,state", "0|REQUEUED\n1|COMPLETED"),
        ("-P -o jobid", "1\n3"),
        ("-P -o jobid -C intel -N n2 -A OPTICS", "1"),
        ("-P -o jobid -k 5", "3"),
        ("-P -o jobid --name=", ""),
        ("-P -o jobid --name=AGAIN --name=other", "3"),
        ("-P -o jobid -s F -S 00:00 -E now", "1"),
    ],
)
def test_fields_and_filters(site, options, expected):
    assert site.out(f"sacct -n -X {options}") == expected


def test_a_step_shows_what_it_used(site):
    peak, cpu, node = site.out("sacct -nP -j 1.0 --units=M -o maxrss,totalcpu,maxrssnode").split(
        "|"
    )
    assert 40 < float(peak.removesuffix("M")) < 200
    assert re.fullmatch(r"00:\d\d\.\d{3}|00:00:0[1-9]", cpu)
    assert node == "n2"


def test_a_step_that_never_was_is_no_error(site):
    assert site.out("sacct -n -j 1.extern,1.9") == ""


def test_a_document_has_each_job_with_its_steps(site):
    first, array = json.loads(site.out("sacct --json -j 1,2"))["jobs"]
    assert (first["state"]["current"], first["reservation"]["name"]) == (["FAILED"], "lab")
    assert first["exit_code"]["return_code"]["number"] == 3
    assert [step["step"]["id"] for step in first["steps"]] == ["1.batch", "1.0"]
    assert {"type": "mem", "name": "", "id": 2, "count": 1024} in first["tres"]["allocated"]
    (peak,) = first["steps"][1]["tres"]["requested"]["max"]
    assert peak["count"] > 40 << 20
    assert (array["array"]["task"], array["time"]["end"], array["steps"]) == ("0-5", 0, [])


def test_every_advertised_field_is_accepted(site):
    names = words(site, "sacct --helpformat")
    header, *rows = site.out(f"sacct -P -j 1,2 -o {','.join(names)},").splitlines()
    assert header.split("|") == names
    assert [row.count("|") for row in rows] == [len(names) - 1] * 4


def test_a_terminal_is_not_steered(site):
    job = site.submit("-H -J 'é\x1b[2J' --wrap true")
    site.out(f"scancel {job}")
    line = f"sacct -n -j {job} -o jobname%-12,jobname%2"
    assert site.out(line, terminal=True) == "é\\x1b[2J     + "


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("sacct -o jobid,colour", 'Invalid field requested: "colour"'),
        ("sacct -o jobid%wide", "'wide' is not a whole number"),
        ("sacct -o ''", "Invalid field requested"),
        ("sacct -j ''", "Bad job/step specified"),
        ("sacct -u no-such-user", "Invalid user id: no-such-user"),
        ("sacct -g ²", "²"),
        ("sacct -s SLEEPING", "unrecognized job state value 'SLEEPING'"),
        ("sacct -S 2035-02-30", "Invalid time specification"),
        ("sacct -S 2035-02-01", "is after end time"),
        ("sacct -N 'n[2-1]'", "Invalid node name"),
        ("sacct -i 3-2", "--nnodes"),
        ("sacct --units=", "Invalid unit type"),
        ("sacct tail", "Unknown arguments"),
        ("sacctmgr", "give a command"),
        ("sacctmgr dump testbed", "dump is unknown, or is not supported"),
        ("sacctmgr -i add qos high", "add qos is unknown, or is not supported"),
        ("sacctmgr -i add account x MaxJobs=3", "MaxJobs is unknown, or is not supported"),
        ("sacctmgr -i add account x fairshare=lots", "'lots' is not a whole number"),
        ("sacctmgr -i add account x cluster=other", "'other' doesn't exist"),
        ("sacctmgr -i add user no-such-user account=optics", "the system has no user"),
        ("sacctmgr -i modify user root set adminlevel=king", "AdminLevel=king"),
        ("sacctmgr -i delete user", "name the users"),
        ("sacctmgr -i delete account science", "optics lies under science"),
        ("sacctmgr -r -i add account x", "readonly"),
        ("sacctmgr show user format=colour", "Unknown field 'colour'"),
        ("sshare -o colour", 'Invalid field requested: "colour"'),
    ],
)
def test_bad_input_is_refused(site, line, complaint):
    result = site.run(line)
    assert (result.status, result.out) == (1, "")
    assert complaint in result.err


# For each option of sacct and sshare: its value, and what else its effect needs.
EXAMPLES = {
    **dict.fromkeys(("user", "group", "associations", "nnodes", "ncpus"), ("4242", "")),
    **dict.fromkeys(("accounts", "name", "partition", "qos", "wckeys", "reason"), ("x", "")),
    **dict.fromkeys(("nodelist", "constraints", "users"), ("x", "")),
    **dict.fromkeys(("timelimit-min", "timelimit-max", "jobs"), ("3", "")),
    "starttime": ("now+1hour", "-E now+2hours"),
    "endtime": ("2020-01-02", "-S 2020-01-01 -E now"),
    "state": ("R", ""),
    "allusers": ("", "-u 4242"),
    "all": ("", "-u 4242"),
    "format": ("user", ""),
    "delimiter": (";", "-P"),
    "array": ("", "-j 2"),
    "truncate": ("", "-j 2 -E 2035-01-01 -o end"),
    "units": ("K", "-o reqmem"),
    "noconvert": ("", "-o reqmem"),
    "expand-patterns": ("", "-P -o stdout"),
    "clusters": ("other", ""),
    "controller": ("/nowhere", ""),
}


@pytest.mark.parametrize("command", ["sacct", "sshare"])
def test_every_option_has_an_effect(site, command):
    for each in command_named(command).options:
        if each.support is Support.IMPLEMENTED:
            value, rest = EXAMPLES.get(each.name, ("", ""))
            given = site.run(f"{command} {rest} --{each.name}{value and f'={value}'}")
            assert given != site.run(f"{command} {rest}"), each.name
            assert "for more information" not in given.err, each.name


def test_sacctmgr_lists_accounts_users_and_associations(site, me):
    assert site.out("sacctmgr -nP show account optics") == "optics|light, mostly|science"
    assert site.out(f"sacctmgr -nP list user {me} format=user,defaultaccount") == f"{me}|optics"
    assert "optics|normal" in words(site, f"sacctmgr -nPs show user {me} format=account,qos")
    assert site.out("sacctmgr -nP show assoc tree account=science,optics format=acct,user") == (
        f" science|\n  optics|\n   optics|{me}"
    )


def test_sacctmgr_asks_before_it_changes(site):
    def exists():
        return words(site, "sacctmgr -n show account cells format=account") == ["cells"]

    assert site.out("sacctmgr add account cells").endswith(" Changes Discarded")
    assert not exists()
    site.out("sacctmgr add account Cells", stdin="y\n")
    assert exists()
    assert site.run("sacctmgr -i add account cells")[:2] == (1, " Nothing new added.\n")
    assert site.out("sacctmgr -iQ remove account where name=cells") == ""
    assert not exists()


def test_sshare_adds_usage_up_the_tree(site):
    rows = dict(line.split("|") for line in site.out("sshare -nP -o account,rawusage").split("\n"))
    used = sum(map(int, words(site, "sacct -nXD -j 1,3 -o cputimeraw")))
    assert rows["root"] == rows[" science"] == rows["   optics"] == str(used) != "0"


def test_sdiag_counts_and_can_be_reset(site):
    assert re.findall(r"Jobs (?:started|completed|pending): +(\d+)", site.out("sdiag")) == [*"336"]
    site.out("sdiag --reset")
    assert "Jobs started:   0\n" in site.out("sdiag")


def test_history_outlasts_a_reservation(site, me):
    table = site.shell("rowel history lab").out
    assert re.search(rf"{me} +delete reservation +exists: yes -> no\n\n1 job used 0\.00 of ", table)
    events = json.loads(site.shell("rowel history job 1 --json").out)["events"]
    assert [(each["user"], each["changes"][0]["new"]) for each in events] == [
        (me, "PENDING"),
        (None, "RUNNING"),
        (None, "FAILED"),
    ]
    assert site.shell("rowel history node lab") == (
        1,
        "",
        "rowel: error: there has been no node lab\n",
    )


def test_history_asks_for_the_kind_of_a_name_that_two_have_had(site):
    site.out("scontrol create-reservation --name n2 --nodes n2 --duration 1")
    assert "n2 is a reservation and a node" in site.shell("rowel history n2").err


def test_an_acknowledged_job_is_there_at_once_and_after_a_crash(site):
    first = site.submit("-H --wrap true")
    assert words(site, f"sacct -n -j {first} -o state") == ["PENDING"]
    before, last = site.out("sacct -D -l"), site.submit("-H --wrap true")
    site.crash("controller")
    eventually(lambda: site.run(f"sacct -nP -j {last} -o state").out, "PENDING\n")
    assert site.out("sacct -D -l") == before
