"""One request's walk along the timeline, from each time at which it might start to the next."""

from collections.abc import Callable, Iterator

from rowel.controller.scheduler.eligibility import Request
from rowel.controller.scheduler.timeline import Timeline
from rowel.controller.scheduler.vectors import Need
from rowel.model.durations import planned_length
from rowel.model.limits import UNLIMITED

# To try a wide job each time that one more node comes free would take quadratic time. It is tried
# again once this fraction of the nodes last tried has, so its slot may be a little late.
_RETRY_FRACTION = 64
# Given a request, a node and a stretch of time: the nodes of a reservation that keeps the request
# off that node, and until when it does.
Fence = Callable[[Request, int, int, int], tuple[int, int] | None]


class Sweep:
    """`nodes` has every node that could hold its part of the job from `time` on, and maybe others.

    While resources are only taken, no time that has been passed can become possible again. So all
    jobs of a request share one sweep, and it looks at each step of the timeline once.
    """

    def __init__(self, timeline: Timeline, request: Request, now: int, fence: Fence) -> None:
        self._timeline, self._request, self._fence = timeline, request, fence
        self._length = planned_length(request.time_min)
        demand, need = request.demand, timeline.vectors.need
        self._kind_of = demand.inventory.kind_of
        self._needs: dict[int, Need] = {
            self._kind_of[nodes.bit_length() - 1]: need(amounts) for amounts, nodes in demand.least
        }
        self._least = need(
            {
                name: min(amounts.get(name, 0) for amounts, _ in demand.least)
                for amounts, _ in demand.least[:1]
                for name in amounts
            }
        )
        self.time, self.nodes = now, request.nodes & demand.roomy(timeline.free_now)
        # By time, the nodes that a reservation gives back then.
        self._alarms: dict[int, int] = {}
        self._unfenced = request.nodes
        self._confirmed = 0  # at this time
        self._last: int | None = None
        self._ranks: list[int] = []  # with the nodes in `_last` last
        self._fresh = 0  # the nodes that come free at this very time

    def begin(self) -> None:
        """For the next job of the request. Others have mostly filled the nodes that were fresh."""
        self._confirmed = 0
        if self._fresh:
            still = self._fresh & next(self._openings(self.time - 1, self.time), (0, 0))[1]
            self.nodes ^= self.nodes & (self._fresh ^ still)
            self._fresh = still

    def confirmed(self, last: int) -> Iterator[int]:
        """Those that could, with the nodes in `last` last. One that cannot is forgotten until it
        may be able to again.
        """
        if last != self._last:
            self._last, self._ranks = last, self._request.demand.ranks(last)
        for rank in self._ranks:
            while untried := self.nodes & rank:  # a fence may take many away at once
                first = untried ^ (untried & (untried - 1))
                rank ^= first
                self._confirmed += 1
                if self._holds(node := first.bit_length() - 1):
                    yield node
                else:
                    self.nodes ^= self.nodes & first

    def wake_at(self, time: int, nodes: int = 0) -> None:
        """Stop at this time too."""
        if time < UNLIMITED:
            self._alarms[time] = self._alarms.get(time, 0) | nodes

    def advance(self) -> bool:
        """Go on to an alarm, or else to where a node comes free, and say whether one has."""
        wanted, self._confirmed = 1 + self._confirmed // _RETRY_FRACTION, 0
        stop, found = min(self._alarms, default=UNLIMITED), 0
        for time, nodes in self._openings(self.time, stop):
            if nodes := nodes & self._unfenced:
                self.time, self._fresh, found = time, nodes, found | nodes
                if (wanted := wanted - nodes.bit_count()) <= 0:
                    break
        else:
            if stop < UNLIMITED or not found:
                self.time, self._fresh = stop, 0
        self.nodes |= found
        if self.time in self._alarms:
            self._give_back(self._alarms.pop(self.time))
        return bool(found)

    def skip_to(self, stop: int) -> None:
        for _, nodes in self._openings(self.time, stop):
            self.nodes |= nodes & self._request.nodes
        self.time, self._fresh = stop, 0
        for time in [time for time in self._alarms if time <= stop]:
            self._give_back(self._alarms.pop(time))

    def next_opening(self) -> int:
        return next(self._openings(self.time, UNLIMITED), (UNLIMITED, 0))[0]

    def _give_back(self, nodes: int) -> None:
        nodes &= self._request.nodes
        self._unfenced |= nodes
        self.nodes |= self._timeline.not_full(nodes, self.time)

    def _openings(self, after: int, until: int) -> Iterator[tuple[int, int]]:
        return self._timeline.openings(self._least, self._length, after, until)

    def _holds(self, node: int) -> bool:
        start, end = self.time, self.time + self._length
        if not self._timeline.fits(node, self._needs[self._kind_of[node]], start, end):
            return False
        fence = self._fence(self._request, node, start, end)
        if fence:
            nodes, until = fence
            self.nodes &= ~nodes
            self._unfenced &= ~nodes
            self.wake_at(until, nodes)
        return not fence
