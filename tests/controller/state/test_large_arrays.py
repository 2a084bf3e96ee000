"""The cost of an array follows the number of its records, and not of its tasks."""

import pytest

from rowel.model.job_control import Verb

from support.core import ONE_NODE, Core

EVERY = "0-99999"


@pytest.fixture
def core():
    return Core("MaxArraySize=100000", "MaxJobCount=300000", cluster=ONE_NODE)


def test_it_is_one_small_entry_and_so_is_each_change(core):
    before = len(core.log)
    core.submit(array=EVERY, hold=True)
    core.act(Verb.HOLD, "1_[500-60000]")
    core.cancel("1_[70000-99999]")
    assert [len(entry) < 2000 for entry in core.log[before:]] == [True] * 3
    assert core.states("1_0", "1_500", "1_70000") == "PD PD CA"


def test_corresponding_tasks_that_share_a_fate_share_a_record(core):
    core.submit(array=EVERY, hold=True)
    second = core.submit(array=EVERY, dependency="aftercorr:1")
    core.cancel("1_[0-49999]")
    assert core.status(f"{second}_49999") == "PD DependencyNeverSatisfied"
    assert core.status(f"{second}_50000") == "PD Dependency"
    core.cancel(1)
    assert core.status(f"{second}_50000") == "PD DependencyNeverSatisfied"
    assert len(core.state.jobs) == 4


def test_tasks_without_a_counterpart_run_once_the_others_are_decided(core):
    core.submit(array="0-1", hold=True)
    second = core.submit(array="0-3", dependency="aftercorr:1")
    core.cancel(1)
    assert core.states(*(f"{second}_{task}" for task in range(4))) == "PD PD R R"
