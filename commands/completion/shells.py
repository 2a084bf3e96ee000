"""The exchange with the scripts in completions/.

A script runs the command with these variables, and with `--version` as its one argument, so
that a program of the same name that knows nothing of them does no harm:

    ROWEL_COMPLETE        bash, zsh or fish
    ROWEL_COMPLETE_LEFT   the command line up to the cursor, as it was typed
    ROWEL_COMPLETE_RIGHT  the rest of it
    ROWEL_COMPLETE_TAIL   for bash, the end of the left part that readline will replace

The answer is a line with the `Action`, a line with the stem, and a line for each match, in
which a tab and a description may follow.
"""

import re
from collections.abc import Iterator
from itertools import dropwhile

from rowel.commands.completion.engine import complete
from rowel.commands.completion.line import Line
from rowel.commands.completion.offers import NOTHING, Action, Offer
from rowel.commands.invocation import Invocation
from rowel.formatting.style import printable

_ASSIGNMENT = re.compile(r"\w+=")
# By the quote that is open: what needs a backslash, and what no backslash would protect.
_SPECIAL = {"": r"[^\w@%+=:,./-]", '"': r"[$`\\]", "'": "(?!)"}
_UNQUOTABLE = {"": "(?!)", '"': '["!]', "'": "'"}
# bash lists in columns, which longer descriptions would crowd out.
_LONGEST_BASH_DESCRIPTION = 32


def answer(invocation: Invocation) -> int:
    left, right, tail = (
        invocation.environment.get(f"ROWEL_COMPLETE_{name}", "")
        for name in ("LEFT", "RIGHT", "TAIL")
    )
    offer = _offer(invocation, Line.split(left), Line.split(f"{right} "))
    if invocation.environment["ROWEL_COMPLETE"] == "bash":
        rows = list(_for_readline(offer, Line.split(left.removesuffix(tail))))
    else:
        rows = list(offer.matches.items())
    lines = [offer.action, offer.stem, *("\t".join(filter(None, row)) for row in rows)]
    invocation.write("".join(f"{line}\n" for line in lines))
    return 0


def _offer(invocation: Invocation, left: Line, right: Line) -> Offer:
    if left.last_is_redirected:
        return Offer({}, Action.FILE)
    if printable(left.last) != left.last:  # it would break the answer's lines
        return NOTHING
    arguments = list(dropwhile(_ASSIGNMENT.match, left.words))[1:]
    return complete(invocation, arguments, left.last, right.words)


def _for_readline(offer: Offer, kept: Line) -> Iterator[tuple[str, str]]:
    """What to insert, and what to list.

    readline replaces only what follows an open quote or one of COMP_WORDBREAKS, such as = and :,
    and it inserts a match as it stands, so the quoting falls to us.
    """
    brief = all(len(each) <= _LONGEST_BASH_DESCRIPTION for each in offer.matches.values())
    for word, description in offer.matches.items():
        text = (offer.stem + word)[len(kept.last) :]
        if text and not re.search(_UNQUOTABLE[kept.open_quote], text):
            label = f"{word} - {description}" if description and brief else word
            yield re.sub(_SPECIAL[kept.open_quote], r"\\\g<0>", text), label
