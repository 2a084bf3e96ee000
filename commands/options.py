"""Options as rows of a table, read by the rules of GNU getopt, which scripts rely on.

Parsing, --help, the man pages and the completions all come from the same rows.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple

_DECLARATION = re.compile(r"(?:-(\w) )?(--[\w -]+?)(?:=(\S+)|\[=(\S+)\])?")


class Support(Enum):
    IMPLEMENTED = auto()
    NO_EFFECT = auto()  # accepted, and listed as such in the manual
    REFUSED = auto()


class Option(NamedTuple):
    names: tuple[str, ...]  # the first is the one by which it is looked up
    letter: str
    value: str  # what help calls its value; empty for a switch
    optional: bool
    help: str
    variable: str
    completes: str  # the kind of thing that its value is
    support: Support
    least: int = 0  # the fewest letters that stand for it, so that older prefixes keep working

    @property
    def name(self) -> str:
        return self.names[0]

    @property
    def synopsis(self) -> str:
        value = self.value and ("[={}]" if self.optional else "={}").format(self.value)
        return f"{f'-{self.letter}, ' if self.letter else ''}--{self.name}{value}"


def option(
    declaration: str,
    help: str = "",
    variable: str = "",
    completes: str = "",
    support: Support = Support.IMPLEMENTED,
) -> Option:
    """`-u --user --users=LIST`, or `--nice[=N]` for a value that may be left out."""
    match = _DECLARATION.fullmatch(declaration)
    assert match, declaration
    names = tuple(word.removeprefix("--") for word in match[2].split())
    value = match[3] or match[4] or ""
    return Option(names, match[1] or "", value, bool(match[4]), help, variable, completes, support)


def without_effect(*declarations: str) -> list[Option]:
    return [option(each, support=Support.NO_EFFECT) for each in declarations]


def refused(*declarations: str) -> list[Option]:
    return [option(each, support=Support.REFUSED) for each in declarations]


class UsageError(Exception):
    """Its text is getopt's, without the program's name."""


class Arguments:
    """The options that were given, in the order of their last mention, and the operands."""

    def __init__(self, options: Iterable[Option]) -> None:
        self.options = {each.names[0]: each for each in options}
        self.given: dict[str, str] = {}
        self.history: list[tuple[str, str]] = []
        self.operands: list[str] = []
        # Those that come from the command line, and not from a variable.
        self.typed: set[str] = set()

    def __contains__(self, name: str) -> bool:
        return name in self.given

    def __getitem__(self, name: str) -> str:
        """Empty if the option was not given."""
        return self.given.get(name, "")

    def put(self, name: str, value: str) -> None:
        self.given.pop(name, None)
        self.given[name] = value
        self.history.append((name, value))

    def last_of(self, *names: str) -> str | None:
        return next((name for name in reversed(self.given) if name in names), None)

    def over(self, lower: "Arguments") -> "Arguments":
        """These options, and those of `lower` that they do not replace."""
        merged = Arguments(())
        merged.options = self.options
        merged.operands = self.operands
        for name, value in (
            *(pair for pair in lower.history if pair[0] not in self),
            *self.history,
        ):
            merged.put(name, value)
        return merged


def from_environment(options: Sequence[Option], environment: Mapping[str, str]) -> Arguments:
    found = Arguments(options)
    for each in options:
        value = environment.get(each.variable) if each.variable else None
        if value and (each.value or value.lower() not in ("0", "no", "false")):
            found.put(each.name, value if each.value else "")
    return found


def parse(
    options: Sequence[Option], words: Sequence[str], *, stop_at_operand: bool = False
) -> Arguments:
    arguments = Arguments(options)
    rest = list(reversed(words))
    while rest:
        word = rest.pop()
        if word == "--":
            break
        if word.startswith("--"):
            _long(options, word, rest, arguments)
        elif word.startswith("-") and word != "-":
            _short(options, word, rest, arguments)
        else:
            arguments.operands.append(word)
            if stop_at_operand:
                break
    arguments.operands += reversed(rest)
    return arguments


def find_long(options: Sequence[Option], word: str) -> Option:
    """By its name, or by any prefix that no other option shares."""
    typed = word[2:].partition("=")[0]
    found = [each for each in options if typed in each.names]
    spelled = (each for each in options if len(typed) >= each.least)
    found = found or [each for each in spelled if any(n.startswith(typed) for n in each.names)]
    if not found:
        raise UsageError(f"unrecognized option '{word}'")
    if len(found) > 1:
        choices = " ".join(f"'--{each.name}'" for each in found)
        raise UsageError(f"option '{word}' is ambiguous; possibilities: {choices}")
    return found[0]


def _long(options: Sequence[Option], word: str, rest: list[str], into: Arguments) -> None:
    found = find_long(options, word)
    _, equals, value = word.partition("=")
    if equals and not found.value:
        raise UsageError(f"option '--{found.name}' doesn't allow an argument")
    if not equals and found.value and not found.optional:
        if not rest:
            raise UsageError(f"option '--{found.name}' requires an argument")
        value = rest.pop()
    into.put(found.name, value)


def _short(options: Sequence[Option], word: str, rest: list[str], into: Arguments) -> None:
    for after, letter in enumerate(word[1:], 2):
        found = next((each for each in options if each.letter == letter), None)
        if found is None:
            raise UsageError(f"invalid option -- '{letter}'")
        if not found.value:
            into.put(found.name, "")
        elif word[after:] or found.optional:
            into.put(found.name, word[after:])
            return
        elif rest:
            into.put(found.name, rest.pop())
            return
        else:
            raise UsageError(f"option requires an argument -- '{letter}'")
