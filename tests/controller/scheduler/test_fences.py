"""Who may run on reserved nodes, and when."""

import pytest

from rowel.model.errors import InvalidArgument
from rowel.model.job_control import Verb
from rowel.model.limits import UNLIMITED

from support.core import ALICE, BOB, ONE_NODE, ROOT, Core


@pytest.fixture
def ahead():
    """The only node is reserved from minute 60 to minute 120."""
    core = Core(cluster=ONE_NODE)
    core.reserve("lab", nodes="n1", start=60)
    return core


@pytest.mark.parametrize("user", [ALICE, BOB, ROOT], ids=lambda user: user.name)
def test_whoever_does_not_name_the_reservation_is_an_outsider(user):
    core = Core()
    core.reserve("lab", nodes="n1")
    assert core.status(core.submit(user)) == "R n2"


def test_a_member_runs_on_the_reserved_nodes_alone():
    core = Core()
    core.reserve("lab", nodes="n3")
    jobs = [core.submit(reservation="lab", exclusive=True) for _ in range(2)]
    assert [core.status(job) for job in jobs] == ["R n3", "PD Resources"]


@pytest.mark.parametrize(("minutes", "state"), [(60, "R"), (61, "PD"), (UNLIMITED, "PD")])
def test_an_outsider_starts_only_if_it_ends_by_the_start_of_the_window(ahead, minutes, state):
    assert ahead.states(ahead.submit(minutes=minutes)) == state


def test_a_fenced_job_starts_the_moment_the_window_closes(ahead):
    job = ahead.submit(minutes=61)
    assert ahead.expected_start(job) == 120
    ahead.wait(119)
    assert ahead.states(job) == "PD"
    ahead.wait(1)
    assert ahead.states(job) == "R"


def test_backfill_plans_round_the_window(ahead):
    jobs = [ahead.submit(exclusive=True, minutes=minutes) for minutes in (40, 30, 20)]
    assert [ahead.expected_start(job) for job in jobs[1:]] == [120, 40]


def test_time_min_cuts_the_limit_to_the_start_of_the_window(ahead):
    job = ahead.submit(minutes=600, time_min=30)
    assert ahead.job(job).started.time_limit == 60 * 60


def test_a_member_waits_for_the_window_to_open(ahead):
    job = ahead.submit(reservation="lab")
    assert (ahead.status(job), ahead.expected_start(job)) == ("PD Reservation", 60)
    assert ahead.plan.planned_nodes == set()
    ahead.wait(60)
    assert ahead.status(job) == "R n1"


def test_not_even_root_extends_a_job_into_the_window(ahead):
    job = ahead.submit(minutes=30)
    assert ahead.update_job(job, minutes=61) == "NODES_BUSY"
    assert ahead.update_job(job, minutes=UNLIMITED) == "NODES_BUSY"
    assert ahead.update_job(job, minutes=60) is None


def test_a_suspension_does_not_push_a_job_into_the_window(ahead):
    job = ahead.submit(minutes=55)
    ahead.act(Verb.SUSPEND, job)
    ahead.wait(10)
    ahead.act(Verb.RESUME, job)
    assert ahead.status(job) == "SUSPENDED"
    ahead.wait(110)
    assert ahead.status(job) == "R n1"


def test_a_job_that_the_reservation_was_booked_over_may_resume():
    core = Core("PreemptType=preempt/partition_prio", "PreemptMode=SUSPEND,GANG", cluster=ONE_NODE)
    job = core.submit(cpus=4, minutes=600)
    core.reserve("lab", nodes="n1", start=60, flags="IGNORE_JOBS")
    core.submit(partition="urgent", minutes=5)
    assert core.status(job) == "SUSPENDED"
    core.wait(5)
    assert core.status(job) == "R n1"


def test_jobs_with_an_open_reservation_go_ahead_of_a_higher_tier():
    core = Core("Licenses=matlab:1")
    core.reserve("lab", nodes="n4")
    first = core.submit(licenses="matlab")
    urgent = core.submit(licenses="matlab", partition="urgent")
    member = core.submit(licenses="matlab", reservation="lab")
    core.finish(first)
    assert core.states(member, urgent) == "R PD"


@pytest.mark.parametrize(
    ("own", "other", "state"),
    [
        ("MAINT", "", "R"),
        ("MAINT", "OVERLAP", "R"),
        ("OVERLAP", "", "R"),
        ("MAINT", "MAINT", "R"),
        ("OVERLAP", "OVERLAP", "R"),
        ("", "OVERLAP", "PD"),
        ("", "MAINT", "PD"),
        ("OVERLAP", "MAINT", "PD"),
    ],
)
def test_maint_lies_over_overlap_which_lies_over_plain(own, other, state):
    core = Core()
    core.reserve("own", nodes="n1", flags=own)
    core.reserve("other", nodes="n1", flags=other, start=5)
    assert core.states(core.submit(reservation="own", minutes=10)) == state


@pytest.mark.parametrize("flags", ["", "OVERLAP", "MAINT"])
def test_a_member_is_an_outsider_to_a_reservation_that_follows_its_own(flags):
    core = Core("ResvOverRun=UNLIMITED")
    core.reserve("own", nodes="n1", flags=flags)
    core.reserve("next", nodes="n1", start=60)
    long, short = (core.submit(reservation="own", minutes=minutes) for minutes in (61, 60))
    assert core.states(long, short) == "PD R"


class TestAJobLongerThanItsWindow:
    def test_it_starts_with_a_warning(self):
        core = Core()
        core.reserve("lab", nodes="n1")
        receipt = core.submit_for_receipt(reservation="lab", minutes=61)
        assert core.status(receipt.job_id) == "R n1"
        assert "cut short" in receipt.hint
        assert core.submit_for_receipt(reservation="lab", minutes=60).hint == ""

    def test_the_next_job_is_expected_when_it_is_cut_short(self):
        core = Core("ResvOverRun=5")
        core.reserve("lab", nodes="n1")
        core.submit(reservation="lab", exclusive=True, minutes=600)
        assert core.expected_start(core.submit(on="n1")) == 65

    def test_with_window_fit_it_waits_until_the_window_is_long_enough(self):
        core = Core("SchedulerParameters=resv_window_fit")
        core.reserve("lab", nodes="n1")
        core.wait(20)
        long, short = (core.submit(reservation="lab", minutes=minutes) for minutes in (41, 40))
        assert [core.status(long), core.status(short)] == ["PD Reservation", "R n1"]
        core.update_reservation("lab", minutes=61)
        assert core.status(long) == "R n1"

    def test_a_window_still_to_come_counts_from_its_start(self):
        core = Core("SchedulerParameters=resv_window_fit")
        core.reserve("lab", nodes="n1", start=120)
        jobs = [core.submit(reservation="lab", minutes=minutes) for minutes in (60, 61)]
        assert [core.expected_start(job) for job in jobs] == [120, None]


def test_a_job_too_large_for_its_reservation_is_refused_only_once_that_is_open():
    core = Core()
    core.reserve("lab", nodes="n1", start=10)
    early = core.submit(reservation="lab", nodes=2)
    core.wait(10)
    assert core.status(early) == "PD Reservation"
    with pytest.raises(InvalidArgument, match="no set of nodes in reservation lab"):
        core.submit(reservation="lab", nodes=2)


def test_a_job_is_expected_in_the_first_window_that_lies_over_what_fences_it():
    core = Core()
    core.reserve("plain", nodes="n1", start=20, minutes=180)
    core.reserve("hourly", nodes="n1", minutes=10, flags="OVERLAP,HOURLY")
    job = core.submit(reservation="hourly", minutes=30)
    assert core.expected_start(job) == 60
