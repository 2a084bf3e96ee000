"""Constraints on nodes' features: `intel&(ib|opa)`, `[rack1|rack2]`."""

import re
from collections.abc import Callable

from rowel.model.errors import Cause, InvalidArgument

_TOKEN = re.compile(r"[^&|,()\[\]*\s]+|\S")
_BRACKET = re.compile(r"\[([^\[\]]*)\]")
_TOP_LEVEL_OR = re.compile(r"\|(?![^(]*\))")
_MAX_NESTING = 16


def matching_sets(constraint: str, nodes_with: Callable[[str], int]) -> list[int]:
    """The sets of nodes, as masks, that meet a constraint.

    There is one set, unless brackets ask that all of a job's nodes match the same alternative.
    """
    pieces = _BRACKET.split(constraint, maxsplit=1)
    if len(pieces) == 1:
        return [_evaluate(constraint, nodes_with)]
    before, inside, after = pieces
    return [
        _evaluate(f"{before}({choice}){after}", nodes_with)
        for choice in _TOP_LEVEL_OR.split(inside)
    ]


def _evaluate(constraint: str, nodes_with: Callable[[str], int]) -> int:
    """As in Slurm, `&` and `|` bind alike, from left to right."""
    tokens = _TOKEN.findall(constraint)[::-1]

    def refuse(why: str) -> InvalidArgument:
        return InvalidArgument(f"invalid constraint {constraint!r}: {why}", Cause.INVALID_FEATURE)

    def operand(depth: int) -> int:
        token = tokens.pop() if tokens else ")"
        if token == "(" and depth < _MAX_NESTING:
            nodes = expression(depth + 1)
            if not tokens or tokens.pop() != ")":
                raise refuse("a parenthesis is not closed")
            return nodes
        if token in "&|,()[]*":
            raise refuse("a feature's name is missing")
        return nodes_with(token)

    def expression(depth: int) -> int:
        nodes = operand(depth)
        while tokens and tokens[-1] in "&,|":
            nodes = nodes | operand(depth) if tokens.pop() == "|" else nodes & operand(depth)
        return nodes

    if "*" in tokens:
        raise refuse("counts of nodes for each feature are not supported")
    nodes = expression(0)
    if tokens:
        raise refuse(f"unexpected {tokens[-1]!r}")
    return nodes
