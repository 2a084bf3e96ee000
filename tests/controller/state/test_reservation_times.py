"""Reservations that repeat, float, go when idle or start at the earliest, and clocks that jump."""

import pytest

from rowel.model.errors import Cause, FailedPrecondition, InvalidArgument, RowelError
from rowel.model.job_control import Verb
from rowel.model.limits import UNLIMITED

from support.core import BOB, EPOCH, ONE_NODE, TWO_NODES, Core

DAY = 24 * 60
FENCED = "PD ReqNodeNotAvail, May be reserved for other job"


@pytest.fixture
def core():
    return Core(cluster=ONE_NODE)


def start_of(core, name="r"):
    return (core.state.reservations[name].standing(core.now).start - EPOCH) / 60


def is_active(core):
    return core.state.reservations["r"].is_active(core.now)


class TestRepeating:
    def test_it_moves_on_and_keeps_its_pending_jobs(self, core):
        core.reserve("r", nodes="n1", minutes=10, flags="HOURLY")
        first, second = (core.submit(reservation="r", cpus=4, minutes=30) for _ in range(2))
        core.wait(10)
        assert (core.status(first), core.status(second)) == ("TIMEOUT", "PD Reservation")
        assert start_of(core) == core.expected_start(second) == 60
        core.wait(50)
        assert core.status(second) == "R n1"

    def test_its_jobs_overrun_the_window_that_closed(self):
        core = Core("ResvOverRun=5", cluster=ONE_NODE)
        core.reserve("r", nodes="n1", minutes=10, flags="DAILY")
        job = core.submit(reservation="r", minutes=30)
        core.wait(14)
        assert (core.status(job), start_of(core)) == ("R n1", DAY)
        core.wait(1)
        assert core.status(job) == "TIMEOUT"

    def test_an_outsider_gets_the_first_gap_that_is_long_enough(self, core):
        core.reserve("r", nodes="n1", minutes=60, flags="WEEKDAY")  # from a Friday
        job = core.submit(BOB, minutes=2 * DAY)
        never = core.submit(BOB, minutes=3 * DAY)
        assert (core.expected_start(job), core.expected_start(never)) == (60, None)
        core.cancel(job)
        core.wait(3 * DAY)
        assert core.expected_start(core.submit(BOB, minutes=2 * DAY)) == 7 * DAY + 60

    def test_a_job_is_not_extended_into_a_later_occurrence(self, core):
        core.reserve("r", nodes="n1", minutes=10, flags="HOURLY")
        core.wait(130)
        job = core.submit(BOB, minutes=10)
        assert core.update_job(job, minutes=51) == "NODES_BUSY"
        assert core.update_job(job, minutes=50) is None

    def test_a_running_job_is_in_the_way_of_a_later_occurrence(self, core):
        core.submit(BOB, minutes=UNLIMITED)
        with pytest.raises(FailedPrecondition, match="busy with job"):
            core.reserve("r", nodes="n1", start=-90, flags="DAILY,FORCE_START")

    def test_a_forced_start_in_the_past_joins_the_series_where_it_is(self, core):
        with pytest.raises(InvalidArgument, match="in the past"):
            core.reserve("r", nodes="n1", start=-3 * DAY - 30, flags="DAILY")
        core.reserve("r", nodes="n1", start=-3 * DAY - 30, flags="DAILY,FORCE_START")
        assert (start_of(core), is_active(core)) == (-30, True)

    def test_an_open_window_is_skipped_only_without_running_jobs(self, core):
        core.reserve("r", nodes="n1", flags="DAILY")
        job = core.submit(reservation="r")
        with pytest.raises(FailedPrecondition, match="busy with job"):
            core.update_reservation("r", skip=True)
        core.finish(job)
        core.update_reservation("r", skip=True)
        assert (start_of(core), core.status(core.submit(BOB))) == (DAY, "R n1")

    def test_it_keeps_its_zone_through_changes_and_a_restart(self, core):
        core.reserve("r", nodes="n1", start=10, flags="WEEKLY", caller_zone="Europe/Berlin")
        core.update_reservation("r", start=20, flags="-WEEKLY,+DAILY", caller_zone="UTC")
        core.restart(cluster=ONE_NODE)
        core.set_clock(180 * DAY)
        assert start_of(core) == 180 * DAY + 80

    def test_a_rule_ends_and_its_jobs_are_held(self, core):
        core.reserve("r", nodes="n1", rule="FREQ=DAILY;COUNT=2")
        job = core.submit(reservation="r", begin=3 * DAY)
        core.wait(DAY)
        with pytest.raises(FailedPrecondition, match="no later occurrence"):
            core.update_reservation("r", skip=True)
        core.wait(60)
        assert (core.state.reservations, core.status(job)) == ({}, "PD ReservationDeleted")

    def test_the_last_occurrence_of_a_rule_conflicts(self, core):
        core.reserve("r", nodes="n1", rule="FREQ=WEEKLY;COUNT=500")
        with pytest.raises(FailedPrecondition, match="reservation r has node n1"):
            core.reserve("x", nodes="n1", start=499 * 7 * DAY, flags="DAILY")
        core.reserve("x", nodes="n1", start=499 * 7 * DAY + 60, flags="HOURLY")

    @pytest.mark.parametrize(
        "fields",
        [
            {"rule": "FREQ=DAILY;COUNT=2", "flags": "DAILY"},
            {"rule": "FREQ=DAILY;COUNT=2", "flags": "TIME_FLOAT"},
            {"rule": "FREQ=DAILY;COUNT=2", "flags": "FORCE_START", "start": -9 * DAY},
            {"flags": "DAILY", "zone": "Mars/Olympus"},
            {"zone": "UTC"},
            {"skip": True},
            {"flags": "DAILY", "earliest": True, "start": None},
            {"flags": "PURGE_COMP=0"},
            {"flags": "DAILY=2"},
        ],
    )
    def test_what_makes_no_sense_is_refused(self, core, fields):
        with pytest.raises(InvalidArgument):
            core.reserve("r", nodes="n1", **fields)


def test_one_that_is_shortened_to_nothing_stays_until_its_time(core):
    core.reserve("r", nodes="n1", start=10)
    core.update_reservation("r", minutes=0)
    job = core.submit(reservation="r")
    core.wait(9)
    assert core.status(job) == "PD Reservation"
    core.wait(1)
    assert (core.state.reservations, core.status(job)) == ({}, "PD ReservationDeleted")


class TestAClockThatJumps:
    def test_forward_it_lands_in_the_window_that_is_open(self, core):
        core.reserve("r", nodes="n1", start=10, flags="DAILY")
        job = core.submit(reservation="r")
        core.set_clock(400 * DAY + 30)
        assert (start_of(core), core.status(job)) == (400 * DAY + 10, "R n1")

    def test_forward_and_back_it_skips_nothing(self, core):
        core.reserve("r", nodes="n1", start=10, rule="FREQ=DAILY;COUNT=900")
        core.set_clock(400 * DAY)
        core.set_clock(1)
        assert (start_of(core), core.status(core.submit(BOB))) == (10, FENCED)

    def test_back_it_revives_no_window_that_closed_or_was_skipped(self, core):
        core.reserve("r", nodes="n1", minutes=10, flags="HOURLY")
        core.wait(10)
        core.update_reservation("r", skip=True)
        for minutes in (5, 65):
            core.set_clock(minutes)
            assert (start_of(core), is_active(core)) == (120, False)

    def test_back_it_revives_no_reservation_that_waits_for_its_last_job(self):
        core = Core("ResvOverRun=30", cluster=ONE_NODE)
        core.reserve("r", nodes="n1", minutes=10)
        core.submit(reservation="r", minutes=60)
        core.wait(11)
        core.set_clock(5)
        with pytest.raises(InvalidArgument, match="has ended"):
            core.submit(reservation="r")
        assert core.status(core.submit(BOB)) == "R n1"

    def test_over_a_whole_window_it_holds_the_jobs(self, core):
        core.reserve("r", nodes="n1", start=10)
        job = core.submit(reservation="r")
        core.set_clock(DAY)
        assert (core.state.reservations, core.status(job)) == ({}, "PD ReservationDeleted")


class TestFloating:
    def test_it_stays_ahead_of_jobs_and_of_extensions(self, core):
        core.reserve("r", nodes="n1", start=30, flags="TIME_FLOAT")
        core.wait(DAY)
        short, long = core.submit(BOB, minutes=30), core.submit(BOB, minutes=31)
        assert (core.status(short), core.status(long)) == ("R n1", FENCED)
        core.wait(10)
        assert core.update_job(short, minutes=41) == "NODES_BUSY"
        assert core.update_job(short, minutes=40) is None

    def test_with_an_end_it_shrinks_and_goes(self, core):
        core.reserve("r", nodes="n1", start=30, end=50, minutes=None, flags="TIME_FLOAT")
        job = core.submit(BOB, minutes=31)
        assert core.expected_start(job) == 20
        core.wait(20)
        assert (core.state.reservations, core.status(job)) == ({}, "R n1")

    def test_a_change_leaves_it_as_far_ahead(self, core):
        core.reserve("r", nodes="n1", start=30, flags="TIME_FLOAT")
        core.wait(100)
        core.update_reservation("r", minutes=5)
        assert start_of(core) == 130
        with pytest.raises(FailedPrecondition, match="reservation r has"):
            core.reserve("x", nodes="n1", start=134)


class TestPurging:
    def test_it_goes_so_long_after_its_last_job(self, core):
        core.reserve("r", nodes="n1", start=10, flags="PURGE_COMP=2")
        job = core.submit(reservation="r", hold=True)
        core.wait(30)
        core.act(Verb.CANCEL, job)
        core.wait(1.9)
        assert is_active(core)
        core.wait(0.1)
        assert not core.state.reservations

    def test_one_that_repeats_loses_only_the_idle_window(self, core):
        core.reserve("r", nodes="n1", flags="PURGE_COMP,DAILY")
        core.wait(5)
        assert start_of(core) == DAY
        core.wait(DAY - 1)
        assert is_active(core)


class TestEarliest:
    @pytest.fixture
    def core(self):
        core = Core(cluster=TWO_NODES)
        core.submit(BOB, on="n1", minutes=100)
        core.submit(BOB, on="n2", minutes=20)
        return core

    def book(self, core, name="r", **fields):
        core.reserve(name, start=None, earliest=True, **fields)
        return start_of(core, name), *core.state.reservations[name].nodes

    def test_named_nodes_wait_for_their_last_job(self, core):
        assert self.book(core, nodes="ALL", flags="IGNORE_JOBS") == (100, "n1", "n2")

    def test_a_count_takes_whichever_come_free_and_bookings_queue_up(self, core):
        booked = [self.book(core, name, node_count=1) for name in "abcd"]
        assert booked == [(20, "n2"), (80, "n2"), (100, "n1"), (140, "n2")]

    def test_a_gap_that_is_too_short_is_passed_over_but_not_by_maintenance(self, core):
        core.reserve("x", nodes="n2", start=79, minutes=10)
        assert self.book(core, nodes="n2") == (89, "n2")
        assert self.book(core, "m", nodes="n2", flags="MAINT") == (20, "n2")

    def test_a_maintenance_is_waited_for(self, core):
        core.reserve("x", nodes="n2", start=50, minutes=10, flags="MAINT")
        assert self.book(core, node_count=1) == (60, "n2")

    def test_it_fits_between_occurrences_or_is_refused(self, core):
        core.reserve("x", nodes="n2", start=30, minutes=10, flags="HOURLY")
        with pytest.raises(RowelError, match="no window") as refusal:
            self.book(core, nodes="n2", minutes=51)
        assert refusal.value.cause is Cause.NODES_BUSY
        assert self.book(core, nodes="n2", minutes=50) == (40, "n2")

    def test_an_update_brings_it_forward(self, core):
        core.reserve("r", node_count=1, start=DAY)
        core.update_reservation("r", earliest=True)
        assert (start_of(core), core.state.reservations["r"].nodes) == (20, ("n2",))

    def test_licenses_are_waited_for(self):
        core = Core("Licenses=solver:2")
        core.reserve("x", licenses="solver", flags="ANY_NODES")
        assert self.book(core, licenses="solver:2", flags="ANY_NODES") == (60,)
