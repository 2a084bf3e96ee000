"""Sharing the time that the controller spends on questions."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

from rowel.model.errors import ResourceExhausted

Answer = TypeVar("Answer")

# A user may have this share of the time, and save up for a burst of so many seconds.
SHARE = 0.2
BURST_SECONDS = 2.0
# A command that waited longer would give up, and blame the controller.
LONGEST_DELAY = 4.0


class Turns:
    """One question is worked on at a time, in a thread, and each user has one place in the line.

    Whoever asks in a loop waits between answers, and so delays nobody but themselves.
    """

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._line = asyncio.Lock()
        self._places: WeakValueDictionary[int, asyncio.Lock] = WeakValueDictionary()
        self._paid_up_at: dict[int, float] = {}

    async def take(self, uid: int, prepare: Callable[[], Callable[[], Answer]]) -> Answer:
        """When the turn comes, `prepare` is called in the loop, and what it returns in a thread."""
        async with self._turn(uid):
            work = asyncio.ensure_future(asyncio.to_thread(prepare()))
            try:
                return await asyncio.shield(work)
            finally:  # a thread cannot be stopped, so a caller who hangs up pays all the same
                await asyncio.gather(work, return_exceptions=True)

    def is_free(self, uid: int) -> bool:
        return not self._line.locked() and not self.delay(uid)

    def delay(self, uid: int) -> float:
        """How long the user must wait before their next question."""
        return max(0.0, self._paid_up_at.get(uid, 0.0) - self._clock() - BURST_SECONDS / SHARE)

    @asynccontextmanager
    async def _turn(self, uid: int) -> AsyncIterator[None]:
        async with self._places.setdefault(uid, asyncio.Lock()):
            if (delay := self.delay(uid)) > LONGEST_DELAY:
                raise ResourceExhausted(
                    "your questions have had their share of the controller's time; ask again in"
                    f" {math.ceil(delay)} seconds"
                )
            await asyncio.sleep(delay)
            async with self._line:
                began = self._clock()
                try:
                    yield
                finally:
                    since = max(self._paid_up_at.get(uid, began), began)
                    self._paid_up_at[uid] = since + (self._clock() - began) / SHARE
