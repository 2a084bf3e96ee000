"""Constraints on nodes' features: `intel&(ib|opa)`, `[rack1|rack2]`."""

import re
from collections.abc import Callable

from rowel.model.errors import Cause, InvalidArgument

_TOKEN = re.compile(r"[^&|,()\[\]*\s]+|\S")
_MAX_TOKENS = 2048
_MAX_NESTING = 16


def matching_sets(constraint: str, nodes_with: Callable[[str], int]) -> list[int]:
    """The sets of nodes, as masks, that meet a constraint.

    There is one set, unless brackets ask that all of a job's nodes match the same alternative.
    """
    return _Evaluation(constraint, nodes_with).whole()


class _Evaluation:
    """A recursive descent in which every value is a list of alternatives."""

    def __init__(self, constraint: str, nodes_with: Callable[[str], int]) -> None:
        self._constraint = constraint
        self._nodes_with = nodes_with
        self._tokens: list[str] = _TOKEN.findall(constraint)[::-1]

    def whole(self) -> list[int]:
        if len(self._tokens) > _MAX_TOKENS:
            raise self._refusal(f"it has more than {_MAX_TOKENS} names and operators")
        if "*" in self._tokens:
            raise self._refusal("counts of nodes for each feature are not supported")
        if self._tokens.count("[") > 1:
            raise self._refusal("only one pair of brackets is allowed")
        sets = self._expression(0)
        if self._tokens:
            raise self._refusal(f"unexpected {self._tokens[-1]!r}")
        return sets

    def _expression(self, depth: int, *, in_brackets: bool = False) -> list[int]:
        """As in Slurm, `&` and `|` bind alike, from left to right."""
        sets = self._operand(depth)
        while operator := self._take("&," if in_brackets else "&,|"):
            right = self._operand(depth)
            sets = [a | b if operator == "|" else a & b for a in sets for b in right]
        return sets

    def _operand(self, depth: int) -> list[int]:
        if depth > _MAX_NESTING:
            raise self._refusal(f"it is nested more than {_MAX_NESTING} deep")
        if self._take("("):
            sets, closer = self._expression(depth + 1), ")"
        elif self._take("["):
            sets, closer = self._expression(depth + 1, in_brackets=True), "]"
            while self._take("|"):
                sets += self._expression(depth + 1, in_brackets=True)
        elif not self._tokens or self._take("&,|)]"):
            raise self._refusal("a feature's name is missing")
        else:
            return [self._nodes_with(self._tokens.pop())]
        if not self._take(closer):
            raise self._refusal(f"a {closer!r} is missing")
        return sets

    def _take(self, symbols: str) -> str:
        return self._tokens.pop() if self._tokens and self._tokens[-1] in symbols else ""

    def _refusal(self, why: str) -> InvalidArgument:
        return InvalidArgument(
            f"invalid constraint {self._constraint[:200]!r}: {why}", Cause.INVALID_FEATURE
        )
