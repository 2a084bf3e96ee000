"""Format strings, compiled once into a template of bytes: widths count bytes, as in Slurm."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import repeat
from operator import attrgetter
from typing import Any, Generic

from rowel.formatting.fields import STYLE, AnyField, Cut, Field, Table
from rowel.formatting.style import Style, printable, state_colour
from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_FORMAT_WIDTH

_SPECIFIER = re.compile(r"(\.?)([0-9]*)(.?)(.*)", re.DOTALL)
_SIZE = re.compile(r"(\.?)([0-9]*)(.*)", re.DOTALL)
_DEFAULT_WIDTH = "20"
_MAX_LINE_WIDTH = 8 * MAX_FORMAT_WIDTH
_PIECE_BYTES = 8 * _MAX_LINE_WIDTH


@dataclass(frozen=True)
class Cell(Generic[AnyField]):
    field: AnyField
    width: int = 0
    right: bool = False

    def conversion(self, *, heading: bool = False) -> bytes:
        if not self.width:
            return b"%s"
        policy = Cut.ALWAYS if heading else self.field.cut
        cuts = policy is Cut.ALWAYS or (policy is Cut.UNLESS_RIGHT and not self.right)
        return (
            f"%{'' if self.right else '-'}{self.width}{f'.{self.width}' if cuts else ''}s".encode()
        )


@dataclass
class Layout(Generic[AnyField]):
    """Cells, and the literal text between them. Once made it is shared, and must not change."""

    parts: list[Cell[AnyField] | str] = field(default_factory=list)
    # The letters or names that are no field. Slurm reports them, and goes on.
    unknown: list[str] = field(default_factory=list)

    @classmethod
    def from_letters(cls, text: str, table: Table[AnyField]) -> "Layout[AnyField]":
        """`-o`: `%[.][width]letter[suffix]`. A run of percent signs acts as one."""
        return _recent_layout(text, table)

    @classmethod
    def _read_letters(cls, text: str, table: Table[AnyField]) -> "Layout[AnyField]":
        if text.lower() == "%all":
            text = "|".join(f"%{each.letter}" for each in table.lettered)
        prefix, *tokens = text.split("%")
        layout = cls([prefix])
        for token in filter(None, tokens):
            dot, width, letter, suffix = _groups(_SPECIFIER, token)
            if letter in table.by_letter:
                layout.parts += Cell(table.by_letter[letter], _width(width), bool(dot)), suffix
            else:
                layout.parts.append(f"%{token}")
                layout.unknown.append(letter)
        return layout.checked()

    @classmethod
    def from_names(cls, text: str, table: Table[AnyField]) -> "Layout[AnyField]":
        """`-O`: `name[:[.][width][suffix]],...`"""
        layout = cls()
        for item in filter(None, text.split(",")):
            name, colon, size = item.partition(":")
            dot, width, suffix = _groups(_SIZE, size if colon else _DEFAULT_WIDTH)
            if name.lower() in table.by_name:
                layout.parts += Cell(table.by_name[name.lower()], _width(width), bool(dot)), suffix
            else:
                layout.unknown.append(name)
        return layout.checked()

    @cached_property
    def fields(self) -> list[AnyField]:
        return [part.field for part in self.parts if isinstance(part, Cell)]

    @cached_property
    def columns(self) -> list[str]:
        """What must be fetched to print this layout."""
        return sorted({name for each in self.fields for name in each.columns})

    @cached_property
    def width(self) -> int:
        return sum(part.width for part in self.parts if isinstance(part, Cell))

    def checked(self) -> "Layout[AnyField]":
        if self.width > _MAX_LINE_WIDTH:
            raise InvalidArgument(f"a line is at most {_MAX_LINE_WIDTH} wide")
        return self

    def header(self) -> bytes:
        return self._header

    @cached_property
    def _header(self) -> bytes:
        template = self._template(lambda cell: cell.conversion(heading=True))
        return template % tuple(each.header.encode() for each in self.fields)

    def rows(self, count: int, column: Callable[[str], Sequence[Any]], style: Style) -> bytes:
        """`column` gives the `count` values of a source."""
        rendered = [_texts(each, count, column, style) for each in self.fields]
        if not (style.terminal or style.colour):
            # Where a character is a byte, the whole can be encoded at once.
            text = "".join(map(self._text_template.__mod__, _across(rendered, count)))
            if text.isascii():
                return text.encode()
        cells: list[Iterable[bytes]] = []
        for each, texts in zip(self.fields, rendered, strict=True):
            encoded = map(_encode, map(printable, texts) if style.terminal else texts)
            if style.colour and each.is_state:  # around the padding, so that no column moves
                codes = [state_colour(text) for text in texts]
                before = (b"\x1b[%dm" % code if code else b"" for code in codes)
                cells += before, encoded, (b"\x1b[0m" if code else b"" for code in codes)
            else:
                cells.append(encoded)

        def conversion(cell: Cell[AnyField]) -> bytes:
            tint = b"%s" if style.colour and cell.field.is_state else b""
            return tint + cell.conversion() + tint

        return b"".join(map(self._template(conversion).__mod__, _across(cells, count)))

    def pieces(
        self, count: int, column: Callable[[str], Sequence[Any]], style: Style
    ) -> Iterator[bytes]:
        """`rows`, of which the widest are never all in memory together."""
        step = _PIECE_BYTES // max(self.width, 1)

        def part(first: int, name: str) -> Sequence[Any]:
            return column(name) if count <= step else column(name)[first : first + step]

        for first in range(0, count, step):
            yield self.rows(min(step, count - first), partial(part, first), style)

    def rows_of(self, records: Sequence[Any], style: Style) -> bytes:
        """For records at hand: a source is an attribute, and `self` is the whole of it."""
        return self.rows(
            len(records),
            lambda name: records if name == "self" else list(map(attrgetter(name), records)),
            style,
        )

    @cached_property
    def _text_template(self) -> str:
        return self._template(Cell.conversion).decode("latin-1")

    def _template(self, conversion: Callable[[Cell[AnyField]], bytes]) -> bytes:
        pieces = (
            conversion(part) if isinstance(part, Cell) else _encode(part).replace(b"%", b"%%")
            for part in self.parts
        )
        return b"".join(pieces) + b"\n"


@lru_cache(32)
def _recent_layout(text: str, table: Table[Any]) -> Layout[Any]:
    return Layout._read_letters(text, table)


def _texts(
    each: Field, count: int, column: Callable[[str], Sequence[Any]], style: Style
) -> list[str]:
    sources = [repeat(style, count) if s == STYLE else column(s) for s in each.sources.split()]
    return list(map(each.render, *sources)) if sources else [each.render()] * count


def _across(columns: Sequence[Iterable[Any]], count: int) -> Iterable[tuple[Any, ...]]:
    return zip(*columns, strict=True) if columns else repeat((), count)


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _groups(pattern: re.Pattern[str], text: str) -> tuple[str, ...]:
    match = pattern.fullmatch(text)
    assert match, "every part of the pattern is optional"
    return match.groups()


def _width(digits: str) -> int:
    if len(digits) > 18 or int(digits or 0) > MAX_FORMAT_WIDTH:
        raise InvalidArgument(f"a column is at most {MAX_FORMAT_WIDTH} wide")
    return int(digits or 0)
