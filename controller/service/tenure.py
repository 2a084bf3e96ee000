"""A term in etcd, as the event loop sees it."""

import asyncio
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from rowel.controller.log.etcd.term import Term

_LOOK_SECONDS = 0.1
# A leader whose event loop has stood still for this long lets its lease go.
_STALLED_SECONDS = 60.0


class EtcdTenure:
    def __init__(self) -> None:
        self._term: Term
        self._thread = ThreadPoolExecutor(1, "confirm")
        self._asking = asyncio.Lock()
        self._asked = self._confirmed = 0
        self._alive_at = time.monotonic()

    @contextmanager
    def resting_on(self, term: Term) -> Iterator[None]:
        self._term = term
        try:
            yield
        finally:
            self._thread.shutdown(wait=False)

    def is_healthy(self) -> bool:
        return time.monotonic() - self._alive_at < _STALLED_SECONDS

    @property
    def holds(self) -> bool:
        return self._term.holds

    async def confirm(self) -> None:
        """Calls that arrive while etcd is being asked share the next question."""
        too_early = self._asked
        async with self._asking:
            if self._confirmed <= too_early:
                self._asked += 1
                await asyncio.wrap_future(self._thread.submit(self._term.confirm))
                self._confirmed = self._asked

    async def lasts(self) -> None:
        while self.holds:
            self._alive_at = time.monotonic()
            await asyncio.sleep(_LOOK_SECONDS)
