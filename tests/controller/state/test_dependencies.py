"""Jobs that wait for other jobs."""

import pytest

from rowel.model.errors import InvalidArgument

from support.core import BOB, Core

NEVER = "PD DependencyNeverSatisfied"


@pytest.fixture
def core():
    return Core()


@pytest.mark.parametrize(
    ("kind", "code", "status"),
    [
        ("afterok", 0, "R n1"),
        ("afterok", 1, NEVER),
        ("afternotok", 0, NEVER),
        ("afternotok", 1, "R n1"),
        ("afterany", 0, "R n1"),
        ("afterany", 1, "R n1"),
    ],
)
def test_the_outcome_decides(core, kind, code, status):
    first, job = core.submit(), core.submit(dependency=f"{kind}:1")
    assert core.status(job) == "PD Dependency"
    core.finish(first, code)
    assert core.status(job) == status


@pytest.mark.parametrize(("joint", "status"), [(",", "PD Dependency"), ("?", "R n1")])
def test_a_comma_needs_all_and_a_question_mark_any(core, joint, status):
    first, _, job = (
        core.submit(),
        core.submit(),
        core.submit(dependency=f"afterok:1{joint}afterok:2"),
    )
    core.finish(first)
    assert core.status(job) == status


def test_a_delay_counts_from_the_start_even_past_min_job_age(core):
    first, job = core.submit(begin=5), core.submit(dependency="after:1+30")
    core.wait(6)
    core.finish(first)
    core.wait(28)
    assert core.status(job) == "PD Dependency"
    core.wait(1)
    assert core.status(job) == "R n1"
    assert first not in core.state.jobs


def test_a_hopeless_job_stays_hopeless_after_the_purge(core):
    first, job = core.submit(), core.submit(dependency="afterok:1")
    core.finish(first, 1)
    core.wait(10)
    assert (list(core.state.jobs), core.status(job)) == ([job], NEVER)


def test_kill_invalid_depend_cancels_a_whole_chain():
    core = Core("SchedulerParameters=kill_invalid_depend")
    jobs = [core.submit(), core.submit(dependency="afterok:1"), core.submit(dependency="afterok:2")]
    core.finish(1, 1)
    assert core.states(*jobs) == "F CA CA"


def test_singleton_runs_one_job_of_a_name_and_user_at_a_time(core):
    jobs = [core.submit(name="x", dependency="singleton") for _ in range(3)]
    assert core.states(*jobs, core.submit(BOB, name="x", dependency="singleton")) == "R PD PD R"
    core.finish(1)
    assert core.states(*jobs) == "CD R PD"


def test_a_job_that_does_not_exist_is_refused(core):
    with pytest.raises(InvalidArgument, match="no job 7"):
        core.submit(dependency="afterany:7")


def test_a_cycle_is_refused(core):
    first, _ = core.submit(hold=True), core.submit(dependency="afterok:1")
    assert core.update_job(first, dependency="afterok:2") == "DEPENDENCY"


def test_an_array_is_awaited_to_its_last_task(core):
    core.submit(array="0-1")
    job = core.submit(dependency="afterok:1")
    core.finish("1_1")
    assert core.status(job) == "PD Dependency"
    core.finish("1_0")
    assert core.states(job) == "R"


def test_a_task_that_failed_long_before_the_last_still_counts(core):
    core.submit(array="0-1", minutes=60)
    cleanup = core.submit(dependency="afternotok:1")
    core.finish("1_0", 1)
    core.wait(30)
    report = core.submit(dependency="afterok:1")
    core.finish("1_1")
    assert [core.status(cleanup), core.status(report)] == ["R n1", NEVER]


def test_one_failed_task_is_kept_for_that_and_only_until_the_array_ends(core):
    core.submit(array="0-2", minutes=60)
    core.finish("1_0", 1)
    core.finish("1_1", 1)
    core.wait(30)
    assert len(core.state.jobs) == 2
    core.finish("1_2")
    core.wait(5)
    assert core.state.jobs == {}


def test_aftercorr_pairs_the_tasks(core):
    core.submit(array="0-2")
    second = core.submit(array="0-2", dependency="aftercorr:1")
    core.finish("1_1")
    core.finish("1_2", 1)
    statuses = [core.status(f"{second}_{task}") for task in range(3)]
    assert statuses == ["PD Dependency", "R n1", NEVER]
