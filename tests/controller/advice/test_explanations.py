"""What `rowel why` says, reason by reason."""

import shlex
from dataclasses import replace

import pytest

from rowel.controller.advice import estimates, explanations, summaries
from rowel.controller.advice.trial import _SHORT_QUEUE
from rowel.controller.state import submission
from rowel.model.errors import NotFound
from rowel.model.job_control import Verb
from rowel.model.job_ids import JobId
from rowel.model.job_spec import JobSpec
from rowel.model.reasons import Reason

from support.advised import Advised
from support.core import ALICE, BOB, ROOT, TWO_NODES, at

ONE_PARTITION = TWO_NODES.partition("PartitionName=urgent")[0]


@pytest.fixture
def core():
    return Advised("Licenses=matlab:2", cluster=ONE_PARTITION)


def commands(answer):
    return [" && ".join(shlex.join(c.words) for c in each.commands) for each in answer.remedies]


def in_the_way(answer):
    return [(each.kind, each.name, ",".join(each.nodes)) for each in answer.obstacles]


def test_every_pending_reason_has_a_sentence():
    reasons = list(Reason)
    assert set(summaries.WAITS) >= set(reasons[: reasons.index(Reason.RESOURCES) + 1])


def test_before_a_maintenance(core):
    core.reserve("works", nodes="ALL", start=120, minutes=60, flags="maint")
    answer = core.why(core.submit(minutes=240))
    assert answer.summary == "With a time limit of 4:00:00 it would run into maintenance works."
    assert (answer.start, in_the_way(answer)) == (at(180), [("maintenance", "works", "n1,n2")])
    assert commands(answer) == ["scontrol update JobId=1 TimeLimit=1:55:00"]
    assert answer.remedies[0].effect == (
        "With --time=1:55:00, it starts now on n1 and ends before maintenance works."
    )


def test_a_suggestion_leaves_a_minute_to_paste_it(core):
    core.reserve("works", nodes="ALL", start=10, flags="maint")
    assert commands(core.why(core.submit(minutes=240))) == [
        "scontrol update JobId=1 TimeLimit=9:00"
    ]


def test_behind_a_job_for_which_an_idle_node_is_kept(core):
    core.submit(BOB, cpus=4, minutes=20)
    core.submit(BOB, nodes=2, cpus=4, minutes=60)
    answer = core.why(core.submit(minutes=30))
    assert answer.summary == "It waits behind 1 job of higher priority in partition batch."
    assert ("planned", "2", "n1,n2") in in_the_way(answer)
    assert (
        answer.remedies[0].effect == "With --time=19:00, it starts now on n2 and ends before job 2."
    )


def test_two_changes_where_one_is_not_enough(core):
    core.submit(BOB, on="n1", cpus=4, minutes=20)
    core.reserve("works", nodes="ALL", start=25, flags="maint")
    answer = core.why(core.submit(nodes=2, minutes=60))
    assert commands(answer) == ["scontrol update JobId=2 TimeLimit=24:00 NumNodes=1"]


def test_a_reservation_is_suggested_only_to_its_users_and_within_its_window(core):
    core.reserve("course", nodes="ALL", minutes=20)
    assert commands(core.why(core.submit(minutes=60))) == [
        "scontrol update JobId=1 ReservationName=course TimeLimit=19:00"
    ]
    assert commands(core.why(core.submit(BOB, minutes=60), BOB)) == []


@pytest.mark.parametrize(
    ("verb", "asker", "needs"),
    [
        (Verb.USER_HOLD, ALICE, ""),
        (Verb.USER_HOLD, BOB, "alice"),
        (Verb.HOLD, ALICE, "an administrator"),
        (Verb.HOLD, ROOT, ""),
    ],
)
def test_it_says_who_may_make_the_change(core, verb, asker, needs):
    core.act(verb, core.submit(hold=True))
    answer = core.why(1, asker)
    assert (commands(answer), answer.remedies[0].needs) == (["scontrol release 1"], needs)


def test_a_release_is_suggested_even_if_the_job_must_then_wait(core):
    core.submit(BOB, nodes=2, cpus=4)
    (remedy,) = core.why(core.submit(hold=True)).remedies
    assert (remedy.effect, remedy.starts_now) == ("Once released, it waits its turn.", False)


def test_nodes_out_of_service(core):
    core.set_nodes("n[1-2]", "DRAIN", reason="bad fan")
    answer = core.why(core.submit())
    assert (in_the_way(answer), answer.obstacles[0].note) == (
        [("outage", "drained", "n1,n2")],
        "bad fan",
    )
    assert commands(answer) == ["scontrol update 'NodeName=n[1-2]' State=RESUME"]
    assert (answer.remedies[0].needs, answer.start) == ("an administrator", 0)


def test_dependencies_and_licenses_name_the_other_job(core):
    core.submit(BOB, licenses="matlab:2", minutes=30)
    for fields in ({"dependency": "afterok:1"}, {"licenses": "matlab"}):
        answer = core.why(core.submit(**fields))
        assert (in_the_way(answer), answer.obstacles[0].end) == ([("running", "1", "n1")], at(30))


def test_a_begin_time_that_falls_into_a_maintenance(core):
    core.submit(BOB, nodes=2, cpus=4, minutes=30)
    core.reserve("works", nodes="ALL", start=120, minutes=60, flags="maint")
    assert [core.why(core.submit(begin=begin)).start for begin in (10, 60, 130)] == [
        *(at(30), at(60), at(180))
    ]


def test_an_arrays_running_tasks_are_left_alone(core):
    answer = core.why(core.submit(array="1-5%2"))
    assert answer.tasks == "3 pending, 2 running"
    assert commands(answer) == ["scontrol update 'JobId=1_[3-5]' ArrayTaskThrottle=3"]
    assert core.why("1_1").state == "RUNNING"


def test_jobs_that_do_not_wait(core):
    core.reserve("course", nodes="n1", minutes=20)
    job = core.submit(reservation="course", minutes=60)
    core.wait(5)
    answer = core.why(job)
    assert (answer.summary, answer.end) == ("It has run for 5:00, of at most 1:00:00.", at(20))
    assert answer.caveat == "reservation course ends before its time limit"
    core.act(Verb.SUSPEND, job)
    assert commands(core.why(job)) == ["scontrol resume 1"]
    core.act(Verb.RESUME, job)
    core.finish(job, code=3)
    assert core.why(job).summary == "It failed after 5:00, with exit code 3."
    core.wait(10)
    with pytest.raises(NotFound, match="sacct -j 1"):
        core.why(job)


def test_the_warning_at_submission(core):
    def ahead(**fields):
        job = JobId(core.submit(**fields))
        found = explanations.maintenance_ahead(core.trial(), job)
        return [each.name for each in found]

    core.submit(BOB, nodes=2, cpus=4, minutes=100)
    core.reserve("works", nodes="ALL", start=120, minutes=60, flags="maint")
    assert (ahead(minutes=15), ahead(minutes=30), ahead(minutes=500)) == ([], ["works"], ["works"])


def test_a_long_queue_is_thinned_to_the_jobs_that_have_slots():
    core = Advised("SchedulerParameters=bf_max_job_test=5", cluster=ONE_PARTITION)
    core.submit(nodes=2, cpus=3, minutes=30)
    core.submit(nodes=2, cpus=4, minutes=30)
    spec = JobSpec(batch=True, time_limit=3600)
    for _ in range(_SHORT_QUEUE):
        core.apply(lambda tx: submission.submit(tx, spec), ALICE)
    core.settle()
    whole, last = core.trial(), JobId(core.state.counters.job_id)
    thinned = whole.thinned(core.plan)
    assert len(thinned.plan.waits) == 5
    assert thinned.plan.forecasts == whole.plan.forecasts
    answer = explanations.explain(thinned, last, ALICE)
    assert commands(answer) == [f"scontrol update JobId={last} TimeLimit=29:00"]
    assert answer.summary.startswith("It waits behind 2,000 jobs")
    assert answer.caveat == estimates._TOO_DEEP


def test_a_search_that_runs_out_of_time_says_so(core):
    core.reserve("works", nodes="ALL", start=120, flags="maint")
    job = JobId(core.submit(minutes=240))
    hurried = replace(core.trial(), time_left=lambda: -60)
    answer = explanations.explain(hurried, job, ALICE)
    assert (answer.complete, answer.start) == (False, at(180))


def test_reservations_of_cores_and_of_licenses_are_named(core):
    core.reserve("part", nodes="n[1-2]", cores=(2, 2), users="bob")
    core.reserve("seats", licenses="matlab:2", flags="any_nodes", users="bob")
    assert in_the_way(core.why(core.submit(licenses="matlab"))) == [("reservation", "seats", "")]
    answer = core.why(core.submit(cpus=4))
    assert in_the_way(answer)[0] == ("reservation", "part", "n1,n2")
    assert commands(answer) == ["scontrol update JobId=2 CPUsPerTask=2"]


def test_a_reservation_that_repeats_is_shown_by_its_next_window(core):
    core.reserve("nightly", nodes="ALL", start=10, minutes=20, flags="maint,daily")
    core.wait(60)
    answer = core.why(core.submit(minutes=48 * 60))
    assert (answer.obstacles[0].start, answer.start) == (at(24 * 60 + 10), 0)
    assert commands(answer) == ["scontrol update JobId=1 TimeLimit=23:05:00"]


def test_a_job_that_names_several_reservations(core):
    core.reserve("late", nodes="n1", start=90)
    core.reserve("soon", nodes="n2", start=30)
    answer = core.why(core.submit(reservation="late,soon"))
    assert (answer.summary, answer.start) == ("Its reservation, soon, has not begun.", at(30))


def test_fewer_gpus():
    core = Advised("GresTypes=gpu", cluster=ONE_PARTITION.replace("CPUs=4", "CPUs=4 Gres=gpu:4"))
    core.submit(BOB, nodes=2, gres="gpu:1")
    answer = core.why(core.submit(gres="gpu:4"))
    assert commands(answer) == ["scontrol update JobId=2 Gres=gpu:3"]
    core.follow(answer.remedies[0])
    assert core.status(2) == "R n1"
