from rowel.model.job_control import Verb

from support.core import ALICE, at


def test_a_reservations_changes_outlast_it(core, books):
    core.reserve("lab", nodes="n[1-2]")
    core.update_reservation("lab", minutes=90, users="+bob")
    core.delete_reservation("lab")
    made, updated, deleted = books.changes("reservation", "lab")
    assert made[1]["nodes"] == ("", "n[1-2]")
    assert updated == (0, {"end": (str(at(60)), str(at(90))), "users": ("alice", "alice,bob")})
    assert deleted == (0, {"exists": ("yes", "no")})


def test_use_follows_the_size_that_a_reservation_had_at_each_time(core, books):
    core.reserve("lab", nodes="n1", start=10, minutes=30)
    job = core.submit(reservation="lab", cpus=2, minutes=20)
    core.submit(on="n4")
    core.wait(20)
    core.update_reservation("lab", nodes="+n2")
    core.wait(5)
    (so_far,) = books.uses("lab")
    assert (so_far.reserved_cpu_seconds, so_far.used_cpu_seconds) == (80 * 60, 30 * 60)
    core.finish(job)
    core.wait(60)
    core.reserve("lab", nodes="n3")
    core.wait(1)
    assert [(u.reserved_cpu_seconds, u.used_cpu_seconds, u.jobs) for u in books.uses("lab")] == [
        (200 * 60, 30 * 60, 1),
        (4 * 60, 0, 0),
    ]


def test_a_job_tells_who_did_what(core, books):
    job = core.submit(hold=True)
    core.update_job(job, minutes=30, cpus=2)
    core.act(Verb.RELEASE, job, ALICE)
    core.finish(job, code=3)
    core.wait(10)
    assert books.changes("job", job) == [
        (ALICE.uid, {"state": ("", "PENDING"), "hold": ("", "JobHeldUser")}),
        (0, {"time_limit": ("00:10:00", "00:30:00"), "cpus_per_task": ("", "2")}),
        (ALICE.uid, {"hold": ("JobHeldUser", "")}),
        (None, {"state": ("PENDING", "RUNNING"), "nodes": ("", "n1")}),
        (None, {"state": ("RUNNING", "FAILED"), "exit_code": ("", "3:0")}),
    ]


def test_a_node_tells_of_its_outages_and_not_of_its_jobs(core, books):
    before = len(books.changes("node", "n1"))
    core.wait(1)
    core.finish(core.submit(on="n1"))
    core.set_nodes("n1", "DRAIN", reason="fan")
    core.set_nodes("n1", "RESUME")
    assert books.changes("node", "n1")[before:] == [
        (0, {"drain": ("", "yes"), "reason": ("", "fan")}),
        (0, {"drain": ("yes", ""), "reason": ("fan", "")}),
    ]


def test_a_reservation_that_repeats_counts_each_window(core, books):
    core.reserve("lab", nodes="n1", minutes=10, flags="HOURLY")
    core.reserve("ahead", nodes="n2", start=5, flags="TIME_FLOAT")
    core.wait(125)
    assert books.uses("lab")[0].reserved_cpu_seconds == 4 * 25 * 60
    assert books.uses("ahead")[0].reserved_cpu_seconds == 0
    assert [set(fields) for _, fields in books.changes("reservation", "lab")[1:]] == [
        {"start", "end"}
    ] * 2
