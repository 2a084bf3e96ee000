"""sacctmgr's options, verbs and entities."""

from rowel.commands import tables
from rowel.commands.command import VERSION, Command, common_options
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option, refused, without_effect
from rowel.commands.refusals import Exit
from rowel.commands.sacctmgr import changes, show
from rowel.commands.sacctmgr.words import Words, expanded, unsupported
from rowel.model.errors import PermissionDenied, RowelError, Unavailable

OPTIONS = [
    option("-i --immediate", "Make the change without asking."),
    option("-s --associations", "With show, list each user's or account's associations."),
    option("-r --readonly", "Refuse every change."),
    option("-Q --quiet", "Print errors alone."),
    *tables.OPTIONS,
    *without_effect("-v --verbose"),
    *refused("--json[=PARSER]", "--yaml[=PARSER]"),
    *common_options("h"),
]

CHANGES = {
    **dict.fromkeys(("add", "create"), changes.add),
    **dict.fromkeys(("delete", "remove"), changes.delete),
    **dict.fromkeys(("modify", "update"), changes.modify),
}
VERBS = ("list", "show", *CHANGES, "version")
ENTITIES = {
    "accounts": "account",
    "acct": "account",
    "associations": "association",
    "clusters": "cluster",
    "qos": "qos",
    "users": "user",
}


def run(invocation: Invocation, arguments: Arguments) -> int | None:
    if not arguments.operands:
        raise Exit("sacctmgr: error: give a command, such as `show assoc`; Rowel has no prompt")
    first, second, *rest = (*arguments.operands, "")[: max(len(arguments.operands), 2)]
    if (verb := expanded(first, VERBS)) is None:
        raise unsupported(first)
    if verb == "version":
        invocation.say(VERSION)
        return None
    if not second:
        raise Exit(f"sacctmgr: error: {verb} needs an entity, such as account or user")
    if (entity := ENTITIES.get(expanded(second, ENTITIES) or "")) is None:
        raise unsupported(f"{verb} {second}")
    words = Words.read(rest, entity)
    if verb not in CHANGES:
        show.show(invocation, arguments, entity, words)
        return None
    if "readonly" in arguments:
        raise Exit("Can't run this command in readonly mode.")
    known = invocation.client.associations()
    if (
        CHANGES[verb] is changes.add
        and words.names("cluster") == (known.cluster,)
        and entity == "cluster"
    ):
        raise Exit(f" This cluster {known.cluster} already exists.  Not adding.")
    if entity not in ("account", "user"):
        raise unsupported(f"{verb} {second}")
    return _carry_out(invocation, arguments, CHANGES[verb](known, entity, words))


def _carry_out(invocation: Invocation, arguments: Arguments, proposal: changes.Proposal) -> int:
    def tell() -> None:
        for line in proposal.summary:
            invocation.say(line)

    asks = proposal.changes and "immediate" not in arguments
    if asks:
        tell()
        if not _confirmed(invocation):
            invocation.say(" Changes Discarded")
            return 0
    try:
        if proposal.changes:
            invocation.client.change_associations(proposal.changes)
    except (PermissionDenied, Unavailable) as error:
        raise Exit(f" Error with request: {error.slurm_text}", hint=error.detail) from None
    except RowelError as error:
        raise Exit(f" Error with request: {error.detail}") from None
    if not asks and "quiet" not in arguments:
        tell()
    return 0 if proposal.changes else 1


def _confirmed(invocation: Invocation) -> bool:
    invocation.write("Would you like to commit changes?\n(N/y): ")
    invocation.stdout.flush()
    answer = invocation.stdin.readline(80).strip().lower()
    if not invocation.stdin.isatty():
        invocation.write("\n")
    return answer in (b"y", b"yes")


COMMAND = Command(
    "sacctmgr",
    "Show and change accounts, their users, and who administers the cluster.",
    OPTIONS,
    run,
    "show|add|modify|delete account|user|assoc|cluster|qos [WORD...]",
    examples=[
        ("sacctmgr add account optics parent=science", "A new account under another."),
        ("sacctmgr add user alice account=optics,cells", "Her first account is her default."),
        ("sacctmgr modify user alice set AdminLevel=Operator", "Let her manage reservations."),
        ("sacctmgr show assoc tree format=Account,User", "Who may use which account."),
    ],
    sections={
        "Commands": [
            ("show account|user|assoc|cluster|qos", "Takes conditions, format=, withassoc, tree."),
            ("add account NAMES", "Takes Parent, Description, Organization and FairShare."),
            ("add user NAMES Account=LIST", "Takes DefaultAccount, AdminLevel and FairShare."),
            ("modify account|user NAMES set ...", "Takes the same keys as add."),
            ("delete account NAMES", "Its users lose it."),
            ("delete user NAMES [Account=LIST]", "From these accounts, or from all."),
        ]
    },
)
