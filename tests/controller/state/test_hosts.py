"""Inviting hosts, letting them in and removing them; and runs that a lost node kept."""

from functools import partial

import pytest

from rowel.controller.state import hosts, strays
from rowel.controller.state.hosts import is_member
from rowel.model.assignment import Event, Report
from rowel.model.errors import FailedPrecondition, InvalidArgument, NotFound, PermissionDenied
from rowel.model.host import HostRole, Invitation

from support.core import ALICE, ROOT, Core, at


@pytest.fixture
def core():
    core = Core("SlurmctldHost=head(10.0.0.1)")
    core.do(partial(hosts.found, name="head", key="head's", expiry=at(1000)))
    invite(core, "token")
    return core


def invite(core, token, user=ROOT):
    invitation = Invitation(token, HostRole.COMPUTE, at(60))
    core.do(partial(hosts.invite, name="n1", invitation=invitation), user)


def join(core, token, key, name="n1"):
    core.do(partial(hosts.join, name=name, token_key=token, key=key, expiry=at(1000)))


def remove(core, name, user=ROOT):
    core.do(partial(hosts.remove, name=name, leader="head"), user)


def test_a_token_lets_one_key_in_however_often_that_key_asks(core):
    assert not is_member(core.state, "n1", "token")
    join(core, "token", "first")
    join(core, "token", "first")
    with pytest.raises(PermissionDenied, match="used already"):
        join(core, "token", "second")
    assert [is_member(core.state, "n1", key) for key in ("first", "second")] == [True, False]


def test_that_a_token_is_spent_is_in_the_log_and_in_snapshots(core):
    join(core, "token", "first")
    assert core.state.hosts["n1"].invitation.used
    assert core.replayed().hosts == core.state.copy().hosts == core.state.hosts


def test_a_token_expires(core):
    core.wait(60)
    with pytest.raises(PermissionDenied, match="expired"):
        join(core, "token", "first")


@pytest.mark.parametrize("name", ["head", "n2"])
def test_a_token_is_for_its_own_host(core, name):
    with pytest.raises(PermissionDenied):
        join(core, "token", "first", name)


def test_a_new_token_replaces_the_last_and_the_old_key_lasts_until_it_is_used(core):
    join(core, "token", "first")
    invite(core, "second token")
    invite(core, "third token")
    with pytest.raises(PermissionDenied, match="replaced"):
        join(core, "second token", "second")
    assert is_member(core.state, "n1", "first")
    join(core, "third token", "third")
    assert [is_member(core.state, "n1", key) for key in ("first", "third")] == [False, True]


def test_a_leader_with_new_keys_lets_itself_in_and_leaves_the_others_on_record(core):
    core.do(partial(hosts.found, name="head", key="new", expiry=at(1000)))
    assert {name: host.key for name, host in core.state.hosts.items()} == {"head": "new", "n1": ""}


def test_the_role_is_what_the_configuration_makes_of_the_host(core):
    role_for = partial(hosts.role_for, core.state)
    roles = [role_for("head", None), role_for("n1", None), role_for("door", HostRole.LOGIN)]
    assert roles == ["controller", "compute", "login"]
    for name, wanted in [("door", None), ("n1", HostRole.LOGIN), ("n1", HostRole.CONTROLLER)]:
        with pytest.raises(InvalidArgument):
            role_for(name, wanted)


@pytest.mark.parametrize("name", ["", "a b", "a(b)", "-a", "x" * 65, "größe", "a\n"])
def test_a_host_has_a_plain_name(core, name):
    with pytest.raises(InvalidArgument, match="not a host name"):
        hosts.role_for(core.state, name, HostRole.LOGIN)


def test_a_host_is_removed_once_its_nodes_are_empty_and_they_go_down(core):
    join(core, "token", "first")
    job = core.submit(on="n1")
    with pytest.raises(FailedPrecondition, match=f"n1 has job {job}"):
        remove(core, "n1")
    core.finish(job)
    remove(core, "n1")
    node = core.state.nodes["n1"]
    assert (node.down, node.outage.reason) == (True, "Host removed")
    assert not is_member(core.replayed(), "n1", "first")
    with pytest.raises(PermissionDenied):
        core.do(partial(hosts.renew, name="n1", key="first", expiry=at(2000)))


def test_removing_an_invited_host_withdraws_its_token(core):
    remove(core, "n1")
    with pytest.raises(PermissionDenied, match="withdrawn"):
        join(core, "token", "first")


def test_what_cannot_be_removed_and_who_may_not(core):
    with pytest.raises(FailedPrecondition, match="leads"):
        remove(core, "head")
    with pytest.raises(NotFound):
        remove(core, "n2")
    for act in (partial(remove, core, "n1"), partial(invite, core, "hers")):
        with pytest.raises(PermissionDenied):
            act(ALICE)


def stray(core, job, run, minutes):
    core.do(
        partial(strays.note, node="n1", report=Report(job, run, Event.STRAYED, time=at(minutes)))
    )
    return core.job(job).system_comment


@pytest.mark.parametrize(("minutes", "twice"), [(1, False), (6, True)])
def test_a_run_that_a_lost_node_kept_is_noted_and_changes_nothing_else(minutes, twice):
    core = Core("SchedulerParameters=requeue_delay=0")
    job = core.submit()
    first = core.job(job).run.serial
    core.wait(5)
    core.lose("n1")
    comment = stray(core, job, first, minutes)
    assert comment.startswith("a run that had been given up was alive on n1 at 2035-")
    assert (comment.endswith("while the job ran again"), core.status(job)) == (twice, "R n2")


def test_a_run_that_ended_in_good_order_is_no_stray():
    core = Core()
    job = core.submit()
    core.wait(1)
    core.finish(job)
    assert stray(core, job, core.job(job).run.serial, 1) == ""
