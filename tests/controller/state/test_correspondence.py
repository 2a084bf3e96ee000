"""Which letters are written. The subjects are those that Slurm gives MailProg."""

import pytest

from rowel.commands.jobs.values import parse_mail_types
from rowel.controller.state.correspondence import Correspondence
from rowel.controller.state.entry import decode
from rowel.model.assignment import Event
from rowel.model.job_control import Verb

from support.core import ONE_NODE, Core, at


class Post:
    """Follows a core's log, as the controller's mailer does from its start."""

    def __init__(self, core):
        self.core = core
        self.restart()

    def restart(self):
        self._state, self._read = self.core.replayed(), len(self.core.log)
        self.correspondence = Correspondence(self._state, self.core.now)

    def submit(self, types, **fields):
        return self.core.submit(name="j", mail_types=parse_mail_types(types), **fields)

    def letters(self):
        letters = []
        for entry in map(decode, self.core.log[self._read :]):
            self._state.apply(entry)
            letters += self.correspondence.after(entry)
        self._read = len(self.core.log)
        return letters + self.correspondence.due(self.core.now)

    def subjects(self):
        return [each.subject.removeprefix("Slurm ") for each in self.letters()]


@pytest.fixture
def core():
    return Core("MailDomain=example.org", cluster=ONE_NODE)


@pytest.fixture
def post(core):
    return Post(core)


@pytest.mark.parametrize(
    ("types", "code", "expected"),
    [
        ("END", 0, ["Ended, Run time 00:02:00, COMPLETED, ExitCode 0"]),
        ("END", 3, ["Ended, Run time 00:02:00, FAILED, ExitCode 3"]),
        ("END,FAIL", 3, ["Failed, Run time 00:02:00, FAILED, ExitCode 3"]),
        ("FAIL", 0, []),
        ("BEGIN", 3, ["Began, Queued time 00:00:00"]),
        ("NONE", 3, []),
    ],
)
def test_a_job_is_told_what_it_asked_for(core, post, types, code, expected):
    post.submit(types)
    core.wait(2)
    core.finish(1, code)
    assert post.subjects() == [f"Job_id=1 Name=j {each}" for each in expected]


def test_a_cancellation_is_no_failure(core, post):
    core.cancel(post.submit("FAIL"))
    core.cancel(post.submit("ALL", hold=True))
    assert post.subjects() == ["Job_id=2 Name=j Ended, Run time 00:00:00, CANCELLED, ExitCode 0"]


def test_a_requeued_job_begins_again(core, post):
    post.submit("ALL")
    core.wait(1)
    core.act(Verb.REQUEUE, 1)
    core.wait(2)
    assert [each.removeprefix("Job_id=1 Name=j ") for each in post.subjects()] == [
        "Began, Queued time 00:00:00",
        "Requeued, Run time 00:01:00",
        "Began, Queued time 00:02:00",
    ]


def test_a_hopeless_dependency_is_told_once(core, post):
    core.submit()
    post.submit("ALL", dependency="afterok:1")
    core.finish(1, 1)
    core.update_job(2, comment="later")
    assert post.subjects() == ["Job_id=2 Name=j Invalid dependency"]


def test_the_shares_of_the_time_limit(core, post):
    post.submit("FAIL,TIME_LIMIT,TIME_LIMIT_50,TIME_LIMIT_90", minutes=10)
    assert (post.subjects(), post.correspondence.next_time(core.now)) == ([], at(5))
    core.wait(5)
    assert post.subjects() == ["Job_id=1 Name=j Reached 50% of time limit, Run time 00:05:00"]
    core.wait(4)
    assert post.subjects() == ["Job_id=1 Name=j Reached 90% of time limit, Run time 00:09:00"]
    core.wait(1)
    assert post.subjects() == [
        "Job_id=1 Name=j Reached time limit, Run time 00:10:00",
        "Job_id=1 Name=j Failed, Run time 00:10:00, TIMEOUT, ExitCode 0",
    ]


def test_an_array_is_told_of_as_a_whole_even_after_tasks_are_purged(core, post):
    post.submit("ALL", array="1-3", cpus=4, minutes=60)
    for task in (1, 2, 3):
        core.wait(6)
        core.finish(f"1_{task}", task - 1)
    assert post.subjects() == [
        "Array Summary Job_id=1_* (1) Name=j Began",
        "Array Summary Job_id=1_* (1) Name=j Failed, Mixed, ExitCode [0-2]",
    ]


def test_or_task_by_task(core, post):
    post.submit("END,ARRAY_TASKS", array="1-2")
    core.finish("1_1")
    assert post.subjects() == [
        "Array Task Job_id=1_1 (2) Name=j Ended, Run time 00:00:00, COMPLETED, ExitCode 0"
    ]


def test_a_restart_repeats_nothing(core, post):
    core.finish(post.submit("ALL"))
    post.submit("ALL,TIME_LIMIT_50", array="1-2", cpus=4, minutes=4)
    core.wait(3)
    post.restart()
    core.update_job(2, comment="touched")
    core.finish("2_1")
    assert post.subjects() == []
    core.finish("2_2")
    assert post.subjects() == [
        "Array Summary Job_id=2_* (2) Name=j Ended, COMPLETED, ExitCode [0-0]"
    ]


def test_the_recipient_and_the_variables(core, post):
    post.submit("END", comment="why")
    core.report(1, Event.STEP_ENDED, 3)
    core.cancel(post.submit("END", mail_user="bob", hold=True))
    own, named = post.letters()
    assert (own.recipient, named.recipient) == ("alice@example.org", "bob")
    assert own.variables.items() >= {
        ("SLURM_JOB_MAIL_TYPE", "Ended"),
        ("SLURM_JOB_STATE", "FAILED"),
        ("SLURM_JOB_EXIT_CODE", "768"),
        ("SLURM_JOB_EXIT_CODE2", "3:0"),
        ("SLURM_JOB_COMMENT", "why"),
        ("SLURM_JOB_NODELIST", "n1"),
    }
