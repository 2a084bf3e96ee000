"""`rowel timeline` and `rowel calendar`, on one real cluster."""

import json
from datetime import timedelta

import icalendar
import pytest

from support.cluster import Cluster

NODES = """\
NodeName=n[1-4] NodeHostname=localhost CPUs=4 RealMemory=8000
PartitionName=batch Nodes=n[1-3] Default=YES
PartitionName=spare Nodes=n4
"""
COMMENT = "Pipes; wires,\nEND:VEVENT\x1b[2J"


@pytest.fixture(scope="module")
def busy(me):
    with Cluster(nodes=NODES) as cluster:
        book = f"scontrol create reservation Users={me}"
        cluster.out(
            f"{book} ReservationName=works StartTime=now+6hours Duration=120 Nodes=ALL Flags=MAINT"
            f" 'Comment={COMMENT}'"
        )
        cluster.out(f"{book} ReservationName=later StartTime=now+30days Duration=60 Nodes=n1")
        cluster.out("scontrol update NodeName=n4 State=DRAIN Reason=fan")
        cluster.await_job(
            cluster.submit("-J first -w n1 -c 4 -t 180 --wrap 'sleep 600'"), "RUNNING"
        )
        waiting = cluster.submit("-J second -w n1 -t 120 --wrap true")
        cluster.await_job(waiting, "n1", "%Y")
        yield cluster


def rowel(cluster, words):
    result = cluster.shell(f"rowel {words}")
    assert (result.status, result.err) == (0, "")
    return result.out


def test_a_pipe_gets_a_row_for_each_span(busy):
    rows = [line.split() for line in rowel(busy, "timeline").splitlines()]
    assert [(kind, job, nodes, name) for kind, job, _, _, nodes, name in rows] == [
        ("KIND", "JOB", "NODES", "NAME"),
        *sorted(
            [("running", "1", "n1", "first"), ("unavailable", "-", "n4", "fan")],
            key=lambda row: row[0] != rows[1][0],
        ),
        ("planned", "2", "n1", "second"),
        ("maintenance", "-", "n[1-4]", "works"),
    ]


def test_options_choose_the_nodes_and_the_time(busy):
    spans = json.loads(rowel(busy, "timeline --json -p spare -t 60"))["spans"]
    assert [(each["kind"], each["nodes"]) for each in spans] == [("unavailable", ["n4"])]


def test_the_chart_names_jobs_and_fits_80_columns(busy):
    lines = rowel(busy, "timeline --chart").splitlines()
    assert max(map(len, lines)) <= 80
    assert next(line for line in lines if line.startswith("n1")).startswith("n1 █ 1 first █")


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        ("timeline -w n9", "there is no node n9"),
        ("timeline -p nosuch", "there is no partition nosuch"),
        ("timeline -t 0", "from a minute to a year"),
        ("calendar --motd --json", "give one of"),
    ],
)
def test_bad_input_is_named(busy, words, complaint):
    result = busy.shell(f"rowel {words}")
    assert (result.status, result.out, complaint in result.err) == (1, "", True)


def test_icalendar_reads_back_with_text_as_text(busy):
    works, later = icalendar.Calendar.from_ical(rowel(busy, "calendar")).walk("VEVENT")
    assert (works["summary"], later["summary"]) == ("Maintenance works", "Reservation later")
    assert works["dtend"].dt - works["dtstart"].dt == timedelta(hours=2)
    assert works["description"].endswith(r"Comment: Pipes; wires,\nEND:VEVENT\x1b[2J")


def test_the_banner_has_the_coming_fortnight(busy):
    banner = rowel(busy, "calendar --motd")
    assert "  Maintenance works, in 6 hours\n" in banner
    assert " UTC, on all nodes\n" in banner
    assert "later" not in banner and "\x1b" not in banner
