"""sacctmgr add, modify and delete: each gives the change, and Slurm's account of it."""

from typing import NamedTuple

from rowel.commands.refusals import Exit
from rowel.commands.sacctmgr.show import CONDITIONS, accounts_of, admin_level, members_of
from rowel.commands.sacctmgr.words import Words
from rowel.model.associations import AssociationChanges, Associations, Change
from rowel.model.record import replace
from rowel.model.values import parse_integer

_SETTINGS = {
    "account": ("description", "organization", "parent", "fairshare"),
    "user": ("defaultaccount", "adminlevel", "fairshare"),
}


class Proposal(NamedTuple):
    changes: AssociationChanges | None  # None if there is nothing to do
    summary: list[str]


def add(known: Associations, entity: str, words: Words) -> Proposal:
    words.conditions |= words.settings
    words.settings = {}
    words.check((entity, "account", "cluster", *_SETTINGS[entity]))
    if not words.names(entity):
        raise Exit(f" Need name of {entity} to add.")
    if others := set(words.names("cluster")) - {known.cluster}:
        raise Exit(f" This cluster '{min(others)}' doesn't exist.")
    return _add_accounts(known, words) if entity == "account" else _add_users(known, words)


def modify(known: Associations, entity: str, words: Words) -> Proposal:
    words.check(CONDITIONS[entity], _SETTINGS[entity])
    if not words.settings:
        raise Exit(" You didn't give me anything to set")
    kind = Change.MODIFY_ACCOUNTS if entity == "account" else Change.MODIFY_USERS
    changes, names = _chosen(known, entity, words, _with_settings(kind, words.settings))
    if "fairshare" not in words.settings and entity == "user":
        changes = replace(changes, accounts=())
    if not names:
        return Proposal(None, [" Nothing modified"])
    return Proposal(changes, [f" Modified {entity}s...", *(f"  {name}" for name in names)])


def delete(known: Associations, entity: str, words: Words) -> Proposal:
    words.check(CONDITIONS[entity])
    kind = Change.DELETE_ACCOUNTS if entity == "account" else Change.DELETE_USERS
    changes, names = _chosen(known, entity, words, AssociationChanges(kind))
    if not names:
        return Proposal(None, [" Nothing deleted"])
    if entity == "account" or not changes.accounts:
        return Proposal(changes, [f" Deleting {entity}s...", *(f"  {name}" for name in names)])
    lines = (
        f"  C = {known.cluster:<10} A = {own.account:<10} U = {member.name:<9}"
        for member in members_of(known, words)
        for own in member.associations
    )
    return Proposal(changes, [" Deleting user associations...", *lines])


def _chosen(
    known: Associations, entity: str, words: Words, changes: AssociationChanges
) -> tuple[AssociationChanges, tuple[str, ...]]:
    if not words.conditions.keys() - {"cluster"}:
        raise Exit(f"sacctmgr: error: name the {entity}s to be changed")
    if entity == "account":
        if "user" in words.conditions:
            raise Exit(
                "sacctmgr: error: to change a user's place in an account, name the user first"
            )
        names = tuple(each.name for each in accounts_of(known, words))
        return replace(changes, accounts=names), names
    names = tuple(each.name for each in members_of(known, words))
    return replace(changes, users=names, accounts=words.names("account")), names


def _with_settings(kind: Change, settings: dict[str, str]) -> AssociationChanges:
    def lower(key: str) -> str | None:
        return settings[key].lower() if key in settings else None

    return AssociationChanges(
        kind,
        parent=lower("parent"),
        description=lower("description"),
        organization=lower("organization"),
        default_account=lower("defaultaccount"),
        admin_level=admin_level(settings["adminlevel"]) if "adminlevel" in settings else None,
        shares=parse_integer(settings["fairshare"]) if "fairshare" in settings else None,
    )


def _add_accounts(known: Associations, words: Words) -> Proposal:
    existing = {each.name for each in known.accounts}
    names = tuple(name for name in words.names("account") if name not in existing)
    changes = replace(_with_settings(Change.ADD_ACCOUNTS, words.conditions), accounts=names)
    if not names:
        return Proposal(None, [" Nothing new added."])
    summary = [
        " Adding Account(s)",
        *(f"  {name}" for name in names),
        " Settings",
        f"  Description     = {changes.description or 'Account Name'}",
        f"  Organization    = {changes.organization or 'Parent/Account Name'}",
        " Associations",
        *(f"  A = {name:<10} C = {known.cluster:<10}" for name in names),
        *((" Settings", f"  Parent        = {changes.parent}") if changes.parent else ()),
    ]
    return Proposal(changes, summary)


def _add_users(known: Associations, words: Words) -> Proposal:
    users, changes = words.names("user"), _with_settings(Change.ADD_USERS, words.conditions)
    accounts = dict.fromkeys(filter(None, (*words.names("account"), changes.default_account)))
    if not accounts:
        raise Exit(" Need name of account to add user to.")
    existing = {(each.name, own.account) for each in known.members for own in each.associations}
    pairs = [(u, account) for u in users for account in accounts if (u, account) not in existing]
    if not pairs:
        return Proposal(None, [" Nothing new added."])
    members = {each.name for each in known.members}
    new = [f"  {name}" for name in users if name not in members]
    given = {"Default Account": changes.default_account, "Admin Level": changes.admin_level}
    settings = [f"  {name:<15} = {value}" for name, value in given.items() if value]
    summary = [
        *((" Adding User(s)", *new) if new else ()),
        *((" Settings =", *settings) if settings else ()),
        " Associations =",
        *(f"  U = {user:<9} A = {account:<10} C = {known.cluster:<10}" for user, account in pairs),
        " Non Default Settings",
    ]
    return Proposal(replace(changes, users=users, accounts=tuple(accounts)), summary)
