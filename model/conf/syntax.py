"""The lines of slurm.conf, as Key=Value pairs that remember where they stood."""

import posixpath
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_INCLUDE_DEPTH

_COMMENT = re.compile(r"(?<!\\)#.*")
_INCLUDE = re.compile(r"include\s+([^=\s].*)", re.IGNORECASE)
_PAIR = re.compile(r'\s*([A-Za-z]\w*)\s*=(?:\s*"([^"]*)"(?!\S)|(?:\s+(?!\w+\s*=))?([^\s"]*)(?!\S))')


class Machine(Protocol):
    """Looks at the machine for this layer, which does no I/O of its own."""

    def read(self, path: str) -> str: ...

    def matching(self, pattern: str) -> list[str]: ...

    def uid_of(self, user: str) -> int | None: ...

    def own_uid(self) -> int: ...


class Line(NamedTuple):
    path: str
    number: int
    pairs: list[tuple[str, str]]

    @property
    def place(self) -> str:
        return f"{self.path}:{self.number}"


class ConfError(InvalidArgument):
    """Its text begins with the file and the line."""


@contextmanager
def blaming(place: str) -> Iterator[None]:
    try:
        yield
    except ConfError:
        raise
    except InvalidArgument as error:
        raise ConfError(f"{place}: {error.detail}") from None


def read_lines(path: str, machine: Machine) -> list[Line]:
    lines: list[Line] = []
    _read(path, machine, lines, 0)
    return lines


def last_value(lines: list[Line], key: str) -> str:
    found = [value for line in lines for name, value in line.pairs if name.lower() == key.lower()]
    return found[-1] if found else ""


def socket_dir(configured: str, state_dir: str) -> str:
    return configured or f"{state_dir.rstrip('/')}/run"


def _read(path: str, machine: Machine, lines: list[Line], depth: int) -> None:
    for number, text in _logical_lines(machine.read(path)):
        with blaming(f"{path}:{number}"):
            if include := _INCLUDE.fullmatch(text):
                if depth == MAX_INCLUDE_DEPTH:
                    raise InvalidArgument(f"Include is nested more than {depth} deep")
                for included in _included(include[1], path, lines, machine.matching):
                    _read(included, machine, lines, depth + 1)
            else:
                lines.append(Line(path, number, _pairs(text)))


def _included(
    name: str, parent: str, lines: list[Line], matching: Callable[[str], list[str]]
) -> list[str]:
    name = name.strip('"')
    if "%c" in name:
        name = name.replace("%c", last_value(lines, "ClusterName").lower())
    path = posixpath.join(posixpath.dirname(parent), name)
    return matching(path) if "*" in name else [path]


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    joined, first = "", 0
    for number, line in enumerate([*re.split(r"\r\n|\r|\n", text), ""], 1):
        line = _COMMENT.sub("", line).replace("\\#", "#").rstrip()
        first = first or number
        joined += line.removesuffix("\\")
        if not line.endswith("\\"):
            if joined.strip():
                yield first, joined.strip()
            joined, first = "", 0


def _pairs(text: str) -> list[tuple[str, str]]:
    pairs, position = [], 0
    while position < len(text):
        match = _PAIR.match(text, position)
        if not match:
            raise InvalidArgument(f"expected Key=Value, found {text[position:].strip()[:80]!r}")
        pairs.append((match[1], match[2] or match[3] or ""))
        position = match.end()
    return pairs
