"""The task indexes of a job array, kept as ranges so that a large array stays small."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise

from rowel.model.errors import Cause, InvalidArgument
from rowel.model.limits import MAX_ARRAY_SIZE
from rowel.model.record import Record

_ITEM = re.compile(r"([0-9]{1,10})(?:-([0-9]{1,10})(?::([0-9]{1,10}))?)?")


class TaskSet(Record, frozen=True):
    """Rising indexes, as the start, stop and step of each of some disjoint ranges."""

    spans: tuple[tuple[int, int, int], ...] = ()

    @classmethod
    def of(cls, indexes: Iterable[int]) -> "TaskSet":
        spans: list[list[int]] = []
        for index in sorted(set(indexes)):
            if spans and spans[-1][1] == spans[-1][0] + 1:
                spans[-1][1:] = index + 1, index - spans[-1][0]
            elif spans and index == spans[-1][1] - 1 + spans[-1][2]:
                spans[-1][1] = index + 1
            else:
                spans.append([index, index + 1, 1])
        return cls(tuple((start, stop, step) for start, stop, step in spans))

    @classmethod
    def parse(cls, text: str) -> "TaskSet":
        """`1,3,10-20:2`"""
        ranges = []
        for item in text.split(","):
            match = _ITEM.fullmatch(item)
            step = int(match[3] or 1) if match else 0
            if not match or not step or int(match[2] or match[1]) < int(match[1]):
                raise _invalid(f"{item!r} is not an index or a rising range")
            ranges.append(range(int(match[1]), int(match[2] or match[1]) + 1, step))
        if max(r[-1] for r in ranges) >= MAX_ARRAY_SIZE or sum(map(len, ranges)) > MAX_ARRAY_SIZE:
            raise _invalid(f"an array has at most {MAX_ARRAY_SIZE} indexes")
        if len(ranges) == 1:
            return cls(((ranges[0].start, ranges[0][-1] + 1, ranges[0].step),))
        return cls.of(chain(*ranges))

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(range(*span) for span in self.spans)

    def __len__(self) -> int:
        return sum(len(range(*span)) for span in self.spans)

    def __contains__(self, index: int) -> bool:
        return any(index in range(*span) for span in self.spans)

    @property
    def first(self) -> int:
        return self.spans[0][0]

    @property
    def last(self) -> int:
        return self.spans[-1][1] - 1

    def common(self, other: "TaskSet") -> "TaskSet":
        smaller, larger = sorted((self, other), key=len)
        return TaskSet.of(index for index in smaller if index in larger)

    def without(self, other: "TaskSet") -> "TaskSet":
        if len(other) == 1 and other.first == self.first:  # tasks start in order: keep this cheap
            (start, stop, step), *rest = self.spans
            return TaskSet((*([(start + step, stop, step)] if start + step < stop else []), *rest))
        return TaskSet.of(set(self) - set(other))

    def __str__(self) -> str:
        if len(self.spans) == 1 and self.spans[0][2] == 1:
            return _range_text(self.first, self.last)
        indexes = list(self)
        steps = {after - before for before, after in pairwise(indexes)}
        if len(indexes) > 5 and self.last - self.first > 10 and len(steps) == 1 and steps != {1}:
            return f"{self.first}-{self.last}:{steps.pop()}"
        runs: list[list[int]] = []
        for index in indexes:
            if runs and runs[-1][1] == index - 1:
                runs[-1][1] = index
            else:
                runs.append([index, index])
        return ",".join(_range_text(first, last) for first, last in runs)


def parse_array(text: str) -> tuple[TaskSet, int]:
    """The tasks of `--array`, and how many may run at once (0: any number)."""
    indexes, percent, throttle = text.partition("%")
    if percent and not re.fullmatch(r"[0-9]{1,9}", throttle):
        raise _invalid(f"{throttle!r} is not a number of tasks")
    return TaskSet.parse(indexes.removeprefix("[").removesuffix("]")), int(throttle or 0)


def _range_text(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def _invalid(why: str) -> InvalidArgument:
    return InvalidArgument(f"invalid job array: {why}", Cause.INVALID_ARRAY)
