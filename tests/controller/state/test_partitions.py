"""Partitions' states, limits and access lists."""

import pytest

from rowel.model.errors import (
    AlreadyExists,
    Cause,
    FailedPrecondition,
    InvalidArgument,
    PermissionDenied,
)
from rowel.model.job_control import Verb

from support.core import ALICE, CAROL, ROOT, Core


@pytest.mark.parametrize(
    ("state", "queued", "takes_jobs"),
    [
        ("UP", "R n1", True),
        ("DOWN", "PD PartitionDown", True),
        ("DRAIN", "R n1", False),
        ("INACTIVE", "PD PartitionInactive", False),
    ],
)
def test_the_state_decides_whether_jobs_start_and_whether_new_ones_come(state, queued, takes_jobs):
    core = Core()
    job = core.submit(begin=1)
    core.update_partition("batch", State=state)
    core.wait(1)
    assert core.status(job) == queued
    if takes_jobs:
        assert core.status(core.submit()) == queued
    else:
        with pytest.raises(FailedPrecondition):
            core.submit()


def test_a_closed_partition_sends_jobs_to_its_alternate():
    core = Core()
    core.update_partition("batch", State="DRAIN", Alternate="urgent")
    assert core.job(core.submit()).partitions == ("urgent",)


def test_a_job_over_a_limit_waits_until_the_limit_is_raised():
    core = Core()
    core.update_partition("batch", MaxTime=30)
    job = core.submit(minutes=31)
    assert core.status(job) == "PD PartitionTimeLimit"
    core.update_partition("batch", MaxTime=31)
    assert core.status(job) == "R n1"


def test_time_min_brings_a_job_within_max_time():
    core = Core()
    core.update_partition("batch", MaxTime=30)
    assert core.job(core.submit(minutes=90, time_min=10)).started.time_limit == 30 * 60


@pytest.mark.parametrize(
    ("enforce", "partition", "refused"),
    [("ALL", "batch,urgent", True), ("ANY", "batch,urgent", False), ("ANY", "batch", True)],
)
def test_enforce_part_limits_refuses_it_instead(enforce, partition, refused):
    core = Core(f"EnforcePartLimits={enforce}")
    core.update_partition("batch", MaxTime=30)
    if refused:
        with pytest.raises(InvalidArgument) as refusal:
            core.submit(minutes=31, partition=partition)
        assert refusal.value.cause is Cause.INVALID_TIME_LIMIT
    else:
        assert core.status(core.submit(minutes=31, partition=partition)) == "R n1"


@pytest.mark.parametrize(
    ("setting", "admitted", "refused"),
    [
        ({"AllowGroups": "physics"}, ALICE, CAROL),
        ({"RootOnly": "YES"}, ROOT, ALICE),
        ({"DisableRootJobs": "YES"}, ALICE, ROOT),
    ],
    ids=["AllowGroups", "RootOnly", "DisableRootJobs"],
)
def test_access(setting, admitted, refused):
    core = Core()
    core.update_partition("urgent", **setting)
    assert core.status(core.submit(admitted, partition="urgent")) == "R n1"
    with pytest.raises(PermissionDenied):
        core.submit(refused, partition="urgent")
    job = core.submit(refused, partition="urgent,batch", hold=True)
    assert core.job(job).partitions == ("batch",)
    assert core.update_job(job, refused, partition="urgent") is not None


def test_req_resv_takes_only_jobs_with_a_reservation():
    core = Core()
    core.update_partition("urgent", ReqResv="YES")
    core.reserve("lab", nodes="n1", start=5)
    with pytest.raises(PermissionDenied):
        core.submit(partition="urgent")
    job = core.submit(partition="urgent", reservation="lab")
    assert core.update_job(job, ALICE, reservation="") == "ACCESS_DENIED"


def test_there_is_one_default():
    core = Core()
    core.create_partition("new", nodes="n2", Default="YES")
    assert core.status(core.submit()) == "R n2"


def test_a_name_is_taken_once_and_by_an_administrator():
    core = Core()
    with pytest.raises(AlreadyExists):
        core.create_partition("batch")
    with pytest.raises(PermissionDenied):
        core.create_partition("mine", ALICE)


def test_a_partition_is_deleted_only_once_its_jobs_are_over():
    core = Core()
    job = core.submit(partition="urgent")
    with pytest.raises(FailedPrecondition):
        core.delete_partition("urgent")
    core.finish(job)
    core.delete_partition("urgent")
    assert core.act(Verb.REQUEUE, job) == "INVALID_PARTITION"
