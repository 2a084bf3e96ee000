"""Who makes way for whom, and what becomes of them."""

import signal

import pytest

from rowel.model.job_control import Verb

from support.core import ALICE, FOUR_NODES, ONE_NODE, ROOT, TWO_NODES, Core

SAFE = "PartitionName=safe Nodes=ALL PreemptMode=OFF"


def by_tier(mode, *settings, cluster=ONE_NODE):
    return Core(
        "PreemptType=preempt/partition_prio", f"PreemptMode={mode}", *settings, cluster=cluster
    )


def by_priority(cluster=ONE_NODE):
    return Core("PreemptType=preempt/job_prio", "PreemptMode=CANCEL", cluster=cluster)


def urgent(core, **fields):
    return core.submit(**{"partition": "urgent", "cpus": 4} | fields)


class TestModes:
    @pytest.mark.parametrize(
        ("mode", "states"),
        [("CANCEL", "PR R"), ("REQUEUE", "PD R"), ("SUSPEND", "S R"), ("OFF", "R PD")],
    )
    def test_the_victims_partition_decides(self, mode, states):
        core = by_tier("CANCEL")
        core.update_partition("batch", PreemptMode=mode)
        assert core.states(core.submit(), urgent(core)) == states

    def test_without_a_preempt_type_nobody_is_preempted(self):
        core = Core(cluster=ONE_NODE)
        assert core.states(core.submit(), urgent(core)) == "R PD"

    def test_a_requeued_victim_runs_again(self):
        core = by_tier("REQUEUE")
        victim = core.submit()
        urgent(core, minutes=5)
        core.wait(5)
        assert (core.status(victim), core.job(victim).restarts) == ("R n1", 1)

    @pytest.mark.parametrize("fields", [{"requeue": False}, {"batch": False}], ids=str)
    def test_a_victim_that_cannot_be_requeued_is_ended(self, fields):
        core = by_tier("REQUEUE")
        assert core.states(core.submit(**fields), urgent(core)) == "PR R"

    def test_a_suspended_victim_resumes_with_the_time_that_it_had_left(self):
        core = by_tier("SUSPEND,GANG")
        victim = core.submit(minutes=30)
        core.wait(10)
        urgent(core, minutes=60)
        core.wait(79)
        assert core.status(victim) == "R n1"
        core.wait(1)
        assert core.status(victim) == "TIMEOUT"

    def test_a_suspended_victim_would_keep_its_memory(self):
        core = by_tier("SUSPEND,GANG")
        assert core.states(core.submit(memory=4000), urgent(core, memory=4001)) == "R PD"

    def test_later_jobs_do_not_take_a_suspended_victims_turn(self):
        core = by_tier("SUSPEND,GANG")
        victim, preemptor, later = core.submit(cpus=4), urgent(core), core.submit()
        core.finish(preemptor)
        assert core.states(victim, later) == "R PD"


class TestGraceTime:
    @pytest.fixture
    def core(self):
        core = by_tier("CANCEL", cluster=TWO_NODES)
        core.update_partition("batch", GraceTime=120)
        core.submit(cpus=4, minutes=30)
        core.submit(cpus=4, minutes=30)
        return core

    def test_the_victim_is_warned_and_ended_when_it_is_over(self, core):
        job = urgent(core)
        assert [each.number for each in core.job(2).started.signals] == [signal.SIGTERM]
        assert (core.states(1, 2, job), core.expected_start(job)) == ("R R PD", 2)
        core.wait(2)
        assert core.states(1, 2, job) == "R PR R"

    def test_no_second_victim_is_taken_meanwhile(self, core):
        urgent(core)
        core.wait(1)
        core.settle()
        assert core.job(1).started.signals == ()

    def test_a_victim_that_leaves_when_asked_was_still_preempted(self, core):
        job = urgent(core)
        core.finish(2)
        assert core.states(2, job) == "PR R"

    def test_a_job_that_ends_within_it_anyway_is_left_alone(self, core):
        core.wait(29)
        urgent(core)
        assert core.job(1).started.signals == core.job(2).started.signals == ()

    def test_no_victim_is_taken_if_a_window_would_be_too_near_by_then(self, core):
        core.reserve("works", nodes="ALL", start=60)
        job = urgent(core, minutes=59)
        core.wait(3)
        assert core.states(1, 2, job) == "R R PD"


class TestWhoMayPreempt:
    def test_by_tier_an_equal_tier_waits_whatever_its_priority(self):
        core = by_tier("CANCEL")
        assert core.states(core.submit(ROOT, priority=1), core.submit(cpus=4)) == "R PD"

    @pytest.mark.parametrize(("priority", "states"), [(200, "R PD"), (201, "PR R")])
    def test_by_priority_the_victim_has_under_half(self, priority, states):
        core = by_priority()
        victim = core.submit(ROOT, priority=100)
        assert core.states(victim, core.submit(ROOT, priority=priority, cpus=4)) == states

    @pytest.mark.parametrize(("partition", "states"), [("batch", "R PD"), ("urgent", "PR R")])
    def test_a_job_in_an_active_reservation_yields_only_to_a_higher_tier(self, partition, states):
        core = by_priority()
        core.reserve("lab", nodes="n1")
        victim = core.submit(ROOT, reservation="lab", priority=1)
        job = core.submit(reservation="lab", partition=partition, cpus=4)
        assert core.states(victim, job) == states

    def test_a_job_that_may_not_pass_the_first_in_line_preempts_nobody(self):
        core = by_tier("CANCEL", SAFE, "SchedulerType=sched/builtin", cluster=TWO_NODES)
        core.submit(partition="safe", cpus=4, minutes=60)
        victim = core.submit(cpus=4)
        urgent(core, on="n1")
        assert core.states(victim, urgent(core)) == "R PD"


class TestChoiceOfVictims:
    def test_a_free_node_comes_first(self):
        core = by_tier("CANCEL", cluster=TWO_NODES)
        assert core.states(core.submit(), urgent(core)) == "R R"

    def test_so_does_a_free_node_in_another_of_the_jobs_partitions(self):
        core = by_tier("CANCEL", cluster=TWO_NODES)
        core.update_partition("urgent", nodes="n1")
        assert core.states(core.submit(on="n1"), urgent(core, partition="urgent,batch")) == "R R"

    def test_a_job_preempts_in_any_of_its_partitions(self):
        core = by_tier("CANCEL", SAFE, cluster=TWO_NODES)
        core.create_partition("top", nodes="n1", PriorityTier=3)
        core.submit(partition="safe", on="n1")
        assert core.states(core.submit(on="n2"), urgent(core, partition="top,urgent")) == "PR R"

    @pytest.mark.parametrize("fields", [{"on": "n1"}, {"excluded_nodes": "n2"}], ids=str)
    def test_only_jobs_on_nodes_that_it_could_use(self, fields):
        core = by_tier("CANCEL", cluster=TWO_NODES)
        jobs = core.submit(on="n1"), core.submit(on="n2"), urgent(core, **fields)
        assert core.states(*jobs) == "PR R R"

    def test_not_those_on_nodes_that_a_reservation_keeps_it_from(self):
        core = by_tier("CANCEL", cluster=TWO_NODES)
        core.reserve("lab", nodes="n2", start=20)
        jobs = core.submit(on="n1"), core.submit(on="n2"), urgent(core, minutes=30)
        assert core.states(*jobs) == "PR R R"

    def test_none_unless_the_job_can_then_start(self):
        core = by_tier("CANCEL", SAFE)
        assert core.states(core.submit(), core.submit(partition="safe"), urgent(core)) == "R R PD"

    def test_the_lowest_tier_goes_first(self):
        core = by_tier("CANCEL")
        core.create_partition("top", nodes="n1", PriorityTier=3)
        jobs = core.submit(cpus=2), urgent(core, cpus=2, nice=99), core.submit(partition="top")
        assert core.states(*jobs) == "PR R R"

    def test_then_the_lowest_priority(self):
        core = by_tier("CANCEL")
        jobs = core.submit(cpus=2, nice=99), core.submit(cpus=2), urgent(core, cpus=2)
        assert core.states(*jobs) == "PR R R"

    def test_then_the_latest_start(self):
        core = by_tier("CANCEL")
        late, early = (core.submit(ROOT, cpus=2, priority=5, begin=begin) for begin in (1, 0))
        core.wait(1)
        assert core.states(late, early, urgent(core, cpus=2)) == "PR R R"

    def test_one_that_turns_out_unneeded_is_spared(self):
        core = by_tier("CANCEL")
        jobs = core.submit(cpus=3), core.submit(cpus=1), urgent(core, cpus=3)
        assert core.states(*jobs) == "PR R R"

    def test_no_second_victim_is_taken_while_the_first_is_dying(self):
        core = by_tier("CANCEL", cluster=TWO_NODES)
        core.stuck = {"n1", "n2"}
        assert core.states(core.submit(cpus=4), core.submit(cpus=4), urgent(core)) == "R CG PD"

    def test_earlier_jobs_do_not_move_into_the_room_that_was_made_for_it(self):
        core = by_tier("CANCEL", cluster=TWO_NODES)
        urgent(core, nodes=2, cpus=3, minutes=1)
        victim = core.submit(on="n2")
        earlier = [urgent(core, cpus=2) for _ in range(2)]
        job = urgent(core, nodes=2, cpus=1)
        assert core.states(victim, job) == "PR R"
        core.wait(1)
        assert core.states(*earlier) == "R R"

    def test_each_task_of_an_array_takes_its_own(self):
        core = by_tier("CANCEL", cluster=FOUR_NODES)
        victims = [core.submit(cpus=4) for _ in range(4)]
        urgent(core, array="1-3")
        assert core.states(*victims) == "R PR PR PR"


class TestAJobThatCanPreemptOnlyLater:
    """Job 3 needs both nodes. It may preempt job 2, but must wait 30 minutes for job 1."""

    @pytest.fixture
    def core(self):
        core = by_tier("CANCEL", SAFE, cluster=TWO_NODES)
        core.submit(partition="safe", cpus=4, minutes=30)
        core.submit(cpus=2, minutes=600)
        urgent(core, nodes=2)
        return core

    def test_it_is_expected_then(self, core):
        assert (core.states(2), core.expected_start(3)) == ("R", 30)
        core.wait(30)
        assert core.states(2, 3) == "PR R"

    def test_backfill_does_not_delay_it(self, core):
        long, short = (urgent(core, cpus=1, minutes=minutes) for minutes in (31, 30))
        assert core.states(long, short) == "PD R"

    def test_no_victim_is_taken_for_a_later_job_that_would_delay_it(self, core):
        assert core.states(2, urgent(core, minutes=60)) == "R PD"


def test_the_requeue_limit_holds_a_job_that_is_preempted_again_and_again():
    core = by_tier("REQUEUE", "MaxBatchRequeue=2")
    victim = core.submit()
    for _ in range(2):
        assert core.status(victim) == "R n1"
        core.finish(urgent(core))
        core.wait(1)
    assert core.status(victim) == "PD JobHoldMaxRequeue"
    assert core.act(Verb.RELEASE, victim, ALICE) == "ACCESS_DENIED"
    core.act(Verb.RELEASE, victim, ROOT)
    assert (core.status(victim), core.job(victim).system_requeues) == ("R n1", 0)
