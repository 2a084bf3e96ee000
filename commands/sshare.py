"""sshare: how accounts and their users have used their shares."""

from types import SimpleNamespace

from rowel.commands import tables
from rowel.commands.command import CLUSTERS, Command, chosen_cluster, common_options
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option, refused, without_effect
from rowel.commands.refusals import Exit
from rowel.formatting.association_tree import Branch, branches
from rowel.formatting.ruled import Columns, column
from rowel.model.durations import DAY
from rowel.model.values import split_list

USAGE_PERIOD = 7 * DAY


def _fraction(value: float | None) -> str:
    return "" if value is None else f"{value:f}"


FIELDS = Columns([
    column("Account", -20, "label"),
    column("Cluster", 10, "cluster"),
    column("EffectvUsage", 13, "usage_part", _fraction),
    column("FairShare", 10, "fair_share", _fraction),
    column("GrpTRESMins", 30),
    column("GrpTRESRaw", 30, "usage", lambda seconds: f"cpu={seconds // 60}"),
    column("ID", 6, "id"),
    column("LevelFS", 10, "level", _fraction),
    column("NormShares", 11, "share_part", _fraction),
    column("NormUsage", 11, "part_of_all", _fraction),
    column("Partition", 12),
    column("RawShares", 10, "depth shares", lambda depth, shares: str(shares) if depth else ""),
    column("RawUsage", 11, "usage"),
    column("TRESRunMins", 30),
    column("User", 10, "member", lambda member: member.name if member else ""),
])  # fmt: skip
DEFAULT_FORMAT = "Account,User,RawShares,NormShares,RawUsage,EffectvUsage,FairShare"
LONG_FORMAT = (
    "Account,User,RawShares,NormShares,RawUsage,NormUsage,EffectvUsage,FairShare,LevelFS,"
    "GrpTRESMins,TRESRunMins"
)

OPTIONS = [
    option("-A --accounts=LIST", "Only these accounts."),
    option("-a --all", "Show every user."),
    option("-u --users=LIST", "Show these users, in place of yourself.", completes="user"),
    option("-U --Users", "Show users alone, without the rows of accounts."),
    option(
        "-o --format=FIELDS",
        "Show these fields, each as name[%[-]width]; see --helpformat.",
        completes="|".join(each.name for each in FIELDS.all),
    ),
    option("-e --helpformat", "List the fields."),
    option("-l --long", "Show more fields."),
    *tables.OPTIONS,
    CLUSTERS,
    *without_effect("-v --verbose"),
    *refused("-m --partition", "--json[=PARSER]", "--yaml[=PARSER]"),
    *common_options(),
]


def run(invocation: Invocation, arguments: Arguments) -> None:
    if "helpformat" in arguments:
        invocation.write(FIELDS.listing(17))
        return
    if arguments.operands:
        raise Exit(f"sshare: error: Unrecognized option: {arguments.operands[0]}")
    ready_made = LONG_FORMAT if "long" in arguments else DEFAULT_FORMAT
    columns = FIELDS.choose(arguments.given.get("format", ready_made))
    if cluster := chosen_cluster(invocation, arguments):
        invocation.say(f"CLUSTER: {cluster}")
    associations = invocation.client.associations(USAGE_PERIOD)
    tree = branches(associations)
    shown = [branch for branch in tree if _is_shown(invocation, arguments, branch)]
    indents: dict[str, int] = {}
    rows = []
    for branch in shown:
        # A row is indented under the row above it in the tree, if that one is shown.
        above = branch.account.name if branch.member else branch.account.parent
        indent = indents.get(above, -1) + 1
        if not branch.member:
            indents[branch.account.name] = indent
        row = SimpleNamespace(**vars(branch), cluster=associations.cluster)
        row.label = " " * indent + branch.account.name
        row.level = branch.level if branch.depth else None
        row.part_of_all = branch.usage / (tree[0].usage or 1) if branch.depth else None
        rows.append(row)
    tables.show(invocation, arguments, columns, rows)


def _is_shown(invocation: Invocation, arguments: Arguments, branch: Branch) -> bool:
    accounts, users = split_list(arguments["accounts"].lower()), split_list(arguments["users"])
    if "accounts" in arguments and branch.account.name not in accounts:
        return False
    if branch.member is None:
        return "Users" not in arguments
    if "users" in arguments and "all" not in arguments:
        return branch.member.name in users or str(branch.member.uid) in users
    return "all" in arguments or branch.member.uid == invocation.uid


COMMAND = Command(
    "sshare",
    "Show how accounts and users have used their shares in the last seven days.",
    OPTIONS,
    run,
    examples=[
        ("sshare -a", "Every account and user."),
        ("sshare -U -n -P -o Account", "Your own accounts, for a script."),
    ],
)
