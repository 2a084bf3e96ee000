"""sacctmgr show."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from rowel.commands import tables
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments
from rowel.commands.refusals import Exit
from rowel.commands.sacctmgr.words import Words, expanded
from rowel.formatting.association_tree import Branch, branches
from rowel.formatting.ruled import Columns, UnknownColumn, column, empty_columns
from rowel.model.associations import NORMAL_QOS, Account, AdminLevel, Associations, Member
from rowel.model.record import replace


class Line(NamedTuple):
    name: str = ""
    account: str = ""
    description: str = ""
    organization: str = ""
    user: str = ""
    default_account: str = ""
    admin_level: str = ""
    # These are an association's.
    cluster: str = ""
    parent: str = ""
    id: str = ""
    shares: str = ""
    qos: str = ""
    host: str = ""


# Limits, and the rest of what Rowel lacks, with Slurm's widths.
_EMPTY = """
    Partition:10 Priority:10 GrpJobs:7 GrpTRES:13 GrpSubmit:9 GrpWall:11 GrpTRESMins:13 GrpNodes:8
    GrpTRESRunMins:13 GrpCPUs:8 GrpMem:7 GrpCPUMins:11 MaxJobs:7 MaxTRES:13 MaxTRESPerNode:14
    MaxSubmit:9 MaxWall:11 MaxTRESMins:13 MaxNodes:8 MaxCPUs:8 MaxCPUMins:11 MaxTRESPU:13
    MaxJobsPU:9 MaxSubmitPU:11 MaxTRESPA:13 MaxJobsPA:9 MaxSubmitPA:11 MinTRES:13 Preempt:10
    Flags:40 ControlPort:12 RPC:5 Coordinators:20
"""
FIELDS = Columns(
    [
        column("Account", 10, "account"),
        column("AdminLevel", 9, "admin_level", header="Admin"),
        column("Cluster", 10, "cluster"),
        column("ControlHost", 15, "host"),
        column("DefaultAccount", 10, "default_account", header="Def Acct"),
        column("DefaultQOS", 9, header="Def QOS"),
        column("Description", 20, "description", header="Descr"),
        column("ID", 6, "id"),
        column("Name", 10, "name"),
        column("Organization", 20, "organization", header="Org"),
        column("ParentName", 10, "parent"),
        column("QOS", 20, "qos"),
        column("Shares", 9, "shares", header="Share"),
        column("User", 10, "user"),
        *empty_columns(_EMPTY),
    ],
    aliases={
        "acct": "Account",
        "accounts": "Account",
        "users": "User",
        "clusters": "Cluster",
        "fairshare": "Shares",
        "qoslevel": "QOS",
        "maxsubmitjobs": "MaxSubmit",
        "grpsubmitjobs": "GrpSubmit",
        "maxwalldurationperjob": "MaxWall",
    },
)
_LIMITS = "MaxJobs,MaxNodes,MaxCPUs,MaxSubmit,MaxWall,MaxCPUMins,QOS,DefaultQOS"
FORMATS = {
    "account": "Account,Description,Organization",
    "association": "Cluster,Account,User,Partition,Shares,Priority,GrpJobs,GrpTRES,GrpSubmit,"
    "GrpWall,GrpTRESMins,MaxJobs,MaxTRES,MaxTRESPerNode,MaxSubmit,MaxWall,MaxTRESMins,QOS,"
    "DefaultQOS,GrpTRESRunMins",
    "cluster": "Cluster,ControlHost,ControlPort,RPC,Shares,GrpJobs,GrpTRES,GrpSubmit,MaxJobs,"
    "MaxTRES,MaxSubmit,MaxWall,QOS,DefaultQOS",
    "qos": "Name,Priority,Preempt,Flags,GrpTRES,GrpJobs,MaxTRES,MaxWall,MaxTRESPU,MaxJobsPU",
    "user": "User,DefaultAccount,AdminLevel",
}
_WITH_ASSOCIATIONS = {
    "account": ",Cluster,ParentName,User,Shares,Priority,GrpJobs,GrpNodes,GrpCPUs,GrpMem,"
    f"GrpSubmit,GrpWall,GrpCPUMins,{_LIMITS}",
    "user": f",Cluster,Account,Partition,Shares,Priority,{_LIMITS}",
}
CONDITIONS = {
    "account": ("account", "cluster", "user", "parent", "description", "organization"),
    "association": ("account", "cluster", "user", "parent"),
    "cluster": ("cluster",),
    "qos": ("qos",),
    "user": ("account", "cluster", "user", "defaultaccount", "adminlevel"),
}


def show(invocation: Invocation, arguments: Arguments, entity: str, words: Words) -> None:
    words.check(("format", *CONDITIONS[entity]))
    detailed = "associations" in arguments or "withassoc" in words.switches
    is_tree = "tree" in words.switches
    text = FORMATS[entity] + (_WITH_ASSOCIATIONS.get(entity, "") if detailed else "")
    try:
        columns = FIELDS.choose(words.conditions.get("format", text))
    except UnknownColumn as error:
        raise Exit(f"Unknown field '{error.name}'") from None
    if is_tree:
        columns = [FIELDS.choose("Account%-20")[0] if c == FIELDS.all[0] else c for c in columns]
    lines = _lines(invocation, entity, words, detailed=detailed)
    tables.show(invocation, arguments, columns, list(lines))


def admin_level(text: str) -> AdminLevel:
    levels = {level.lower(): level for level in AdminLevel} | {
        "superuser": AdminLevel.ADMINISTRATOR
    }
    if (name := expanded(text, levels)) is None:
        raise Exit(f"sacctmgr: error: AdminLevel={text} is not None, Operator or Administrator")
    return levels[name]


def accounts_of(known: Associations, words: Words) -> list[Account]:
    def passes(account: Account) -> bool:
        values = {"account": account.name, "parent": account.parent, "cluster": known.cluster}
        values |= {"description": account.description, "organization": account.organization}
        return all(words.allows(key, value.lower()) for key, value in values.items())

    return sorted(filter(passes, known.accounts), key=lambda account: account.name)


def members_of(known: Associations, words: Words) -> list[Member]:
    """Each with just those of its associations that pass."""
    level = words.conditions.get("adminlevel")
    levels = list(AdminLevel) if level is None else [admin_level(level)]
    found = []
    for member in sorted(known.members, key=lambda member: member.name):
        own = tuple(each for each in member.associations if words.allows("account", each.account))
        values = {"user": member.name, "defaultaccount": member.default_account}
        values["cluster"] = known.cluster
        if own and member.admin_level in levels and all(map(words.allows, values, values.values())):
            found.append(replace(member, associations=own))
    return found


def _lines(invocation: Invocation, entity: str, words: Words, *, detailed: bool) -> Iterator[Line]:
    known = invocation.client.associations()
    tree = [branch for branch in branches(known) if _passes(known, branch, words)]

    def of(branch: Branch) -> Line:
        indent = " " * branch.depth if "tree" in words.switches else ""
        return Line(
            account=indent + branch.account.name,
            user=branch.member.name if branch.member else "",
            cluster=known.cluster,
            parent="" if branch.member else branch.account.parent,
            id=str(branch.id),
            shares=str(branch.shares),
            qos=NORMAL_QOS,
        )

    def under(key: Callable[[Branch], str], names: list[str]) -> dict[str, list[Line]]:
        lines: dict[str, list[Line]] = {name: [] if detailed else [Line()] for name in names}
        for branch in tree if detailed else ():
            lines.get(key(branch), []).append(of(branch))
        return lines

    if entity == "association":
        yield from map(of, tree)
    elif entity == "account":
        accounts = accounts_of(known, words)
        lines = under(lambda branch: branch.account.name, [each.name for each in accounts])
        for a in accounts:
            own = {"description": a.description, "organization": a.organization}
            yield from (line._replace(name=a.name, account=a.name, **own) for line in lines[a.name])
    elif entity == "user":
        members = members_of(known, words)
        lines = under(lambda b: b.member.name if b.member else "", [m.name for m in members])
        for m in members:
            own = {"default_account": m.default_account, "admin_level": m.admin_level.value}
            yield from (line._replace(name=m.name, user=m.name, **own) for line in lines[m.name])
    elif entity == "cluster" and words.allows("cluster", known.cluster):
        host = invocation.client.describe().controller_host
        yield Line(known.cluster, cluster=known.cluster, shares="1", qos=NORMAL_QOS, host=host)
    elif entity == "qos" and words.allows("qos", NORMAL_QOS):
        yield Line(NORMAL_QOS, description="Normal QOS default", id="1")


def _passes(known: Associations, branch: Branch, words: Words) -> bool:
    return (
        words.allows("cluster", known.cluster)
        and words.allows("account", branch.account.name)
        and words.allows("user", branch.member.name if branch.member else "")
        and words.allows("parent", "" if branch.member else branch.account.parent)
    )
