"""Numbers, yes and no, and comma-separated lists, as users write them."""

import re
from collections.abc import Iterable

from rowel.model.errors import InvalidArgument
from rowel.model.limits import MAX_COUNT, UNLIMITED

_INTEGER = re.compile(r"[+-]?[0-9]{1,18}")
_COUNT = re.compile(r"\+?([0-9]{1,18})([kmgtp]?)", re.ASCII | re.IGNORECASE)
_POWERS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4, "p": 5}
_ANSWERS = {"yes": True, "y": True, "true": True, "1": True}
_ANSWERS |= {"no": False, "n": False, "false": False, "0": False}


def parse_integer(text: str, least: int = 0, most: int = MAX_COUNT) -> int:
    if not _INTEGER.fullmatch(text) or not least <= int(text) <= most:
        raise InvalidArgument(f"{text!r} is not a whole number from {least} to {most}")
    return int(text)


def parse_count(text: str, least: int = 0, most: int = MAX_COUNT) -> int:
    """A whole number, in which a final k, m, g, t or p multiplies by a power of 1024."""
    match = _COUNT.fullmatch(text)
    count = int(match[1]) << 10 * _POWERS[match[2].lower()] if match else None
    if count is None or not least <= count <= most:
        raise InvalidArgument(f"{text!r} is not a count from {least} to {most}")
    return count


def is_unlimited(text: str) -> bool:
    return text.lower() in ("unlimited", "infinite", "-1")


def parse_limit(text: str) -> int:
    return UNLIMITED if is_unlimited(text) else parse_count(text)


def parse_count_range(text: str) -> tuple[int, int]:
    """`N` or `MIN-MAX`."""
    low, dash, high = text.partition("-")
    least = parse_count(low, 1)
    return least, parse_count(high, least) if dash else least


def parse_yes_no(text: str) -> bool:
    if text.lower() not in _ANSWERS:
        raise InvalidArgument(f"{text!r} is neither YES nor NO")
    return _ANSWERS[text.lower()]


def parse_choice(text: str, choices: Iterable[str]) -> str:
    """The choice that `text` spells in any letter case."""
    spelled = {choice.lower(): choice for choice in choices}
    if text.lower() not in spelled:
        raise InvalidArgument(f"{text!r} is not one of {', '.join(spelled.values())}")
    return spelled[text.lower()]


def split_list(text: str) -> tuple[str, ...]:
    """Empty items are passed over, as everywhere in Slurm."""
    return tuple(item for item in text.split(",") if item)


def unique(items: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(items))
