"""What is free on each node, from now on.

Each node has a profile: the few steps at which what it has free changes. Taking a slot touches
the steps of its own nodes alone, however many other jobs are planned. A job can start only at a
step, so those with a CPU free are also filed by their time.
"""

from bisect import bisect_left, bisect_right, insort
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from rowel.controller.scheduler.counts import indexes, mask_of
from rowel.controller.scheduler.inventory import CLUSTER_WIDE, CPU, Inventory, Resources
from rowel.controller.scheduler.vectors import Need, Vectors
from rowel.model.limits import UNLIMITED

# [time, what is free from then on, a later time at which the node is known to be full].
# The last lets a long job skip a short gap. Lists sort as they stand, and can be changed in place.
_Step = list[int]
_TIME, _FREE, _FULL_AT = 0, 1, 2


class Claim(NamedTuple):
    """Resources over a stretch of time."""

    loads: list[tuple[int, int]]  # pairs of a node's index and a vector
    start: int
    end: int


class Timeline:
    def __init__(self, now: int, inventory: Inventory, capacity: Resources) -> None:
        self.vectors = Vectors(capacity)
        self._now, self._inventory, self._names = now, inventory, list(capacity)
        self._one_cpu = self.vectors.need({CPU: 1} if CPU in capacity else {})
        self._profiles: list[list[_Step]] = []
        self._open: dict[int, dict[int, _Step]] = {}  # by time and node
        self._open_times: list[int] = []
        # The nodes that may at some time have less free than they have now.
        self._dipping = 0
        self._full: dict[int, int] = {}

    def begin_with(self, held: Iterable[Claim]) -> None:
        """What is in use now. This comes before all else."""
        inventory, empty_node = self._inventory, self.vectors.empty_node
        licenses = CLUSTER_WIDE.bit_length() - 1
        empty = [
            empty_node((nodes & ~CLUSTER_WIDE or nodes).bit_length() - 1)
            for _, nodes in inventory.kinds
        ]
        frees = [empty[kind] for kind in inventory.kind_of]
        if frees:
            frees[licenses] = empty_node(licenses)
        releases: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for loads, _, end in held:
            releases[end] += loads
        # Backwards, from when every node is empty.
        profiles: list[list[_Step]] = [[] for _ in frees]
        amounts, guards = self._one_cpu
        for end in sorted(releases, reverse=True):
            for node, load in releases[end]:
                profile, free = profiles[node], frees[node]
                if not profile or profile[-1][_TIME] != end:
                    profile.append(step := [end, free, UNLIMITED])
                    if (free - amounts) & guards == guards:
                        self._open.setdefault(end, {})[node] = step
                frees[node] = free - load
        for profile, free in zip(profiles, frees, strict=True):
            profile.append([self._now, free, UNLIMITED])
            profile.reverse()
        self._profiles, self._open_times = profiles, sorted(self._open)

    @cached_property
    def free_now(self) -> Resources:
        nodes_by_free: dict[int, int] = {}
        for node, free in enumerate(profile[0][_FREE] for profile in self._profiles):
            nodes_by_free[free] = nodes_by_free.get(free, 0) | 1 << node
        return self.vectors.as_counts(nodes_by_free, self._names)

    def take(self, claim: Claim) -> None:
        for node, load in claim.loads:
            self._add(node, -load, claim.start, claim.end)
            if claim.start > self._now:
                self._dipping |= 1 << node

    def give(self, claim: Claim) -> None:
        self._full.clear()
        for node, load in claim.loads:
            self._add(node, load, claim.start, claim.end)
            self._dipping |= 1 << node
            for step in self._profiles[node]:
                step[_FULL_AT] = UNLIMITED

    def fits(self, node: int, need: Need, start: int, end: int) -> bool:
        amounts, guards = need
        for time, free, _ in reversed(self._profiles[node]):
            if time < end and (free - amounts) & guards != guards:
                return False
            if time <= start:
                break
        return True

    def openings(
        self, need: Need, length: int, after: int, until: int
    ) -> Iterator[tuple[int, int]]:
        """In order, each time at which steps may leave room for the need, and their nodes."""
        times, by_time, (amounts, guards) = self._open_times, self._open, need
        for position in range(bisect_right(times, after), bisect_right(times, until)):
            nodes, time = 0, times[position]
            for node, (_, free, full_at) in by_time[time].items():
                if full_at - time >= length and (free - amounts) & guards == guards:
                    nodes |= 1 << node
            if nodes:
                yield time, nodes

    def not_full(self, nodes: int, time: int) -> int:
        """Those with a CPU free then. Many requests ask this of the end of a reservation."""
        known = self._full.get(time, 0)
        full = (
            n for n in indexes(nodes & ~known) if not self.fits(n, self._one_cpu, time, time + 1)
        )
        self._full[time] = known | mask_of(full)
        return nodes & ~self._full[time]

    def changes(self, nodes: int, start: int, end: int = UNLIMITED) -> set[int]:
        """The times of these nodes' steps, between the two times."""
        steps = (step for node in indexes(nodes) for step in self._profiles[node])
        return {time for time, *_ in steps if start < time < end}

    def least(self, nodes: int, start: int, end: int, names: Collection[str]) -> Resources:
        """What these nodes have free throughout this time. Other nodes show nothing."""
        steady = nodes & ~self._dipping if start == self._now else 0
        nodes_by_free: dict[int, int] = {}
        for node in indexes(nodes & ~steady):
            profile = self._profiles[node]
            steps = profile[bisect_left(profile, [start + 1]) - 1 : bisect_left(profile, [end])]
            frees = [step[_FREE] for step in steps]
            free = frees[0] if len(frees) == 1 else self.vectors.least(frees, names)
            nodes_by_free[free] = nodes_by_free.get(free, 0) | 1 << node
        found = self.vectors.as_counts(nodes_by_free, names)
        for name, planes in found.items() if steady else ():
            pairs = zip(planes, self.free_now[name], strict=True)
            found[name] = tuple(plane | now & steady for plane, now in pairs)
        return found

    def _add(self, node: int, vector: int, start: int, end: int) -> None:
        profile, (amounts, guards) = self._profiles[node], self._one_cpu
        first = self._split(node, start)
        for place in range(first, self._split(node, end)):
            step = profile[place]
            time, before, _ = step
            after = step[_FREE] = before + vector
            if time == self._now:
                self._note_now(node, before, after)
            elif (before - amounts) & guards == (after - amounts) & guards:
                continue
            elif vector > 0:
                self._file(node, step)
            else:
                self._unfile(node, time)
                while (place := place - 1) > 0 and profile[place][_FULL_AT] > time:
                    profile[place][_FULL_AT] = time

    def _split(self, node: int, time: int) -> int:
        """Make a step begin at this time, and return its place in the profile."""
        profile = self._profiles[node]
        place = len(profile) - 1
        while profile[place][_TIME] > time:  # most slots are near the end
            place -= 1
        earlier, free, full_at = profile[place]
        if earlier == time:
            return place
        profile.insert(place + 1, step := [time, free, full_at])
        amounts, guards = self._one_cpu
        if (free - amounts) & guards == guards:
            self._file(node, step)
        return place + 1

    def _file(self, node: int, step: _Step) -> None:
        if (time := step[_TIME]) not in self._open:
            self._open[time] = {}
            insort(self._open_times, time)
        self._open[time][node] = step

    def _unfile(self, node: int, time: int) -> None:
        del self._open[time][node]
        if not self._open[time]:
            del self._open[time], self._open_times[bisect_left(self._open_times, time)]

    def _note_now(self, node: int, before: int, after: int) -> None:
        if "free_now" not in vars(self):
            return
        bit, amount = 1 << node, self.vectors.amount
        for name, planes in self.free_now.items():
            if flips := amount(before, name) ^ amount(after, name):
                self.free_now[name] = tuple(
                    plane ^ bit if flips >> digit & 1 else plane
                    for digit, plane in enumerate(planes)
                )
