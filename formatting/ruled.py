"""The tables of sacct, sacctmgr and sshare: a rule under the header, and a + where a value is cut.

They are layouts like any other, made from a list of `name[%[-]width]`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

from rowel.formatting.fields import Cut, Field
from rowel.formatting.layout import Cell, Layout
from rowel.formatting.style import printable
from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_FORMAT_WIDTH
from rowel.model.values import parse_integer, split_list

_MAX_COLUMNS = 1024


@dataclass(frozen=True)
class Column(Field):
    width: int = 10  # negative aligns left, and zero leaves the value as it is


def column(
    name: str, width: int, sources: str = "", render: Callable[..., str] = str, header: str = ""
) -> Column:
    """With no sources it is empty, as Slurm's is when its feature is unused."""
    is_state = name == "State"
    return Column("", name, header or name, sources, render, "", Cut.ALWAYS, is_state, width)


def empty_columns(words: str) -> list[Column]:
    """From words of the form `name:width`."""
    return [column(name, int(width)) for name, width in (w.split(":") for w in words.split())]


class UnknownColumn(InvalidArgument):
    def __init__(self, name: str) -> None:
        super().__init__(f'Invalid field requested: "{name}"')
        self.name = name


class Columns:
    def __init__(self, columns: Iterable[Column], aliases: Mapping[str, str] | None = None) -> None:
        self.all = list(columns)
        self._by_name = {each.name.lower(): each for each in self.all}
        self._by_name |= {word: self._by_name[n.lower()] for word, n in (aliases or {}).items()}

    def named(self, word: str) -> Column:
        """In any letter case. A shortened name means the first that begins so."""
        begun = (each for name, each in self._by_name.items() if name.startswith(word.lower()))
        found = self._by_name.get(word.lower()) or next(begun, None)
        if not (word and found):
            raise UnknownColumn(word)
        return found

    def choose(self, text: str) -> list[Column]:
        chosen: list[Column] = []
        for item in split_list(text):
            name, percent, size = item.strip().partition("%")
            for each in self.all if name.lower() == "all" else [self.named(name)]:
                width = (
                    parse_integer(size, -MAX_FORMAT_WIDTH, MAX_FORMAT_WIDTH) if percent else None
                )
                chosen.append(each if width is None else replace(each, width=width))
            if len(chosen) > _MAX_COLUMNS:
                raise InvalidArgument(f"a format has at most {_MAX_COLUMNS} fields")
        if not chosen:
            raise UnknownColumn(text)
        return chosen

    def listing(self, width: int) -> str:
        """What --helpformat prints."""
        names = [f"{each.name:<{width}}" for each in self.all]
        return "".join(" ".join(names[i : i + 4]) + "\n" for i in range(0, len(names), 4))


class Manner(NamedTuple):
    """With a delimiter nothing is padded or cut."""

    delimiter: str | None = None
    closed: bool = False  # whether the delimiter also ends each line
    terminal: bool = False

    def layout(self, columns: list[Column]) -> Layout[Column]:
        parts: list[Cell[Column] | str] = []
        for each in columns:
            if self.delimiter is not None:
                parts += Cell(each), self.delimiter
            else:
                fitted = replace(each, render=self._fitting(each)) if each.width else each
                parts += Cell(fitted, abs(each.width), each.width > 0), " "
        return Layout(parts if self.delimiter is None or self.closed else parts[:-1]).checked()

    def header(self, columns: list[Column]) -> bytes:
        if self.delimiter is not None:
            return self.layout(columns).header()
        rule = "".join("-" * abs(each.width or len(each.header)) + " " for each in columns)
        return self.layout(columns).header() + rule.encode() + b"\n"

    def _fitting(self, column: Column) -> Callable[..., str]:
        render, width = column.render, abs(column.width)

        def fitted(*values: object) -> str:
            text = printable(render(*values)) if self.terminal else render(*values)
            data = text.encode()
            return text if len(data) <= width else data[: width - 1].decode(errors="ignore") + "+"

        return fitted
