"""Every slot that a sweep finds, against a search of all nodes at every time."""

from contextlib import suppress
from random import Random

import pytest

from rowel.controller.scheduler.search import Search
from rowel.model.durations import HOUR
from rowel.model.errors import RowelError
from rowel.model.gpus import GpuRequest

from support.core import EPOCH, Core

CLUSTER = """
NodeName=n[1-3] CPUs=4 RealMemory=8000 Features=x
NodeName=g[1-2] CPUs=8 RealMemory=8000 Gres=gpu:a:2,gpu:b:1 Features=y
PartitionName=batch Nodes=ALL Default=YES DefaultTime=10
PartitionName=urgent Nodes=n[1-2],g1 DefaultTime=10 PriorityTier=2 MaxCPUsPerNode=4
Licenses=l:2
"""
SETTINGS = [
    "",
    "SchedulerType=sched/builtin",
    "SchedulerParameters=resv_window_fit",
    "PreemptType=preempt/partition_prio\nPreemptMode=SUSPEND,GANG",
]
FLAGS = [
    *("IGNORE_JOBS", "IGNORE_JOBS,HOURLY", "IGNORE_JOBS,MAINT", "OVERLAP", "OVERLAP,HOURLY"),
    *("FLEX", "MAGNETIC", "TIME_FLOAT"),
]
PARTS = [{}, {}, {"cores": (2,)}, {"tres": "gres/gpu=1"}, {"licenses": "l:1"}]
SHAPES = [
    {"cpus": 3},
    {"cpus": 4, "nodes": 2},
    {"tasks": 11},
    {"exclusive": True, "nodes": 3},
    {"gres": "gpu:a:2"},
    {"gpus": GpuRequest(total="4")},
    {"memory": 6000},
    {"on": "n1", "cpus": 2},
    {"contiguous": True, "nodes": 2, "cpus": 3},
    {"features": "[x|y]", "nodes": 2, "cpus": 4},
]
EXTRAS = [{}, {"licenses": "l:1"}, {"time_min": 5}, {"partition": "urgent,batch"}, {"array": "0-2"}]


def first_start(search, request, since, until):
    times = {since, *search._timeline.changes(search._inventory.everything, since)}
    for reservation in search._snapshot.reservations.values():
        for window in reservation.occurrences(since, until + 1):
            times |= {window.start, window.end}
    inside = sorted(time for time in times if since <= time <= until)
    return next((time for time in inside if search._longest(request, time, request.nodes)), None)


def do_something(core, pick, name):
    kind = pick(["reserve"] * 3 + ["submit"] * 6 + ["wait"])
    if kind == "reserve":
        start = (core.now - EPOCH) / 60 + pick([0, 5, 20, 45])
        nodes, minutes = pick(["n1", "n[2-3]", "g1", "g[1-2]", "n1,g2"]), pick([10, 25, 50])
        core.reserve(
            name, start=start, minutes=minutes, nodes=nodes, flags=pick(FLAGS), **pick(PARTS)
        )
    elif kind == "submit":
        own = pick(["", pick(["", *core.state.reservations])])
        core.submit(minutes=pick([5, 15, 30, 70]), reservation=own, **pick(SHAPES), **pick(EXTRAS))
    else:
        core.wait(pick([3, 12]))


@pytest.mark.parametrize("seed", range(12))
def test_no_earlier_slot_is_missed(seed, monkeypatch):
    earliest, starts = Search.earliest, []

    def checked(search, request, not_before=0):
        slot = earliest(search, request, not_before)
        since = max(search._now, not_before)
        found = slot.start if slot else None
        assert first_start(search, request, since, found or since + 6 * HOUR) == found
        starts.append(found)
        return slot

    monkeypatch.setattr(Search, "earliest", checked)
    core = Core(SETTINGS[seed % len(SETTINGS)], cluster=CLUSTER)
    pick = Random(seed).choice
    for number in range(22):
        with suppress(RowelError):
            do_something(core, pick, f"r{number}")
    assert any(starts)


def test_a_wide_job_keeps_a_node_that_came_free_on_the_way_to_a_reservations_end():
    nodes = "NodeName=n[1-137] CPUs=4 RealMemory=8000\nPartitionName=p Nodes=ALL Default=YES"
    core = Core(cluster=nodes)
    core.submit(on="n[67-135]", nodes=69, exclusive=True, minutes=10)
    core.submit(on="n136", exclusive=True, minutes=20)
    core.submit(on="n137", exclusive=True, minutes=5000)
    core.reserve("r", start=10, minutes=50, nodes="n[67-135]")
    jobs = [core.submit(nodes=68, exclusive=True, minutes=30) for _ in range(4)]
    assert list(map(core.expected_start, jobs)) == [60, 60, 90, 90]
