"""A job's ends, and what its owner and administrators may do to it."""

import signal
from functools import partial

import pytest

from rowel.controller.state import agent_reports, steps
from rowel.model.assignment import Event, Report
from rowel.model.errors import PermissionDenied
from rowel.model.job_control import Verb
from rowel.model.job_spec import EndWarning
from rowel.model.step import OUT_OF_MEMORY, ExitStatus, StepSpec

from support.core import ALICE, BOB, ONE_NODE, ROOT, Core, at


@pytest.fixture
def core():
    return Core(cluster=ONE_NODE)


class TestAfterAnOutage:
    """The controller comes back after a job's limit, and hears from its node only then."""

    @pytest.fixture
    def jobs(self, core):
        job = core.submit(minutes=10)
        follower = core.submit(dependency=f"afterok:{job}")
        core.stuck.add("n1")
        core.now = at(60)
        core.settle()
        core.stuck.clear()
        return job, follower

    def test_a_job_that_had_succeeded_has_succeeded_and_is_still_shown(self, core, jobs):
        core.report(jobs[0], Event.STEP_ENDED, time=at(4))
        assert (core.states(*jobs), core.job(jobs[0]).end_time) == ("CD R", at(4))

    def test_one_that_its_node_had_stopped_has_timed_out(self, core, jobs):
        core.report(jobs[0], Event.STEP_TIMED_OUT, time=at(10))
        assert (core.states(*jobs), core.job(jobs[0]).end_time) == ("TO PD", at(10))

    def test_so_has_one_that_exits_well_when_it_is_told_to_end(self, core, jobs):
        core.report(jobs[0], Event.STEP_ENDED, time=at(60))
        assert core.states(*jobs) == "TO PD"


class TestAnAllocationThatIsAbandoned:
    def abandon(self, core, status):
        job = core.submit(batch=False)
        if status:
            core.do(partial(steps.create, job_id=job, spec=StepSpec(), payload=""), ALICE)
            reports = (Report(job, 1, Event.STEP_ENDED, "0", status),)
            core.do(partial(agent_reports.take_note, node="n1", reports=reports))
        core.do(partial(steps.abandon, job_ids=[job]))
        return core.status(job)

    def test_ends_as_its_steps_did(self, core):
        assert self.abandon(core, ExitStatus()) == "COMPLETED"
        assert self.abandon(core, ExitStatus(3)) == "FAILED"
        assert self.abandon(core, OUT_OF_MEMORY) == "OUT_OF_MEMORY"

    def test_is_cancelled_if_it_ran_none_or_they_were_killed(self, core):
        assert self.abandon(core, None) == "CANCELLED"
        assert self.abandon(core, ExitStatus(0, signal.SIGTERM)) == "CANCELLED"


class TestEnds:
    @pytest.mark.parametrize(("code", "state"), [(0, "COMPLETED"), (3, "FAILED")])
    def test_the_script_decides(self, core, code, state):
        job = core.submit()
        core.finish(job, code)
        assert (core.status(job), core.job(job).exit.code) == (state, code)

    @pytest.mark.parametrize("slack", [0, 5])
    def test_a_job_times_out_at_its_limit_plus_over_time_limit(self, slack):
        core = Core(f"OverTimeLimit={slack}")
        job = core.submit(minutes=20)
        core.wait(21 + slack)
        assert (core.status(job), core.job(job).end_time) == ("TIMEOUT", at(20 + slack))

    def test_the_warning_comes_once_ahead_of_the_limit(self, core):
        job = core.submit(minutes=10, warning=EndWarning(signal.SIGUSR1, 120))
        core.wait(7)
        assert core.job(job).started.signals == ()
        core.wait(2)
        assert [each.number for each in core.job(job).started.signals] == [signal.SIGUSR1]

    def test_nodes_stay_taken_until_the_processes_have_gone(self, core):
        core.stuck.add("n1")
        first, second = core.submit(cpus=4), core.submit()
        core.cancel(first)
        assert core.states(first, second) == "CG PD"
        core.report(first, Event.RELEASED)
        assert core.states(first, second) == "CA R"

    def test_a_finished_job_is_purged_after_min_job_age_and_its_id_is_not_used_again(self, core):
        core.finish(core.submit())
        core.wait(4)
        assert core.status(1) == "COMPLETED"
        core.wait(1)
        assert core.state.jobs == {}
        core.restart(cluster=ONE_NODE)
        assert core.submit() == 2

    def test_first_job_id(self):
        assert Core("FirstJobId=500").submit() == 500


class TestHolds:
    @pytest.mark.parametrize(
        ("verb", "user", "status", "refusal"),
        [
            (Verb.HOLD, ALICE, "PD JobHeldUser", None),
            (Verb.USER_HOLD, ROOT, "PD JobHeldUser", None),
            (Verb.HOLD, ROOT, "PD JobHeldAdmin", "ACCESS_DENIED"),
        ],
    )
    def test_the_owner_releases_all_but_an_administrators(self, core, verb, user, status, refusal):
        job = core.submit(begin=5)
        core.act(verb, job, user)
        assert (core.status(job), core.job(job).priority) == (status, 0)
        assert core.act(Verb.RELEASE, job, ALICE) == refusal

    def test_the_owner_has_no_way_round_an_administrators_hold(self, core):
        job = core.submit(begin=5)
        core.act(Verb.HOLD, job, ROOT)
        core.act(Verb.USER_HOLD, job, ALICE)
        assert core.update_job(job, ALICE, priority=1) == "JOB_HELD"
        assert core.status(job) == "PD JobHeldAdmin"

    def test_a_new_priority_lifts_no_hold(self, core):
        job = core.submit(hold=True)
        assert core.update_job(job, ROOT, priority=100) == "JOB_HELD"
        assert core.status(job) == "PD JobHeldUser"

    def test_a_released_job_has_its_old_place(self, core):
        running, held, later = core.submit(cpus=4), core.submit(cpus=4, hold=True), core.submit()
        core.act(Verb.RELEASE, held)
        core.finish(running)
        assert core.states(held, later) == "R PD"


class TestRequeue:
    def test_the_job_runs_again_after_a_delay_and_its_old_run_is_past(self, core):
        job = core.submit()
        core.act(Verb.REQUEUE, job, ALICE)
        assert core.status(job) == "PD BeginTime"
        core.wait(1)
        core.report(job, Event.STEP_ENDED, run=1)
        assert (core.status(job), core.job(job).restarts) == ("R n1", 1)

    def test_requeuehold(self, core):
        job = core.submit()
        core.act(Verb.REQUEUE_HOLD, job, ALICE)
        assert core.status(job) == "PD job requeued in held state"

    @pytest.mark.parametrize(
        ("fields", "refusal"),
        [
            ({"requeue": False}, "DISABLED"),
            ({"batch": False}, "BATCH_ONLY"),
            ({"hold": True}, "JOB_PENDING"),
        ],
    )
    def test_refusals(self, core, fields, refusal):
        assert core.act(Verb.REQUEUE, core.submit(**fields)) == refusal

    def test_a_failed_prolog_drains_the_node_and_holds_the_job(self, core):
        job = core.submit()
        core.report(job, Event.PROLOG_FAILED)
        assert core.status(job) == "PD launch failed requeued held"
        assert core.state.nodes["n1"].outage.reason == "Prolog error"

    def test_failures_of_nodes_and_launches_count_to_the_limit_and_a_users_requeue_does_not(self):
        core = Core(
            "MaxBatchRequeue=3", "SchedulerParameters=nohold_on_prolog_fail,requeue_delay=60"
        )
        job = core.submit()
        for requeue in (
            lambda: core.act(Verb.REQUEUE, job),
            lambda: core.lose("n1"),
            lambda: core.report(job, Event.PROLOG_FAILED),
            lambda: core.report(job, Event.STEP_LOST),
        ):
            assert core.states(job) == "R"
            requeue()
            core.wait(1)
        assert core.status(job) == "PD JobHoldMaxRequeue"


class TestSuspension:
    def test_the_clock_stops(self, core):
        job = core.submit(minutes=10)
        core.wait(4)
        core.act(Verb.SUSPEND, job)
        core.wait(60)
        core.act(Verb.RESUME, job)
        core.wait(6)
        assert (core.status(job), core.job(job).end_time) == ("TIMEOUT", at(70))

    def test_cpus_that_were_given_away_are_not_shared(self, core):
        first, second = core.submit(cpus=4), core.submit(cpus=4)
        core.act(Verb.SUSPEND, first)
        core.act(Verb.RESUME, first)
        assert core.states(first, second) == "S R"
        core.finish(second)
        assert core.states(first) == "R"


class TestPermissions:
    @pytest.mark.parametrize("verb", list(Verb))
    def test_nobody_acts_on_anothers_job(self, core, verb):
        job = core.submit(ALICE)
        before = core.job(job)
        assert core.act(verb, job, BOB, signal=signal.SIGTERM) in ("ACCESS_DENIED", "INVALID_USER")
        assert core.job(job) == before

    def test_nobody_updates_anothers_job(self, core):
        assert core.update_job(core.submit(ALICE), BOB, name="mine") == "INVALID_USER"

    def test_slurm_user_is_an_administrator(self):
        core = Core("SlurmUser=bob")
        assert core.cancel(core.submit(ALICE), BOB) is None

    def test_an_owner_does_not_suspend(self, core):
        assert core.act(Verb.SUSPEND, core.submit(ALICE), ALICE) == "ACCESS_DENIED"

    @pytest.mark.parametrize("fields", [{"nice": -1}, {"priority": 9}], ids=str)
    def test_a_user_does_not_submit_ahead_of_others(self, core, fields):
        with pytest.raises(PermissionDenied):
            core.submit(ALICE, **fields)

    @pytest.mark.parametrize(
        ("less", "more"),
        [
            ({"minutes": 5}, {"minutes": 6}),
            ({"nice": 9}, {"nice": 8}),
            ({"priority": 5}, {"priority": 6}),
        ],
        ids=["time limit", "nice", "priority"],
    )
    def test_an_owner_may_ask_for_less_and_only_an_administrator_for_more(self, core, less, more):
        job = core.submit(ALICE)
        assert core.update_job(job, ALICE, **less) is None
        assert core.update_job(job, ALICE, **more) == "ACCESS_DENIED"
        assert core.update_job(job, ROOT, **more) is None

    def test_a_running_job_keeps_its_shape(self, core):
        assert core.update_job(core.submit(), cpus=2) == "JOB_NOT_PENDING"
