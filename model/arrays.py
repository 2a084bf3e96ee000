"""The task indexes of a job array, kept as ranges so that a large array stays small."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import chain, pairwise, starmap
from math import lcm
from operator import attrgetter, itemgetter

from rowel.model.errors import Cause, InvalidArgument
from rowel.model.limits import MAX_ARRAY_SIZE
from rowel.model.record import Record
from rowel.model.values import split_list

_ITEM = re.compile(r"([0-9]{1,10})(?:-([0-9]{1,10})(?::([0-9]{1,10}))?)?")
_ARRAY = re.compile(r"\[?([^\]%]*)\]?(?:%([0-9]{1,9})\]?)?")
# What is merged or printed index by index must not hold up the controller.
_MAX_ONE_BY_ONE = 1 << 18


class TaskSet(Record, frozen=True):
    """Rising indexes, as the start, stop and step of each of some disjoint ranges."""

    spans: tuple[tuple[int, int, int], ...] = ()

    @classmethod
    def of(cls, indexes: Iterable[int]) -> "TaskSet":
        spans: list[tuple[int, int, int]] = []
        rising, first = sorted(set(indexes)), 0
        while first < len(rising):
            last = min(first + 1, len(rising) - 1)
            step = rising[last] - rising[first] or 1
            while last + 1 < len(rising) and rising[last + 1] - rising[last] == step:
                last += 1
            spans.append((rising[first], rising[last] + 1, step))
            first = last + 1
        return cls(tuple(spans))

    @classmethod
    def parse(cls, text: str) -> "TaskSet":
        """`1,3,10-20:2`"""
        ranges = _ranges(text)
        _check_one_by_one([ranges])
        return cls._joining(ranges) if _apart(ranges) else cls.of(chain(*ranges))

    @classmethod
    def union(cls, sets: Iterable["TaskSet"], *, limited: bool = False) -> "TaskSet":
        """With `limited`, it refuses what `parse` would as too much work."""
        ranges = _merged(starmap(range, sorted(span for each in sets for span in each.spans)))
        if _apart(ranges):
            return cls._joining(ranges)
        if limited:
            _check_one_by_one([ranges])
        return cls.of(chain(*ranges))

    @classmethod
    def _joining(cls, rising: Iterable[range]) -> "TaskSet":
        """Each span takes all that it can, so the same indexes always give the same spans."""
        spans: list[tuple[int, int, int]] = []
        for rest in rising:
            while rest:
                start, stop, step = spans[-1] if spans else (0, 0, 0)
                if stop == start + 1:
                    step = rest[0] - start
                if spans and rest[0] == stop - 1 + step:
                    taken = len(rest) if rest.step == step else 1
                    spans[-1] = start, rest[taken - 1] + 1, step
                else:
                    taken = 1
                    spans.append((rest[0], rest[0] + 1, 1))
                rest = rest[taken:]
        return cls(tuple(spans))

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(range(*span) for span in self.spans)

    def __len__(self) -> int:
        return sum(len(range(*span)) for span in self.spans)

    def __contains__(self, index: int) -> bool:
        after = bisect_right(self.spans, index, key=itemgetter(0))
        return after > 0 and index in range(*self.spans[after - 1])

    @property
    def first(self) -> int:
        return self.spans[0][0]

    @property
    def last(self) -> int:
        return self.spans[-1][1] - 1

    def common(self, other: "TaskSet") -> "TaskSet":
        fewer, more = sorted((self, other), key=lambda tasks: len(tasks.spans))
        return self._joining(
            each for span in starmap(range, fewer.spans) for each in more._within(span)
        )

    def without(self, other: "TaskSet") -> "TaskSet":
        # Tasks start in order: keep that cheap.
        if self.spans and len(other) == 1 and other.first == self.first:
            (start, stop, step), *rest = self.spans
            return TaskSet((*([(start + step, stop, step)] if start + step < stop else []), *rest))
        return self._joining(
            each for span in starmap(range, self.spans) for each in _less(span, other._within(span))
        )

    def as_squeue_expands(self) -> Iterable[int]:
        """The rows of `squeue --array`. Slurm's leaves out the last task of a set that prints as
        `a-b:step`, unless tasks are asked for by name. That is a fault, but its output is the
        contract. Nothing else may list tasks this way.
        """
        stepped = self._stepped()
        return stepped[:-1] if stepped else self

    def __str__(self) -> str:
        if stepped := self._stepped():
            return f"{self.first}-{self.last}:{stepped.step}"
        return ",".join(starmap(_range_text, _consecutive(starmap(range, self.spans))))

    def _stepped(self) -> range | None:
        """The whole set as one range, if it prints as `a-b:step`."""
        ranges = list(starmap(range, self._joining(starmap(range, self.spans)).spans))
        long = len(ranges) == 1 and len(self) > 5 and self.last - self.first > 10
        return ranges[0] if long and ranges[0].step > 1 else None

    def _within(self, span: range) -> Iterator[range]:
        """The indexes that `span` has too, as rising ranges of which none is empty."""
        first = bisect_right(self.spans, span.start, key=itemgetter(1))
        last = bisect_left(self.spans, span.stop, key=itemgetter(0))
        return filter(None, (_overlap(span, range(*each)) for each in self.spans[first:last]))


def parse_array(text: str) -> tuple[TaskSet, int]:
    """The tasks of `--array`, and how many may run at once (0: any number).

    Brackets are allowed, so that what squeue prints can be submitted again.
    """
    match = _ARRAY.fullmatch(text)
    if not match:
        raise _invalid(f"{text!r} is not like 1,3,10-20:2 or 0-99%4")
    return TaskSet.parse(match[1]), int(match[2] or 0)


def check_together(texts: Iterable[str]) -> None:
    """Several sets of tasks may be no more work to read than one."""
    _check_one_by_one(_ranges(text) for text in texts if "," in text)


def _check_one_by_one(sets: Iterable[list[range]]) -> None:
    count = 0
    for ranges in (each for each in sets if len(each) > 1):
        overlap = not _apart(ranges)
        count += sum(len(each) for each in ranges if overlap or each.step > 1)
        if count > _MAX_ONE_BY_ONE:
            raise _invalid(
                f"ranges that overlap or have steps may name at most {_MAX_ONE_BY_ONE} indexes"
            )


def _ranges(text: str) -> list[range]:
    return sorted(map(_range, split_list(text) or [text]), key=attrgetter("start"))


def _range(item: str) -> range:
    match = _ITEM.fullmatch(item)
    step = int(match[3] or 1) if match else 0
    if not match or not step or int(match[2] or match[1]) < int(match[1]):
        raise _invalid(f"{item!r} is not an index or a rising range")
    indexes = range(int(match[1]), int(match[2] or match[1]) + 1, step)
    if indexes[-1] >= MAX_ARRAY_SIZE:
        raise _invalid(f"the highest index is {MAX_ARRAY_SIZE - 1}")
    return indexes


def _merged(rising: Iterable[range]) -> list[range]:
    """A range that begins within the one before, and keeps to its steps, becomes part of it."""
    merged: list[range] = []
    for each in rising:
        last = merged[-1] if merged else range(0)
        if each[0] in last and each[-1] in last and (len(each) == 1 or each[1] in last):
            continue
        if each[0] in last and each.step == last.step:
            each = range(merged.pop().start, each.stop, each.step)
        merged.append(each)
    return merged


def _apart(ranges: list[range]) -> bool:
    return all(before[-1] < after[0] for before, after in pairwise(ranges))


def _overlap(one: range, other: range) -> range:
    step = lcm(one.step, other.step)
    candidates = one[bisect_left(one, other.start) : bisect_left(one, other.stop)]
    first = next((index for index in candidates[: step // one.step] if index in other), None)
    return range(0) if first is None else range(first, candidates.stop, step)


def _less(span: range, parts: Iterable[range]) -> Iterator[range]:
    """What is left of `span` without some rising parts of it."""
    for part in parts:
        yield span[: span.index(part[0])]
        if part.step == 2 * span.step:  # every other one: what is left is one range too
            yield range(part[0] + span.step, part[-1], part.step)
        elif part.step != span.step:
            yield from (range(a + span.step, b, span.step) for a, b in pairwise(part))
        span = span[span.index(part[-1]) + 1 :]
    yield span


def _consecutive(ranges: Iterable[range]) -> Iterator[tuple[int, int]]:
    """The first and last of each run of neighbours."""
    first, last = 0, -1
    for each in ranges:
        for low, high in [(each[0], each[-1])] if each.step == 1 else zip(each, each, strict=True):
            if low > last + 1:
                if first <= last:
                    yield first, last
                first = low
            last = high
    if first <= last:
        yield first, last


def _range_text(first: int, last: int) -> str:
    return str(first) if first == last else f"{first}-{last}"


def _invalid(why: str) -> InvalidArgument:
    return InvalidArgument(f"invalid job array: {why}", Cause.INVALID_ARRAY)
