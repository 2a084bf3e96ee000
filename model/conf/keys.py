"""The row of a table that maps a key of slurm.conf to a field of a record."""

from collections.abc import Callable
from difflib import get_close_matches
from typing import Any, NamedTuple

from rowel.model.errors import InvalidArgument


class Key(NamedTuple):
    name: str
    field: str
    parse: Callable[[str], Any] = str
    show: Callable[[Any], str] = lambda value: str(value or "(null)")

    def read(self, text: str) -> Any:
        try:
            return self.parse(text)
        except InvalidArgument as error:
            raise InvalidArgument(f"{self.name}: {error.detail}", error.cause) from None


def by_name(*keys: Key) -> dict[str, Key]:
    return {key.name.lower(): key for key in keys}


def names(words: str) -> dict[str, str]:
    return {word.lower(): word for word in words.split()}


def unknown_key(name: str, keys: dict[str, Key], others: dict[str, str]) -> InvalidArgument:
    known = others | {lower: key.name for lower, key in keys.items()}
    close = get_close_matches(name.lower(), known, n=1, cutoff=0.75)
    advice = f"did you mean {known[close[0]]}?" if close else f"RowelIgnore={name} passes over it"
    return InvalidArgument(f"unknown setting {name}; {advice}")
