"""scontrol's options and commands, on the command line or from standard input."""

import shlex
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from rowel.commands import documents
from rowel.commands.command import (
    CLUSTERS,
    VERSION,
    Command,
    chosen_cluster,
    common_options,
    standard_answer,
)
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option, refused, without_effect
from rowel.commands.refusals import Exit, refusing, report
from rowel.commands.scontrol import changes, jobs, long_options, pings, rehearsal, show
from rowel.commands.scontrol.words import Session, expand, spelling
from rowel.model.job_control import Verb

OPTIONS = [
    option("-a --all", "Show hidden partitions and their jobs too.", "SCONTROL_ALL"),
    option("--hide", "Undo an earlier --all."),
    option("-d --details", "Show more of a job or a node."),
    option("-F --future", "Show nodes in the FUTURE state too.", "SCONTROL_FUTURE"),
    option("-o --oneliner", "Put each record on one line."),
    option("-Q --quiet", "Leave out complaints about what is not found."),
    option("-v --verbose", "Undo an earlier --quiet."),
    rehearsal.DRY_RUN,
    *documents.OPTIONS,
    CLUSTERS,
    *without_effect("--federation", "--local", "--sibling"),
    *refused("-u --uid=UID"),
    *common_options("h"),
]


class Subcommand(NamedTuple):
    run: Callable[[Session, list[str]], int | None]
    operands: str = ""
    help: str = ""
    least: int = 0
    most: int | None = None
    # Slurm words the complaint about too few operands in two ways.
    too_few: str = "too few arguments for keyword:{}"


def _switch(name: str) -> Subcommand:
    return Subcommand(lambda session, _: session.arguments.put(name, ""), most=0)


def _on_jobs(verb: Verb, help: str) -> Subcommand:
    return Subcommand(partial(jobs.control, verb), "JOB...", help, 1)


def _change(
    run: Callable[[Session, list[str]], int | None], operands: str, help: str
) -> Subcommand:
    return Subcommand(run, operands, help, 1, too_few="too few arguments for {} keyword")


def _reconfigure(session: Session, words: list[str]) -> None:
    with refusing("slurm_reconfigure error: {}"):
        session.invocation.client.reconfigure()


def _help(session: Session, words: list[str]) -> None:
    session.invocation.write(standard_answer(COMMAND, COMMAND.parse(["--help"])))


SUBCOMMANDS = {
    "sho|w": Subcommand(
        show.show,
        "ENTITY [ID]",
        f"Show one or all of: {', '.join(map(spelling, show.ENTITIES))}.",
        1,
    ),
    "cr|eate": _change(changes.create, "KEY=VALUE...", "Create a reservation or a partition."),
    "u|pdate": _change(
        changes.update, "KEY=VALUE...", "Change a job, node, partition or reservation."
    ),
    "del|ete": _change(changes.delete, "ENTITY=NAME", "Delete a reservation or a partition."),
    "hold": _on_jobs(
        Verb.HOLD, "Keep jobs from starting. An administrator's hold is theirs to lift."
    ),
    "uho|ld": _on_jobs(Verb.USER_HOLD, "Hold jobs so that their owners can release them."),
    "holdu": _on_jobs(Verb.USER_HOLD, ""),
    "rel|ease": _on_jobs(Verb.RELEASE, "Lift a hold."),
    "req|ueue": _on_jobs(Verb.REQUEUE, "Put running or finished jobs back in the queue."),
    "requeueh|old": _on_jobs(Verb.REQUEUE_HOLD, "Requeue jobs and hold them."),
    "su|spend": _on_jobs(Verb.SUSPEND, "Stop jobs, and free their CPUs."),
    "res|ume": _on_jobs(Verb.RESUME, "Let suspended jobs go on."),
    "write": Subcommand(
        jobs.write, "batch_script JOB [FILE]", "Save a job's script; a FILE of - prints it.", 2, 3
    ),
    "pin|g": Subcommand(pings.ping, "", "Say whether the controllers answer and schedule.", most=0),
    "rec|onfigure": Subcommand(_reconfigure, "", "Read slurm.conf again.", most=0),
    "vers|ion": Subcommand(
        lambda session, _: session.invocation.say(VERSION), "", "Show the version.", most=0
    ),
    "he|lp": Subcommand(_help, "", "Show this help."),
    "al|l": _switch("all"),
    "det|ails": _switch("details"),
    "hi|de": _switch("hide"),
    "o|neliner": _switch("oneliner"),
    "quie|t": _switch("quiet"),
    "verb|ose": _switch("verbose"),
}
REFUSED = (
    *("abort", "cancel_reboot", "cluster", "comp|leting", "errnumstr", "fsdampeningfactor"),
    *("getaddrs", "gethost", "listjobs", "listpids", "liststeps", "notify", "pidinfo", "power"),
    *("reboot", "schedloglevel", "setdebug", "setdebugflags", "shutdown", "takeover", "token"),
    *("top", "wait_job"),
)
_LEAVE = ("e|xit", "quit")


def run(invocation: Invocation, arguments: Arguments) -> int:
    words = arguments.operands
    if words and words[0] not in long_options.COMMANDS:  # options may stand anywhere
        typed = COMMAND.parse(invocation.arguments, stop_at_operand=False)
        if answer := standard_answer(COMMAND, typed):
            invocation.write(answer)
            return 0
        arguments, words = COMMAND.adopt(invocation, typed), typed.operands
    chosen_cluster(invocation, arguments)
    documents.check_parser(invocation, arguments)
    session = Session(invocation, arguments)
    return _carry_out(session, words) if words else _converse(session)


def _carry_out(session: Session, words: list[str]) -> int:
    word, *rest = words
    if word in long_options.COMMANDS:
        return long_options.run(session, word, rehearsal.passed_on(session, rest))
    found = expand(word, [*SUBCOMMANDS, *REFUSED, *_LEAVE])
    if found in _LEAVE:
        return 0
    if found in REFUSED:
        raise Exit(f"scontrol: error: {spelling(found)} is not supported by Rowel")
    if found is None:
        raise Exit(f"invalid keyword: {word}")
    subcommand = SUBCOMMANDS[found]
    if len(rest) < subcommand.least:
        raise Exit(subcommand.too_few.format(word))
    if subcommand.most is not None and len(rest) > subcommand.most:
        raise Exit(f"too many arguments for keyword:{word}")
    if "dry-run" in session.arguments:
        rehearsal.run(session, spelling(found), lambda muted: subcommand.run(muted, rest))
    return subcommand.run(session, rest) or 0


def _converse(session: Session) -> int:
    """A bad command does not stop the ones after it, but it shows in the exit status."""
    invocation, status = session.invocation, 0
    words: list[str] = []
    while True:
        invocation.write("scontrol: ")
        invocation.stdout.flush()
        line = invocation.stdin.readline().decode(errors="surrogateescape")
        if not line or not invocation.stdin.isatty():  # a terminal has echoed it already
            invocation.say(line.rstrip("\r\n"))
        try:
            words = words if line.strip() == "!!" else shlex.split(line)
            if not line or (words and expand(words[0], _LEAVE)):
                return status
            with refusing("scontrol: error: {}"):
                status = (_carry_out(session, words) if words else 0) or status
        except ValueError as error:
            status = report(invocation, Exit(f"scontrol: error: {error}"))
        except Exit as ending:
            status = report(invocation, ending)


COMMAND = Command(
    "scontrol",
    "Show and change jobs, nodes, partitions and reservations. Commands and keys are read in any"
    " letter case and may be cut short. With no command, they are read from standard input.",
    OPTIONS,
    run,
    "[COMMAND...]",
    sections={
        "Commands": [
            *(
                (f"{spelling(name)} {each.operands}".rstrip(), each.help)
                for name, each in SUBCOMMANDS.items()
                if each.help
            ),
            *(
                (f"{name} {each.operands}".rstrip(), f"{each.summary} It has its own --help.")
                for name, each in long_options.COMMANDS.items()
            ),
        ],
        "Keys": [(entity, " ".join(keys)) for entity, keys in changes.KEYS.items()],
    },
    examples=[
        (
            "scontrol create reservation ReservationName=works StartTime=2035-06-01T08:00 \\\n"
            "      Duration=4:00:00 Nodes=ALL Users=root Flags=MAINT",
            "Book a maintenance of the whole cluster.",
        ),
        (
            "scontrol create-reservation --name course --nodes 'n[01-02]' --duration 120 \\\n"
            "      --users alice,bob --flags no_hold_jobs",
            "Book two nodes for two hours from now.",
        ),
        (
            "scontrol update NodeName=n03 State=DRAIN Reason='bad fan'",
            "Let a node's jobs finish, and start no more.",
        ),
        (
            "scontrol update JobId=42 TimeLimit=30",
            "Shorten a job, so that it fits before a maintenance.",
        ),
    ],
    stop_at_operand=True,
)
