"""--help and --usage, from a command's own description."""

import textwrap
from collections.abc import Iterator, Sequence

from rowel.commands.command import Command
from rowel.commands.options import Option, Support

_WIDTH = 80
_TERM_WIDTH = 30
LIST_TITLES = {
    Support.NO_EFFECT: "Accepted without effect",
    Support.REFUSED: "Not supported, and refused",
}


def synopsis(command: Command) -> str:
    return f"{command.name} [OPTIONS] {command.operands}".rstrip()


def options_with(command: Command, support: Support) -> list[Option]:
    found = (each for each in command.options if each.support is support)
    return sorted(found, key=lambda each: each.name.lower())


def usage(command: Command) -> str:
    words = (
        f"[{each.synopsis.replace(', ', '|')}]"
        for each in options_with(command, Support.IMPLEMENTED)
    )
    return _fill(f"Usage: {command.name} {' '.join(words)} {command.operands}", "", " " * 7) + "\n"


def full(command: Command) -> str:
    options = [
        (each.synopsis if each.letter else f"    {each.synopsis}", _with_variable(each))
        for each in options_with(command, Support.IMPLEMENTED)
    ]
    blocks = [f"Usage: {synopsis(command)}", _fill(command.summary, "", "")]
    blocks += (
        table(title, rows) for title, rows in {"Options": options, **command.sections}.items()
    )
    for support, title in LIST_TITLES.items():
        if names := [f"--{each.name}" for each in options_with(command, support)]:
            blocks.append(f"{title}:\n{_fill(' '.join(names), '  ', '  ')}")
    if command.examples:
        examples = (
            f"{_fill(meaning, '  # ', '  # ')}\n  {line}" for line, meaning in command.examples
        )
        blocks.append("\n".join(["Examples:", *examples]))
    return "\n\n".join(blocks) + "\n"


def table(title: str, rows: Sequence[tuple[str, str]]) -> str:
    return "\n".join([f"{title}:", *(line for row in rows for line in _row(*row))])


def _with_variable(option: Option) -> str:
    return f"{option.help} [{option.variable}]" if option.variable else option.help


def _row(term: str, meaning: str) -> Iterator[str]:
    lead, margin = f"  {term}  ", " " * _TERM_WIDTH
    if len(lead) > _TERM_WIDTH or not meaning:
        yield lead.rstrip()
        lead = margin
    if meaning:
        yield _fill(meaning, lead.ljust(_TERM_WIDTH), margin)


def _fill(text: str, first: str, rest: str) -> str:
    return textwrap.fill(
        text,
        _WIDTH,
        initial_indent=first,
        subsequent_indent=rest,
        break_on_hyphens=False,
        break_long_words=False,
    )
