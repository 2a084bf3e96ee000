"""A reservation's life: creation, changes, and what its end does to its jobs."""

import pytest

from rowel.model.errors import (
    AlreadyExists,
    Cause,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    PermissionDenied,
)
from rowel.model.job_control import Verb

from support.core import ALICE, BOB, CAROL, FOUR_NODES, ROOT, Core


@pytest.fixture
def core():
    return Core()


def nodes_of(core, name):
    return ",".join(core.state.reservations[name].nodes)


class TestCreation:
    def test_a_name_is_taken_once(self, core):
        core.reserve("lab", nodes="n1")
        with pytest.raises(AlreadyExists):
            core.reserve("lab", nodes="n2")

    def test_they_list_in_order_of_creation(self, core):
        core.reserve("z", nodes="n1", start=90)
        core.reserve("a", nodes="n1")
        core.update_reservation("z", minutes=5)
        assert list(core.state.reservations) == ["z", "a"]

    def test_one_without_a_name_is_named_after_its_first_user(self, core):
        assert core.reserve("", nodes="n1") == "alice_1"

    @pytest.mark.parametrize(
        ("fields", "named"),
        [
            ({"flags": "SPARKLE"}, "SPARKLE"),
            ({"nodes": "n9"}, "n9"),
            ({"users": "mallory"}, "mallory"),
            ({"partition": "nowhere"}, "nowhere"),
            ({"start": -60}, "past"),
            ({"minutes": 0}, "no time"),
        ],
    )
    def test_a_refusal_names_what_is_wrong(self, core, fields, named):
        with pytest.raises(InvalidArgument, match=named):
            core.reserve("lab", **{"nodes": "n1"} | fields)

    def test_flags_keep_slurms_order_and_spelling(self, core):
        core.reserve("lab", nodes="n1", flags="no_hold_jobs,Ignore_Jobs,overlap,maint")
        flags = ",".join(core.state.reservations["lab"].flags)
        assert flags == "MAINT,OVERLAP,IGNORE_JOBS,SPEC_NODES,NO_HOLD_JOBS_AFTER_END"

    def test_a_count_takes_nodes_that_are_free_and_in_service(self, core):
        core.submit(on="n1")
        core.set_nodes("n2", "DRAIN")
        core.reserve("lab", node_count=2)
        assert nodes_of(core, "lab") == "n3,n4"
        with pytest.raises(FailedPrecondition, match="busy"):
            core.reserve("more", node_count=1)

    def test_a_count_may_ask_for_a_feature(self, core):
        core.set_nodes("n[3-4]", features="ib")
        core.reserve("lab", node_count=1, features="ib")
        assert nodes_of(core, "lab") == "n3"

    def test_only_an_administrator_makes_changes(self, core):
        core.reserve("lab", nodes="n1")
        with pytest.raises(PermissionDenied):
            core.reserve("mine", ALICE, nodes="n2")
        with pytest.raises(PermissionDenied):
            core.update_reservation("lab", ALICE, minutes=600)
        with pytest.raises(PermissionDenied):
            core.delete_reservation("lab", ALICE)

    def test_one_that_does_not_exist_is_not_found(self, core):
        with pytest.raises(NotFound):
            core.update_reservation("lab", minutes=5)
        with pytest.raises(NotFound):
            core.delete_reservation("lab")


class TestOverlap:
    def test_windows_may_touch_but_not_overlap(self, core):
        core.reserve("first", nodes="n[1-2]")
        with pytest.raises(FailedPrecondition, match="first has node n2"):
            core.reserve("second", nodes="n[2-3]", start=59)
        assert core.reserve("second", nodes="n[2-3]", start=60) == "second"

    @pytest.mark.parametrize(
        "flags", [("MAINT", ""), ("", "MAINT"), ("OVERLAP", ""), ("", "OVERLAP")]
    )
    def test_a_flag_on_either_is_enough(self, core, flags):
        for name, flag in zip("ab", flags, strict=True):
            core.reserve(name, nodes="n1", flags=flag)
        assert list(core.state.reservations) == ["a", "b"]

    def test_overlap_can_be_removed_only_if_the_result_is_valid(self, core):
        core.reserve("low", nodes="n1")
        core.reserve("high", nodes="n1", flags="OVERLAP")
        with pytest.raises(FailedPrecondition):
            core.update_reservation("high", flags="-OVERLAP")
        core.update_reservation("high", flags="-OVERLAP", nodes="n2")
        assert core.state.reservations["high"].flags == ("SPEC_NODES",)

    def test_a_partitions_reservation_follows_it_but_not_into_another(self, core):
        core.update_partition("urgent", nodes="n1")
        core.reserve("whole", partition="urgent")
        core.reserve("lab", nodes="n2")
        core.update_partition("urgent", nodes="n[1-3]")
        assert nodes_of(core, "whole") == "n1,n3"

    def test_a_reservation_of_all_nodes_takes_in_new_ones(self, core):
        core.reserve("works", nodes="ALL", flags="MAINT")
        core.reconfigure(cluster=FOUR_NODES.replace("1-4", "2-5"))
        assert nodes_of(core, "works") == "n2,n3,n4,n5"


class TestBusyNodes:
    @pytest.mark.parametrize("flags", ["", "MAINT", "OVERLAP"])
    def test_a_job_that_reaches_past_the_start_refuses_it(self, core, flags):
        core.submit(minutes=30)
        with pytest.raises(FailedPrecondition, match="n1 is busy with job 1"):
            core.reserve("lab", nodes="n1", start=29, flags=flags)
        assert core.reserve("lab", nodes="n1", start=30, flags=flags) == "lab"

    def test_ignore_jobs_books_it_and_the_job_runs_on(self, core):
        job = core.submit(minutes=30)
        core.reserve("lab", nodes="n1", flags="IGNORE_JOBS")
        core.wait(29)
        assert core.status(job) == "R n1"

    def test_an_update_is_checked_again_but_not_against_its_own_jobs(self, core):
        core.reserve("lab", nodes="n1")
        core.submit(reservation="lab")
        core.submit(on="n2")
        core.update_reservation("lab", nodes="+n3")
        with pytest.raises(FailedPrecondition, match="n2 is busy with job 2"):
            core.update_reservation("lab", nodes="+n2")


class TestAccess:
    @pytest.mark.parametrize(
        ("lists", "admitted"),
        [
            ({"users": "alice"}, "root alice"),
            ({"users": "-alice"}, "root bob carol"),
            ({"users": ""}, "root alice bob carol"),
            ({"groups": "physics"}, "root alice bob"),
            ({"accounts": "biology"}, "root carol"),
            ({"accounts": "physics", "users": "bob,carol"}, "root bob"),
        ],
        ids=str,
    )
    def test_who_may_name_it(self, core, lists, admitted):
        core.reserve("lab", nodes="n1", **lists)
        for user in (ROOT, ALICE, BOB, CAROL):
            if user.name in admitted:
                assert core.states(core.submit(user, reservation="lab", account=user.group)) == "R"
            else:
                with pytest.raises(PermissionDenied):
                    core.submit(user, reservation="lab", account=user.group)

    def test_the_last_user_cannot_be_removed(self, core):
        core.reserve("lab", nodes="n1")
        with pytest.raises(InvalidArgument) as refusal:
            core.update_reservation("lab", users="-alice")
        assert refusal.value.cause is Cause.RESERVATION_EMPTY

    def test_a_user_who_is_taken_off_has_their_jobs_held(self, core):
        core.reserve("lab", nodes="n1", users="alice,bob")
        running, pending = (core.submit(reservation="lab", exclusive=True) for _ in range(2))
        core.update_reservation("lab", users="-alice")
        assert [core.status(running), core.status(pending)] == ["R n1", "PD ReservationDeleted"]
        core.act(Verb.REQUEUE, running)
        assert core.status(running) == "PD ReservationDeleted"

    def test_a_pending_job_moves_in_and_out(self, core):
        core.reserve("lab", nodes="n[1-3]")
        core.reserve("later", nodes="n4", start=30)
        inward, outward = core.submit(on="n2"), core.submit(reservation="later")
        assert core.update_job(inward, ALICE, reservation="lab") is None
        assert core.update_job(outward, ALICE, reservation="") is None
        assert [core.status(inward), core.status(outward)] == ["R n2", "R n4"]

    def test_a_running_job_cannot_leave_it_and_stay_on_its_nodes(self, core):
        core.reserve("lab", nodes="n1")
        assert core.update_job(core.submit(reservation="lab"), reservation="") == "NODES_BUSY"


def delete(core):
    core.delete_reservation("lab")


def expire(core):
    core.wait(60)


@pytest.mark.parametrize("end", [delete, expire])
class TestWhenItGoes:
    def waiting_job(self, core, flags="", **fields):
        """It waits because the only reserved node is drained."""
        core.reserve("lab", nodes="n1", flags=flags)
        core.set_nodes("n1", "DRAIN")
        return core.submit(reservation="lab", **fields)

    def test_a_pending_job_is_held_until_its_owner_releases_it(self, core, end):
        job = self.waiting_job(core)
        end(core)
        record = core.job(job)
        assert core.state.reservations == {}
        assert core.status(job) == "PD ReservationDeleted"
        assert (record.priority, record.spec.reservation) == (0, "")
        assert record.is_in_state("RESV_DEL_HOLD")
        core.act(Verb.RELEASE, job, ALICE)
        assert core.status(job) == "R n2"

    def test_with_no_hold_jobs_it_runs_elsewhere(self, core, end):
        job = self.waiting_job(core, "NO_HOLD_JOBS")
        end(core)
        assert (core.status(job), core.job(job).spec.reservation) == ("R n2", "")

    @pytest.mark.parametrize("flags", ["", "NO_HOLD_JOBS"])
    def test_an_earlier_hold_stays(self, core, end, flags):
        job = self.waiting_job(core, flags)
        core.act(Verb.HOLD, job, ROOT)
        end(core)
        assert core.status(job) == "PD JobHeldAdmin"

    @pytest.mark.parametrize(
        ("flags", "status"), [("", "PD ReservationDeleted"), ("NO_HOLD_JOBS", "R n2")]
    )
    def test_a_job_requeued_later_is_treated_alike_though_the_name_is_in_use_again(
        self, end, flags, status
    ):
        core = Core("MinJobAge=0")
        core.reserve("lab", nodes="n1", flags=flags)
        job = core.submit(reservation="lab")
        core.finish(job)
        end(core)
        core.reserve("lab", nodes="n1")
        core.act(Verb.REQUEUE, job)
        core.wait(1)
        assert core.status(job) == status


class TestRunningJobs:
    @pytest.mark.parametrize("suspended", [False, True])
    def test_one_refuses_a_delete(self, core, suspended):
        core.reserve("lab", nodes="n1")
        job = core.submit(reservation="lab")
        if suspended:
            core.act(Verb.SUSPEND, job)
        with pytest.raises(FailedPrecondition, match="busy with job 1"):
            core.delete_reservation("lab")

    @pytest.mark.parametrize("overrun", [0, 5])
    def test_they_time_out_after_resv_overrun_and_it_is_purged(self, overrun):
        core = Core(f"ResvOverRun={overrun}")
        core.reserve("lab", nodes="n1")
        job = core.submit(reservation="lab", minutes=600)
        core.wait(59 + overrun)
        assert core.status(job) == "R n1"
        core.wait(1)
        assert (core.status(job), core.state.reservations) == ("TIMEOUT", {})

    def test_during_the_overrun_it_takes_no_jobs_and_stays_for_its_last(self):
        core = Core("ResvOverRun=UNLIMITED")
        core.reserve("lab", nodes="n1")
        last, pending = (core.submit(reservation="lab", cpus=4, minutes=600) for _ in range(2))
        core.wait(120)
        assert core.status(pending) == "PD ReservationDeleted"
        with pytest.raises(InvalidArgument, match="has ended"):
            core.submit(reservation="lab")
        core.finish(last)
        assert (core.status(last), core.state.reservations) == ("COMPLETED", {})
