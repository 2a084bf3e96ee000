"""What squeue and sinfo share: choosing a layout, repeating a report, naming users."""

import pwd
from collections.abc import Callable

from rowel.commands import documents
from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments, Option, option
from rowel.commands.refusals import Exit
from rowel.formatting.fields import AnyField, Table
from rowel.formatting.layout import Layout
from rowel.model.errors import InvalidArgument
from rowel.model.values import parse_integer, split_list


def layout_options(format_variable: str, names_variable: str = "") -> list[Option]:
    return [
        option(
            "-o --format=FORMAT",
            "Lay out fields as %[.][width]letter[suffix]; see --helpformat.",
            format_variable,
            "format",
        ),
        option(
            "-O --Format=FIELDS",
            "Lay out fields as name[:[.][width][suffix]],...; see --helpFormat.",
            names_variable,
            "field",
        ),
        option("--helpformat", "List the letters of -o."),
        option("--helpFormat", "List the names of -O."),
        option("-h --noheader", "Leave out the header."),
        option("-i --iterate=SECONDS", "Repeat the report at this interval."),
        option("-l --long", "Show more fields."),
    ]


def field_help(arguments: Arguments, table: Table[AnyField]) -> str:
    """What --helpformat or --helpFormat prints, if one of them is given."""
    if "helpformat" in arguments:
        return "".join(f"%{f.letter}  {f.name:<22}{f.header}\n" for f in table.lettered)
    if "helpFormat" in arguments:
        fields = (table.by_name[name] for name in sorted(table.by_name))
        return "".join(
            f"{f.name:<22}{f.letter and '%' + f.letter:<4}{f.header}".rstrip() + "\n"
            for f in fields
        )
    return ""


def format_option(invocation: Invocation, arguments: Arguments, *layouts: str) -> str | None:
    """Whether `format` or `Format` decides the layout.

    Any layout on the command line, `layouts` among them, wins over the variables.
    """
    program = invocation.program
    typed = [name for name in ("format", "Format") if name in arguments.typed]
    if len(typed) == 2:
        if arguments.last_of(*typed) == "Format":
            raise Exit(f"{program}: error: -O (--Format) is incompatible with -o (--format)")
        raise Exit(f"{program}: error: -o (--format) is incompatible with -O (--Format)")
    if typed == ["format"] and "long" in arguments:
        raise Exit(
            f"{program}: fatal: Options -o(--format) and -l(--long) are mutually exclusive."
            " Please remove one and retry."
        )
    if typed or any(name in arguments for name in ("long", *layouts)):
        return next(iter(typed), None)
    return next((name for name in ("format", "Format") if name in arguments), None)


def compile_layout(kind: str, text: str, table: Table[AnyField]) -> Layout[AnyField]:
    return Layout.from_letters(text, table) if kind == "format" else Layout.from_names(text, table)


def interval(arguments: Arguments, *complaint: str) -> int:
    try:
        return parse_integer(arguments["iterate"], 1) if "iterate" in arguments else 0
    except InvalidArgument:
        raise Exit(*complaint) from None


def repeat(
    invocation: Invocation, arguments: Arguments, seconds: int, report: Callable[[], None]
) -> None:
    """The long layouts and every repeated report begin with the date."""
    is_document = documents.wanted(arguments)
    if seconds:
        invocation.settle_in()
    while True:
        if (seconds or "long" in arguments) and "noheader" not in arguments and not is_document:
            invocation.say(invocation.style().date_line())
        report()
        if not seconds:
            return
        invocation.say("")
        invocation.stdout.flush()
        invocation.sleep(seconds)


def has_empty_list(arguments: Arguments, *names: str) -> bool:
    """As in Slurm, an empty list matches nothing: an unset variable must not select everything."""
    return any(name in arguments and not split_list(arguments[name]) for name in names)


def uid_of(user: str) -> int | None:
    try:
        return pwd.getpwnam(user).pw_uid
    except (KeyError, ValueError):
        is_number = user.isascii() and user.isdigit() and len(user) < 11
        return int(user) if is_number and int(user) < 1 << 32 else None
