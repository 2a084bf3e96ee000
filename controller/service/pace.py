"""Leaving gaps in one party's work, in which the event loop serves the others.

A call takes several rounds of the loop, and a round runs all that is ready. Beside a flood of
calls that each think for 50 ms, a small one would take seconds.
"""

import asyncio
import time
from collections.abc import Callable, Coroutine, Generator, Iterable
from types import coroutine
from typing import Any, TypeVar, cast

# After this much work comes a rest, in which a small call can begin and end.
STRETCH_SECONDS = 0.02
_REST_SHARE, _LONGEST_REST = 0.2, 0.02

Result = TypeVar("Result")


def rest_after(seconds: float) -> float:
    return min(seconds * _REST_SHARE, _LONGEST_REST)


class Pace:
    """One user's calls rest together. One that is alone leaves gaps enough until it has ended."""

    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock, self._calls, self._worked = clock, 0, 0.0
        self._awake = asyncio.Event()
        self._awake.set()

    @coroutine
    def run(self, call: Coroutine[Any, Any, Result]) -> Generator[Any, None, Result]:
        """Like `await call`, with each step from one wait to the next timed, and held back."""
        self._calls += 1
        waits: Iterable[Any] = ()
        try:
            while True:
                try:
                    yield from waits
                    while not self._awake.is_set():
                        yield from self._awake.wait().__await__()
                except BaseException as interruption:  # such as a cancellation, which cannot wait
                    waits = [self._timed(call.throw, interruption)]
                else:
                    waits = [self._timed(call.send, None)]
        except StopIteration as end:
            return cast(Result, end.value)
        finally:
            self._calls -= 1
            self._rest_if_due()

    def _timed(self, step: Callable[[Any], Any], value: object) -> Any:
        began = self._clock()
        try:
            return step(value)
        finally:
            del value  # an error that is thrown holds this frame
            self._worked += self._clock() - began
            if self._calls > 1:
                self._rest_if_due()

    def _rest_if_due(self) -> None:
        if self._worked > STRETCH_SECONDS:
            self._awake.clear()
            asyncio.get_running_loop().call_later(rest_after(self._worked), self._awake.set)
            self._worked = 0.0
