from functools import partial

import pytest

from rowel.controller.state import associations
from rowel.model.associations import AdminLevel, AssociationChanges, Change
from rowel.model.errors import Cause, PermissionDenied, RowelError
from rowel.model.job_control import Verb

from support.core import ALICE, BOB, CAROL, ROOT, Core

UIDS = {user.name: user.uid for user in (ROOT, ALICE, BOB, CAROL)}


def change(core, kind, users="", accounts="", by=ROOT, **settings):
    changes = AssociationChanges(
        Change[kind], tuple(users.split()), tuple(accounts.split()), **settings
    )
    core.do(partial(associations.change, changes=changes, uids=UIDS), by)


def with_accounts(*settings):
    core = Core(*settings)
    change(core, "ADD_ACCOUNTS", accounts="science cells")
    change(core, "ADD_ACCOUNTS", accounts="optics", parent="science")
    change(core, "ADD_USERS", "alice", "optics cells")
    change(core, "ADD_USERS", "bob", "optics")
    return core


@pytest.fixture
def core():
    return with_accounts("AccountingStorageEnforce=associations")


def charge(core, user, **fields):
    spec = core.job(core.submit(user, **fields)).spec
    return spec.account, spec.qos


def test_a_job_takes_its_users_default_account(core):
    assert charge(core, ALICE) == ("optics", "normal")
    assert charge(core, ALICE, account="Cells") == ("cells", "normal")
    assert charge(core, ROOT) == ("root", "normal")
    change(core, "MODIFY_USERS", "alice", default_account="cells", by=ALICE)
    assert charge(core, ALICE) == ("cells", "normal")


@pytest.mark.parametrize(("user", "account"), [(CAROL, ""), (BOB, "cells"), (BOB, "science")])
def test_enforcement_refuses_any_other_account(core, user, account):
    with pytest.raises(RowelError) as refusal:
        core.submit(user, account=account)
    assert refusal.value.cause is Cause.INVALID_ACCOUNT


def test_an_update_is_checked_too(core):
    job = core.submit(BOB, hold=True)
    assert core.update_job(job, BOB, account="cells") == "INVALID_ACCOUNT"


def test_without_enforcement_any_word_is_an_account():
    core = with_accounts()
    assert charge(core, CAROL, account="anything") == ("anything", "")
    assert charge(core, ALICE) == ("optics", "")
    assert charge(core, ROOT) == ("", "")


def test_an_admin_level_makes_an_administrator(core):
    with pytest.raises(PermissionDenied):
        core.reserve("lab", BOB, nodes="n1")
    change(core, "MODIFY_USERS", "bob", admin_level=AdminLevel.OPERATOR)
    core.restart("AccountingStorageEnforce=associations")
    core.reserve("lab", BOB, nodes="n1")
    change(core, "ADD_USERS", "carol", "cells", by=BOB)
    with pytest.raises(PermissionDenied):
        change(core, "MODIFY_USERS", "bob", admin_level=AdminLevel.ADMINISTRATOR, by=BOB)
    change(core, "DELETE_USERS", "bob")
    with pytest.raises(PermissionDenied):
        core.delete_reservation("lab", BOB)


@pytest.mark.parametrize(
    ("kind", "fields", "words"),
    [
        ("ADD_ACCOUNTS", {"accounts": "x", "by": ALICE}, "only an administrator"),
        ("MODIFY_USERS", {"users": "bob", "default_account": "optics", "by": ALICE}, "only an"),
        (
            "MODIFY_USERS",
            {"users": "alice", "admin_level": AdminLevel.OPERATOR, "by": ALICE},
            "only",
        ),
        ("ADD_ACCOUNTS", {"accounts": "optics"}, "exist already"),
        ("ADD_ACCOUNTS", {"accounts": "fine a,b"}, "comma"),
        ("ADD_ACCOUNTS", {"accounts": "-x"}, "minus"),
        ("ADD_ACCOUNTS", {"accounts": "x", "parent": "nosuch"}, "no account nosuch"),
        ("ADD_USERS", {"users": "carol nosuch", "accounts": "cells"}, "no user nosuch"),
        ("ADD_USERS", {"users": "carol"}, "needs an account"),
        ("MODIFY_ACCOUNTS", {"accounts": "science", "parent": "optics"}, "under itself"),
        ("MODIFY_ACCOUNTS", {"accounts": "root", "parent": "cells"}, "under itself"),
        ("MODIFY_USERS", {"users": "bob", "default_account": "cells"}, "not a user of cells"),
        ("DELETE_ACCOUNTS", {"accounts": "root"}, "root account"),
        ("DELETE_ACCOUNTS", {"accounts": "science"}, "optics lies under"),
        ("DELETE_ACCOUNTS", {"accounts": "optics"}, "job 1 of bob"),
        ("DELETE_USERS", {"users": "bob"}, "job 1 of bob"),
        ("DELETE_USERS", {"users": "alice", "accounts": "optics"}, "default account"),
        ("DELETE_USERS", {"users": "root"}, "root cannot"),
    ],
)
def test_a_refusal_changes_nothing(core, kind, fields, words):
    core.submit(BOB)
    before = core.state.as_entry()
    with pytest.raises(RowelError, match=words):
        change(core, kind, **fields)
    assert core.state.as_entry() == before


def test_users_go_with_their_last_account_also_in_a_snapshot(core):
    change(core, "MODIFY_USERS", "alice", default_account="cells")
    change(core, "DELETE_ACCOUNTS", accounts="science optics")
    for state in (core.state, core.replayed(), core.state.copy()):
        assert set(state.accounts) == {"root", "cells"}
        assert {m.name: len(m.associations) for m in state.members.values()} == {
            "root": 1,
            "alice": 1,
        }


@pytest.mark.parametrize(
    ("key", "optics", "cells"),
    [
        ("AllowAccounts", "R n1", "PD AccountNotAllowed"),
        ("DenyAccounts", "PD AccountNotAllowed", "R n1"),
    ],
)
def test_a_partitions_lists_cover_the_accounts_below(core, key, optics, cells):
    core.update_partition("batch", **{key: "science"})
    assert core.status(core.submit(account="optics")) == optics
    assert core.status(core.submit(account="cells")) == cells


def test_a_job_loses_its_reservation_when_its_account_is_moved_out(core):
    core.reserve("r", nodes="n1", start=10, accounts="science")
    job = core.submit(reservation="r", account="optics")
    change(core, "MODIFY_ACCOUNTS", accounts="optics", parent="cells")
    assert core.status(job) == "PD ReservationDeleted"


def test_a_finished_job_is_not_requeued_under_an_account_that_its_user_has_left(core):
    job = core.submit(account="cells")
    core.finish(job)
    change(core, "DELETE_USERS", "alice", "cells")
    assert core.act(Verb.REQUEUE, job, ALICE) == "INVALID_ACCOUNT"
