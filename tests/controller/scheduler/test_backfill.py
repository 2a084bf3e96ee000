"""The order of the queue, and who may pass whom."""

import gc
import weakref

import pytest

from rowel.controller.scheduler.backfill import schedule

from support.core import ONE_NODE, ROOT, TWO_NODES, Core

SPLIT = """
NodeName=n[1-4] CPUs=4 RealMemory=8000
PartitionName=left Nodes=n[1-2] Default=YES DefaultTime=10
PartitionName=right Nodes=n[3-4] DefaultTime=10
"""


@pytest.fixture
def gap():
    """Job 1 has n[1-2] for an hour, and job 2 waits for all four nodes."""
    core = Core()
    core.submit(nodes=2, exclusive=True, minutes=60)
    core.submit(nodes=4, exclusive=True, minutes=60)
    return core


def test_the_first_in_line_is_expected_when_the_running_job_reaches_its_limit(gap):
    assert gap.status(2) == "PD Resources"
    assert gap.expected_start(2) == 60
    assert gap.plan.planned_nodes == {"n1", "n2", "n3", "n4"}


def test_a_job_that_just_fills_the_gap_starts_early(gap):
    job = gap.submit(minutes=60)
    assert gap.status(job) == "R n3"
    assert gap.job(job).started.backfilled
    assert gap.expected_start(2) == 60


def test_a_longer_job_waits_though_nodes_are_idle(gap):
    job = gap.submit(minutes=61)
    assert gap.status(job) == "PD Priority"
    assert gap.expected_start(job) == 120


def test_a_waiting_job_starts_once_it_is_shortened_to_fit(gap):
    job = gap.submit(minutes=90)
    gap.update_job(job, minutes=40)
    assert gap.status(job) == "R n3"


@pytest.mark.parametrize(("asked", "given"), [(120, 60), (45, 45)])
def test_time_min_gives_the_longest_limit_that_fits(gap, asked, given):
    job = gap.submit(minutes=asked, time_min=20)
    assert gap.job(job).started.time_limit == given * 60


def test_time_min_is_never_undercut(gap):
    assert gap.status(gap.submit(minutes=120, time_min=61)) == "PD Priority"


def test_the_first_in_line_starts_as_soon_as_its_nodes_are_empty(gap):
    later = gap.submit(minutes=61)
    gap.finish(1)
    assert [gap.status(2), gap.status(later)] == ["R n[1-4]", "PD Resources"]


def test_the_second_in_line_is_not_delayed_either():
    core = Core(cluster=TWO_NODES)
    core.submit(on="n1", exclusive=True, minutes=30)
    core.submit(on="n1", exclusive=True, minutes=30)
    second = core.submit(nodes=2, exclusive=True)
    assert core.expected_start(second) == 60
    assert core.states(core.submit(minutes=61), core.submit(minutes=60)) == "PD R"


def test_memory_is_kept_for_a_waiting_job_as_cpus_are():
    core = Core(cluster=ONE_NODE)
    core.submit(memory=4000, minutes=30)
    core.submit(memory=7000)
    large, small = core.submit(memory=1001, minutes=60), core.submit(memory=1000, minutes=60)
    assert core.states(large, small) == "PD R"


def test_an_idle_node_is_not_kept_for_a_job_that_busy_ones_will_serve_as_soon():
    core = Core()
    core.submit(on="n[2-4]", exclusive=True, minutes=30)
    wide = core.submit(nodes=3, exclusive=True)
    assert core.status(core.submit(minutes=600)) == "R n1"
    assert core.expected_start(wide) == 30


def test_without_backfill_nobody_passes():
    core = Core("SchedulerType=sched/builtin")
    core.submit(exclusive=True, minutes=60)
    core.submit(nodes=4, exclusive=True)
    assert core.status(core.submit(minutes=1)) == "PD Priority"


def test_without_backfill_nobody_is_expected_to_pass():
    core = Core("SchedulerType=sched/builtin")
    core.submit(exclusive=True, minutes=60)
    jobs = [core.submit(nodes=4, exclusive=True), core.submit(), core.submit(on="n4")]
    assert [core.expected_start(job) for job in jobs] == [60, 70, 70]


def test_without_backfill_a_job_that_takes_no_place_in_line_delays_no_forecast():
    core = Core("SchedulerType=sched/builtin", cluster=TWO_NODES)
    core.reserve("r", nodes="n2", minutes=100)
    core.submit(exclusive=True, minutes=20)
    jobs = [core.submit(on="n2"), core.submit()]
    assert [core.expected_start(job) for job in jobs] == [100, 20]


def test_jobs_beyond_bf_max_job_test_have_no_expected_start():
    core = Core("SchedulerParameters=bf_max_job_test=2", cluster=ONE_NODE)
    jobs = [core.submit(exclusive=True) for _ in range(4)]
    assert [core.expected_start(job) for job in jobs[1:]] == [10, 20, None]


@pytest.mark.parametrize(
    ("earlier", "later", "winner"),
    [
        ({}, {}, 2),
        ({"nice": 5}, {}, 3),
        ({"priority": 10}, {"priority": 11}, 3),
        ({"nice": -1000}, {"partition": "urgent"}, 3),
    ],
    ids=["first come", "nice", "priority", "tier before priority"],
)
def test_who_goes_first(earlier, later, winner):
    core = Core(cluster=ONE_NODE)
    for fields in ({}, earlier, later):
        core.submit(ROOT, exclusive=True, **fields)
    core.finish(1)
    assert core.status(winner) == "R n1"


def test_a_job_starts_at_its_begin_time():
    core = Core()
    job = core.submit(begin=30)
    core.wait(29)
    assert core.status(job) == "PD BeginTime"
    core.wait(1)
    assert core.status(job) == "R n1"


def test_a_job_is_removed_once_it_cannot_end_by_its_deadline():
    core = Core(cluster=ONE_NODE)
    core.submit(exclusive=True, minutes=100)
    job = core.submit(minutes=20, deadline=50)
    core.wait(30)
    assert core.states(job) == "PD"
    core.wait(1)
    assert core.status(job) == "DEADLINE"


def test_a_job_that_would_begin_too_late_for_its_deadline_is_removed_at_once():
    core = Core()
    assert core.status(core.submit(minutes=20, begin=40, deadline=50)) == "DEADLINE"


def test_with_time_min_the_limit_is_cut_to_the_deadline():
    core = Core()
    job = core.submit(minutes=90, time_min=10, deadline=50)
    assert core.job(job).started.time_limit == 50 * 60


class TestSeveralPartitions:
    def test_the_job_starts_in_the_one_that_has_room(self):
        core = Core(cluster=SPLIT)
        core.submit(nodes=2, exclusive=True)
        job = core.submit(partition="left,right")
        assert (core.status(job), core.job(job).partitions) == ("R n3", ("right",))
        assert core.plan.planned_nodes == set()

    def test_the_higher_tier_is_tried_first(self):
        core = Core()
        assert core.job(core.submit(partition="batch,urgent")).partitions == ("urgent",)

    def test_the_soonest_start_in_any_of_them_is_kept_for_it(self):
        core = Core(cluster=SPLIT)
        core.submit(partition="left", nodes=2, exclusive=True, minutes=100)
        core.submit(partition="right", exclusive=True, minutes=20)
        job = core.submit(partition="left,right", nodes=2, exclusive=True)
        assert core.expected_start(job) == 20
        assert core.status(core.submit(partition="right", minutes=50)) == "PD Priority"

    def test_the_reason_is_that_of_the_one_where_it_comes_nearest(self):
        core = Core(cluster=SPLIT)
        for partition in ("left", "left", "right"):
            core.submit(partition=partition, nodes=2, exclusive=True)
        assert core.status(core.submit(partition="left,right")) == "PD Resources"

    def test_a_job_may_fit_its_window_in_one_of_them_alone(self):
        core = Core("SchedulerParameters=resv_window_fit")
        core.update_partition("urgent", DefaultTime=90)
        core.reserve("lab", nodes="n1", minutes=60)
        assert core.status(core.submit(partition="urgent,batch", reservation="lab")) == "R n1"

    def test_an_array_fills_them_all(self):
        core = Core(cluster=SPLIT)
        core.submit(partition="left,right", array="0-4", exclusive=True)
        assert core.states(*(f"1_{task}" for task in range(5))) == "R R R R PD"


def test_past_the_depth_each_job_has_a_reason_and_a_short_one_still_passes():
    core = Core("SchedulerParameters=bf_max_job_test=2")
    core.submit(nodes=2, exclusive=True, minutes=60)
    wide = [core.submit(nodes=4, exclusive=True, minutes=60) for _ in range(6)]
    short = [core.submit(nodes=1, exclusive=True, minutes=30) for _ in range(3)]
    assert [core.status(job) for job in wide] == ["PD Resources", *["PD Priority"] * 5]
    assert [core.expected_start(job) for job in wide[:3]] == [60, 120, None]
    assert [core.status(job) for job in short] == ["R n3", "R n4", "PD Priority"]


def test_a_pass_is_freed_without_the_collector(gap):
    """The controller seldom collects, and each pass holds a copy of the queue."""
    gap.reserve("later", start=500, minutes=10, nodes="n1")
    gc.collect()
    gc.disable()
    try:
        snapshot = gap.state.snapshot()
        assert schedule(snapshot, gap.now).forecasts
        copy = weakref.ref(snapshot)
        del snapshot
        assert (copy(), gc.collect()) == (None, 0)
    finally:
        gc.enable()
