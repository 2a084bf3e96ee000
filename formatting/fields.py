"""Fields, and the tables that name them."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, TypeVar

from rowel.model.errors import InvalidArgument
from rowel.model.ordering import SortKey
from rowel.model.values import split_list

# A source that every table has: the caller's `Style`.
STYLE = "style"

_SIGNED_LETTER = re.compile(r"([+-]?)(.)", re.DOTALL)


class Cut(Enum):
    """When a value that is too long for its column loses its end."""

    ALWAYS = auto()
    UNLESS_RIGHT = auto()
    NEVER = auto()


@dataclass(frozen=True)
class Field:
    """`render` is given the value of each of the `sources`, which are separated by spaces."""

    letter: str
    name: str
    header: str
    sources: str
    render: Callable[..., str] = str
    # The columns to sort by, where those are not the sources.
    order: str = ""
    cut: Cut = Cut.ALWAYS
    is_state: bool = False

    @property
    def columns(self) -> list[str]:
        return [name for name in self.sources.split() if name != STYLE]


AnyField = TypeVar("AnyField", bound=Field)


class Table(Generic[AnyField]):
    def __init__(self, fields: Iterable[AnyField]) -> None:
        self.fields = list(fields)
        self.by_letter = {field.letter: field for field in self.fields if field.letter}
        self.by_name = {field.name.lower(): field for field in self.fields if field.name}

    @property
    def lettered(self) -> list[AnyField]:
        """In the order of `%all`."""
        return [self.by_letter[letter] for letter in sorted(self.by_letter, key=str.swapcase)]

    def sort_fields(self, text: str) -> list[tuple[AnyField, bool]]:
        """Read `-S`: letters or names, each with whether it is descending."""
        keys = []
        for item in split_list(text):
            word = item[1:] if item[0] in "+-" else item
            if named := self.by_letter.get(word) or self.by_name.get(word.lower()):
                keys.append((named, item[0] == "-"))
                continue
            for sign, letter in _SIGNED_LETTER.findall(item):  # letters need no commas
                if letter not in self.by_letter:
                    raise InvalidArgument(f"Invalid sort specification: {word}")
                keys.append((self.by_letter[letter], sign == "-"))
        return keys

    def sort_keys(self, text: str) -> list[SortKey]:
        return [
            SortKey(column, descending)
            for field, descending in self.sort_fields(text)
            for column in field.order.split() or field.columns
        ]


def constant(text: str) -> Callable[[], str]:
    """For a feature that Rowel lacks: what Slurm prints when it is unused."""
    return lambda: text


def or_else(absent: str) -> Callable[[object], str]:
    return lambda value: str(value or absent)
