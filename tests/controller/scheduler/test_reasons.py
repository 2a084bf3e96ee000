"""Why a job waits."""

import pytest

from rowel.model.job_control import Verb

from support.core import BOB, ONE_NODE, Core

MAINTENANCE = "PD ReqNodeNotAvail, Reserved for maintenance"
RESERVED = "PD ReqNodeNotAvail, May be reserved for other job"


def test_the_first_in_line_lacks_resources_and_the_rest_priority():
    core = Core(cluster=ONE_NODE)
    jobs = [core.submit(exclusive=True) for _ in range(4)]
    assert [core.status(job) for job in jobs[1:]] == ["PD Resources", "PD Priority", "PD Priority"]


def test_each_partition_has_a_line_of_its_own():
    core = Core(cluster=ONE_NODE)
    core.submit(exclusive=True)
    jobs = [core.submit(partition=name) for name in ("urgent", "batch")]
    assert {core.status(job) for job in jobs} == {"PD Resources"}


@pytest.mark.parametrize(
    ("fields", "status"),
    [
        ({"hold": True}, "PD JobHeldUser"),
        ({"begin": 5}, "PD BeginTime"),
        ({"dependency": "afterok:1"}, "PD Dependency"),
        ({"minutes": 121}, "PD PartitionTimeLimit"),
        ({"nodes": 4}, "PD PartitionNodeLimit"),
        ({"account": "guests"}, "PD AccountNotAllowed"),
        ({"licenses": "matlab"}, "PD Licenses"),
        ({"reservation": "lab"}, "PD Reservation"),
        ({"on": "n3", "minutes": 60}, RESERVED),
        ({"on": "n4"}, "PD ReqNodeNotAvail, UnavailableNodes:n4"),
    ],
    ids=str,
)
def test_a_job_that_waits_for_more_than_resources_says_so_and_takes_no_place_in_line(
    fields, status
):
    core = Core("Licenses=matlab:1")
    core.update_partition("batch", MaxTime=120, MaxNodes=3, DenyAccounts="guests")
    core.reserve("lab", nodes="n3", start=30)
    core.set_nodes("n4", "DRAIN")
    core.submit(nodes=3, exclusive=True, licenses="matlab")
    job, behind = core.submit(**fields), core.submit()
    assert [core.status(job), core.status(behind)] == [status, "PD Resources"]


@pytest.mark.parametrize(("flags", "blamed"), [("", RESERVED), ("MAINT", MAINTENANCE)])
class TestHalfOfThePartitionIsReserved:
    @pytest.fixture
    def core(self, flags):
        core = Core()
        core.reserve("half", nodes="n[1-2]", flags=flags)
        return core

    def test_a_job_that_names_a_reserved_node_blames_it(self, core, blamed):
        assert core.status(core.submit(BOB, on="n[2-3]")) == blamed

    def test_a_job_for_which_too_few_nodes_remain_blames_it(self, core, blamed):
        assert core.status(core.submit(BOB, nodes=3)) == blamed

    def test_so_does_one_for_which_too_few_remain_in_service(self, core, blamed):
        core.set_nodes("n3", "DRAIN")
        assert core.status(core.submit(BOB, nodes=2)) == blamed

    def test_a_job_that_waits_for_the_remaining_nodes_does_not(self, core, blamed):
        jobs = [core.submit(BOB, nodes=2, exclusive=True) for _ in range(2)]
        assert [core.status(job) for job in jobs] == ["R n[3-4]", "PD Resources"]


def test_maintenance_is_blamed_when_it_is_one_of_those_that_block():
    core = Core()
    core.reserve("lab", nodes="n[1-2]")
    core.reserve("works", nodes="n3", flags="MAINT")
    assert core.status(core.submit(BOB, nodes=2)) == MAINTENANCE
    assert core.status(core.submit(BOB, on="n1")) == RESERVED


def test_the_reason_changes_when_time_alone_brings_a_window_within_reach():
    core = Core(cluster=ONE_NODE)
    core.submit(exclusive=True, minutes=50)
    core.reserve("works", nodes="n1", start=60, flags="MAINT")
    job = core.submit(minutes=30)
    core.wait(30)
    assert core.status(job) == "PD Resources"
    core.wait(1)
    assert core.status(job) == MAINTENANCE


def test_too_few_nodes_are_in_service():
    core = Core()
    core.set_nodes("n1", "DOWN")
    job = core.submit(nodes=4)
    assert core.status(job).startswith("PD Nodes required for job are DOWN, DRAINED")
    assert core.expected_start(job) is None


def test_a_feature_has_gone_since_the_job_was_submitted():
    core = Core()
    core.set_nodes("n1", features="ib")
    job = core.submit(features="ib", hold=True)
    core.set_nodes("n1", features="")
    core.act(Verb.RELEASE, job)
    assert core.status(job) == "PD BadConstraints"


def test_the_partition_is_too_small_until_it_grows():
    core = Core()
    core.update_partition("batch", nodes="n1")
    job = core.submit(nodes=2)
    assert core.status(job) == "PD PartitionConfig"
    core.update_partition("batch", nodes="+n3")
    assert core.status(job) == "R n[1,3]"


def test_a_reservation_that_is_too_small_for_its_job():
    core = Core()
    core.reserve("lab", nodes="n[1-2]", start=10)
    job = core.submit(reservation="lab", nodes=2)
    core.update_reservation("lab", nodes="-n2")
    core.wait(10)
    assert core.status(job) == "PD Reservation"
