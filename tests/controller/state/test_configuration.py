"""A restart keeps what scontrol has changed, and a reconfigure goes back to the file."""

import pytest

from rowel.model.errors import FailedPrecondition

from support.core import FOUR_NODES, ONE_NODE, Core


@pytest.fixture
def core():
    core = Core()
    core.update_partition("batch", MaxTime=5)
    core.delete_partition("urgent")
    core.create_partition("extra", nodes="n1")
    core.set_nodes("n1", "DRAIN", reason="disk", weight=7)
    return core


def test_a_restart_keeps_the_changes(core):
    before = core.state.copy()
    core.restart()
    assert core.state == before


def test_a_restart_takes_what_has_changed_in_the_file(core):
    core.restart(cluster=FOUR_NODES.replace("YES DefaultTime=10", "YES DefaultTime=3"))
    batch = core.state.partitions["batch"]
    assert (batch.default_time, batch.max_time) == (180, 300)


def test_a_reconfigure_goes_back_to_the_file_for_what_the_file_defines(core):
    core.reconfigure()
    assert list(core.state.partitions) == ["batch", "urgent", "extra"]
    assert core.state.partitions["batch"] == Core().state.partitions["batch"]
    assert core.state.nodes["n1"].spec.weight == 1


def test_a_reconfigure_keeps_drains_and_their_reasons(core):
    core.reconfigure()
    assert (core.state.nodes["n1"].drain, core.state.nodes["n1"].outage.reason) == (True, "disk")


def test_a_state_in_the_file_is_applied_once():
    down = "DownNodes=n1 Reason=fan"
    core = Core(down)
    assert core.state.nodes["n1"].outage.reason == "fan"
    core.set_nodes("n1", "RESUME")
    core.restart(down)
    assert core.state.nodes["n1"].in_service


def test_a_node_with_a_job_cannot_leave_and_the_refusal_changes_no_order():
    core = Core("PartitionName=last Nodes=n1")
    core.submit(on="n4")
    with pytest.raises(FailedPrecondition, match="n4"):
        core.reconfigure(cluster=ONE_NODE.replace("urgent", "last"))
    assert list(core.state.nodes) == ["n1", "n2", "n3", "n4"]
    assert list(core.state.partitions) == ["batch", "urgent", "last"]


def test_a_partition_that_is_made_again_has_the_same_place_after_a_snapshot(core):
    core.create_partition("urgent")
    assert list(core.state.partitions) == list(core.state.copy().partitions)


def test_a_job_that_names_a_node_which_has_left_says_so():
    core = Core()
    job = core.submit(on="n4", begin=1)
    core.reconfigure(cluster=ONE_NODE)
    core.wait(1)
    assert core.status(job) == "PD BadConstraints"


def test_the_state_folder_changes_only_with_a_restart():
    with pytest.raises(FailedPrecondition, match="StateSaveLocation"):
        Core().reconfigure("StateSaveLocation=/elsewhere")
