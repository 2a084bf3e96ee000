"""Accounts and their users: changing them, and charging a job to one."""

from collections.abc import Callable, Iterable, Mapping

from msgspec.structs import asdict

from rowel.controller.state import lifecycle
from rowel.controller.state.state import State
from rowel.controller.state.transaction import Transaction
from rowel.model.associations import (
    NORMAL_QOS,
    ROOT,
    Account,
    AdminLevel,
    Association,
    AssociationChanges,
    Change,
    Member,
)
from rowel.model.errors import (
    AlreadyExists,
    Cause,
    FailedPrecondition,
    InvalidArgument,
    NotFound,
    PermissionDenied,
)
from rowel.model.identity import User
from rowel.model.job import Job
from rowel.model.job_spec import JobSpec
from rowel.model.limits import check_name, check_texts
from rowel.model.record import replace
from rowel.model.values import unique


def charged(state: State, spec: JobSpec, user: User) -> JobSpec:
    """The job with its user's default account, if it names none, and with the default QOS."""
    settings, member = state.settings, state.members.get(user.uid)
    account, qos = spec.account.lower(), spec.qos.lower()
    # Without a database Slurm has no root account and no QOS, and scripts see "(null)".
    if member and (settings.has_accounting or member.default_account != ROOT):
        account = account or member.default_account
    if settings.enforces_associations and not (member and member.under(account)):
        lacks = f"is not a user of account {account}" if account else "has no account"
        raise InvalidArgument(f"{user.name} {lacks}: see sacctmgr", Cause.INVALID_ACCOUNT)
    return replace(spec, account=account, qos=qos or NORMAL_QOS * settings.has_accounting)


def check_accounts(state: State, names: Iterable[str]) -> None:
    """Unless associations are enforced, any word names an account."""
    if state.settings.enforces_associations:
        for name in names:
            _account(state, name)


def change(tx: Transaction, changes: AssociationChanges, uids: Mapping[str, int]) -> None:
    """`uids` has those of the named users whom the system knows."""
    _check_caller(tx, changes)
    check_texts("the account", asdict(changes))
    changes = replace(changes, users=unique(changes.users), accounts=unique(changes.accounts))
    match changes.change:
        case Change.ADD_ACCOUNTS:
            _add_accounts(tx, changes)
        case Change.MODIFY_ACCOUNTS:
            for name in changes.accounts:
                _modify_account(tx, _account(tx.state, name), changes)
        case Change.DELETE_ACCOUNTS:
            _delete_accounts(tx, set(changes.accounts))
        case Change.ADD_USERS:
            _add_users(tx, changes, uids)
        case Change.MODIFY_USERS:
            for name in changes.users:
                _modify_user(tx, _member(tx.state, name), changes)
        case Change.DELETE_USERS:
            for name in changes.users:
                _take_off(tx, _member(tx.state, name), set(changes.accounts))
    if changes.parent is not None:  # reservations admit accounts by those above them
        for job in [job for job in tx.state.jobs.values() if job.pending and job.spec.reservation]:
            tx.put_job(lifecycle.with_reservation_checked(tx, job))


def _check_caller(tx: Transaction, changes: AssociationChanges) -> None:
    own, default = tx.state.members.get(tx.user.uid), changes.default_account
    if own and changes == AssociationChanges(
        Change.MODIFY_USERS, (own.name,), default_account=default
    ):
        return
    tx.require_administrator("change accounts or other users", Cause.ACCESS_DENIED)
    is_operator = own and own.admin_level is AdminLevel.OPERATOR
    if changes.admin_level and is_operator and not tx.state.settings.is_administrator(tx.user.uid):
        raise PermissionDenied("an operator may not set an AdminLevel", Cause.ACCESS_DENIED)


def _account(state: State, name: str) -> Account:
    if name not in state.accounts:
        raise InvalidArgument(f"there is no account {name}", Cause.INVALID_ACCOUNT)
    return state.accounts[name]


def _member(state: State, name: str) -> Member:
    """By the name that was added, which the system may have forgotten since."""
    member = next((each for each in state.members.values() if each.name == name), None)
    if member is None:
        raise NotFound(f"user {name} has not been added", Cause.INVALID_USER)
    return member


def _add_accounts(tx: Transaction, changes: AssociationChanges) -> None:
    parent = _account(tx.state, changes.parent or ROOT)
    names = [name for name in changes.accounts if name not in tx.state.accounts]
    if not names:
        raise AlreadyExists("the accounts exist already")
    for name in names:
        check_name("the account", name)
        if name != name.lower() or name.startswith("-"):
            raise InvalidArgument(f"the account {name} has a capital letter or begins with a minus")
        organization = name if parent.name == ROOT else parent.name
        account = Account(name, tx.new_association_id(), parent.name, name, organization)
        _modify_account(tx, account, changes)


def _modify_account(tx: Transaction, account: Account, changes: AssociationChanges) -> None:
    if changes.parent is not None:
        parent = _account(tx.state, changes.parent)
        if account.name in tx.state.lineage(parent.name):
            raise InvalidArgument(f"account {account.name} would lie under itself")
    given = {
        name: value
        for name in ("parent", "description", "organization", "shares")
        if (value := getattr(changes, name)) is not None
    }
    tx.put_account(replace(account, **given))


def _delete_accounts(tx: Transaction, names: set[str]) -> None:
    state = tx.state
    if ROOT in names:
        raise FailedPrecondition("the root account cannot be deleted")
    for child in state.accounts.values():
        if child.parent in names and child.name not in names:
            raise FailedPrecondition(f"account {child.name} lies under {child.parent}")
    for reservation in state.reservations.values():
        if named := names.intersection(reservation.accounts.names):
            raise FailedPrecondition(f"reservation {reservation.name} names account {min(named)}")
    _check_unused(state, lambda job: job.spec.account in names)
    for member in list(state.members.values()):
        if any(map(member.under, names)):
            _take_off(tx, member, names)
    for name in sorted(names):
        tx.remove(_account(state, name))


def _add_users(tx: Transaction, changes: AssociationChanges, uids: Mapping[str, int]) -> None:
    named = unique(filter(None, (*changes.accounts, changes.default_account)))
    accounts = [_account(tx.state, name).name for name in named]
    if not accounts:
        raise InvalidArgument("a user needs an account")
    added = False
    for name in changes.users:
        if name not in uids:
            raise InvalidArgument(f"the system has no user {name}", Cause.INVALID_USER)
        member = tx.state.members.get(uids[name], Member(name, uids[name], accounts[0]))
        lacking = (account for account in accounts if not member.under(account))
        shares = 1 if changes.shares is None else changes.shares
        if new := [Association(each, tx.new_association_id(), shares) for each in lacking]:
            member, added = replace(member, associations=(*member.associations, *new)), True
            _modify_user(tx, member, replace(changes, shares=None))
    if not added:
        raise AlreadyExists("the users have these accounts already")


def _modify_user(tx: Transaction, member: Member, changes: AssociationChanges) -> None:
    default = member.default_account if changes.default_account is None else changes.default_account
    if not member.under(default):
        raise InvalidArgument(f"{member.name} is not a user of {default}", Cause.INVALID_ACCOUNT)
    if member.uid == 0 and changes.admin_level not in (None, AdminLevel.ADMINISTRATOR):
        raise FailedPrecondition("root is always an administrator")
    if changes.shares is not None:
        reshared = (
            replace(each, shares=changes.shares)
            if each.account in changes.accounts or not changes.accounts
            else each
            for each in member.associations
        )
        member = replace(member, associations=tuple(reshared))
    level = changes.admin_level or member.admin_level
    tx.put_member(replace(member, default_account=default, admin_level=level))


def _take_off(tx: Transaction, member: Member, accounts: set[str]) -> None:
    """Off these accounts, or with none off all. A user goes with their last account."""
    accounts = accounts or {each.account for each in member.associations}
    if member.uid == 0 and ROOT in accounts:
        raise FailedPrecondition("root cannot be taken off the root account")
    _check_unused(tx.state, lambda job: job.user.uid == member.uid and job.spec.account in accounts)
    left = tuple(each for each in member.associations if each.account not in accounts)
    if not left:
        tx.remove(member)
    elif member.default_account in accounts:
        raise FailedPrecondition(
            f"{member.default_account} is the default account of {member.name};"
            " set another as DefaultAccount first"
        )
    else:
        tx.put_member(replace(member, associations=left))


def _check_unused(state: State, uses: Callable[[Job], bool]) -> None:
    for job in state.jobs.values():
        if not job.finished and uses(job):
            raise FailedPrecondition(
                f"job {job.id} of {job.user.name} still uses account {job.spec.account}"
            )
