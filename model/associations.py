"""Accounts, which form a tree, and the users who may run jobs under them."""

from collections.abc import Mapping
from enum import StrEnum

from rowel.model.record import Record

ROOT = "root"  # the account at the top, and its one user from the start
NORMAL_QOS = "normal"


class AdminLevel(StrEnum):
    NONE = "None"
    OPERATOR = "Operator"
    ADMINISTRATOR = "Administrator"


class Account(Record, frozen=True):
    name: str
    id: int  # of its association
    parent: str = ""
    description: str = ""
    organization: str = ""
    shares: int = 1


class Association(Record, frozen=True):
    """A user's place under one account."""

    account: str
    id: int
    shares: int = 1


class Member(Record, frozen=True):
    """A user who has been added with sacctmgr."""

    name: str
    uid: int
    default_account: str
    associations: tuple[Association, ...] = ()
    admin_level: AdminLevel = AdminLevel.NONE

    def under(self, account: str) -> Association | None:
        return next((each for each in self.associations if each.account == account), None)


ROOT_ACCOUNT = Account(ROOT, 1, "", "default root account", ROOT)
ROOT_MEMBER = Member(ROOT, 0, ROOT, (Association(ROOT, 2),), AdminLevel.ADMINISTRATOR)


def lineage(accounts: Mapping[str, Account], name: str) -> tuple[str, ...]:
    """An account and all those above it. One that was never added stands alone."""
    names = [name]
    while (account := accounts.get(names[-1])) and account.parent:
        names.append(account.parent)
    return tuple(names)


class Change(StrEnum):
    ADD_ACCOUNTS = "ADD_ACCOUNTS"
    MODIFY_ACCOUNTS = "MODIFY_ACCOUNTS"
    DELETE_ACCOUNTS = "DELETE_ACCOUNTS"
    ADD_USERS = "ADD_USERS"
    MODIFY_USERS = "MODIFY_USERS"
    DELETE_USERS = "DELETE_USERS"


class AssociationChanges(Record, frozen=True):
    """What sacctmgr asks for. A setting that is None stays as it is."""

    change: Change
    users: tuple[str, ...] = ()
    accounts: tuple[str, ...] = ()
    parent: str | None = None
    description: str | None = None
    organization: str | None = None
    default_account: str | None = None
    admin_level: AdminLevel | None = None
    shares: int | None = None


class Consumption(Record, frozen=True):
    account: str
    uid: int
    cpu_seconds: int


class Associations(Record, frozen=True):
    cluster: str
    accounts: tuple[Account, ...] = ()
    members: tuple[Member, ...] = ()
    consumption: tuple[Consumption, ...] = ()
