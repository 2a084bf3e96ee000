"""All of one node's resources in one integer, so that to take or to compare them is one step.

Each resource has a field. It holds the amount plus a high guard bit, which a subtraction clears
exactly when it takes more than there is.
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from rowel.controller.scheduler.counts import counts_of, value_at
from rowel.controller.scheduler.inventory import Resources

# A node that has shrunk under its jobs is overdrawn, and must not borrow from the next field.
_OVERDRAFT_BITS = 20


class Need(NamedTuple):
    """It fits in `free` if `(free - amounts) & guards == guards`."""

    amounts: int
    guards: int


class _Field(NamedTuple):
    shift: int
    width: int  # of the greatest amount that a node has
    guard: int


class Vectors:
    def __init__(self, capacity: Resources) -> None:
        self._capacity = capacity
        self._fields: dict[str, _Field] = {}
        shift = 0
        for name, planes in capacity.items():
            self._fields[name] = _Field(shift, len(planes), 1 << len(planes) + _OVERDRAFT_BITS)
            shift += len(planes) + _OVERDRAFT_BITS + 1

    def of(self, amounts: Iterable[tuple[str, int]]) -> int:
        """More than any node has counts as just too much."""
        fields = ((self._fields[name], amount) for name, amount in amounts)
        return sum(min(amount, 1 << field.width) << field.shift for field, amount in fields)

    def need(self, amounts: Mapping[str, int]) -> Need:
        wanted = {name: amount for name, amount in amounts.items() if amount}
        return Need(self.of(wanted.items()), self._guards(wanted))

    def empty_node(self, index: int) -> int:
        has = ((name, value_at(planes, index)) for name, planes in self._capacity.items())
        return self.of(has) + self._guards(self._fields)

    def amount(self, free: int, name: str) -> int:
        shift, _, guard = self._fields[name]
        return max((free >> shift & 2 * guard - 1) - guard, 0)

    def as_counts(self, nodes_by_free: Mapping[int, int], names: Iterable[str]) -> Resources:
        found = {}
        for name in filter(self._fields.__contains__, names):
            nodes_by_amount: dict[int, int] = {}
            for free, nodes in nodes_by_free.items():
                amount = self.amount(free, name)
                nodes_by_amount[amount] = nodes_by_amount.get(amount, 0) | nodes
            planes = counts_of(nodes_by_amount.items())
            found[name] = planes + (0,) * (self._fields[name].width - len(planes))
        return found

    def least(self, frees: list[int], names: Iterable[str]) -> int:
        """The least of each named resource."""
        known = [name for name in names if name in self._fields]
        amounts = ((name, min(self.amount(free, name) for free in frees)) for name in known)
        return self.of(amounts) + self._guards(known)

    def _guards(self, names: Iterable[str]) -> int:
        return sum(self._fields[name].guard << self._fields[name].shift for name in names)
