"""The descriptions of all the commands, for the completions and the man pages."""

from typing import Any

from rowel.commands.command import CONTROLLER, Command
from rowel.commands.options import Option, option
from rowel.formatting.fields import Table
from rowel.formatting.job_fields import JOB_FIELDS, STEP_FIELDS
from rowel.formatting.node_fields import NODE_FIELDS

# What an option of `rowel` completes, by what its help calls the value.
_KINDS = {
    "FILE": "file",
    "HOSTS": "node",
    "PARTITIONS": "partition",
    "RESERVATION": "reservation",
    "USERS": "user",
    "JOBS": "job",
    CONTROLLER.value: CONTROLLER.completes,
}


def field_table(program: str, *, steps: bool = False) -> Table[Any]:
    return NODE_FIELDS if program == "sinfo" else STEP_FIELDS if steps else JOB_FIELDS


def rowel_commands() -> tuple[Command, dict[str, Command]]:
    """`rowel` and its subcommands, read from Typer into the form that the other commands have."""
    # Typer is slow to import, and the other commands' completions have no need of it.
    from typer.main import get_command

    from rowel.commands.rowel import app

    def described(name: str, source: Any, operands: str = "") -> Command:
        positional = (each for each in source.params if not each.opts[0].startswith("-"))
        operands = operands or " ".join(each.metavar for each in positional)
        options = [_option(each) for each in source.params if each.opts[0].startswith("-")]
        options.append(option("-h --help", "Show this help."))
        summary = " ".join(source.help.split())
        return Command(name, summary, options, lambda invocation, _: app.run(invocation), operands)

    group: Any = get_command(app.app)
    subcommands = {name: described(f"rowel {name}", each) for name, each in group.commands.items()}
    return described("rowel", group, "COMMAND"), subcommands


def _option(parameter: Any) -> Option:
    spellings = " ".join(sorted(parameter.opts, key=len))
    value = "" if parameter.is_flag else parameter.metavar or "VALUE"
    help, _, variable = (parameter.help or "").partition(" [")
    declaration = f"{spellings}={value}" if value else spellings
    return option(declaration, help, variable.removesuffix("]"), _KINDS.get(value, ""))
