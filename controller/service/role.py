"""Whether this controller leads, which every call asks first."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager

from rowel.controller.service.context import Context
from rowel.controller.state.state import State
from rowel.model.errors import Cause, Unavailable


class Role:
    """A controller without etcd leads from its start to its end."""

    def __init__(self, state: Callable[[], State]) -> None:
        self._state = state
        self._context: Context | None = None
        self._confirm: Callable[[], Awaitable[None]] | None = None
        self._calls: set[asyncio.Timeout] = set()

    @property
    def state(self) -> State:
        """The latest that has been applied here. A standby's may lag."""
        return self._state()

    @property
    def position(self) -> int:
        return self.state.position

    @property
    def leading(self) -> bool:
        return self._context is not None

    def context(self) -> Context:
        if self._context is None:
            raise _standing_by()
        return self._context

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[Context]:
        """Holds one call. It begins only once the lead is confirmed, so that it reads nothing
        stale, and is ended with `Unavailable` if the lead is lost meanwhile.
        """
        context, term = self.context(), asyncio.timeout(None)
        try:
            async with term:
                self._calls.add(term)
                if self._confirm:
                    await self._confirm()
                yield context
        except TimeoutError:
            if not term.expired():
                raise
            raise _standing_by() from None
        finally:
            self._calls.discard(term)

    @contextmanager
    def lead(
        self, context: Context, confirm: Callable[[], Awaitable[None]] | None = None
    ) -> Iterator[None]:
        """`confirm` raises `Unavailable` unless this controller still leads."""
        self._context, self._confirm = context, confirm
        try:
            yield
        finally:
            self._context = self._confirm = None
            while self._calls:
                self._calls.pop().reschedule(0)


def _standing_by() -> Unavailable:
    return Unavailable("this controller is a standby", Cause.UNREACHABLE)
