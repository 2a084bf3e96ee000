"""Connections to controllers, kept from one command to the next."""

import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rowel.client.connection import Connection
from rowel.commands.resident.guard import RunItYourself, is_personal

_MOST_IDLE = 8


class _Kept(Connection):
    """One command has it at a time, so it can be closed under nobody else."""

    check_wanted: Callable[[], None]
    # Whether the channel may lead to a controller that has gone.
    doubtful = False

    def _before_sending(self) -> None:
        self.check_wanted()
        if self.doubtful:
            self.close()
            self.doubtful = False

    def _after_failure(self) -> None:
        self.doubtful = True


class Connections:
    def __init__(self) -> None:
        self._idle: deque[_Kept] = deque()
        self._lock = threading.Lock()

    @contextmanager
    def lent(
        self, address: str, patience: float, check_wanted: Callable[[], None]
    ) -> Iterator[Connection]:
        with self._lock:
            connection = next((each for each in self._idle if each.address == address), None)
            if connection:
                self._idle.remove(connection)
        if connection is None and is_personal(address):
            raise RunItYourself
        connection = connection or _Kept(address)
        connection.patience, connection.check_wanted = patience, check_wanted
        try:
            yield connection
        except BaseException:
            connection.close()  # a stream may still be open
            raise
        if connection.doubtful:  # left open, it would dial for ever
            connection.close()
            return
        with self._lock:
            self._idle.appendleft(connection)
            if len(self._idle) > _MOST_IDLE:
                self._idle.pop().close()
