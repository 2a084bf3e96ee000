"""The values of options, keys and operands, by their kind."""

import grp
import pwd
import re
import signal
from collections.abc import Callable
from typing import Any

from rowel.commands.completion import names
from rowel.commands.completion.offers import NOTHING, Action, Choices, Offer, matching
from rowel.commands.completion.tables import field_table
from rowel.commands.invocation import Invocation
from rowel.formatting.fields import Table
from rowel.model.job import STATE_CODES
from rowel.model.node_view import STATE_FILTERS
from rowel.model.reservation import FLAG_SPELLINGS

_LEFT_TO_THE_SHELL = (Action.FILE, Action.DIRECTORY, Action.COMMAND)
_ACCOUNTS: dict[str, Callable[[], Choices]] = {
    "user": lambda: [each.pw_name for each in pwd.getpwall()],
    "group": lambda: [each.gr_name for each in grp.getgrall()],
}
_KEYWORDS: dict[str, Choices] = {
    "job-state": list(STATE_CODES),
    "node-state": list(STATE_FILTERS),
    "flag": [flag.value for flag, _ in FLAG_SPELLINGS.values()],
    "signal": [name.removeprefix("SIG") for name in signal.Signals.__members__],
}
# What may stand between the start of a value and its last item, where that is more than a list.
_LEADS = {
    "node-state": r"(.*[,&+])?~?",
    "signal": r"(?i:SIG)?",
    **dict.fromkeys(("sort", "flag", "user", "group"), r"(.*,)?[+-]?"),
}
_SPECIFIER = re.compile(r"(%\.?[0-9]*)[A-Za-z]?$")
_OPERAND_KINDS = {
    "JOB": "own-job",
    "COMMAND": "command",
    **dict.fromkeys(("SCRIPT", "ARGUMENT", "FILE"), "file"),
}


def complete_value(invocation: Invocation, kind: str, typed: str, *, steps: bool = False) -> Offer:
    """`kind` is an option's `completes`, or the choices themselves with bars between them."""
    fields = field_table(invocation.program, steps=steps)
    if kind in _LEFT_TO_THE_SHELL:
        return Offer({}, Action(kind))
    if kind == "format":
        return _format(fields, typed)
    if typed.count("[") > typed.count("]"):  # a comma in a range begins no new item
        return NOTHING
    lead = re.match(_LEADS.get(kind, "(.*,)?"), typed)
    stem = lead[0] if lead else ""
    is_name = kind in names.SOURCES or kind in _ACCOUNTS
    choices = _choices(invocation, kind, fields)
    offer = matching(typed[len(stem) :], choices, any_case=not is_name and kind != "sort")
    listed = stem.split(",")
    fresh = {word: about for word, about in offer.matches.items() if word not in listed}
    return Offer(fresh, stem=stem)


def complete_operand(invocation: Invocation, synopsis: str, position: int, typed: str) -> Offer:
    """By a synopsis such as `batch_script JOB [FILE]`, in which small letters are a keyword."""
    terms = [re.split(r"[^\w|]", term.lstrip("["))[0] for term in synopsis.split()]
    if position >= len(terms) and "..." not in synopsis:
        return NOTHING
    term = terms[min(position, len(terms) - 1)]
    if term.islower():
        return matching(typed, term.split("|"), any_case=True)
    return complete_value(invocation, _OPERAND_KINDS.get(term, ""), typed)


def _choices(invocation: Invocation, kind: str, fields: Table[Any]) -> Choices:
    if kind in names.SOURCES:
        return names.from_controller(kind, invocation)
    if kind in _ACCOUNTS:
        return _ACCOUNTS[kind]()
    if kind == "field":
        return [field.name for field in fields.by_name.values()]
    if kind == "sort":
        return _letters(fields, "")
    return kind.split("|") if "|" in kind else _KEYWORDS.get(kind, ())


def _format(fields: Table[Any], typed: str) -> Offer:
    begun = _SPECIFIER.search(typed)
    stem, lead = (typed[: begun.start()], begun[1]) if begun else (typed, "%")
    return Offer(matching(typed[len(stem) :], _letters(fields, lead)).matches, Action.PARTS, stem)


def _letters(fields: Table[Any], lead: str) -> dict[str, str]:
    return {lead + field.letter: field.name or field.header for field in fields.lettered}
