"""What is free on each node, from now on."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable
from functools import reduce

from rowel.controller.scheduler.counts import Counts, add, minimum, subtract
from rowel.controller.scheduler.inventory import Resources, Use


class Timeline:
    """`free[i]` holds from `times[i]` until the next time. The last holds for ever."""

    def __init__(
        self, now: int, capacity: Resources, held: Iterable[tuple[int, list[Use]]]
    ) -> None:
        """`held` pairs what is in use now with the time at which it comes free."""
        self.times: list[int] = []
        self.free = [dict(capacity)]
        for end, uses in sorted(held, key=lambda pair: -pair[0]):
            if not self.times or end < self.times[-1]:
                self.times.append(end)
                self.free.append(dict(self.free[-1]))
            _change(self.free[-1], uses, subtract)
        self.times = [now, *reversed(self.times)]
        self.free.reverse()

    def take(self, uses: list[Use], start: int, end: int) -> None:
        for free in self.free[self.split(start) : self.split(end)]:
            _change(free, uses, subtract)

    def give(self, uses: list[Use], start: int, end: int) -> None:
        for free in self.free[self.split(start) : self.split(end)]:
            _change(free, uses, add)

    def split(self, time: int) -> int:
        """Make a slice begin at `time`, and return its index."""
        index = bisect_left(self.times, time)
        if index == len(self.times) or self.times[index] != time:
            self.times.insert(index, time)
            self.free.insert(index, dict(self.free[index - 1]))
        return index

    def covering(self, start: int, end: int) -> range:
        return range(bisect_right(self.times, start) - 1, bisect_left(self.times, end))

    def least(self, slices: range, resources: Iterable[str]) -> Resources:
        """What is free throughout some slices."""
        return {
            name: reduce(minimum, (self.free[i][name] for i in slices))
            for name in resources
            if name in self.free[0]
        }


def _change(free: Resources, uses: list[Use], by: Callable[[Counts, int, int], Counts]) -> None:
    for resource, amount, nodes in uses:
        free[resource] = by(free[resource], amount, nodes)
