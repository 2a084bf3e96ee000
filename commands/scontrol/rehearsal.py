"""Where `--dry-run` enters scontrol. The rest is loaded only when it is given."""

from collections.abc import Callable
from dataclasses import replace
from typing import NoReturn

from rowel.commands.command import Command
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, option
from rowel.commands.refusals import Exit
from rowel.commands.scontrol.words import Session

DRY_RUN = option(
    "--dry-run", "Say what a change to a reservation would do, and change nothing."
)._replace(least=2)
NO_DRY_RUN = "scontrol: error: --dry-run is for creating, updating or deleting a reservation"


def run(session: Session, name: str, carry_out: Callable[[Session], object]) -> NoReturn:
    """For the subcommand of that name, in Slurm's spelling."""
    from rowel.commands.scontrol.dry_run import rehearse

    if name not in ("create", "update", "delete"):
        raise Exit(NO_DRY_RUN)
    rehearse(
        session.invocation,
        lambda muted: carry_out(replace(session, invocation=muted)),
        json=_wants_json(session.arguments),
    )


def passed_on(session: Session, words: list[str]) -> list[str]:
    """The words of a subcommand that reads its own options, with those that stood before it."""
    before = ["--dry-run"] if "dry-run" in session.arguments else []
    if (before or "--dry-run" in words) and _wants_json(session.arguments):
        before.append("--json")
    return [*before, *words]


def with_dry_run(command: Command) -> Command:
    """For a subcommand with long options."""

    def run(invocation: Invocation, arguments: Arguments) -> int | None:
        if "dry-run" in arguments:
            from rowel.commands.scontrol.dry_run import rehearse

            rehearse(invocation, lambda muted: command.run(muted, arguments), "json" in arguments)
        if "json" in arguments:
            raise Exit("scontrol: error: --json needs --dry-run")
        return command.run(invocation, arguments)

    json = option("--json", "With --dry-run, print JSON.")
    return replace(command, options=[DRY_RUN, json, *command.options], run=run)


def _wants_json(arguments: Arguments) -> bool:
    if arguments.last_of("json", "yaml") == "yaml":
        raise Exit("scontrol: error: --dry-run has --json, and no --yaml")
    return "json" in arguments
