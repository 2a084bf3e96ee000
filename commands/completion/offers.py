"""What is offered for the word at the cursor."""

from collections.abc import Iterable, Mapping
from enum import StrEnum, auto
from typing import NamedTuple

from rowel.formatting.style import printable

# Words, with or without a description of each.
Choices = Mapping[str, str] | Iterable[str]


class Action(StrEnum):
    """What the shell is to do. It knows better than we do how to complete the last three."""

    WORDS = auto()
    PARTS = auto()  # like WORDS, but more will follow, so no space is added
    FILE = auto()
    DIRECTORY = auto()
    COMMAND = auto()


class Offer(NamedTuple):
    matches: Mapping[str, str]
    action: Action = Action.WORDS
    # The start of the word, which stays and which a match follows: `--nodes=n1,`.
    stem: str = ""

    def after(self, stem: str) -> "Offer":
        return self._replace(stem=stem + self.stem)


NOTHING = Offer({})


def matching(typed: str, choices: Choices, *, any_case: bool = False) -> Offer:
    """A name with a control character is left out, since it could steer the terminal."""
    described = choices if isinstance(choices, Mapping) else dict.fromkeys(choices, "")
    fold = str.lower if any_case else str
    matches = {
        word: printable(description)
        for word, description in described.items()
        if fold(word).startswith(fold(typed)) and printable(word) == word
    }
    unfinished = any(word.endswith("=") for word in matches)
    return Offer(matches, Action.PARTS if unfinished else Action.WORDS)
