"""Reservations of cores, devices and licenses, and those that draw jobs in or mend themselves."""

import signal

import pytest

from rowel.model.errors import Cause, InvalidArgument, PermissionDenied, RowelError
from rowel.model.job_control import Verb
from rowel.model.job_spec import EndWarning

from support.core import ALICE, BOB, FOUR_NODES, ONE_NODE, TWO_NODES, Core

GPUS = TWO_NODES.replace("CPUs=4", "CPUs=4 Gres=gpu:a:2,gpu:b:1")
THREADED = TWO_NODES.replace("CPUs=4", "CPUs=8 CoresPerSocket=4 ThreadsPerCore=2")


@pytest.fixture
def core():
    return Core("Licenses=solver:5")


def cores_of(core, name="r"):
    return {each.node: str(each.cores) for each in core.state.reservations[name].portions}


def nodes_of(core, name="r"):
    return ",".join(core.state.reservations[name].nodes)


def place(core, job):
    return f"{core.status(job)} {core.job(job).spec.reservation}".strip()


class TestCores:
    @pytest.mark.parametrize(
        ("fields", "expected"),
        [
            ({"cores": (6,)}, {"n1": "0-3", "n2": "0-1"}),
            ({"cores": (5,), "node_count": 2}, {"n1": "0-2", "n2": "0-1"}),
            ({"cores": (1, 3), "nodes": "n[2-3]"}, {"n2": "0", "n3": "0-2"}),
            ({"tres": "node=2", "tres_per_node": "cpu=1"}, {"n1": "0", "n2": "0"}),
            ({"cores": (4,), "nodes": "ALL"}, dict.fromkeys(("n1", "n2", "n3", "n4"), "0")),
        ],
    )
    def test_how_they_are_shared_out(self, core, fields, expected):
        core.reserve("r", **fields)
        assert cores_of(core) == expected

    def test_cpus_are_rounded_up_to_whole_cores(self):
        core = Core(cluster=THREADED)
        core.reserve("r", tres="cpu=3")
        assert cores_of(core) == {"n1": "0-1"}
        assert core.status(core.submit(BOB, on="n1", cpus=5)) == "PD Resources"

    @pytest.mark.parametrize(
        ("fields", "cause"),
        [
            ({"cores": (17,)}, Cause.NODES_BUSY),
            ({"cores": (1,), "node_count": 2}, Cause.INVALID_CORE_COUNT),
            ({"cores": (1, 2), "nodes": "n1"}, Cause.INVALID_CORE_COUNT),
            ({"cores": (1, 2)}, Cause.INVALID_CORE_COUNT),
            ({"cores": (0,)}, Cause.INVALID_CORE_COUNT),
            ({"cores": (1,), "flags": "REPLACE"}, Cause.NOT_SUPPORTED),
            ({"tres": "mem=1"}, Cause.INVALID_TRES),
            ({"tres": "cpu"}, Cause.INVALID_TRES),
            ({"tres": "gres/gpu=1"}, Cause.INVALID_TRES),
            ({"tres": "cpu=2", "tres_per_node": "cpu=1"}, Cause.INVALID_TRES),
            ({"tres_per_node": "node=1"}, Cause.INVALID_TRES),
            ({"licenses": "solver"}, Cause.INVALID_NODE_NAME),
            ({"nodes": "n1", "flags": "ANY_NODES"}, Cause.INVALID_RESERVATION),
        ],
    )
    def test_refusals(self, core, fields, cause):
        with pytest.raises(RowelError) as refusal:
            core.reserve("r", **fields)
        assert refusal.value.cause is cause

    def test_jobs_get_the_cores_that_are_shown(self, core):
        running = core.submit(BOB, on="n1", minutes=90)
        core.reserve("r", nodes="n1", cores=(2,))
        jobs = [running, core.submit(BOB, on="n1"), core.submit(reservation="r", cpus=2)]
        assert cores_of(core) == {"n1": "1-2"}
        assert [str(core.job(j).started.shares[0].cpu_ids) for j in jobs] == ["0", "3", "1-2"]

    def test_an_outsider_uses_them_only_until_the_window(self, core):
        core.reserve("r", nodes="n1", cores=(2,), start=30)
        long = core.submit(BOB, on="n1", cpus=3, minutes=31)
        short = core.submit(BOB, on="n1", cpus=3, minutes=20)
        assert (core.states(long, short), core.expected_start(long)) == ("PD R", 90)
        assert core.update_job(short, minutes=31) == "NODES_BUSY"
        assert core.update_job(short, minutes=30) is None

    def test_a_job_that_wants_the_whole_node_is_told_of_them(self, core):
        core.reserve("r", nodes="n1", cores=(1,))
        assert "reserved for other job" in core.status(core.submit(BOB, on="n1", exclusive=True))

    def test_windows_that_follow_each_other_do_not_add_up(self, core):
        core.reserve("a", nodes="n1", cores=(2,), start=10, minutes=10)
        core.reserve("b", nodes="n1", cores=(2,), start=20, minutes=10)
        assert core.status(core.submit(BOB, on="n1", cpus=2, minutes=60)) == "R n1"

    def test_changes_keep_what_they_do_not_name(self, core):
        core.reserve("x", nodes="n1", cores=(1,), start=60)
        core.reserve("r", nodes="n1", cores=(2,))
        core.update_reservation("r", minutes=61)
        assert cores_of(core) == {"n1": "1-2"}
        core.update_reservation("r", nodes="+n2")
        assert cores_of(core) == {"n1": "1", "n2": "0"}
        core.update_reservation("r", cores=(6,))
        assert cores_of(core) == {"n1": "1-3", "n2": "0-2"}
        core.update_reservation("r", tres="", minutes=60)
        assert (cores_of(core), nodes_of(core)) == ({}, "n1,n2")

    def test_a_node_that_leaves_the_cluster_takes_its_cores_along(self, core):
        core.reserve("r", nodes="n[1-2]", cores=(2,))
        core.reconfigure(cluster=ONE_NODE)
        assert cores_of(core) == {"n1": "0"}

    def test_devices_are_kept_for_its_jobs(self):
        core = Core("GresTypes=gpu", cluster=GPUS)
        core.reserve("r", nodes="n1", tres_per_node="gres/gpu=2")
        outsiders = [core.submit(BOB, on="n1", gres="gpu:1") for _ in range(2)]
        members = [core.submit(reservation="r", gres="gpu:1") for _ in range(3)]
        assert core.states(*outsiders, *members) == "R PD R R PD"


class TestLicenses:
    def test_its_jobs_may_add_those_that_nobody_has_reserved(self, core):
        core.reserve("r", nodes="n1", licenses="solver:2")
        member = core.submit(reservation="r", licenses="solver:4")
        outsiders = [core.submit(BOB, licenses="solver") for _ in range(2)]
        assert (core.states(member, *outsiders), core.status(outsiders[1])) == (
            *("R R PD", "PD Licenses"),
        )

    def test_a_later_occurrence_keeps_them_from_a_long_job(self, core):
        core.reserve("r", tres="license/solver=5", flags="ANY_NODES,HOURLY", minutes=10)
        core.wait(10)
        jobs = [core.submit(BOB, licenses="solver", minutes=minutes) for minutes in (51, 50)]
        assert core.states(*jobs) == "PD R"

    def test_they_are_not_reserved_twice(self, core):
        core.reserve("r", licenses="solver:3", flags="ANY_NODES,DAILY")
        with pytest.raises(InvalidArgument, match="2 solver licenses"):
            core.reserve("x", licenses="solver:3", flags="ANY_NODES", start=7 * 24 * 60)


class TestChoosingAReservation:
    def test_a_job_that_was_drawn_in_is_requeued_outside(self, core):
        core.reserve("r", nodes="n4", flags="MAGNETIC")
        job = core.submit()
        assert place(core, job) == "R n4 r"
        core.act(Verb.REQUEUE, job)
        core.delete_reservation("r")
        core.wait(2)
        assert place(core, job) == "R n1"

    def test_an_array_s_tasks_are_drawn_in_one_by_one(self, core):
        core.reserve("r", nodes="n4", flags="MAGNETIC")
        job = core.submit(array="0-1", cpus=4)
        assert [place(core, f"{job}_{task}") for task in (0, 1)] == ["R n4 r", "R n1"]

    def test_a_job_that_names_several_takes_the_first_with_room(self, core):
        core.reserve("a", nodes="n1")
        core.reserve("b", nodes="n2")
        jobs = [core.submit(reservation="b,a", cpus=4) for _ in range(3)]
        assert [place(core, job) for job in jobs] == ["R n2 b", "R n1 a", "PD Resources b,a"]

    def test_it_is_held_when_the_last_of_them_goes(self, core):
        for name in "ab":
            core.reserve(name, node_count=1, start=10)
        job = core.submit(reservation="a,b")
        core.delete_reservation("a")
        assert place(core, job) == "PD Reservation b"
        core.delete_reservation("b")
        assert place(core, job) == "PD ReservationDeleted"

    def test_it_is_freed_when_all_of_them_end_at_once_and_none_holds_jobs(self, core):
        for name in "ab":
            core.reserve(name, node_count=1, minutes=5, flags="NO_HOLD_JOBS")
        job = core.submit(reservation="a,b", begin=10)
        core.wait(10)
        assert place(core, job) == "R n1"

    def test_a_flexible_job_fills_its_reservation_first_and_outlasts_it(self, core):
        core.reserve("r", nodes="n4", flags="FLEX", minutes=5)
        job = core.submit(reservation="r", nodes=2)
        assert place(core, job) == "R n[1,4] r"
        core.wait(9)
        assert (place(core, job), core.state.reservations) == ("R n[1,4]", {})

    def test_only_jobs_of_the_allowed_partitions_get_in(self, core):
        core.reserve("r", nodes="n1", allowed_partitions="batch", users="")
        with pytest.raises(PermissionDenied, match="in urgent"):
            core.submit(BOB, reservation="r", partition="urgent")
        job = core.submit(BOB, reservation="r", partition="urgent,batch")
        assert core.job(job).started.partition == "batch"


class TestMaxStartDelay:
    @pytest.mark.parametrize("mode", ["OFF", "SUSPEND,GANG"])
    def test_a_guest_is_warned_and_ended_when_a_member_waits(self, mode):
        preemption = f"PreemptType=preempt/partition_prio\nPreemptMode={mode}" * (mode != "OFF")
        core = Core(preemption, cluster=ONE_NODE)
        core.reserve("r", nodes="n1", start=10, max_start_delay=300)
        warning = EndWarning(signal.SIGUSR1, 120, batch_only=True, yields=True)
        guest = core.submit(BOB, cpus=4, minutes=100, warning=warning)
        core.wait(20)
        assert not core.job(guest).started.signals
        member = core.submit(reservation="r")
        assert [each.number for each in core.job(guest).started.signals] == [signal.SIGUSR1]
        core.wait(1.9)
        assert core.states(guest, member) == "R PD"
        core.wait(0.1)
        assert core.states(guest, member) == "PR R"


class TestReplacing:
    @pytest.mark.parametrize(
        ("fields", "after"),
        [
            ({"node_count": 1}, "n3"),
            ({"node_count": 1, "flags": "STATIC_ALLOC"}, "n1"),
            ({"nodes": "n1"}, "n1"),
        ],
    )
    def test_a_failed_node_makes_way_for_a_free_one(self, core, fields, after):
        core.reserve("r", **fields)
        core.submit(BOB, on="n2")
        core.set_nodes("n1", "DOWN")
        assert nodes_of(core) == after

    def test_with_no_spare_it_waits_for_one(self):
        core = Core(cluster=TWO_NODES)
        core.reserve("r", node_count=1, flags="REPLACE_DOWN")
        job = core.submit(BOB)
        core.set_nodes("n1", "DRAIN")
        assert nodes_of(core) == "n1"
        core.finish(job)
        assert nodes_of(core) == "n2"

    def test_replace_keeps_idle_nodes_at_hand(self):
        core = Core(cluster=FOUR_NODES)
        core.reserve("r", node_count=1, flags="REPLACE")
        jobs = [core.submit(reservation="r") for _ in range(2)]
        assert ([place(core, job) for job in jobs], nodes_of(core)) == (["R n1 r", "R n2 r"], "n3")


def test_user_delete_lets_only_its_users_delete_it(core):
    core.reserve("r", nodes="n1", flags="USER_DELETE")
    core.reserve("by-account", nodes="n2", accounts="-optics", flags="USER_DELETE")
    for name, user in (("r", BOB), ("by-account", ALICE), ("nothing", ALICE)):
        with pytest.raises(PermissionDenied):
            core.delete_reservation(name, user)
    core.delete_reservation("r", ALICE)
    assert list(core.state.reservations) == ["by-account"]
