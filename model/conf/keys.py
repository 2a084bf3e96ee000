"""The row of a table that maps a key of slurm.conf to a field of a record."""

from collections.abc import Callable, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from rowel.model.errors import InvalidArgument
from rowel.model.values import is_unlimited, parse_count, parse_integer, split_list


class Key(NamedTuple):
    name: str
    field: str
    parse: Callable[[str], Any] = str
    show: Callable[[Any], str] = lambda value: str(value or "(null)")
    # Given a value that has been read: the parts of it that Rowel does not act on.
    unused: Callable[[str], Sequence[str]] = lambda text: ()

    def read(self, text: str) -> Any:
        try:
            return self.parse(text)
        except InvalidArgument as error:
            raise InvalidArgument(f"{self.name}: {error.detail}", error.cause) from None


def parse_number(text: str, least: int, most: int) -> int:
    """The one suffix that slurm.conf knows is k: `RealMemory=2G` must not pass as a count."""
    return (parse_count if text.endswith(("k", "K")) else parse_integer)(text, least, most)


def parse_number_or_most(text: str, least: int, most: int) -> int:
    return most if is_unlimited(text) else parse_number(text, least, most)


def parse_number_or_none(text: str, most: int) -> int:
    return 0 if is_unlimited(text) else parse_number(text, 0, most)


def all_of_it(text: str) -> Sequence[str]:
    return [text]


def any_of(*words: str) -> Callable[[str], Sequence[str]]:
    """Picks these words from a list, in any letter case."""
    wanted = {word.lower() for word in words}
    return lambda text: [item for item in split_list(text) if item.lower() in wanted]


def any_but(*words: str) -> Callable[[str], Sequence[str]]:
    """Picks the other words from a list. A plugin's prefix, such as `task/`, is passed over."""
    known = {word.lower() for word in words}
    return lambda text: [w for w in split_list(text) if w.lower().rpartition("/")[2] not in known]


def by_name(*keys: Key) -> dict[str, Key]:
    return {key.name.lower(): key for key in keys}


def names(words: str) -> dict[str, str]:
    return {word.lower(): word for word in words.split()}


def close_key(name: str, keys: dict[str, Key], others: dict[str, str]) -> str:
    """What a misspelt key may stand for."""
    known = others | {lower: key.name for lower, key in keys.items()}
    close = get_close_matches(name.lower(), known, n=1, cutoff=0.75)
    return known[close[0]] if close else ""


def unknown_key(name: str, keys: dict[str, Key], others: dict[str, str]) -> InvalidArgument:
    close = close_key(name, keys, others)
    advice = f"did you mean {close}?" if close else f"RowelIgnore={name} passes over it"
    return InvalidArgument(f"unknown setting {name}; {advice}")
