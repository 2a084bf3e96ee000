"""Whether this controller leads, which every call asks first."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from typing import Protocol

from rowel.controller.service.context import Context
from rowel.controller.state.state import State
from rowel.model.errors import Cause, Unavailable


class Tenure(Protocol):
    """A lead that another controller may take."""

    @property
    def holds(self) -> bool:
        """As far as is known without asking."""

    async def confirm(self) -> None:
        """Raises `Unavailable` unless this controller has led at some moment since the call."""

    async def lasts(self) -> None:
        """Returns when it is over."""


class Role:
    """A controller without etcd leads from its start to its end."""

    def __init__(self) -> None:
        self.state = State()  # the latest that has been applied here; a standby's may lag
        self.trouble = ""  # why it can neither follow nor lead
        # Called when this controller begins to lead, and when it stops.
        self.listeners: list[Callable[[], None]] = []
        self._context: Context | None = None
        self._tenure: Tenure | None = None
        self._calls: set[asyncio.Timeout] = set()

    @property
    def leading(self) -> bool:
        tenure = self._tenure
        return self._context is not None and (tenure is None or tenure.holds)

    def context(self) -> Context:
        if self._context is None:
            raise self._standing_by()
        return self._context

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[Context]:
        """Holds one call. It begins only once the lead is confirmed, so that it reads nothing
        stale, and is ended with `Unavailable` if the lead is lost meanwhile.
        """
        context, term = self.context(), asyncio.timeout(None)
        context.writer.check_open()
        try:
            async with term:
                self._calls.add(term)
                if self._tenure:
                    await self._tenure.confirm()
                yield context
        except TimeoutError:
            if not term.expired():
                raise
            raise self._standing_by() from None
        finally:
            self._calls.discard(term)

    @contextmanager
    def lead(self, context: Context, tenure: Tenure | None = None) -> Iterator[None]:
        self._context, self._tenure, self.state = context, tenure, context.state
        try:
            self._tell()
            yield
        finally:
            self._context = self._tenure = None
            while self._calls:
                self._calls.pop().reschedule(0)
            self._tell()

    def _tell(self) -> None:
        for listener in tuple(self.listeners):
            listener()

    def _standing_by(self) -> Unavailable:
        return Unavailable(self.trouble or "this controller is a standby", Cause.UNREACHABLE)
