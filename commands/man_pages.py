"""The man pages, from the descriptions that --help prints: `python -m` this, with a folder."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import rowel
from rowel.commands.command import Command
from rowel.commands.completion.tables import field_table, rowel_commands
from rowel.commands.help_text import LIST_TITLES, options_with, synopsis
from rowel.commands.launcher import MODULES, command_named
from rowel.commands.options import Support
from rowel.commands.scontrol import long_options

PROGRAMS = sorted(["rowel", *MODULES])

_FINDING_THE_CLUSTER = {
    "SLURM_CONF": "The cluster's slurm.conf, which says where its controller is.",
    "ROWEL_CONTROLLER": "The folder of the controller's sockets, if SLURM_CONF is not set.",
}
# Typer has no place for examples.
_ROWEL_EXAMPLES = [
    ("rowel up --nodes 4", "Start a cluster of four nodes on this machine."),
    ("rowel check -f slurm.conf", "See what Rowel makes of a configuration."),
    ("rowel down --cancel-jobs", "End every job, and stop the daemons."),
]
# Left alone, roff prints these as typographic marks, which cannot be pasted into a shell.
_ESCAPES = str.maketrans(
    {"\\": r"\e", "-": r"\-", "'": r"\(aq", '"': r"\(dq", "`": r"\(ga", "~": r"\(ti", "^": r"\(ha"}
)


def pages() -> dict[str, str]:
    """The text of each page, by the name of its file."""
    top, rowel_subcommands = rowel_commands()
    commands = [replace(top, examples=_ROWEL_EXAMPLES), *map(command_named, MODULES)]
    subcommands = {"rowel": rowel_subcommands, "scontrol": long_options.COMMANDS}
    return {
        f"{each.name}.1": "\n".join(_page(each, subcommands.get(each.name, {}))) + "\n"
        for each in commands
    }


def _page(command: Command, subcommands: Mapping[str, Command]) -> Iterator[str]:
    name = command.name
    purpose = re.split(r"\.(?: |$)", command.summary)[0]
    yield r".\" Made by `make man` from the command's own description."
    yield f'.TH {name.upper()} 1 "" "Rowel {rowel.__version__}" "Rowel Manual"'
    yield from (".nh", ".ad l")  # a hyphenated option could not be searched for
    yield from (".SH NAME", rf"{name} \- {_text(purpose[0].lower() + purpose[1:])}")
    yield from (".SH SYNOPSIS", _synopsis(command))
    yield from (".SH DESCRIPTION", _prose(command.summary))
    yield from _section("Options", _options(command))
    for support, title in LIST_TITLES.items():
        spellings = (each.synopsis.replace(", ", "|") for each in options_with(command, support))
        yield from _section(title, map(_bold, spellings))
    for title, rows in command.sections.items():
        yield from _section(title, _terms(rows))
    for each in subcommands.values():
        yield from _section(each.name, _subcommand(each))
    if any(each.completes == "field" for each in command.options):
        yield from _section("Fields", _fields(name, steps=False))
    if any(each.name == "steps" for each in command.options):
        yield from _section("Fields of steps", _fields(name, steps=True))
    yield from _section("Environment", _variables(command))
    yield from _section("Examples", _examples(command))
    yield ".SH SEE ALSO"
    yield ", ".join(f"{_bold(other)}(1)" for other in PROGRAMS if other != name)


def _section(title: str, lines: Iterable[str]) -> list[str]:
    body = list(lines)
    return [f".SH {_text(title.upper())}", *body] if body else []


def _synopsis(command: Command) -> str:
    return _bold(command.name) + _text(synopsis(command).removeprefix(command.name))


def _options(command: Command) -> Iterator[str]:
    for each in options_with(command, Support.IMPLEMENTED):
        aliases = " or ".join(f"--{name}" for name in each.names[1:])
        notes = (aliases and f"Also spelled {aliases}.", each.variable and f"[{each.variable}]")
        yield from _terms([(each.synopsis, " ".join(filter(None, (each.help, *notes))))])


def _subcommand(command: Command) -> Iterator[str]:
    yield from (_synopsis(command), ".PP", _prose(command.summary))
    yield from _options(command)
    yield from _examples(command)


def _fields(program: str, *, steps: bool) -> Iterator[str]:
    fields = sorted(field_table(program, steps=steps).fields, key=lambda each: each.name.lower())
    rows = [("-o", "-O", "Header")]
    rows += ((each.letter and f"%{each.letter}", each.name, each.header) for each in fields)
    width = max(len(name) for _, name, _ in rows)
    heading, *lines = (f"{letter:<4}{name:<{width}}  {header}" for letter, name, header in rows)
    yield from (".EX", _bold(heading), *(_text(line.rstrip()) for line in lines), ".EE")


def _variables(command: Command) -> Iterator[str]:
    meanings = {
        each.variable: f"Stands for --{each.name}, unless the command line gives that."
        for each in command.options
        if each.variable and each.support is Support.IMPLEMENTED
    }
    return _terms(sorted((meanings | _FINDING_THE_CLUSTER).items()))


def _examples(command: Command) -> Iterator[str]:
    for line, meaning in command.examples:
        yield from (".PP", _prose(meaning), ".IP", ".EX", *map(_text, line.split("\n")), ".EE")


def _terms(rows: Iterable[tuple[str, str]]) -> Iterator[str]:
    for term, meaning in rows:
        yield from (".TP", _bold(term), _prose(meaning))


def _prose(text: str) -> str:
    """What the help puts between backquotes is bold."""
    return re.sub(r"\\\(ga(.*?)\\\(ga", r"\\fB\1\\fR", _text(text))


def _bold(text: str) -> str:
    return rf"\fB{_text(text)}\fR"


def _text(text: str) -> str:
    # A line that begins with a full stop would be a request.
    return r"\&" * text.startswith(".") + text.translate(_ESCAPES)


def main(arguments: list[str]) -> str | None:
    """Returns what went wrong, if anything did."""
    if len(arguments) != 1 or arguments[0].startswith("-"):
        return "usage: python -m rowel.commands.man_pages FOLDER"
    folder = Path(arguments[0])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in pages().items():
            (folder / name).write_text(text, encoding="utf-8")
    except OSError as error:
        return f"man_pages: error: {error}"
    return None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
