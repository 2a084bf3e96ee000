"""Waking the streams that follow a node or a job."""

import asyncio
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager


class Subscriptions:
    """A subscriber is only told that something has changed, so a slow one holds nothing up."""

    def __init__(self) -> None:
        self._events: dict[Hashable, set[asyncio.Event]] = {}

    def __contains__(self, key: Hashable) -> bool:
        return key in self._events

    @contextmanager
    def following(self, *keys: Hashable) -> Iterator[asyncio.Event]:
        event = asyncio.Event()
        event.set()
        for key in keys:
            self._events.setdefault(key, set()).add(event)
        try:
            yield event
        finally:
            for key in keys:
                self._events[key].remove(event)
                if not self._events[key]:
                    del self._events[key]

    def wake(self, keys: Iterable[Hashable]) -> None:
        for key in keys:
            for event in self._events.get(key, ()):
                event.set()

    def wake_all(self) -> None:
        self.wake(self._events)
