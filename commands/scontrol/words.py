"""scontrol's grammar: words in any letter case that may be cut short, and Key=Value pairs."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

from rowel.commands.invocation import Invocation
from rowel.commands.options import Arguments

_PAIR = re.compile(r"([^=]*?)([+-]?)=(.*)", re.DOTALL)


@dataclass
class Session:
    """One run of scontrol, which may carry out many commands."""

    invocation: Invocation
    arguments: Arguments

    @property
    def quiet(self) -> bool:
        return self.arguments.last_of("quiet", "verbose") == "quiet"


class Pair(NamedTuple):
    word: str
    key: str
    sign: str  # of += or -=
    value: str | None  # None for a word with no equals sign

    @classmethod
    def parse(cls, word: str) -> "Pair":
        match = _PAIR.fullmatch(word)
        return cls(word, match[1], match[2], match[3]) if match else cls(word, word, "", None)


def spelling(pattern: str) -> str:
    return pattern.replace("|", "")


def expand(typed: str, patterns: Iterable[str]) -> str | None:
    """The pattern that a word stands for. A bar in a pattern marks the least that must be typed.

    A whole word wins, and otherwise the first that matches.
    """
    word = typed.lower()
    matching = [
        pattern
        for pattern in patterns
        if spelling(pattern).lower().startswith(word)
        and word.startswith(pattern.partition("|")[0].lower())
    ]
    return min(matching, key=lambda pattern: spelling(pattern).lower() != word, default=None)
