"""How much of the controller one user may have at a time.

The event loop and the threads serve in order of arrival. Each user is let into them only a few
calls at a time, so whoever floods the controller waits in a line of their own.
"""

import asyncio
import time
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from contextlib import aclosing, asynccontextmanager, contextmanager
from typing import TypeVar

from rowel.controller.service.pace import Pace
from rowel.model.errors import ResourceExhausted
from rowel.model.limits import MAX_OPEN_BYTES, MAX_OPEN_CALLS, MAX_OPEN_LISTINGS

# Enough for a user's submissions to share commits.
CALLS_AT_WORK = 32
# Half of the threads that read the ledger.
LISTINGS_AT_WORK = 2
_LISTING_PATIENCE = 60.0
# After each piece of work a user's watchers rest, and so take a tenth of the loop's time at most.
_REST_FACTOR = 9

Message = TypeVar("Message")


class Allowance:
    """One user's."""

    def __init__(self) -> None:
        self.pace = Pace()
        self.calls = asyncio.Semaphore(CALLS_AT_WORK)
        self.reads = asyncio.Semaphore(LISTINGS_AT_WORK)
        self._listings = asyncio.Semaphore(MAX_OPEN_LISTINGS)
        self._watching = asyncio.Lock()
        self._open_calls = self._open_bytes = 0

    @contextmanager
    def holding(self, size: int) -> Iterator[None]:
        """A call whose request has so many bytes, whether it is worked on or waits."""
        if self._open_calls >= MAX_OPEN_CALLS:
            raise ResourceExhausted(f"a user may have {MAX_OPEN_CALLS} calls open at a time")
        if self._open_bytes + size > MAX_OPEN_BYTES:
            raise ResourceExhausted(f"a user's open calls may hold {MAX_OPEN_BYTES} bytes in all")
        self._open_calls += 1
        self._open_bytes += size
        try:
            yield
        finally:
            self._open_calls -= 1
            self._open_bytes -= size

    async def listing(
        self, messages: AsyncGenerator[Message, None]
    ) -> AsyncGenerator[Message, None]:
        """One whose reader is slow keeps its rows in memory, and no turn from the others."""
        async with aclosing(messages), self._among_listings():
            while True:
                async with self.reads:
                    if (message := await anext(messages, None)) is None:
                        return
                    await asyncio.sleep(0)  # or the user's next listing would never have to wait
                yield message

    @asynccontextmanager
    async def watching(self) -> AsyncIterator[None]:
        """A piece of work that never waits."""
        await self._watching.acquire()
        began = time.thread_time()
        try:
            yield
        finally:
            rest = (time.thread_time() - began) * _REST_FACTOR
            asyncio.get_running_loop().call_later(rest, self._watching.release)

    @asynccontextmanager
    async def _among_listings(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(_LISTING_PATIENCE if self._listings.locked() else None):
                await self._listings.acquire()
        except TimeoutError:
            detail = f"a user may have {MAX_OPEN_LISTINGS} listings open at a time"
            raise ResourceExhausted(detail) from None
        try:
            yield
        finally:
            self._listings.release()
