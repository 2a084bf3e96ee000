"""The slots that are kept for waiting jobs."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from rowel.controller.scheduler.eligibility import Line, Request
from rowel.controller.scheduler.search import Search, Slot
from rowel.controller.scheduler.timeline import Claim


class _Order(NamedTuple):
    job_id: int
    requests: tuple[Request, ...]
    holds_up: tuple[Line, ...]


class Bookings:
    """Finding a slot is the costly part of a pass, and matters to a decision only when a later
    job could start. So slots are ordered in turn, and found when `catch_up` is called.
    """

    def __init__(self, search: Search) -> None:
        self._search = search
        self._orders: deque[_Order] = deque()
        self._booked: dict[int, list[tuple[Slot, Claim]]] = {}
        # For each line, the jobs that nobody may pass, and from when each is out of the way.
        self._ahead: dict[Line, dict[int, int]] = defaultdict(dict)

    def __contains__(self, job_id: int) -> bool:
        return job_id in self._booked

    def __len__(self) -> int:
        return len(self._booked)

    def __iter__(self) -> Iterator[int]:
        return iter(self._booked)

    @property
    def behind(self) -> bool:
        return bool(self._orders)

    def slots(self, job_id: int) -> list[Slot]:
        return [slot for slot, _ in self._booked.get(job_id, ())]

    def order(
        self, job_id: int, requests: list[Request], count: int, holds_up: Iterable[Line] = ()
    ) -> None:
        """Each of `count` slots goes to whichever of the requests can start soonest.

        In the lines that the job `holds_up`, no later order gets an earlier slot.
        """
        self._booked[job_id] = []
        self._orders += [_Order(job_id, tuple(requests), tuple(holds_up))] * count

    def catch_up(self, interrupted: Callable[[], bool] = lambda: False) -> None:
        while self._orders and not interrupted():
            job_id, requests, holds_up = self._orders.popleft()
            slot = None
            for each in requests:
                offer = self._search.earliest(each, self._turn_in(each.line) if self._ahead else 0)
                if offer and (slot is None or offer.start < slot.start):
                    slot, request = offer, each
            if slot:
                claim = self._search.claim(request, slot)
                self._search.take(claim)
                self._booked[job_id].append((slot, claim))
                for line in holds_up:
                    self._ahead[line][job_id] = max(slot.start, self._turn_in(line))

    def withdraw(self, job_id: int) -> None:
        if job_id not in self._booked:
            return
        while self._orders and self._orders[-1].job_id == job_id:  # no other job has seen these
            self._orders.pop()
        if self._booked[job_id] or any(order.job_id == job_id for order in self._orders):
            self.catch_up()
        for _, claim in self._booked.pop(job_id):
            self._search.give(claim)
        for ahead in self._ahead.values():
            ahead.pop(job_id, None)

    def _turn_in(self, line: Line) -> int:
        return next(reversed(self._ahead[line].values()), 0)
