"""The lines of slurm.conf, as Key=Value pairs that remember where they stood."""

import glob
import posixpath
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple, Protocol

from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_INCLUDE_DEPTH

_ESCAPE = re.compile(r"\\([\\#])")
_BEFORE_COMMENT = re.compile(r"(?:[^\\#]+|\\.?)*")
_INCLUDE = re.compile(r"include\s+([^=\s].*)", re.IGNORECASE)
# After `Key= ` another `Key=` means that the value is empty, but not after `Key = `.
_PAIR = re.compile(
    r"\s*([A-Za-z]\w*)(?:\s+=\s*|=(?:\s+(?!\w+\s*=))?)"
    r'(?:"([^"]*)"|([^\s"]\S*)?)(?!\S)'
)
_MAX_FILES = 10_000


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

    @property
    def kind(self) -> str:
        return self.pairs[0][0].lower()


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
    reader = _LineReader(machine)
    reader.read(path, ())
    return reader.lines


def last_value(lines: list[Line], key: str) -> str:
    found = [value for line in lines for name, value in line.pairs if name.lower() == key.lower()]
    return found[-1] if found else ""


def socket_dir(configured: str, state_dir: str) -> str:
    return configured or f"{state_dir.rstrip('/')}/run"


class _LineReader:
    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._files_read = 0
        self.lines: list[Line] = []

    def read(self, path: str, includers: tuple[str, ...]) -> None:
        self._files_read += 1
        if path in includers:
            raise InvalidArgument(f"{path} includes itself")
        if len(includers) > MAX_INCLUDE_DEPTH:
            raise InvalidArgument(f"Include is nested more than {MAX_INCLUDE_DEPTH} deep")
        if self._files_read > _MAX_FILES:
            raise InvalidArgument(f"Include reads more than {_MAX_FILES} files")
        for number, text in _logical_lines(self._machine.read(path)):
            with blaming(f"{path}:{number}"):
                _check_characters(text)
                if include := _INCLUDE.fullmatch(text):
                    for included in self._included(include[1].strip('"'), path):
                        self.read(included, (*includers, path))
                else:
                    self.lines.append(Line(path, number, _pairs(text)))

    def _included(self, name: str, includer: str) -> list[str]:
        if "%c" in name:
            cluster = last_value(self.lines, "ClusterName").lower()
            if not cluster:
                raise InvalidArgument("%c needs a ClusterName on an earlier line")
            name = name.replace("%c", cluster)
        folder = posixpath.dirname(includer)
        if "*" in name:
            return self._machine.matching(posixpath.join(glob.escape(folder), name))
        return [posixpath.join(folder, name)]


def _logical_lines(text: str) -> Iterator[tuple[int, str]]:
    pieces: list[str] = []
    for number, line in enumerate([*re.split(r"\r\n|\r|\n", text), ""], 1):
        line = _BEFORE_COMMENT.findall(line)[0].rstrip()
        continues = (len(line) - len(line.rstrip("\\"))) % 2
        pieces.append(_ESCAPE.sub(r"\1", line[:-1] if continues else line))
        if not continues:
            if joined := "".join(pieces).strip():
                yield number - len(pieces) + 1, joined
            pieces = []


def _check_characters(text: str) -> None:
    """What cannot be seen in an editor would otherwise end up in a name or a path."""
    if "\N{REPLACEMENT CHARACTER}" in text:
        raise InvalidArgument("this line is not UTF-8")
    if not "".join(text.split()).isprintable():
        hidden = next(each for each in text if not (each.isprintable() or each.isspace()))
        raise InvalidArgument(f"this line holds the invisible character U+{ord(hidden):04X}")


def _pairs(text: str) -> list[tuple[str, str]]:
    pairs, position = [], 0
    while position < len(text):
        match = _PAIR.match(text, position)
        if not match:
            raise InvalidArgument(f"expected Key=Value, found {text[position:].strip()[:80]!r}")
        pairs.append((match[1], match[2] or match[3] or ""))
        position = match.end()
    return pairs
