"""Job arrays."""

import pytest

from rowel.model.errors import InvalidArgument, ResourceExhausted
from rowel.model.job_control import Verb

from support.core import ONE_NODE, Core


def tasks(core, count):
    return core.states(*(f"1_{task}" for task in range(count)))


def test_tasks_start_in_order_and_the_rest_share_a_record():
    core = Core(cluster=ONE_NODE)
    core.submit(array="0-999")
    assert tasks(core, 5) == "R R R R PD"
    assert (len(core.state.jobs), str(core.job(1).array.tasks)) == (5, "4-999")


def test_the_last_task_keeps_the_arrays_id():
    core = Core()
    core.submit(array="0-2")
    assert [core.job(f"1_{task}").id for task in range(3)] == [2, 3, 1]


def test_the_throttle_limits_how_many_run_and_blocks_nobody():
    core = Core(cluster=ONE_NODE)
    core.submit(array="0-4%2")
    assert core.status("1_2") == "PD JobArrayTaskLimit"
    assert core.states(core.submit(minutes=600)) == "R"
    core.finish("1_0")
    assert tasks(core, 5) == "CD R R PD PD"
    core.update_job(1, array_throttle=3)
    assert tasks(core, 5) == "CD R R R PD"


def test_some_tasks_can_be_cancelled_or_held_alone():
    core = Core(cluster=ONE_NODE)
    core.submit(array="0-4", cpus=4)
    core.cancel("1_[1-2]")
    core.act(Verb.HOLD, "1_3")
    core.finish("1_0")
    assert tasks(core, 5) == "CD CA CA PD R"


def test_the_arrays_id_stands_for_all_tasks_that_are_left():
    core = Core(cluster=ONE_NODE)
    core.submit(array="0-2", cpus=4)
    core.finish("1_0")
    assert core.cancel(1) is None
    assert tasks(core, 3) == "CD CA CA"


def test_indexes_stay_under_max_array_size():
    with pytest.raises(InvalidArgument, match="MaxArraySize"):
        Core("MaxArraySize=10").submit(array="10")


def test_each_task_counts_towards_max_job_count_until_it_is_purged():
    core = Core("MaxJobCount=10")
    with pytest.raises(ResourceExhausted):
        core.submit(array="0-10")
    core.submit(array="0-9", hold=True)
    with pytest.raises(ResourceExhausted):
        core.submit()
    core.act(Verb.RELEASE, "1_0")
    core.finish("1_0")
    core.wait(5)
    assert core.states(core.submit()) == "R"
