"""A command line that is still being typed, cut into words without running any of it."""

import re
from typing import NamedTuple

_PIECE = re.compile(
    r"""(?P<space>\s+) | (?P<redirection>\d*[<>]+&?) | \\(?P<escaped>.?)
    | '(?P<single>[^']*)'? | "(?P<double>(?:[^"\\]|\\.?)*)"?
    | (?P<plain>[^\s\d<>\\'"]+|\d+)""",
    re.DOTALL | re.VERBOSE,
)
_ESCAPED_IN_DOUBLE_QUOTES = re.compile(r'\\([$`"\\])')


class Line(NamedTuple):
    words: list[str]  # the finished ones, less redirections
    last: str
    open_quote: str
    last_is_redirected: bool

    @classmethod
    def split(cls, text: str) -> "Line":
        words: list[str] = []
        word: str | None = None
        quote, redirected = "", False
        for piece in _PIECE.finditer(text.replace("\\\n", "")):
            kind = piece.lastgroup or ""
            if kind in ("space", "redirection"):
                if word is not None and not redirected:
                    words.append(word)
                redirected = kind == "redirection" or (redirected and word is None)
                word = None
                continue
            content = piece[kind]
            if kind == "double":
                content = _ESCAPED_IN_DOUBLE_QUOTES.sub(r"\1", content)
            word = (word or "") + content
            is_open = kind in ("single", "double") and piece.end(kind) == piece.end()
            quote = piece[0][0] if is_open else ""
        return cls(words, word or "", quote, redirected)
