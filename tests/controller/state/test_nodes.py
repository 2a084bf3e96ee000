"""Nodes that are taken out of service, fall silent and come back."""

import pytest

from rowel.model.errors import FailedPrecondition, InvalidArgument, PermissionDenied
from rowel.model.node import Outage

from support.core import ALICE, ONE_NODE, Core, at


@pytest.mark.parametrize("state", ["DRAIN", "FAIL"])
def test_a_draining_node_keeps_its_jobs_and_takes_no_more(state):
    core = Core()
    job = core.submit()
    core.set_nodes("n1", state)
    assert [core.status(job), core.status(core.submit())] == ["R n1", "R n2"]


def test_an_outage_has_a_reason_a_user_and_a_time_until_it_is_over():
    core = Core()
    core.wait(5)
    core.set_nodes("n1", "DRAIN", reason="disk")
    assert core.state.nodes["n1"].outage == Outage("disk", "root", 0, at(5))
    core.set_nodes("n1", "RESUME")
    assert core.state.nodes["n1"].outage is None


def test_it_takes_an_administrator_and_a_reason():
    core = Core()
    with pytest.raises(PermissionDenied):
        core.set_nodes("n1", "DRAIN", ALICE)
    with pytest.raises(InvalidArgument, match="needs a reason"):
        core.set_nodes("n1", "DOWN", reason="")


def test_undrain_leaves_a_down_node_down():
    core = Core()
    for state in ("DOWN", "DRAIN", "UNDRAIN"):
        core.set_nodes("n1", state)
    assert (core.state.nodes["n1"].down, core.state.nodes["n1"].drain) == (True, False)


def test_undrain_also_clears_a_failure():
    core = Core()
    for state in ("FAIL", "UNDRAIN"):
        core.set_nodes("n1", state)
    assert core.state.nodes["n1"].in_service


def test_resume_brings_back_those_of_a_list_that_are_out_and_refuses_if_none_is():
    core = Core()
    core.set_nodes("n2", "DRAIN")
    core.set_nodes("n[1-4]", "RESUME")
    assert core.state.nodes["n2"].in_service
    with pytest.raises(FailedPrecondition, match="in service"):
        core.set_nodes("n[1-4]", "RESUME")


def test_resume_after():
    core = Core(cluster=ONE_NODE)
    core.set_nodes("n1", "DOWN", resume_after=300)
    job = core.submit()
    core.wait(5)
    assert core.job(job).started.start == at(5)


def test_a_silent_node_gets_no_job():
    core = Core()
    core.silent.add("n1")
    assert core.status(core.submit()) == "R n2"


@pytest.mark.parametrize(
    "fail", [Core.lose, lambda core, node: core.set_nodes(node, "DOWN")], ids=["lost", "set down"]
)
class TestANodeGoesDown:
    def test_its_job_is_requeued_and_runs_elsewhere(self, fail):
        core = Core()
        job = core.submit(nodes=2)
        fail(core, "n2")
        assert core.status(job) == "PD BeginTime"
        core.wait(1)
        assert (core.status(job), core.job(job).restarts) == ("R n[3-4]", 1)

    def test_a_job_that_cannot_be_requeued_fails(self, fail):
        core = Core()
        job = core.submit(requeue=False)
        fail(core, "n1")
        assert core.status(job) == "NODE_FAIL"

    def test_a_job_that_is_stuck_in_completing_is_let_go(self, fail):
        core = Core()
        core.stuck.add("n1")
        job = core.submit()
        core.cancel(job)
        assert core.status(job) == "COMPLETING"
        fail(core, "n1")
        assert core.status(job) == "CANCELLED"


class TestReturnToService:
    @pytest.mark.parametrize(("policy", "returns"), [(0, False), (1, True), (2, True)])
    def test_a_node_that_fell_silent(self, policy, returns):
        core = Core(f"ReturnToService={policy}")
        core.lose("n1")
        assert core.state.nodes["n1"].outage.reason == "Not responding"
        core.register("n1")
        assert core.state.nodes["n1"].in_service is returns

    @pytest.mark.parametrize(("policy", "returns"), [(0, False), (1, False), (2, True)])
    def test_a_node_that_was_set_down_and_whose_agent_restarts(self, policy, returns):
        core = Core(f"ReturnToService={policy}")
        core.set_nodes("n1", "DOWN")
        core.register("n1")
        assert core.state.nodes["n1"].down
        core.register("n1", agent_start_time=at(1))
        assert core.state.nodes["n1"].in_service is returns

    def test_a_drained_node_that_fell_silent_comes_back_drained(self):
        core = Core("ReturnToService=2")
        core.set_nodes("n1", "DRAIN", reason="disk")
        core.lose("n1")
        core.register("n1")
        node = core.state.nodes["n1"]
        assert (node.down, node.drain, node.outage.reason) == (False, True, "disk")
